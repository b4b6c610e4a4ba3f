//! What a graph must be, whoever writes it, and the gates that Gate adds to it.

use gate_schema::{ErrorCode::*, GateId};
use serde_json::{Value, json};

use crate::{plan::plan, project::*};

#[test]
fn each_fault_has_its_code() {
    let sound = || plan("M: a b");
    for (graph, code, words) in [
        (sound().with("b", "id", "a"), ValidationFailed, "nodes.2.id: a is repeated"),
        (sound().with("b", "key", "a"), ValidationFailed, "nodes.2.key: a is repeated"),
        (sound().with("a", "parentId", Value::Null), InvalidParent, "has no parent"),
        (sound().with("a", "parentId", ""), InvalidParent, "has no parent"),
        (sound().with("a", "parentId", "X"), InvalidParent, "not a node's id"),
        (sound().with("a", "parentId", "b"), InvalidParent, "is a step"),
        (plan("M: a; N: b").with("N", "parentId", "M"), InvalidParent, "Milestone N has"),
        (sound().edges("a>X"), DanglingEdge, "names X"),
        (sound().edges("X>a"), DanglingEdge, "names X"),
        (sound().edges("a>b a>b"), ValidationFailed, "a to b is repeated"),
        (sound().edges("a>b b>a"), TimelineCycle, "a > b > a"),
        (sound().gate("X", "test"), InvalidGateNode, "names X"),
        (sound().gate("a", "test").gate("a", "test"), ValidationFailed, "gates.1.id"),
        (sound().gate("a", "test").with("a-test", "id", "b:approval"), ValidationFailed, "derives"),
    ] {
        refused(given(plan("")).replace(PERSON, graph), code, words);
    }
}

#[test]
fn of_several_faults_the_first_in_the_order_of_checking_is_told() {
    let mut project = given(plan(""));
    let mut graph = plan("M: a b").gate("X", "test").edges("a>a");
    refused(project.replace(PERSON, graph.clone()), TimelineCycle, "");
    graph = graph.edges("a>X");
    refused(project.replace(PERSON, graph.clone()), DanglingEdge, "");
    graph = graph.with("a", "parentId", "X");
    refused(project.replace(PERSON, graph.clone()), InvalidParent, "");
    refused(project.replace(PERSON, graph.with("b", "key", "a")), ValidationFailed, "");
}

#[test]
fn a_cycle_is_found_through_milestones_and_names_its_path() {
    for (edges, path) in [
        ("a>a", json!(["a", "a"])),
        ("M>N N>M", json!(["M", "N", "M"])),
        ("M>N c>a", json!(["M", "N", "c", "a", "M"])),
        ("a>N c>M", json!(["M", "a", "N", "c", "M"])),
        ("M>E E>c c>b", json!(["E", "c", "b", "M", "E"])),
    ] {
        let graph = plan("M: a b; N: c; E:").edges(edges);
        let refusal = refused(given(plan("")).replace(PERSON, graph), TimelineCycle, "");
        assert_eq!(details(&refusal)["path"], path, "{edges}");
    }
}

#[test]
fn steps_of_two_milestones_may_interleave_and_an_edge_may_restate_a_parent() {
    for edges in ["a>c c>b", "M>a", "a>M M>N"] {
        given(plan("M: a b; N: c").edges(edges)).start("a").unwrap();
    }
}

#[test]
fn the_longest_chain_is_accepted_and_closing_it_is_refused() {
    let steps: Vec<_> = (1..2000).map(|number| format!("s{number}")).collect();
    let edges: Vec<_> = steps.windows(2).map(|pair| pair.join(">")).collect();
    let chain = plan(&format!("M: {}", steps.join(" "))).edges(&edges.join(" "));
    refused(given(chain.clone()).replace(PERSON, chain.edges("s1999>s1")), TimelineCycle, "");
}

#[test]
fn a_step_with_no_blocking_gate_gets_an_approval_gate() {
    let graph = plan("M: a b c").gate("a", "test").gate("b", "test");
    let project = given(graph.with("b-test", "blocking", false));
    assert_eq!(project.gate_ids(), ["a-test", "b-test", "b:approval", "c:approval"]);
}

#[test]
fn a_gate_on_a_milestone_is_copied_to_each_of_its_steps() {
    let project = given(plan("M: a b; N: c").gate("M", "test"));
    assert_eq!(project.gate_ids(), ["M-test", "M-test:a", "M-test:b", "c:approval"]);
    let copy = project.state().gate(&GateId("M-test:b".into())).unwrap();
    assert_eq!((copy.node_id, copy.inherited_from), (id("b"), Some(GateId("M-test".into()))));
}

#[test]
fn copies_count_towards_the_limit_on_gates() {
    let steps: Vec<_> = (0..200).map(|number| format!("s{number}")).collect();
    let mut graph = plan(&format!("M: {}", steps.join(" ")));
    graph.0["gates"] = vec![json!({ "nodeId": "M", "type": "code", "title": "Read" }); 100].into();
    refused(given(plan("")).replace(PERSON, graph), ValidationFailed, "the limit is 20000");
}
