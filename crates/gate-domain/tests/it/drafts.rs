//! A provider's proposal, and accepting it.

use gate_domain::graph;
use gate_schema::{Actor, DraftId, ErrorCode::*, NodeStatus, Result, events::DraftProposed};

use crate::{
    plan::{Plan, plan},
    project::*,
};

fn propose(project: &mut Project, answer: Plan) -> Result<DraftId> {
    let graph = graph::draft_graph(project.state(), &parse(answer.0), &mut project.ids())?;
    let draft_id = DraftId(project.ids()());
    project.record(DraftProposed {
        draft_id,
        millis: 1,
        base_sha: gate_schema::ObjectId::Sha1([1; 20]),
        goal: "A goal".into(),
        graph,
        provider_kind: "claude".into(),
        model: None,
        prompts: Vec::new(),
        usage: Default::default(),
    });
    Ok(draft_id)
}

fn accept(project: &mut Project, actor: &Actor, draft: DraftId) -> Done {
    project.when(actor, |state, actor| graph::accept_draft(state, actor, draft))
}

#[test]
fn a_bad_answer_makes_no_draft() {
    let unknown_check = plan("M: a").gate("a", "test").with("a-test", "check", "lint");
    for (answer, code, words) in [
        (plan("M:"), ValidationFailed, "one step"),
        (unknown_check, ValidationFailed, "no check named lint"),
        (plan("M: a").with("a", "status", "approved"), HumanReviewRequired, "status"),
        (plan("M: a").edges("a>a"), TimelineCycle, ""),
    ] {
        refused(propose(&mut given(plan("")), answer), code, words);
    }
}

#[test]
fn a_draft_changes_nothing_until_it_is_accepted_once() {
    let mut project = given(plan("M: a"));
    let draft = propose(&mut project, plan("N: b").gate("N", "test")).unwrap();
    assert_eq!(project.node_ids(), ["M", "a"]);
    accept(&mut project, PERSON, draft).unwrap();
    assert_eq!(project.node_ids(), ["N", "b"]);
    assert_eq!(project.gate_ids(), ["N-test", "N-test:b"]);
    refused(accept(&mut project, PERSON, draft), DraftNotProposed, "already");
}

#[test]
fn a_draft_keeps_what_is_locked_or_has_run() {
    let mut project = given(plan("M: locked ran dropped"));
    project.lock("locked");
    project.work("ran", 1);
    let draft = propose(&mut project, plan("N: b")).unwrap();
    accept(&mut project, PERSON, draft).unwrap();
    assert_eq!(project.node_ids(), ["M", "N", "b", "locked", "ran"]);
    assert_eq!(project.status("ran"), NodeStatus::Review);
}

#[test]
fn an_agent_cannot_shed_an_accepted_gate_through_a_draft() {
    let mut project = given(plan("M: a").gate("a", "test"));
    let draft = propose(&mut project, plan("M: a")).unwrap();
    refused(accept(&mut project, AGENT, draft), HumanReviewRequired, "a person accepted");
}

#[test]
fn an_old_draft_does_not_displace_work_that_began_since() {
    let mut project = given(plan("M: a"));
    let draft = propose(&mut project, plan("N: b")).unwrap();
    project.start("a").unwrap();
    refused(accept(&mut project, PERSON, draft), ActiveNodeConflict, "a has status running");
}

#[test]
fn an_older_draft_cannot_give_new_work_the_runs_of_another_step() {
    let mut project = given(plan("M: a"));
    let draft = propose(&mut project, plan("M: a").with("a", "title", "Unrelated")).unwrap();
    project.work("a", 1);
    project.reject("a");
    refused(accept(&mut project, PERSON, draft), ValidationFailed, "belongs to work that stays");
}
