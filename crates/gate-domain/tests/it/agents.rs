//! An agent cannot act as a person, nor get the same result by writing a timeline.

use gate_domain::{nodes, project as settings, run::Outcome};
use gate_schema::{Actor, AgentEdit, ErrorCode::*, NodeStatus, RunId, RunReason, Stage};
use serde_json::{Value, json};

use crate::{plan::plan, project::*, replace::read};

#[test]
fn only_a_person_changes_policy_statuses_and_locks() {
    let (mut project, a) = (given(plan("M: a")), &id("a"));
    for actor in [AGENT, SCHEDULER, &Actor::Run(RunId(project.ids()()))] {
        let state = project.state();
        for result in [
            nodes::transition(state, actor, a, "ready"),
            nodes::set_locked(state, actor, a, false),
            nodes::accept_edits(state, actor, &[]),
            settings::update_stage(state, actor, Stage::Maintenance),
            settings::update_provider(state, actor, parse(json!({ "providerKind": "codex" })))
                .map(|_| vec![]),
            project.try_policy(actor, json!({ "confine": false })),
        ] {
            refused(result, HumanReviewRequired, "Only a person");
        }
    }
}

#[test]
fn an_agent_cannot_set_a_status() {
    let graph = || plan("M: a new").gate("a", "test").gate("new", "code");
    let mut project = given(plan("M: a").gate("a", "test"));
    for (element, status) in [
        ("a", "approved"),
        ("a", "ready"),
        ("M", "complete"),
        ("new", "complete"),
        ("a-test", "passed"),
        ("new-code", "waived"),
    ] {
        let graph = graph().with(element, "status", status);
        refused(project.replace(AGENT, graph), HumanReviewRequired, status);
    }
}

#[test]
fn the_initial_status_resets_nothing() {
    let mut project = given(plan("M: a"));
    project.move_to("a", "cancelled").unwrap();
    project.replace(AGENT, plan("M: a").with("a", "status", "planned")).unwrap();
    assert_eq!(project.status("a"), NodeStatus::Cancelled);
}

#[test]
fn an_agent_cannot_weaken_an_accepted_gate() {
    let accepted =
        plan("M: a b").gate("a", "test").with("a-test", "requiredEvidence", json!(["log"]));
    let mut project = given(accepted.clone());
    let changes: [(_, Value); _] = [
        ("blocking", false.into()),
        ("type", "approval".into()),
        ("check", "lint".into()),
        ("title", "Optional".into()),
        ("nodeId", "b".into()),
        ("id", "another".into()),
        ("requiredEvidence", json!([])),
    ];
    let changed = changes.map(|(field, value)| accepted.clone().with("a-test", field, value));
    for graph in changed.into_iter().chain([plan("M: a b"), plan("M: b")]) {
        refused(project.replace(AGENT, graph.clone()), HumanReviewRequired, "a person accepted");
        project.clone().replace(PERSON, graph).unwrap();
    }
}

#[test]
fn strengthening_a_gate_does_not_make_it_the_agents_own() {
    let graph = plan("M: a").gate("a", "test");
    let mut project = given(graph.clone());
    project.replace(AGENT, graph.with("a-test", "requiredEvidence", json!(["log"]))).unwrap();
    refused(project.replace(AGENT, plan("M: a")), HumanReviewRequired, "a person accepted");
}

#[test]
fn a_step_cannot_leave_its_milestones_gates_behind() {
    let mut project = given(plan("M: a; N:").gate("M", "test"));
    for graph in [plan("M:; N: a"), plan("M:; N: b")] {
        refused(project.replace(AGENT, graph.gate("M", "test")), HumanReviewRequired, "accepted");
    }
    let loosened_copy = read(&project).with("M-test:a", "blocking", false);
    refused(project.replace(AGENT, loosened_copy), ValidationFailed, "derives");
}

#[test]
fn an_agents_own_gate_is_its_own_until_the_step_runs_or_a_person_accepts_it() {
    let mut project = given(plan("M: a"));
    project.replace(AGENT, plan("M: a").gate("a", "test")).unwrap();
    project.clone().replace(AGENT, plan("M: a")).unwrap();

    let mut accepted = project.clone();
    accepted.when(PERSON, |state, actor| nodes::accept_edits(state, actor, &[])).unwrap();
    refused(accepted.replace(AGENT, plan("M: a")), HumanReviewRequired, "a person accepted");

    let run = project.start("a").unwrap();
    project.finish(run, 1, Some(1));
    refused(project.replace(AGENT, plan("M: a")), HumanReviewRequired, "a step that has run");
}

