//! A project and its policy.

use super::without_blobs;
use crate::{
    AsJson, BytePath, InteractionLevel, JsonObject, Policy, Settings, Stage, macros::record,
};

record! {
    /// The first event of a project's chain.
    pub struct ProjectCreated {
        pub name: String,
        pub repo_path: BytePath,
        pub base_branch: String,
        pub stable_branch: Option<String>,
        pub production_branch: Option<String>,
        pub protected_branches: Vec<String>,
        pub branch_prefix: String,
        pub interaction_level: InteractionLevel,
        pub settings: AsJson<Settings>,
        pub stage: Stage,
        pub provider_kind: String,
        pub provider_config: JsonObject,
    }

    /// The whole policy, after a change.
    #[serde(transparent)]
    pub struct PolicyUpdated {
        pub policy: Policy,
    }

    pub struct ProviderUpdated {
        pub provider_kind: String,
        pub provider_config: JsonObject,
    }

    pub struct StageUpdated {
        pub previous_stage: Stage,
        pub stage: Stage,
    }
}

impl ProjectCreated {
    pub fn policy(&self) -> Policy {
        Policy {
            base_branch: self.base_branch.clone(),
            stable_branch: self.stable_branch.clone(),
            production_branch: self.production_branch.clone(),
            protected_branches: self.protected_branches.clone(),
            branch_prefix: self.branch_prefix.clone(),
            interaction_level: self.interaction_level,
            settings: self.settings.clone(),
        }
    }
}

without_blobs!(ProjectCreated, PolicyUpdated, ProviderUpdated, StageUpdated);
