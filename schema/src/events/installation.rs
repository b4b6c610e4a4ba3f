//! Events of the installation's chain: what holds on this machine and travels with no project.

use uuid::Uuid;

use super::without_blobs;
use crate::{BytePath, Hash, ProjectId, Role, TokenId, macros::record};

record! {
    pub struct TokenCreated {
        pub token_id: TokenId,
        pub role: Role,
        pub name: String,
        /// The BLAKE3 hash of the secret, which is not stored.
        pub secret_hash: Hash,
    }

    pub struct TokenRevoked {
        pub token_id: TokenId,
    }

    /// A project's chain was given a number and a checkout here.
    pub struct ProjectRegistered {
        pub project_id: ProjectId,
        pub chain: Uuid,
        pub repo_path: BytePath,
        /// For an import, the last sequence that was recorded elsewhere.
        pub imported_through: Option<u64>,
    }

    /// A reviewer allowed Gate to run the commands of an imported policy.
    pub struct PolicyConfirmed {
        pub project_id: ProjectId,
    }
}

without_blobs!(TokenCreated, TokenRevoked, ProjectRegistered, PolicyConfirmed);
