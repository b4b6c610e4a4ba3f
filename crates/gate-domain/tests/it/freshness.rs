//! What evidence a gate needs, and when it stops describing the work.

use gate_schema::{Actor, ErrorCode::*, RunReason};
use serde_json::{Value, json};

use crate::{plan::plan, project::*};

fn claim(gate: &str, number: u8) -> Value {
    json!({ "gateId": gate, "headSha": commit(number), "exitCode": 0 })
}

fn in_review(kind: &str) -> Project {
    let mut project = given(plan("M: a").gate("a", kind));
    project.work("a", 1);
    project
}

#[test]
fn a_person_judges_some_gates_from_the_commit_alone() {
    for kind in ["approval", "code", "plan"] {
        in_review(kind).approve("a").unwrap();
        let gate = format!("a-{kind}");
        let graph = plan("M: a").gate("a", kind).with(&gate, "requiredEvidence", json!(["log"]));
        let mut project = given(graph);
        project.work("a", 1);
        refused(project.approve("a"), StaleEvidence, "has no evidence");
    }
}

#[test]
fn the_others_need_a_claim_for_that_commit_which_did_not_fail() {
    for kind in ["visual", "build"] {
        let (mut project, gate) = (in_review(kind), format!("a-{kind}"));
        refused(project.approve("a"), StaleEvidence, "has no evidence");
        project.claim(AGENT, claim(&gate, 9), None).unwrap();
        refused(project.approve("a"), StaleEvidence, "does not describe this run's commit");
        let failing = json!({ "gateId": gate, "headSha": commit(1), "exitCode": 2 });
        project.claim(AGENT, failing, None).unwrap();
        refused(project.approve("a"), CheckFailed, "exit code 2");
        project
            .claim(AGENT, json!({ "gateId": gate, "headSha": commit(1).short() }), None)
            .unwrap();
        project.approve("a").unwrap();
    }
}

#[test]
fn a_claim_never_displaces_a_check() {
    for (exit_code, words) in [(Some(1), "failed with exit code 1"), (None, "timed out")] {
        let mut project = given(plan("M: a").gate("a", "test"));
        let run = project.start("a").unwrap();
        project.finish(run, 1, exit_code);
        project.claim(AGENT, claim("a-test", 1), None).unwrap();
        refused(project.approve("a"), CheckFailed, words);
    }
}

#[test]
fn a_claim_does_not_stand_in_for_a_check_that_never_ran() {
    let mut project = in_review("build");
    project.policy(json!({ "checks": { "build": { "command": "make" } } }));
    project.claim(AGENT, claim("a-build", 1), None).unwrap();
    refused(project.approve("a"), StaleEvidence, "has not run the check build");
}

#[test]
fn a_check_that_was_changed_or_removed_fails_closed() {
    let mut project = given(plan("M: a").gate("a", "code").with("a-code", "check", "test"));
    project.work("a", 1);
    project.policy(json!({ "checks": { "test": { "command": "make strict" } } }));
    refused(project.approve("a"), StaleEvidence, "changed after it ran");
    project.policy(json!({ "checks": {} }));
    refused(project.approve("a"), StaleEvidence, "which the policy lacks");
}

#[test]
fn a_moved_or_deleted_branch_stops_every_gate() {
    for kind in ["test", "approval"] {
        let moved = in_review(kind).approve_seeing("a", |git| git.branch_tip = Some(commit(2)));
        let refusal = refused(moved, StaleEvidence, "has moved");
        assert_eq!(
            *details(&refusal),
            json!({ "evidenceHead": commit(1), "currentHead": commit(2) })
        );
        let deleted = in_review(kind).approve_seeing("a", |git| git.branch_tip = None);
        refused(deleted, StaleEvidence, "was deleted");
    }
}

#[test]
fn an_uncommitted_change_in_scope_makes_evidence_stale() {
    for (scope, changed, is_stale) in [
        (json!([]), "anything", true),
        (json!(["src"]), "src/a b/ü\n.rs", true),
        (json!(["src"]), "src2/a.rs", false),
        (json!(["./src/"]), "src/a.rs", true),
        (json!(["src/**"]), "src/deep/a.rs", true),
        (json!(["src/*.rs"]), "docs/a.rs", false),
        (json!(["*.rs"]), "src/a.rs", true),
        (json!(["docs", "src/a.rs"]), "src/a.rs", true),
        (json!(["src/a.rs"]), "src/b.rs", false),
        (json!(["vendor/lib/a.c"]), "vendor/lib", true),
    ] {
        let (mut project, mut claim) = (in_review("visual"), claim("a-visual", 1));
        claim["fileScope"] = scope.clone();
        project.claim(AGENT, claim, None).unwrap();
        let code = project.approve_seeing("a", |git| git.dirty.push(changed.into())).err();
        assert_eq!(code.map(|it| it.code), is_stale.then_some(StaleEvidence), "{scope} {changed}");
    }
    let dirty = in_review("test").approve_seeing("a", |git| git.dirty.push("a.rs".into()));
    refused(dirty, StaleEvidence, "uncommitted changes to a.rs");
}

#[test]
fn a_claim_from_inside_a_run_is_fresh_if_gate_commits_that_tree() {
    for (committed, is_fresh) in [(1, true), (2, false)] {
        let mut project = given(plan("M: a").gate("a", "visual"));
        let run = project.start("a").unwrap();
        project.claim(&Actor::Run(run), claim("a-visual", committed), Some(tree(1))).unwrap();
        project.finish(run, committed, Some(0));
        assert_eq!(project.approve("a").is_ok(), is_fresh);
    }
}

#[test]
fn a_run_speaks_only_for_its_own_step_and_while_it_is_active() {
    let mut project = given(plan("M: a b").gate("M", "visual"));
    let run = project.start("a").unwrap();
    let inside = &Actor::Run(run);
    refused(project.claim(inside, claim("M-visual:b", 1), Some(tree(1))), Forbidden, "not on this");
    project.claim(inside, claim("M-visual", 1), Some(tree(1))).unwrap();
    project.finish(run, 1, Some(0));
    refused(project.claim(inside, claim("M-visual", 1), Some(tree(1))), RunNotActive, "has ended");
    project.approve("a").unwrap();
}

#[test]
fn evidence_of_an_earlier_run_does_not_carry_over() {
    let mut project = given(plan("M: a").gate("a", "visual"));
    let first = project.work("a", 1);
    project.claim(AGENT, claim("a-visual", 1), None).unwrap();
    let second = project.resume(AGENT, first, RunReason::Recheck).unwrap();
    project.finish(second, 2, Some(0));
    refused(project.approve("a"), StaleEvidence, "is stale");
}

#[test]
fn an_artifact_stays_inside_its_folder() {
    let mut project = in_review("visual");
    for (path, is_allowed) in
        [("shots/a..png", true), ("/etc/x", false), ("a/../../b", false), ("C:\\x", false)]
    {
        let mut claim = claim("a-visual", 1);
        claim["artifactPath"] = path.into();
        assert_eq!(project.claim(AGENT, claim, None).is_ok(), is_allowed, "{path}");
    }
}
