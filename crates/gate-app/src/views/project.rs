//! A project, with its policy spread out.

use gate_log_core::ChainId;
use gate_projection_installation::Installation;
use gate_schema::{BytePath, InteractionLevel, JsonObject, ProjectId, Result, Stage, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::View;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProjectView {
    pub id: ProjectId,
    /// The identity of its chain, which an export keeps.
    pub uuid: Uuid,
    pub name: String,
    pub repo_path: BytePath,
    pub base_branch: String,
    pub stable_branch: Option<String>,
    pub production_branch: Option<String>,
    pub protected_branches: Vec<String>,
    pub branch_prefix: String,
    pub interaction_level: InteractionLevel,
    pub stage: Stage,
    pub provider_kind: String,
    pub provider_config: JsonObject,
    /// False after an import, until a reviewer here confirms the policy.
    pub policy_confirmed: bool,
    pub last_sequence: u64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    #[serde(flatten)]
    #[schemars(with = "gate_schema::SettingsPatch")]
    pub settings: gate_schema::Settings,
}

impl View<'_> {
    pub fn project_view(self) -> Result<ProjectView> {
        let project = self.state.project()?;
        let chain = self.chain()?;
        // An export that is only being replayed is not registered.
        let here =
            Installation(&self.snapshot.rows(ChainId::INSTALLATION)).registration(self.project)?;
        let policy = project.policy;
        Ok(ProjectView {
            id: self.project,
            uuid: chain.uuid,
            name: project.name,
            policy_confirmed: here.as_ref().is_some_and(|here| here.confirmed),
            repo_path: here.map_or(project.first_path, |here| here.repo_path),
            base_branch: policy.base_branch,
            stable_branch: policy.stable_branch,
            production_branch: policy.production_branch,
            protected_branches: policy.protected_branches,
            branch_prefix: policy.branch_prefix,
            interaction_level: policy.interaction_level,
            stage: project.stage,
            provider_kind: project.provider_kind,
            provider_config: project.provider_config,
            last_sequence: chain.head_sequence,
            created_at: project.created_at,
            updated_at: project.updated_at,
            settings: policy.settings.0,
        })
    }
}
