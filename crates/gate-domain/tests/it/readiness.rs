//! When a step may start, and what it starts from.

use gate_domain::start::{self, Prepared};
use gate_schema::{ErrorCode::*, NodeStatus, RunId, RunReason};
use serde_json::json;

use crate::{plan::plan, project::*};

#[test]
fn only_a_step_that_exists_can_start() {
    let mut project = given(plan("M: a"));
    refused(project.start("X"), NotFound, "no node X");
    refused(project.start("M"), StepRequired, "milestone");
}

#[test]
fn a_step_waits_until_its_prerequisites_are_approved() {
    let mut project = given(plan("M: a b").edges("a>b").gate("a", "test").gate("b", "test"));
    let refusal = refused(project.start("b"), StepBlocked, "b waits for a (planned)");
    let awaited = json!([{ "id": "a", "key": "a", "status": "planned" }]);
    assert_eq!(details(&refusal)["dependencies"], awaited);
    project.work("a", 1);
    refused(project.start("b"), StepBlocked, "a (review)");
    project.approve("a").unwrap();
    project.start("b").unwrap();
}

#[test]
fn a_milestones_edges_bind_its_steps_even_across_an_empty_one() {
    for edges in ["M>N", "M>c", "M>E E>N"] {
        let mut project = given(plan("M: a b; E:; N: c").edges(edges));
        refused(project.start("c"), StepBlocked, "a (planned), b (planned)");
    }
}

#[test]
fn a_step_that_a_person_made_ready_does_not_wait() {
    let mut project = given(plan("M: a b").edges("a>b"));
    project.move_to("b", "ready").unwrap();
    project.start("b").unwrap();
}

#[test]
fn a_step_starts_from_the_approved_work_that_the_base_lacks() {
    let mut project = given(plan("M: a b c").edges("a>c b>c"));
    for (step, number) in [("a", 1), ("b", 2)] {
        project.work(step, number);
        project.approve(step).unwrap();
    }
    project.merge("a");
    let found = start::check(project.state(), AGENT, &wish("c", 1, false)).unwrap();
    let commits = [found.builds_on, found.unmerged]
        .map(|works| works.into_iter().map(|work| work.commit).collect::<Vec<_>>());
    assert_eq!(commits, [vec![commit(1), commit(2)], vec![commit(2)]]);
}

#[test]
fn a_prerequisite_that_changes_during_preflight_stops_the_start() {
    let mut project = given(plan("M: a b").edges("a>b"));
    project.work("a", 1);
    project.approve("a").unwrap();
    let wish = wish("b", 1, false);
    let builds_on = start::check(project.state(), AGENT, &wish).unwrap().builds_on;
    let again = project.start_over(PERSON, "a").unwrap();
    project.finish(again, 2, Some(0));
    project.approve("a").unwrap();
    let runs = vec![(RunId(project.ids()()), "/worktree".into())];
    let prepared = Prepared { start_commit: commit(1), builds_on, runs };
    refused(start::start(project.state(), AGENT, &wish, prepared), StepBlocked, "just changed");
}

#[test]
fn a_milestones_status_follows_its_steps() {
    let mut project = given(plan("M: a b"));
    let mut seen = vec![project.status("M")];
    let changes: [fn(&mut Project); _] = [
        |it| _ = it.work("a", 1),
        |it| it.reject("a"),
        |it| _ = it.approve("a").unwrap(),
        |it| _ = it.work("b", 2),
        |it| _ = it.approve("b").unwrap(),
        |it| it.merge("a"),
        |it| it.merge("b"),
    ];
    for change in changes {
        change(&mut project);
        seen.push(project.status("M"));
    }
    use NodeStatus::*;
    assert_eq!(seen, [Planned, Review, Blocked, Running, Review, Approved, Approved, Complete]);
}

#[test]
fn no_move_by_hand_approves_or_passes_over_a_run() {
    let mut project = given(plan("M: a"));
    let run = project.start("a").unwrap();
    refused(project.move_to("a", "review"), RunAlreadyActive, "");
    project.finish(run, 1, Some(0));
    for status in ["approved", "complete", "nonsense"] {
        let refusal = refused(project.move_to("a", status), InvalidTransition, status);
        assert_eq!(*details(&refusal), json!({ "from": "review", "to": status }));
    }
    refused(project.move_to("M", "blocked"), InvalidTransition, "milestone");
}

fn running_ahead(gates: &[&str], exit_code: i64) -> (Project, RunId) {
    let graph = gates.iter().fold(plan("M: a b").edges("a>b"), |it, kind| it.gate("a", kind));
    let mut project = given(graph);
    project.policy(json!({ "runAhead": true }));
    let run = project.start("a").unwrap();
    project.finish(run, 1, Some(exit_code));
    (project, run)
}

#[test]
fn running_ahead_needs_a_passing_check_and_no_explicit_approval_gate() {
    running_ahead(&["test", "code"], 0).0.start("b").unwrap();
    for (gates, exit_code) in [(&["test"][..], 1), (&["test", "approval"], 0), (&[], 0)] {
        refused(running_ahead(gates, exit_code).0.start("b"), StepBlocked, "waits for a");
    }
}

#[test]
fn nothing_runs_ahead_on_a_check_that_has_since_changed() {
    let (mut project, _) = running_ahead(&["test"], 0);
    project.policy(json!({ "checks": { "test": { "command": "make strict" } } }));
    refused(project.start("b"), StepBlocked, "waits for a");
}

#[test]
fn a_step_that_ran_ahead_cannot_be_approved_first() {
    let (mut project, _) = running_ahead(&["test"], 0);
    project.work("b", 2);
    refused(project.approve("b"), StepBlocked, "b waits for a (review)");
    refused(project.decide_gate("b:approval", "waived"), StepBlocked, "");
    project.approve("a").unwrap();
    project.approve("b").unwrap();
}

#[test]
fn a_step_that_ran_ahead_goes_stale_only_if_what_it_built_on_changes() {
    for (number, is_stale) in [(1, false), (3, true)] {
        let (mut project, first) = running_ahead(&["test"], 0);
        project.work("b", 2);
        project.reject("a");
        let second = project.resume(AGENT, first, RunReason::FollowUp).unwrap();
        project.finish(second, number, Some(0));
        project.approve("a").unwrap();
        if is_stale {
            refused(project.approve("b"), StaleEvidence, "work of a that has since changed");
            let again = project.start_over(PERSON, "b").unwrap();
            project.finish(again, 4, Some(0));
        }
        project.approve("b").unwrap();
    }
}
