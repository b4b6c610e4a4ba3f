//! Several providers at one step.

use gate_domain::{
    run::Outcome,
    start::{self, ProviderChoice},
};
use gate_schema::{ErrorCode::*, NodeStatus, RunId, RunReason, RunStatus};
use serde_json::json;

use crate::{plan::plan, project::*};

fn competing() -> (Project, RunId, RunId) {
    let mut project = given(plan("M: a").gate("a", "test").gate("a", "code"));
    let runs = project.start_as(AGENT, &wish("a", 2, false)).unwrap();
    (project, runs[0], runs[1])
}

fn pick(project: &mut Project, run: RunId, decision: &str) -> Done {
    project.decide("a", json!({ "decision": decision, "runId": run }))
}

#[test]
fn the_reviewer_picks_one_by_its_id_or_its_commit() {
    let (mut project, first, second) = competing();
    project.finish(first, 1, Some(0));
    assert_eq!(project.status("a"), NodeStatus::Running);
    project.finish(second, 2, Some(0));
    refused(project.approve("a"), ValidationFailed, "several attempts compete");
    project.decide("a", json!({ "decision": "approved", "headSha": commit(1) })).unwrap();
    assert_eq!(project.state().timeline().approved_work().unwrap()[0].run_id, first);
    refused(pick(&mut project, second, "approved"), InvalidTransition, "not with this run's");
}

#[test]
fn each_attempt_stands_on_its_own_evidence_and_decisions() {
    let (mut project, first, second) = competing();
    project.finish(first, 1, Some(1));
    project.finish(second, 1, Some(0));
    refused(pick(&mut project, first, "approved"), CheckFailed, "");
    pick(&mut project, first, "rejected").unwrap();
    assert_eq!(project.status("a"), NodeStatus::Review);
    pick(&mut project, second, "rejected").unwrap();
    assert_eq!(project.status("a"), NodeStatus::Rejected);
}

#[test]
fn approving_one_cancels_the_rest() {
    let (mut project, first, second) = competing();
    project.finish(first, 1, Some(0));
    project.approve("a").unwrap();
    project.finish(second, 2, Some(0));
    assert_eq!(project.state().run(second).unwrap().status, RunStatus::Cancelled);
    assert_eq!(project.status("a"), NodeStatus::Approved);
}

#[test]
fn one_that_failed_can_go_on_while_another_is_in_review() {
    let (mut project, first, second) = competing();
    project.fail(first);
    project.finish(second, 2, Some(0));
    assert_eq!(project.status("a"), NodeStatus::Review);
    let retry = project.resume(AGENT, first, RunReason::Retry).unwrap();
    project.end(retry, Outcome::Abandoned);
    refused(pick(&mut project, first, "approved"), StaleEvidence, "not a latest run");
    project.approve("a").unwrap();
}

#[test]
fn every_attempt_takes_a_slot() {
    let mut project = given(plan("M: a"));
    refused(project.start_as(AGENT, &wish("a", 5, false)), LimitReached, "maxParallelRuns is 4");
}

#[test]
fn a_model_goes_only_with_the_provider_that_it_was_chosen_for() {
    let graph = plan("M: a").with("a", "providerKind", "codex").with("a", "model", "of-step");
    let mut project = given(graph);
    let patch = parse(json!({ "providerConfig": { "model": "of-project" } }));
    project.record(gate_domain::project::update_provider(project.state(), PERSON, patch).unwrap());
    let mut wish = wish("a", 1, false);
    let by = |kind: &str| ProviderChoice { kind: Some(kind.into()), model: None };
    wish.attempts.extend([by("claude"), by("gemini")]);
    assert_eq!(
        json!(start::check(project.state(), AGENT, &wish).unwrap().providers),
        json!([["codex", "of-step"], ["claude", "of-project"], ["gemini", null]])
    );
}
