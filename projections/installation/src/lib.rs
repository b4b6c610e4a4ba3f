//! Tokens, and the projects registered on this machine.

use gate_log_core::{Projection, Recorded, RowError, Rows, RowsMut, Table};
use gate_schema::{ActorKind, BytePath, Event, Hash, ProjectId, Role, Timestamp, TokenId};
use serde::{Deserialize, Serialize};

const NAME: &str = "installation";
const REVIEWER_ACTED: Table<(), ()> = Table::new(NAME, 0);
const TOKENS: Table<TokenId, Token> = Table::new(NAME, 1);
const TOKEN_BY_HASH: Table<Hash, TokenId> = Table::new(NAME, 2);
const REGISTRATIONS: Table<ProjectId, Registration> = Table::new(NAME, 3);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Token {
    pub id: TokenId,
    pub role: Role,
    pub name: String,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Registration {
    pub project_id: ProjectId,
    pub repo_path: BytePath,
    /// For an import, the last sequence that was recorded elsewhere.
    pub imported_through: Option<u64>,
    /// Whether a reviewer here set or confirmed the policy.
    pub confirmed: bool,
}

pub struct InstallationProjection;

impl Projection<Event> for InstallationProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        1
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        match at.event {
            Event::TokenCreated(created) => {
                let token = Token {
                    id: created.token_id,
                    role: created.role,
                    name: created.name.clone(),
                    created_at: at.stamp.time,
                    revoked_at: None,
                };
                TOKENS.put(rows, &token.id, &token)?;
                TOKEN_BY_HASH.put(rows, &created.secret_hash, &token.id)?;
            }
            Event::TokenRevoked(revoked) => {
                let time = Some(at.stamp.time);
                TOKENS.update(rows, &revoked.token_id, |token| token.revoked_at = time)?;
            }
            Event::ProjectRegistered(registered) => {
                let registration = Registration {
                    project_id: registered.project_id,
                    repo_path: registered.repo_path.clone(),
                    imported_through: registered.imported_through,
                    confirmed: registered.imported_through.is_none(),
                };
                REGISTRATIONS.put(rows, &registered.project_id, &registration)?;
            }
            Event::PolicyConfirmed(confirmed) => {
                REGISTRATIONS.update(rows, &confirmed.project_id, |each| each.confirmed = true)?;
            }
            _ => return Ok(()),
        }
        if ActorKind::of(&at.stamp.actor) == Some(ActorKind::Human) {
            REVIEWER_ACTED.put(rows, &(), &())?;
        }
        Ok(())
    }
}

/// Reads the installation chain's rows.
#[derive(Clone, Copy)]
pub struct Installation<'a>(pub &'a dyn Rows);

impl Installation<'_> {
    pub fn reviewer_has_acted(self) -> Result<bool, RowError> {
        Ok(REVIEWER_ACTED.get(self.0, &())?.is_some())
    }

    pub fn tokens(self) -> Result<Vec<Token>, RowError> {
        TOKENS.all(self.0)
    }

    pub fn token(self, id: TokenId) -> Result<Option<Token>, RowError> {
        TOKENS.get(self.0, &id)
    }

    pub fn token_with_hash(self, hash: &Hash) -> Result<Option<Token>, RowError> {
        TOKEN_BY_HASH.get(self.0, hash)?.map(|id| TOKENS.require(self.0, &id)).transpose()
    }

    /// Oldest first.
    pub fn registrations(self) -> Result<Vec<Registration>, RowError> {
        REGISTRATIONS.all(self.0)
    }

    pub fn registration(self, project: ProjectId) -> Result<Option<Registration>, RowError> {
        REGISTRATIONS.get(self.0, &project)
    }
}
