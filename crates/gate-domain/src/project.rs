//! Connecting a repository, and changing its policy and provider.

use std::collections::BTreeSet;

use gate_projection_keys::Keys;
use gate_schema::{
    Actor, AsJson, BytePath, Error, Event, InteractionLevel, JsonObject, List, Policy, Result,
    SettingsPatch, Stage, Text,
    events::{PolicyUpdated, ProjectCreated, ProviderUpdated, StageUpdated},
    present,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{State, keys, require_reviewer};

const DEFAULT_BRANCH_PREFIX: &str = "work/gate-";
const DEFAULT_PROVIDER: &str = "claude";
const MAX_CHECKS: usize = 50;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct BranchesPatch {
    /// The branch that runs start from.
    pub base_branch: Option<Text<1, 250>>,
    #[serde(default, deserialize_with = "present")]
    pub stable_branch: Option<Option<Text<0, 250>>>,
    #[serde(default, deserialize_with = "present")]
    pub production_branch: Option<Option<Text<0, 250>>>,
    /// Branches whose moving during a run is reported. The three above always count.
    pub protected_branches: Option<List<Text<1, 250>, 50>>,
    /// A run's branch is this and the run's id.
    pub branch_prefix: Option<Text<0, 250>>,
    /// What Gate may start. No level approves.
    pub interaction_level: Option<InteractionLevel>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ProviderPatch {
    pub provider_kind: Option<Text<1, 80>>,
    /// Merged into the present one, key by key. A null removes its key.
    pub provider_config: Option<JsonObject>,
}

pub struct Connect {
    pub name: String,
    pub repo_path: BytePath,
    pub default_branch: String,
    pub stage: Stage,
    pub provider: ProviderPatch,
    pub branches: BranchesPatch,
    pub settings: SettingsPatch,
}

pub fn connect(actor: &Actor, command: Connect) -> Result<ProjectCreated> {
    require_reviewer(actor, "connect a repository")?;
    let initial = Policy {
        base_branch: command.default_branch,
        stable_branch: None,
        production_branch: None,
        protected_branches: Vec::new(),
        branch_prefix: DEFAULT_BRANCH_PREFIX.to_owned(),
        interaction_level: InteractionLevel::default(),
        settings: AsJson::default(),
    };
    let policy = patched(initial, command.branches, command.settings)?;
    keys::refuse_lockout(&policy, &[])?;
    let provider = command.provider.onto(DEFAULT_PROVIDER.to_owned(), JsonObject::default());
    Ok(ProjectCreated {
        name: command.name,
        repo_path: command.repo_path,
        base_branch: policy.base_branch,
        stable_branch: policy.stable_branch,
        production_branch: policy.production_branch,
        protected_branches: policy.protected_branches,
        branch_prefix: policy.branch_prefix,
        interaction_level: policy.interaction_level,
        settings: policy.settings,
        stage: command.stage,
        provider_kind: provider.provider_kind,
        provider_config: provider.provider_config,
    })
}

pub fn update_policy(
    state: State,
    actor: &Actor,
    branches: BranchesPatch,
    settings: SettingsPatch,
) -> Result<Vec<Event>> {
    require_reviewer(actor, "change the policy")?;
    let policy = patched(state.policy()?, branches, settings)?;
    keys::refuse_lockout(&policy, &Keys(state.0).active()?)?;
    Ok(vec![PolicyUpdated { policy }.into()])
}

pub fn update_provider(
    state: State,
    actor: &Actor,
    patch: ProviderPatch,
) -> Result<ProviderUpdated> {
    require_reviewer(actor, "change the provider")?;
    if patch.provider_kind.is_none() && patch.provider_config.is_none() {
        return Err(Error::invalid("providerKind", "give providerKind, providerConfig or both"));
    }
    let project = state.project()?;
    Ok(patch.onto(project.provider_kind, project.provider_config))
}

pub fn update_stage(state: State, actor: &Actor, stage: Stage) -> Result<Vec<Event>> {
    require_reviewer(actor, "change the stage")?;
    Ok(vec![StageUpdated { previous_stage: state.project()?.stage, stage }.into()])
}

impl ProviderPatch {
    fn onto(self, kind: String, AsJson(mut config): JsonObject) -> ProviderUpdated {
        let provider_kind = self.provider_kind.map_or_else(|| kind.clone(), Text::into_string);
        if provider_kind != kind {
            // One provider's model means nothing to another.
            config.shift_remove("model");
        }
        config.extend(self.provider_config.unwrap_or_default().0);
        config.retain(|_, value| !value.is_null());
        ProviderUpdated { provider_kind, provider_config: AsJson(config) }
    }
}

fn patched(mut policy: Policy, patch: BranchesPatch, settings: SettingsPatch) -> Result<Policy> {
    if let Some(name) = patch.base_branch {
        policy.base_branch = branch("baseBranch", name.into_string())?;
    }
    for (field, change, value) in [
        ("stableBranch", patch.stable_branch, &mut policy.stable_branch),
        ("productionBranch", patch.production_branch, &mut policy.production_branch),
    ] {
        if let Some(name) = change {
            *value = name.and_then(Text::non_empty).map(|name| branch(field, name)).transpose()?;
        }
    }
    if let Some(names) = patch.protected_branches {
        let names = names.to_strings().into_iter().map(|name| branch("protectedBranches", name));
        policy.protected_branches = names.collect::<Result<_>>()?;
    }
    let mut protected: BTreeSet<_> = policy.protected_branches.into_iter().collect();
    protected.insert(policy.base_branch.clone());
    protected.extend(policy.stable_branch.iter().chain(&policy.production_branch).cloned());
    policy.protected_branches = protected.into_iter().collect();
    if let Some(prefix) = patch.branch_prefix {
        let prefix = prefix.non_empty().unwrap_or_else(|| DEFAULT_BRANCH_PREFIX.to_owned());
        branch("branchPrefix", format!("{prefix}id"))?;
        policy.branch_prefix = prefix;
    }
    policy.interaction_level = patch.interaction_level.unwrap_or(policy.interaction_level);
    settings.apply(&mut policy.settings.0);
    let settings = &policy.settings;
    for (field, paths) in [
        ("allowWrite", &settings.allow_write),
        ("allowRead", &settings.allow_read),
        ("allowSockets", &settings.allow_sockets),
    ] {
        if let Some(path) =
            paths.iter().find(|path| !path.starts_with('/') && !path.starts_with("~/"))
        {
            return Err(Error::invalid(field, format!("{} must start with / or ~/", &**path)));
        }
    }
    if policy.settings.checks.len() > MAX_CHECKS {
        return Err(Error::invalid("checks", format!("the limit is {MAX_CHECKS} checks")));
    }
    Ok(policy)
}

/// The rules of `git check-ref-format --branch`.
fn branch(field: &str, name: String) -> Result<String> {
    let bad_character = |c: char| c.is_whitespace() || c.is_control() || "~^:?*[\\".contains(c);
    let bad_part = |part: &str| part.is_empty() || part.starts_with('.') || part.ends_with(".lock");
    if name.contains(bad_character)
        || name.split('/').any(bad_part)
        || name.contains("..")
        || name.contains("@{")
        || name.starts_with('-')
        || name.ends_with('.')
    {
        return Err(Error::invalid(field, format!("git does not allow the branch name {name:?}")));
    }
    Ok(name)
}
