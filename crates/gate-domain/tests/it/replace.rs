//! What a new timeline keeps of the one before.

use gate_schema::{ErrorCode::*, GateStatus, NodeStatus};
use serde_json::{Value, json};

use crate::{
    plan::{Plan, plan},
    project::*,
};

/// The timeline as `timeline_get` shows it: with its statuses and derived gates.
pub fn read(project: &Project) -> Plan {
    let graph = project.state().timeline().graph().unwrap();
    let mut shown = Plan(json!(graph));
    for node in &graph.nodes {
        shown = shown.with(&node.id.0, "status", project.status(&node.id.0).as_str());
    }
    for gate in &graph.gates {
        shown = shown.with(&gate.id.0, "status", project.gate_status(&gate.id.0).as_str());
    }
    shown
}

#[test]
fn a_timeline_that_is_read_and_sent_back_is_unchanged() {
    let mut project = given(plan("M: a b; N: c d e").edges("M>c").gate("M", "test"));
    project.work("a", 1);
    project.approve("a").unwrap();
    project.work("d", 2);
    project.reject("d");
    project.start("b").unwrap();
    project.lock("e");
    let before = read(&project);
    for actor in [AGENT, PERSON] {
        project.replace(actor, before.clone()).unwrap();
        assert_eq!(read(&project).0, before.0);
    }
}

#[test]
fn derived_gates_that_are_sent_back_follow_what_they_were_derived_from() {
    let mut project = given(plan("M: a; N: b").gate("M", "test"));
    let changed = read(&project).with("M-test", "title", "Renamed").gate("b", "code");
    project.replace(PERSON, changed).unwrap();
    assert_eq!(project.gate_ids(), ["M-test", "M-test:a", "b-code"]);
    assert_eq!(project.state().timeline().gates().unwrap()[1].title, "Renamed");
}

#[test]
fn what_comes_without_an_id_keeps_that_of_its_like() {
    let mut graph = plan("M: a b c").edges("a>b").gate("a", "test");
    graph = graph.with("c", "id", Value::Null).with("a-test", "id", Value::Null);
    let mut project = given(graph.clone());
    let before = read(&project);
    project.replace(AGENT, graph).unwrap();
    assert_eq!(read(&project).0, before.0);
}

#[test]
fn work_under_way_must_stay_as_it_is() {
    let mut project = given(plan("M: a; N:"));
    let stays = |project: &mut Project, words| {
        for graph in [
            plan("M:"),
            plan("M:; N: a"),
            plan("M: a").with("a", "title", "Another"),
            plan("M:; a:"),
        ] {
            let refusal = refused(project.replace(PERSON, graph), ActiveNodeConflict, words);
            assert_eq!(details(&refusal)["nodeId"], "a");
        }
    };
    let run = project.start("a").unwrap();
    stays(&mut project, "running");
    project.finish(run, 1, Some(0));
    stays(&mut project, "review");
    project.approve("a").unwrap();
    stays(&mut project, "approved");
}

#[test]
fn a_locked_node_must_stay_and_stays_locked() {
    let mut project = given(plan("M: a"));
    project.lock("a");
    refused(project.replace(PERSON, plan("M:")), LockedNodeConflict, "a is locked");
    project.replace(PERSON, plan("M: a")).unwrap();
    assert!(project.state().node(&id("a")).unwrap().node.locked);
}

#[test]
fn work_that_has_run_is_kept_with_its_milestone_edges_gates_and_decisions() {
    let mut project = given(plan("M: a b unstarted").edges("a>b").gate("a", "test"));
    project.work("a", 1);
    project.approve("a").unwrap();
    project.merge("a");
    let run = project.start("b").unwrap();
    project.fail(run);

    project.replace(PERSON, plan("N: c")).unwrap();
    assert_eq!(project.node_ids(), ["M", "N", "a", "b", "c"]);
    assert_eq!(["a", "b"].map(|it| project.status(it)), [NodeStatus::Complete, NodeStatus::Failed]);
    assert_eq!(project.gate_status("a-test"), GateStatus::Passed);
    assert_eq!(project.state().node(&id("b")).unwrap().prerequisites, [id("a")]);
    let same_key = plan("N: c").with("c", "key", "a");
    refused(project.replace(PERSON, same_key), ValidationFailed, "the key a belongs to a");
}

#[test]
fn kept_work_cannot_close_a_cycle() {
    let mut project = given(plan("M: a; N: b").edges("b>a"));
    project.move_to("a", "ready").unwrap();
    let run = project.start("a").unwrap();
    project.fail(run);
    refused(project.replace(PERSON, plan("M:; N: b").edges("M>N")), TimelineCycle, "");
}

#[test]
fn a_step_that_is_removed_and_added_again_starts_afresh() {
    let mut project = given(plan("M: a"));
    project.move_to("a", "ready").unwrap();
    project.replace(PERSON, plan("M:")).unwrap();
    project.replace(PERSON, plan("M: a")).unwrap();
    assert_eq!(project.status("a"), NodeStatus::Planned);
}

#[test]
fn not_even_a_person_sets_a_status_through_a_timeline() {
    let graph = plan("M: a").with("a", "status", "approved");
    refused(given(plan("M: a")).replace(PERSON, graph), ValidationFailed, "nodes.1.status");
}