#[test]
fn adding_a_gate_does_not_wipe_out_a_rejection() {
    let mut project = given(plan("M: a"));
    project.work("a", 1);
    project.reject("a");
    project.replace(AGENT, plan("M: a").gate("a", "code")).unwrap();
    project.decide_gate("a-code", "approved").unwrap();
    assert_eq!(project.status("a"), NodeStatus::Rejected);
    project.approve("a").unwrap();
    assert_eq!(project.status("a"), NodeStatus::Approved);
}

#[test]
fn an_agent_cannot_unlock() {
    let mut project = given(plan("M: a"));
    project.lock("a");
    let unlocked = plan("M: a").with("a", "locked", false);
    refused(project.replace(AGENT, unlocked), HumanReviewRequired, "cannot unlock a");
    project.replace(AGENT, plan("M: a")).unwrap();
    assert!(project.state().node(&id("a")).unwrap().node.locked);
}

#[test]
fn other_work_cannot_take_the_id_of_a_complete_step() {
    let mut project = given(plan("M: a; N:"));
    project.work("a", 1);
    project.approve("a").unwrap();
    project.merge("a");
    for graph in [plan("M: a").with("a", "title", "Other work"), plan("N: a"), plan("a:")] {
        refused(project.replace(AGENT, graph), ActiveNodeConflict, "has already run");
    }
}

#[test]
fn what_an_agent_touched_is_marked_until_a_person_accepts_it() {
    let outline = "M: same described freed gated reordered";
    let mut project = given(plan(outline).edges("same>freed"));
    let edited = plan(&format!("{outline} added")).gate("gated", "test");
    let edited = edited.with("described", "description", "More").with("reordered", "ordinal", -1);
    project.replace(AGENT, edited.clone()).unwrap();
    project.replace(AGENT, edited).unwrap();
    let marks = |project: &Project| {
        ["M", "same", "reordered", "described", "freed", "gated", "added"]
            .map(|node| project.state().node(&id(node)).unwrap().node.agent_edit)
    };
    let (changed, added) = (Some(AgentEdit::Changed), Some(AgentEdit::Added));
    assert_eq!(marks(&project), [None, None, None, changed, changed, changed, added]);
    project.when(PERSON, |state, actor| nodes::accept_edits(state, actor, &[id("freed")])).unwrap();
    assert_eq!(marks(&project), [None, None, None, changed, None, changed, added]);
}

#[test]
fn under_propose_an_agents_edits_wait_for_a_person() {
    let mut project = given(plan("M: a; N: b"));
    project.policy(json!({ "agentEdits": "propose" }));
    project.replace(AGENT, plan("M: a new; N: b").with("N", "description", "Other")).unwrap();
    project.start("a").unwrap();
    for step in ["new", "b"] {
        refused(project.start(step), StepBlocked, "waits for a person");
        refused(project.start_as(SCHEDULER, &wish(step, 1, false)), StepBlocked, "a person");
    }
    project.start_as(PERSON, &wish("new", 1, false)).unwrap();
    project.when(PERSON, |state, actor| nodes::accept_edits(state, actor, &[])).unwrap();
    project.start("b").unwrap();
}

#[test]
fn under_propose_emptying_a_milestone_does_not_free_what_waited_for_it() {
    let mut project = given(plan("M: a; N: b").edges("M>N"));
    project.policy(json!({ "agentEdits": "propose" }));
    let dropped = project.replace(AGENT, plan("M:; N: b").edges("M>N"));
    refused(dropped, HumanReviewRequired, "a person accepted");
    project.replace(AGENT, plan("M:; N: b; O: a").edges("M>N")).unwrap();
    refused(project.start("b"), StepBlocked, "waits for a person");
}

#[test]
fn an_agent_cannot_rewrite_a_locked_step_or_shed_a_status_that_a_person_gave() {
    let whole = || plan("M: a b c").edges("a>b");
    let mut project = given(whole());
    project.lock("b");
    project.move_to("c", "cancelled").unwrap();
    for (graph, why) in [
        (plan("M: a b c"), "is locked"),
        (whole().with("b", "description", "Something else"), "is locked"),
        (plan("M: a b").edges("a>b"), "a person moved to cancelled"),
    ] {
        refused(project.replace(AGENT, graph), HumanReviewRequired, why);
    }
    project.replace(AGENT, whole().with("a", "description", "More detail")).unwrap();
}

#[test]
fn a_recheck_lets_no_agent_undo_a_rejection_or_drop_work_in_review() {
    let mut project = given(plan("M: a b"));
    let rejected = project.work("a", 1);
    project.reject("a");
    refused(project.resume(AGENT, rejected, RunReason::Recheck), HumanReviewRequired, "rejected");

    let in_review = project.work("b", 2);
    let recheck = project.resume(AGENT, in_review, RunReason::Recheck).unwrap();
    project.end(recheck, Outcome::Cancelled);
    refused(project.start_over(AGENT, "b"), HumanReviewRequired, "set aside");
}
