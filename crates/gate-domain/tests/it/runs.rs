//! How runs end and go on, and their limits.

use gate_domain::{
    run::{self, Outcome},
    start,
};
use gate_schema::{
    ErrorCode::*, NodeStatus, RunId, RunReason, RunStatus, Usage, events::RunProgressed,
};
use serde_json::json;

use crate::{plan::plan, project::*};

fn report(project: &mut Project, run_id: RunId, input_tokens: u64) {
    let usage = Usage { input_tokens, cost_micros: Some(input_tokens * 1000), ..Usage::default() };
    project.record(RunProgressed { run_id, session_id: Some("talk".into()), model: None, usage });
}

#[test]
fn an_unfinished_step_shows_why_and_anyone_may_retry_it() {
    let failed = Outcome::Failed(gate_schema::Error::internal("It broke.").into_problem());
    for (outcome, status) in [
        (failed, NodeStatus::Failed),
        (Outcome::Cancelled, NodeStatus::Cancelled),
        (Outcome::Abandoned, NodeStatus::Blocked),
    ] {
        let mut project = given(plan("M: a"));
        let first = project.start("a").unwrap();
        report(&mut project, first, 10);
        project.end(first, outcome);
        assert_eq!(project.status("a"), status);
        project.clone().start_over(AGENT, "a").unwrap();

        let second = project.resume(AGENT, first, RunReason::Retry).unwrap();
        let [before, now] = [first, second].map(|run| project.state().run(run).unwrap());
        assert_eq!(
            (now.started.branch, now.session_id),
            (before.started.branch, before.session_id)
        );
        assert_eq!(project.status("a"), NodeStatus::Running);
    }
}

#[test]
fn a_step_has_one_active_run_and_only_its_latest_goes_on() {
    let mut project = given(plan("M: a"));
    let first = project.start("a").unwrap();
    let refusal = refused(project.start_over(PERSON, "a"), RunAlreadyActive, "");
    assert_eq!(details(&refusal)["runId"], json!(first));
    refused(project.resume(PERSON, first, RunReason::Retry), RunAlreadyActive, "");
    project.fail(first);
    refused(project.start("a"), StepBlocked, "its status is failed");
    let second = project.resume(AGENT, first, RunReason::Retry).unwrap();
    project.fail(second);
    refused(project.resume(AGENT, first, RunReason::Retry), StepNotReady, "no longer the latest");
}

#[test]
fn only_a_person_sets_aside_finished_work_or_a_persons_choice() {
    let mut project = given(plan("M: a b"));
    let run = project.work("a", 1);
    refused(project.start_over(AGENT, "a"), HumanReviewRequired, "while it is review");
    project.approve("a").unwrap();
    refused(project.start_over(AGENT, "a"), HumanReviewRequired, "while it is approved");
    refused(project.resume(AGENT, run, RunReason::Recheck), HumanReviewRequired, "approved");
    project.clone().start_over(PERSON, "a").unwrap();
    project.merge("a");
    refused(project.start_over(PERSON, "a"), StepBlocked, "complete");

    let run = project.start("b").unwrap();
    project.fail(run);
    project.move_to("b", "cancelled").unwrap();
    refused(project.resume(AGENT, run, RunReason::Retry), HumanReviewRequired, "cancelled");
}

#[test]
fn work_in_review_is_followed_up_only_once_rejected() {
    let mut project = given(plan("M: a"));
    let run = project.work("a", 1);
    let reason = |it: &Project| start::reason_to_resume(it.state(), &it.state().run(run).unwrap());
    refused(reason(&project), StepBlocked, "its status is review");
    project.reject("a");
    assert_eq!(reason(&project), Ok(RunReason::FollowUp));
}

#[test]
fn a_run_that_was_asked_to_stop_ends_cancelled_and_only_once() {
    let mut project = given(plan("M: a"));
    let run = project.start("a").unwrap();
    let cancel = |it: &mut Project| it.when(AGENT, |state, _| run::request_cancel(state, run));
    assert_eq!([cancel(&mut project), cancel(&mut project)].map(|it| it.unwrap().len()), [1, 0]);
    project.finish(run, 1, Some(0));
    assert_eq!(project.state().run(run).unwrap().status, RunStatus::Cancelled);
    refused(cancel(&mut project), RunNotActive, "has ended");
    refused(run::end(project.state(), run, Outcome::Abandoned), RunNotActive, "has ended");
}

#[test]
fn a_failing_check_goes_back_as_often_as_the_policy_says() {
    let repairs = |limit: u64, exit_code: i64, blocking: bool| {
        let mut project =
            given(plan("M: a").gate("a", "test").with("a-test", "blocking", blocking));
        project.policy(json!({ "maxRepairs": limit }));
        let mut run = project.start("a").unwrap();
        (0..10).find(|&number| {
            project.finish(run, number, Some(exit_code));
            let due = run::needs_repair(project.state(), &project.state().run(run).unwrap());
            if due.clone().unwrap() {
                run = project.resume(SUPERVISOR, run, RunReason::Repair).unwrap();
            }
            !due.unwrap()
        })
    };
    assert_eq!([0, 1, 3].map(|limit| repairs(limit, 1, true)), [Some(0), Some(1), Some(3)]);
    assert_eq!([repairs(3, 0, true), repairs(3, 1, false)], [Some(0); 2]);
}

#[test]
fn a_recheck_asks_only_for_a_verdict() {
    let mut project = given(plan("M: a").gate("a", "test"));
    project.policy(json!({ "maxRepairs": 3 }));
    let first = project.work("a", 1);
    let recheck = project.resume(AGENT, first, RunReason::Recheck).unwrap();
    project.finish(recheck, 2, Some(1));
    assert!(!run::needs_repair(project.state(), &project.state().run(recheck).unwrap()).unwrap());
}

#[test]
fn a_run_that_ends_frees_its_slot() {
    let mut project = given(plan("M: a b"));
    project.policy(json!({ "maxParallelRuns": 1 }));
    let run = project.start("a").unwrap();
    refused(project.start("b"), LimitReached, "maxParallelRuns is 1");
    project.fail(run);
    project.start("b").unwrap();
}

#[test]
fn nothing_starts_once_a_project_has_used_its_limit() {
    // The run below lasts four seconds. Its reports are totals, so it uses 100 tokens and $0.10.
    for (field, reached, above) in [
        ("tokens", json!(100), json!(101)),
        ("costUsd", json!(0.1), json!(0.11)),
        ("seconds", json!(4), json!(5)),
    ] {
        let mut project = given(plan("M: a b"));
        let run = project.start("a").unwrap();
        report(&mut project, run, 60);
        report(&mut project, run, 100);
        project.fail(run);
        project.policy(json!({ "projectLimits": { field: reached } }));
        refused(project.start("b"), LimitReached, &format!("projectLimits.{field}"));
        refused(project.resume(PERSON, run, RunReason::Retry), LimitReached, field);
        project.policy(json!({ "projectLimits": { field: above } }));
        project.start("b").unwrap();
    }
}
