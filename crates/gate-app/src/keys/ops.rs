//! Enrolling, listing and revoking keys.

use gate_domain::keys::{self, Enrol};
use gate_projection_keys::{Enrolled, Keys};
use gate_schema::{
    Error, List, Result, Text, Timestamp,
    events::{Fingerprint, KeyEnrolled, KeyKind, ReviewerKey},
};
use gate_signature::{Offer, RecoveryKey, ssh, webauthn};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Signable, refusal, statement};
use crate::{
    catalogue::{Access, Both, Call, Method, NoInput, Operation, Reply},
    views::View,
};

const MAX_NAME: usize = 80;

pub(crate) fn operations() -> Vec<Operation> {
    vec![
        Operation::read("key_list", "List the keys that sign decisions, revoked ones too.", list)
            .open_to(Access::Run)
            .route(Method::Get, "/projects/{projectId}/keys", 200),
        Operation::read(
            "key_prepare",
            "Get the statement that a new key must sign, and a recovery key if one is due. It stores nothing.",
            prepare,
        )
        .route(Method::Post, "/projects/{projectId}/keys/prepare", 200),
        Operation::write("key_enrol", "Enrol a passkey or an SSH key, perhaps in place of others.", enrol)
            .exact()
            .signed()
            .route(Method::Post, "/projects/{projectId}/keys", 201),
        Operation::write("key_revoke", "Revoke a key. What it has signed stays valid.", revoke)
            .signed()
            .route(Method::Post, "/projects/{projectId}/keys/revoke", 200),
    ]
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeyView {
    #[serde(flatten)]
    pub key: ReviewerKey,
    pub enrolled_by: String,
    pub enrolled_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KeyList {
    pub require_signature: bool,
    /// Oldest first.
    pub keys: Vec<KeyView>,
}

fn list(call: &Call, _: NoInput) -> Result<KeyList> {
    call.view(key_list)
}

fn key_list(view: View) -> Result<KeyList> {
    let keys = Keys(view.state.0).all()?.into_iter();
    let keys = keys.map(|Enrolled { key, enrolled_by, enrolled_at, revoked_at, .. }| KeyView {
        key,
        enrolled_by,
        enrolled_at,
        revoked_at,
    });
    let require_signature = view.state.policy()?.settings.require_signature;
    Ok(KeyList { require_signature, keys: keys.collect() })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct NewKey {
    /// `passkey` or `ssh`.
    kind: KeyKind,
    /// By default, an SSH key's comment, or else the kind.
    name: Option<Text<1, MAX_NAME>>,
    /// The line of a `.pub` file, or what a passkey's `getPublicKey()` gives, in base64url.
    public_key: Text<1, 8192>,
    /// A passkey's, in base64url.
    credential_id: Option<Text<1, 1400>>,
    /// The one origin at which a passkey may sign, such as `http://localhost:4177`.
    origin: Option<Text<1, 100>>,
}

impl NewKey {
    fn read(self) -> Result<ReviewerKey> {
        let key = match (self.kind, &self.credential_id, &self.origin) {
            (KeyKind::Ssh, ..) => ssh::key(&self.public_key),
            (KeyKind::Passkey, Some(id), Some(origin)) => {
                webauthn::key(&self.public_key, id, origin)
            }
            (KeyKind::Passkey, ..) => {
                return Err(Error::invalid("", "A passkey needs `credentialId` and `origin`."));
            }
            (KeyKind::Recovery, ..) => return Err(Error::invalid("kind", "give passkey or ssh")),
        };
        let key = key.map_err(|why| Error::invalid("", format!("The key is refused: {why}.")))?;
        let name = match self.name {
            Some(name) => name.into_string(),
            None if key.name.is_empty() => key.kind.to_string(),
            None => key.name.chars().take(MAX_NAME).collect(),
        };
        Ok(ReviewerKey { name, ..key })
    }
}

#[derive(Deserialize, JsonSchema)]
struct Renewal {
    /// Make a recovery key although the project has one, since that is about to be used.
    #[serde(default)]
    recover: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Prepared {
    pub key: ReviewerKey,
    /// The new key's signature of this is the `proof` of `key_enrol`.
    #[serde(flatten)]
    pub signable: Signable,
    /// For the person to keep, once `key_enrol` has succeeded. Gate keeps no copy.
    pub recovery_secret: Option<String>,
    /// For `key_enrol`.
    pub recovery_public_key: Option<String>,
}

fn prepare(call: &Call, Both(new, renewal): Both<NewKey, Renewal>) -> Result<Prepared> {
    let key = new.read()?;
    let (statement, active) = call.view(|view| {
        Ok((statement(view, |before| before.possession(&key))?, Keys(view.state.0).active()?))
    })?;
    keys::refuse_enrolled(&active, &key)?;
    let mut recovery = None;
    if renewal.recover || active.iter().all(|key| key.kind != KeyKind::Recovery) {
        getrandom::fill(&mut recovery.insert(RecoveryKey([0; 32])).0).map_err(Error::internal)?;
    }
    let public_key = recovery.as_ref().map(RecoveryKey::public_key).transpose();
    Ok(Prepared {
        key,
        signable: statement.into(),
        recovery_secret: recovery.as_ref().map(RecoveryKey::secret),
        recovery_public_key: public_key.map_err(Error::internal)?,
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Enrolment {
    /// The new key's signature of the statement from `key_prepare`.
    proof: Offer,
    /// From `key_prepare`, if it gave one. It takes the place of the present recovery key.
    recovery_public_key: Option<Text<1, 8192>>,
    /// The fingerprints of keys to revoke in the same step.
    #[serde(default)]
    replaces: List<Fingerprint, 100>,
}

fn enrol(call: &Call, Both(new, input): Both<NewKey, Enrolment>) -> Result<Reply<KeyList>> {
    let (project, key) = (call.project()?, new.read()?);
    let recovery = input.recovery_public_key.map(|line| ssh::key(&line)).transpose();
    let recovery = recovery.map_err(|why| Error::invalid("recoveryPublicKey", why))?.map(|key| {
        ReviewerKey { kind: KeyKind::Recovery, name: KeyKind::Recovery.to_string(), ..key }
    });
    call.commit(|writer| {
        let due = writer.view(project, |view| statement(view, |before| before.possession(&key)))?;
        let proof = input.proof.accept(std::slice::from_ref(&key), due).map_err(|why| {
            refusal("proof", &why).hint("Have the new key sign what `key_prepare` gives now.")
        })?;
        let enrolled = KeyEnrolled { key, proof: Some(proof) };
        let command = Enrol { enrolled, recovery, replaces: input.replaces.0 };
        writer.decide(project, |state, actor| keys::enrol(state, actor, command))?;
        writer.view(project, key_list)
    })
}

#[derive(Deserialize, JsonSchema)]
struct OfKey {
    fingerprint: Text<1, 100>,
}

fn revoke(call: &Call, input: OfKey) -> Result<Reply<KeyList>> {
    let fingerprint = Fingerprint { text: input.fingerprint.into_string() };
    call.decide(|state, actor| keys::revoke(state, actor, fingerprint), key_list)
}
