//! Approving, rejecting and waiving.

use gate_domain::{decision::Target, run::Outcome};
use gate_schema::{
    Actor, Decision, ErrorCode::*, Event, GateStatus, NodeStatus, RunReason, events::GateDecided,
};
use serde_json::json;

use crate::{plan::plan, project::*};

/// A step in review at commit 1, with a check and a code gate.
fn checked(exit_code: i64) -> Project {
    let mut project = given(plan("M: a").gate("a", "code").gate("a", "test"));
    let run = project.start("a").unwrap();
    project.finish(run, 1, Some(exit_code));
    project
}

fn decisions(done: Done) -> Vec<GateDecided> {
    let decided = |event| if let Event::GateDecided(it) = event { Some(it) } else { None };
    done.unwrap().into_iter().filter_map(decided).collect()
}

#[test]
fn only_a_person_decides() {
    let mut project = checked(0);
    let run = project.state().runs().newest(None, 1).unwrap()[0].id();
    for actor in [AGENT, SCHEDULER, SUPERVISOR, &Actor::Run(run)] {
        for decision in Decision::ALL {
            let verdict = json!({ "decision": decision, "note": "Trust me." });
            let done = project.decide_as(actor, &Target::Step(id("a")), verdict, |_| {});
            refused(done, HumanReviewRequired, "");
        }
    }
}

#[test]
fn an_approval_names_the_commit_and_the_evidence_that_it_rests_on() {
    let mut project = checked(0);
    let evidence = project.state().review().evidence(None, 1).unwrap()[0].event.id;
    let named: Vec<_> = (decisions(project.approve("a")).into_iter())
        .map(|it| (it.head_sha.zip(it.tree), it.evidence_id))
        .collect();
    let work = Some((commit(1), tree(1)));
    assert_eq!(named, [(work, None), (work, Some(evidence))]);
    assert_eq!(project.state().timeline().approved_work().unwrap()[0].commit, commit(1));
}

#[test]
fn the_last_blocking_gate_approves_the_step() {
    let mut project = checked(0);
    project.decide_gate("a-test", "approved").unwrap();
    assert_eq!(project.status("a"), NodeStatus::Review);
    project.decide_gate("a-code", "approved").unwrap();
    assert_eq!(project.status("a"), NodeStatus::Approved);
}

#[test]
fn a_gate_that_does_not_block_holds_nothing_up() {
    let mut project = given(plan("M: a").gate("a", "test").with("a-test", "blocking", false));
    let run = project.start("a").unwrap();
    project.finish(run, 1, Some(1));
    project.decide_gate("a-test", "rejected").unwrap();
    assert_eq!(project.status("a"), NodeStatus::Review);
    project.approve("a").unwrap();
    assert_eq!(project.status("a"), NodeStatus::Approved);
    assert_eq!(project.gate_status("a-test"), GateStatus::Failed);
}

#[test]
fn there_must_be_a_run_in_review() {
    let mut project = given(plan("M: a"));
    refused(project.approve("a"), StaleEvidence, "has no run");
    let run = project.start("a").unwrap();
    refused(project.approve("a"), StaleEvidence, "is starting");
    project.end(run, Outcome::Abandoned);
    refused(project.decide_gate("a:approval", "waived"), StaleEvidence, "is interrupted");
}

#[test]
fn a_step_that_was_set_aside_or_is_complete_takes_no_approval() {
    let mut project = checked(0);
    let mut blocked = project.clone();
    blocked.move_to("a", "blocked").unwrap();
    refused(blocked.approve("a"), InvalidTransition, "a is blocked");
    project.approve("a").unwrap();
    project.merge("a");
    refused(project.decide_gate("a-code", "rejected"), InvalidTransition, "is complete");
}

#[test]
fn a_decision_on_another_commit_than_the_person_saw_is_refused() {
    for decision in Decision::ALL {
        let verdict = |seen: String| json!({ "decision": decision, "note": "x", "headSha": seen });
        for seen in [commit(2).to_string(), "0101".into()] {
            refused(checked(0).decide("a", verdict(seen)), StaleEvidence, "You saw");
        }
        checked(0).decide("a", verdict(commit(1).short())).unwrap();
    }
}

