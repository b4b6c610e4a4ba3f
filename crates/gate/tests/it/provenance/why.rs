//! `gate why`.

use std::fs;

use serde_json::{Value, json};

use super::{finish, finish_at_the_second_try, head, planned, run};
use crate::support::{CHECK, Ran, TOKEN, World};

fn why(world: &World, target: &str) -> Value {
    world.anonymous(&["why", target, "--json"]).ok().json()
}

#[track_caller]
fn assert_traced(world: &World, target: &str, relation: &str, original: &str, approved: bool) {
    let found = why(world, target);
    let origin = &found["origin"];
    let told = json!([origin["relation"], origin["originalCommit"], found["approved"]]);
    assert_eq!(told, json!([relation, original, approved]), "{found:#}");
}

#[test]
fn a_commit_is_traced_to_its_goal_prompt_checks_and_approval() {
    let world = planned(&["A"], &[]);
    let commit = run(&world, "A");
    assert_traced(&world, &commit, "exact", &commit, false);
    world.gate(&["approve", "A"]).ok();

    let found = why(&world, &commit[..8]);
    let origin = &found["origin"];
    assert_eq!((&found["approved"], &origin["stepKey"]), (&json!(true), &json!("A")));
    assert_eq!(origin["plan"]["goal"], "Get it done");
    assert_eq!(origin["plan"]["asked"]["actorId"], "reviewer:first");
    assert_eq!(origin["plan"]["accepted"]["actorId"], "reviewer:first");
    assert_eq!(origin["author"]["started"]["actorId"], "mcp:local");
    assert_eq!(origin["author"]["provider"], "command");
    assert!(origin["author"]["prompt"].as_str().unwrap().contains("Do A"));
    let (check, review) = (&origin["checks"][0], &origin["reviews"][0]);
    assert_eq!(
        json!([check["command"], check["passed"], check["assurance"]]),
        json!([CHECK, true, "verified"])
    );
    assert_eq!(
        json!([review["reviewer"], review["decision"], review["proof"]]),
        json!(["first", "approved", "token"])
    );
    world
        .anonymous(&["why", &commit])
        .ok()
        .says("Get it done")
        .says(CHECK)
        .says("approved by first")
        .says("proved by token");

    assert_eq!(world.call("commit_why", json!({ "commit": commit })).ok().json(), found);
    let path = format!("/projects/1/why?commit={commit}");
    assert_eq!(world.serve().request(Some(TOKEN), "GET", &path, json!(null)).1["data"], found);
    let worktree = world.step("A")["runs"][0]["worktreePath"].take();
    for target in ["HEAD", "A.txt:1"] {
        let mut inside = world.command(&["why", target, "--json"]);
        assert_eq!(Ran::of(inside.current_dir(worktree.as_str().unwrap())).ok().json(), found);
    }

    world.anonymous(&["why"]).ok().says("No run of Gate's made this commit");
    let pasted = format!("gate why {}", &commit[..10]);
    world.anonymous(&["why", "A"]).refused("NOT_FOUND").says(&pasted);
    world.gate(&["reject", "A", "--message", "On second thoughts", "--no-follow-up"]).ok();
    assert_traced(&world, &commit, "exact", &commit, false);
}

#[test]
fn a_rebase_or_a_squash_is_followed_only_where_the_change_is_the_same() {
    let world = planned(&["A"], &[]);
    let lines = |first: &str| format!("{first}\n{}", "same\n".repeat(10));
    world.repo.write("A.txt", lines("top")).commit("A long file");
    let [first, second] = finish_at_the_second_try(&world, "A");
    assert_traced(&world, &first, "part_of", &first, true);
    let authors = [&first, &second].map(|it| why(&world, it)["origin"]["author"]["reason"].take());
    assert_eq!(authors, ["start", "follow_up"]);

    let main = world.repo.write("A.txt", lines("moved on")).commit("Meanwhile").to_string();
    // The rejected try is approved only together with what mended it.
    world.repo.git(["cherry-pick", &first]);
    assert_traced(&world, "HEAD", "part_of", &first, false);
    world.anonymous(&["why"]).ok().says("The rest does not follow it");
    world.repo.git(["cherry-pick", &second]);
    assert_traced(&world, "HEAD", "same_change", &second, true);
    assert_traced(&world, "HEAD~1", "part_of", &first, true);
    world.anonymous(&["why", "HEAD"]).ok().says("Followed a rebase or a squash");

    world.repo.write("A.txt", world.repo.read("A.txt") + " ");
    world.repo.git(["commit", "--all", "--amend", "--no-edit"]);
    assert_traced(&world, "HEAD", "named_only", &second, false);

    world.repo.git(["reset", "--hard", &main]);
    world.repo.git(["merge", "--squash", &second]);
    world.repo.commit("Squashed, with no trailer");
    assert_traced(&world, "HEAD", "same_change", &second, true);
    assert_traced(&world, "A.txt:12", "same_change", &second, true);
    assert_eq!(why(&world, "A.txt:1")["commit"], main);
}

#[test]
fn a_squash_of_two_steps_is_told_as_one() {
    let world = planned(&["A", "B"], &[("A", "B")]);
    finish(&world, "A");
    let last = finish(&world, "B");
    world.repo.git(["merge", "--squash", &last]);
    world.repo.commit("Both");
    assert_traced(&world, "HEAD", "combined", &last, false);
    world.anonymous(&["why"]).ok().says("built on (A)");
    world.anonymous(&["attest"]).refused("NOT_APPROVED").says("several steps");
}

#[test]
fn a_line_is_found_as_the_file_is_on_disk_and_bad_targets_are_explained() {
    let world = planned(&["A"], &[]);
    world.repo.git(["merge", &finish(&world, "A")]);
    let commit = head(&world);
    world.repo.write("A.txt", format!("new\n{}", world.repo.read("A.txt")));
    let below = world.repo.path().join("below");
    fs::create_dir(&below).unwrap();
    let found = Ran::of(world.command(&["why", "../A.txt:2", "--json"]).current_dir(below));
    assert_eq!(found.ok().json()["commit"], commit);

    let refused = |target: &str, code| world.anonymous(&["why", "--", target]).refused(code);
    refused("A.txt:1", "NOT_FOUND").says("not committed yet");
    refused("A.txt:9", "NOT_FOUND").says("cannot be traced");
    refused("A.txt:0", "VALIDATION_FAILED");
    refused("A.txt", "NOT_FOUND").says("gate why A.txt:1");
    refused("gone.txt:1", "NOT_FOUND");
    refused("../home/file:1", "VALIDATION_FAILED").says("outside the repository");
    for revision in ["nothing", "--all", "HEAD^{tree}", "HEAD~1..HEAD", &"0".repeat(40)] {
        refused(revision, "NOT_FOUND");
    }
}
