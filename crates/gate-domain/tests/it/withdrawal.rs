//! What was once passed stops counting when what it rested on changes.

use gate_schema::{ErrorCode::*, NodeStatus, RunReason};
use serde_json::json;

use crate::{plan::plan, project::*};

#[test]
fn the_last_gate_cannot_finish_a_step_whose_earlier_pass_has_gone_stale() {
    let mut project = given(plan("M: a").gate("a", "test").gate("a", "code"));
    project.work("a", 1);
    project.decide_gate("a-test", "approved").unwrap();
    project.policy(json!({ "setup": "npm ci" }));
    refused(project.decide_gate("a-code", "approved"), StaleEvidence, "set-up was changed");
    project.policy(json!({ "setup": null }));
    project.decide_gate("a-code", "approved").unwrap();
    assert_eq!(project.status("a"), NodeStatus::Approved);
}

#[test]
fn withdrawn_work_is_not_built_on_through_another_step() {
    let mut project = given(plan("M: a b c d").edges("a>b b>c b>d"));
    let first = project.work("a", 1);
    project.approve("a").unwrap();
    project.work("b", 2);
    project.approve("b").unwrap();
    let ahead = project.work("c", 3);
    project.reject("a");
    refused(project.approve("c"), StepBlocked, "a (rejected)");
    refused(project.start("d"), StepBlocked, "a (rejected)");

    let second = project.resume(PERSON, first, RunReason::FollowUp).unwrap();
    project.finish(second, 4, Some(0));
    project.approve("a").unwrap();
    refused(project.approve("c"), StaleEvidence, "b was built on work of a");
    project.reject("c");
    refused(project.resume(PERSON, ahead, RunReason::FollowUp), StaleEvidence, "has since changed");
}

#[test]
fn a_rejection_never_approves() {
    let gates =
        || plan("M: a").gate("a", "code").gate("a", "plan").with("a-plan", "blocking", false);
    let mut project = given(gates().gate("a", "approval"));
    project.work("a", 1);
    project.decide_gate("a-code", "approved").unwrap();
    project.replace(PERSON, gates()).unwrap();
    project.decide_gate("a-plan", "rejected").unwrap();
    assert_eq!(project.status("a"), NodeStatus::Review);
}

#[test]
fn a_run_is_not_rejected_before_it_has_a_commit() {
    let mut project = given(plan("M: a"));
    project.start("a").unwrap();
    refused(project.decide("a", json!({ "decision": "rejected" })), RunAlreadyActive, "no commit");
}
