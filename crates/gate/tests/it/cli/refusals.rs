//! What is refused, with its code and no event added.

use gate_git::testing::{Folder, TestRepo};
use serde_json::json;

use super::in_review;
use crate::support::{Ran, TOKEN, World, graph};

#[track_caller]
fn adds_nothing(world: &World, code: &str, attempt: impl FnOnce() -> Ran) -> Ran {
    let before = world.events();
    let refused = attempt().refused(code);
    assert_eq!(world.events(), before);
    refused
}

#[test]
fn neither_an_agent_nor_a_stranger_can_approve() {
    let world = in_review();
    let verdict = json!({ "nodeId": "A", "decision": "approved" }).to_string();
    // The reviewer's token is in the environment, and `gate call` is an agent all the same.
    adds_nothing(&world, "HUMAN_REVIEW_REQUIRED", || {
        world.gate(&["call", "step_decide", &verdict])
    });
    adds_nothing(&world, "UNAUTHENTICATED", || world.anonymous(&["approve", "A"]))
        .says("GATE_REVIEWER_TOKEN");
    let with_token =
        |token: &str| Ran::of(world.command(&["approve", "A"]).env("GATE_REVIEWER_TOKEN", token));
    adds_nothing(&world, "UNAUTHENTICATED", || with_token("a guess"));
    let agent = world.gate(&["token", "create", "agent"]).ok().stdout;
    adds_nothing(&world, "HUMAN_REVIEW_REQUIRED", || with_token(&agent));

    let (server, before) = (world.serve(), world.events());
    let decide = |token| {
        server
            .request(
                token,
                "POST",
                "/projects/1/steps/A/decisions",
                json!({ "decision": "approved" }),
            )
            .0
    };
    assert_eq!([decide(None), decide(Some(agent.trim()))], [401, 403]);
    assert_eq!(world.events(), before);
    assert_eq!(decide(Some(TOKEN)), 201);
}

#[test]
fn a_branch_that_moved_needs_a_recheck() {
    let world = in_review();
    let run = world.step("A")["runs"][0].clone();
    Folder::at(run["worktreePath"].as_str().unwrap())
        .write("late.txt", "late")
        .commit("Slip this in");
    adds_nothing(&world, "STALE_EVIDENCE", || world.gate(&["approve", "A"])).says("gate recheck A");
    world.gate(&["recheck", "A"]).ok();
    adds_nothing(&world, "STALE_EVIDENCE", || {
        world.gate(&["approve", "A", "--head", run["headSha"].as_str().unwrap()])
    });
    world.gate(&["approve", "A"]).ok();
}

#[test]
fn a_claim_does_not_outrank_the_real_check() {
    let world = World::planned(&["A"], &[]);
    let claim = json!({ "gateId": "A-test", "kind": "test", "headSha": "HEAD", "exitCode": 0, "output": "Trust me" });
    world.agent(&format!(
        "echo 1 > other.txt; \"$GATE_PROGRAM\" call gate_submit_evidence '{claim}'"
    ));
    world.gate(&["run"]).ok();
    let review = world.gate(&["review"]).ok().stdout;
    let (verified, claimed) = review.split_once("Claimed:").unwrap();
    assert!(
        verified.contains("failed  test")
            && !verified.contains("Trust me")
            && claimed.contains("Trust me"),
        "{review}"
    );
    adds_nothing(&world, "CHECK_FAILED", || world.gate(&["approve", "A"])).says("gate reject A");
    adds_nothing(&world, "VALIDATION_FAILED", || {
        world.gate(&["approve", "A", "--waive", " ", "-m", "Fine"])
    });
    world.gate(&["approve", "A", "--waive", "Known to fail"]).ok().says("waiving 1 gate");
}

#[test]
fn an_agents_graph_can_neither_pass_nor_drop_a_gate_nor_make_a_cycle() {
    let world = World::planned(&["A", "B"], &[]);
    let (mut passed, mut dropped) = (graph(&["A", "B"], &[]), graph(&["A", "B"], &[]));
    passed["gates"][0]["status"] = "passed".into();
    dropped["gates"].as_array_mut().unwrap().pop();
    let cycle = graph(&["A", "B"], &[("A", "B"), ("B", "A")]);
    for (graph, code) in [
        (passed, "HUMAN_REVIEW_REQUIRED"),
        (dropped, "HUMAN_REVIEW_REQUIRED"),
        (cycle, "TIMELINE_CYCLE"),
    ] {
        let refused = adds_nothing(&world, code, || {
            world.call("timeline_replace_draft", json!({ "graph": graph }))
        });
        assert_eq!(refused.json()["error"]["code"], code);
    }
}

#[test]
fn a_dirty_base_is_refused_with_its_files() {
    let world = World::planned(&["A"], &[]);
    world.repo.write("README.md", "changed").write("new file.txt", "");
    let refused = adds_nothing(&world, "DIRTY_BASE_WORKTREE", || world.gate(&["run"]));
    refused.says("README.md").says("new file.txt").says("allowDirtyBase");
    assert_eq!(world.repo.git(["branch", "--format=%(refname:short)"]), "main");
}

#[test]
fn a_repository_with_no_commit_is_not_connected() {
    let world = World::around(TestRepo::empty());
    world.gate(&["init"]).refused("INVALID_REPOSITORY").says("commit");
    assert!(!world.data.exists());
}

#[test]
fn a_wrong_name_is_answered_with_the_right_ones() {
    let world = World::planned(&["A", "B"], &[("A", "B")]);
    adds_nothing(&world, "NOT_FOUND", || world.gate(&["run", "Z"])).says("The steps are A, B");
    adds_nothing(&world, "STEP_REQUIRED", || world.gate(&["run", "m"])).says("A, B");
    adds_nothing(&world, "STEP_BLOCKED", || world.gate(&["run", "B"])).says("waits for A");
    adds_nothing(&world, "NOT_FOUND", || world.gate(&["status", "--project", "9"]));
}

#[test]
fn inside_a_run_only_call_works() {
    let world = World::planned(&["A"], &[]);
    world.agent("\"$GATE_PROGRAM\" approve A; \"$GATE_PROGRAM\" call timeline_get | grep 'Do A'");
    world.gate(&["run"]).ok().says("does not work inside a run").says("\"title\": \"Do A\"");
}
