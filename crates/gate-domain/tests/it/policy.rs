//! Changing a project's policy and provider.

use gate_domain::project::update_provider;
use gate_schema::ErrorCode::ValidationFailed;
use serde_json::json;

use crate::{plan::plan, project::*};

#[test]
fn a_patch_changes_only_what_it_names_and_null_clears() {
    let mut project = given(plan(""));
    project.policy(json!({ "stableBranch": "stable", "runAhead": true, "setup": "make deps" }));
    project.policy(json!({ "protectedBranches": ["z", "a", "z"] }));
    let policy = project.state().policy().unwrap();
    assert_eq!(policy.protected_branches, ["a", "main", "stable", "z"]);
    assert!(policy.settings.run_ahead && policy.settings.setup.is_some());

    project.policy(json!({ "stableBranch": null, "setup": null, "branchPrefix": "" }));
    let policy = project.state().policy().unwrap();
    assert_eq!((&policy.stable_branch, &policy.settings.setup), (&None, &None));
    assert_eq!(policy.branch_prefix, "work/gate-");
}

#[test]
fn a_branch_needs_a_name_that_git_allows() {
    let mut project = given(plan(""));
    for name in ["a b", "a..b", "a~", "a[", "-a", "a.", "a//b", "a/", "a/.b", "a.lock", "a@{1}"] {
        let patch = json!({ "baseBranch": name });
        refused(project.try_policy(PERSON, patch), ValidationFailed, "baseBranch");
    }
    project.policy(json!({ "baseBranch": "release/ü-1.0", "branchPrefix": "agents/v1." }));
}

#[test]
fn another_provider_keeps_the_configuration_but_not_the_model() {
    let mut project = given(plan(""));
    for (patch, expected) in [
        (json!({ "providerConfig": { "model": "m", "a": 1 } }), json!({ "model": "m", "a": 1 })),
        (json!({ "providerConfig": { "a": null, "b": 2 } }), json!({ "model": "m", "b": 2 })),
        (json!({ "providerKind": "codex" }), json!({ "b": 2 })),
    ] {
        project.record(update_provider(project.state(), PERSON, parse(patch)).unwrap());
        assert_eq!(json!(project.state().project().unwrap().provider_config), expected);
    }
}