#[test]
fn a_waiver_needs_a_reason_and_covers_only_what_cannot_pass() {
    let mut project = checked(1);
    let waiver = |note| json!({ "decision": "waived", "note": note });
    refused(project.decide("a", waiver(" ")), ValidationFailed, "needs a reason");
    project.decide("a", waiver("The test is known to fail.")).unwrap();
    let statuses = ["a-code", "a-test"].map(|gate| project.gate_status(gate));
    assert_eq!(statuses, [GateStatus::Passed, GateStatus::Waived]);
    assert_eq!(project.status("a"), NodeStatus::Approved);
}

#[test]
fn a_waiver_stands_when_the_step_is_approved_later() {
    let mut project = checked(1);
    project.decide_gate("a-test", "waived").unwrap();
    let mut alone = project.clone();
    project.approve("a").unwrap();
    assert_eq!(project.gate_status("a-test"), GateStatus::Waived);
    assert_eq!(project.status("a"), NodeStatus::Approved);

    alone.replace(PERSON, plan("M: a").gate("a", "test")).unwrap();
    alone.approve("a").unwrap();
    assert_eq!(alone.status("a"), NodeStatus::Approved);
}

#[test]
fn a_waiver_does_not_pass_over_a_moved_branch() {
    let (target, waiver) = (Target::Step(id("a")), json!({ "decision": "waived", "note": "x" }));
    let moved =
        checked(1).decide_as(PERSON, &target, waiver, |git| git.branch_tip = Some(commit(2)));
    refused(moved, StaleEvidence, "has moved");
}

#[test]
fn a_rejection_goes_on_the_gate_whose_check_failed_with_its_comments() {
    let comments = json!([{ "path": "a.rs", "line": 3, "body": "Off by one." }]);
    let verdict = json!({ "decision": "rejected", "comments": comments });
    let [rejection] = &decisions(checked(1).decide("a", verdict.clone()))[..] else { panic!() };
    assert_eq!(rejection.gate_id.0, "a-test");
    assert_eq!((rejection.comments[0].commit, rejection.follow_up), (commit(1), true));
    refused(given(plan("M: a")).decide("a", verdict), ValidationFailed, "no commit to comment on");
}

#[test]
fn a_person_may_think_again() {
    let mut project = checked(0);
    project.approve("a").unwrap();
    project.reject("a");
    assert_eq!(project.status("a"), NodeStatus::Rejected);
    assert!(project.state().timeline().approved_work().unwrap().is_empty());
    project.approve("a").unwrap();
    assert_eq!(project.status("a"), NodeStatus::Approved);
}

#[test]
fn decisions_do_not_carry_over_to_the_next_run() {
    let mut project = checked(0);
    project.decide_gate("a-test", "approved").unwrap();
    let first = decisions(project.decide_gate("a-code", "rejected"))[0].run_id.unwrap();
    let second = project.resume(AGENT, first, RunReason::FollowUp).unwrap();
    project.finish(second, 2, Some(1));
    project.decide_gate("a-code", "approved").unwrap();
    assert_eq!(project.gate_status("a-test"), GateStatus::Pending);
    assert_eq!(project.status("a"), NodeStatus::Review);
}

#[test]
fn a_milestones_gate_is_decided_step_by_step() {
    let mut project = given(plan("M: a b").gate("M", "test"));
    project.work("a", 1);
    project.work("b", 2);
    refused(project.decide_gate("M-test", "approved"), StepRequired, "each of its steps");
    project.decide_gate("M-test:a", "approved").unwrap();
    assert_eq!(project.gate_status("M-test"), GateStatus::Pending);
    project.decide_gate("M-test", "approved").unwrap();
    assert_eq!(project.gate_status("M-test"), GateStatus::Passed);
}
