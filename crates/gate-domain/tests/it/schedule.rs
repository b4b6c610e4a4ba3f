//! What Gate starts by itself, at each interaction level.

use gate_domain::{
    nodes,
    run::Outcome,
    schedule::{self, Due},
};
use gate_schema::{Error, ErrorCode, ErrorCode::*, NodeStatus, RunReason};
use serde_json::json;

use crate::{plan::plan, project::*};

fn due(project: &Project) -> Vec<String> {
    let name = |due| match due {
        Due::Start(start) => format!("start {}", start.step),
        Due::Resume { previous, reason } => format!("{reason} {}", previous.started.node_id),
    };
    schedule::due(project.state(), SCHEDULER).unwrap().into_iter().map(name).collect()
}

fn automatic(outline: &str, edges: &str) -> Project {
    let mut project = given(plan(outline).edges(edges));
    project.policy(json!({ "interactionLevel": "automatic" }));
    project
}

fn hold(project: &mut Project, code: ErrorCode) -> usize {
    let problem = Error::new(code, code.cause()).into_problem();
    project.when(SCHEDULER, |state, _| nodes::hold(state, &id("a"), problem)).unwrap().len()
}

#[test]
fn each_level_starts_what_it_says() {
    let level = |name| json!({ "interactionLevel": name });
    let only = |switch: &str| json!({ "interactionLevel": "custom", "switches": { switch: true } });
    for (policy, expected, on_request) in [
        (level("observe"), &[][..], false),
        (level("assist"), &[], true),
        (level("automatic"), &["follow_up rejected", "retry lost", "start new"], true),
        (only("startOnRequest"), &[], true),
        (only("startWhenReady"), &["start new"], false),
        (only("resumeInterrupted"), &["retry lost"], false),
        (only("followUpRejections"), &["follow_up rejected"], false),
    ] {
        let mut project = given(plan("M: rejected lost failed new waiting").edges("new>waiting"));
        project.work("rejected", 1);
        let [lost, failed] = ["lost", "failed"].map(|step| project.start(step).unwrap());
        project.end(lost, Outcome::Abandoned);
        project.fail(failed);
        project.policy(policy.clone());
        project.decide("rejected", json!({ "decision": "rejected", "note": "Again." })).unwrap();

        assert_eq!(due(&project), expected, "{policy}");
        for due in schedule::due(project.state(), SCHEDULER).unwrap() {
            let started = match due {
                Due::Start(wish) => project.clone().start_as(SCHEDULER, &wish).map(drop),
                Due::Resume { previous, reason } => {
                    project.clone().resume(SCHEDULER, previous.id(), reason).map(drop)
                }
            };
            assert_eq!(started, Ok(()), "{policy}");
        }
        let asked = project.start_as(PERSON, &wish("new", 1, false)).err().map(|it| it.code);
        assert_eq!(asked, (!on_request).then_some(StartsDisabled), "{policy}");
    }
}

#[test]
fn a_reviewer_says_whether_a_rejection_goes_back() {
    for (level, follow_up, expected) in
        [("assist", true, 1), ("automatic", false, 0), ("observe", true, 0)]
    {
        let mut project = given(plan("M: a"));
        project.work("a", 1);
        project.policy(json!({ "interactionLevel": level }));
        let verdict = json!({ "decision": "rejected", "note": "No.", "followUp": follow_up });
        project.decide("a", verdict).unwrap();
        assert_eq!(due(&project).len(), expected, "{level}");
    }
}

#[test]
fn a_diamond_needs_only_decisions() {
    let mut project = automatic("M: a b c d", "a>b a>c b>d c>d");
    for wave in [&["a"][..], &["b", "c"], &["d"]] {
        assert_eq!(due(&project), Vec::from_iter(wave.iter().map(|it| format!("start {it}"))));
        wave.iter().for_each(|step| _ = project.work(step, 1));
        assert_eq!(due(&project), [""; 0]);
        wave.iter().for_each(|step| _ = project.approve(step).unwrap());
    }
    assert_eq!(project.status("M"), NodeStatus::Approved);
}

#[test]
fn steps_start_milestone_by_milestone() {
    let mut project = automatic("", "");
    let graph = plan("M: a b; N: c").with("a", "ordinal", 9).with("c", "ordinal", 0);
    project.replace(PERSON, graph).unwrap();
    assert_eq!(due(&project), ["start b", "start a", "start c"]);
}

#[test]
fn a_step_that_keeps_being_interrupted_is_left_for_a_person() {
    let mut project = automatic("M: a", "");
    let mut run = project.start("a").unwrap();
    for _ in 0..2 {
        project.end(run, Outcome::Abandoned);
        assert_eq!(due(&project), ["retry a"]);
        run = project.resume(SCHEDULER, run, RunReason::Retry).unwrap();
    }
    project.end(run, Outcome::Abandoned);
    assert_eq!(due(&project), [""; 0]);
}

#[test]
fn a_step_that_a_person_blocked_stays_so() {
    let mut project = automatic("M: a", "");
    project.move_to("a", "blocked").unwrap();
    assert_eq!(due(&project), [""; 0]);
}

#[test]
fn a_held_step_is_told_of_once_and_tried_again() {
    let mut project = automatic("M: a", "");
    assert_eq!([DependencyConflict; 2].map(|code| hold(&mut project, code)), [2, 0]);
    assert_eq!(project.status("a"), NodeStatus::Blocked);
    assert_eq!(due(&project), ["start a"]);
    // The checkout is dirty for a while, as when the conflict is being resolved.
    assert_eq!(hold(&mut project, DirtyBaseWorktree), 1);
    assert_eq!(due(&project), ["start a"]);
}

#[test]
fn a_hold_that_comes_late_does_not_undo_a_persons_move() {
    let mut project = automatic("M: a", "");
    project.move_to("a", "cancelled").unwrap();
    hold(&mut project, DependencyConflict);
    assert_eq!(project.status("a"), NodeStatus::Cancelled);
}
