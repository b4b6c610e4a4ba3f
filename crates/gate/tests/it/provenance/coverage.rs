//! Which commits an attestation covers, however the work was landed.

use serde_json::json;

use super::{commit_of, finish, finish_at_the_second_try, head, planned, public_key};
use crate::support::World;

/// Of the commits of `base..HEAD`, newest first.
#[track_caller]
fn assert_coverage(world: &World, base: &str, expected: &[&str]) {
    let range = format!("{base}..HEAD");
    let ran = world.anonymous(&["audit", &range, "--key", &public_key(world), "--json"]);
    let report = ran.json();
    let commits = report["commits"].as_array().unwrap();
    let mut found: Vec<_> = commits.iter().map(|it| it["coverage"].as_str().unwrap()).collect();
    let mut expected = expected.to_vec();
    // Git orders a merge's sides by their dates.
    found[1..].sort_unstable();
    expected[1..].sort_unstable();
    assert_eq!(found, expected, "{report:#}");
    let covers = |word: &&str| ["attested", "same_change", "part_of", "clean_merge"].contains(word);
    assert_eq!(
        report["uncovered"].as_array().unwrap().len(),
        expected.iter().filter(|it| !covers(it)).count()
    );
    ran.exits(if expected.iter().all(covers) { 0 } else { 1 });
}

fn attest(world: &World, target: &str) {
    world.anonymous(&["attest", target, "--notes"]).ok();
}

fn go_to(world: &World, commit: &str) {
    world.repo.git(["checkout", "--detach", commit]);
}

fn commit(world: &World, file: &str, content: &str) -> String {
    world.repo.write(file, content).commit("By hand").to_string()
}

#[test]
fn a_commit_added_after_approval_is_named() {
    let world = planned(&["A"], &[]);
    let approved = finish(&world, "A");
    attest(&world, "A");
    go_to(&world, &approved);
    assert_coverage(&world, "main", &["attested"]);

    let added = commit(&world, "extra.txt", "unreviewed\n");
    let reason = format!("added after the approval of {}", &approved[..10]);
    world
        .anonymous(&["audit", "main..HEAD", "--key", &public_key(&world)])
        .exits(1)
        .says(&added[..10])
        .says(&reason);
    world.anonymous(&["attest", "HEAD"]).refused("NOT_APPROVED");
    attest(&world, "main..HEAD");
    assert_coverage(&world, "main", &["after_approval", "attested"]);

    go_to(&world, &approved);
    world.repo.commit("Nothing");
    assert_coverage(&world, "main", &["after_approval", "attested"]);

    // Nor does it help to fold it in, and move the note along.
    go_to(&world, &approved);
    world.repo.write("A.txt", world.repo.read("A.txt") + " ");
    world.repo.git(["commit", "--all", "--amend", "--no-edit"]);
    world.repo.git(["notes", "--ref", "gate", "copy", &approved, "HEAD"]);
    assert_coverage(&world, "main", &["unattested"]);
    world.anonymous(&["attest", "HEAD"]).refused("does not make the same change");
}

#[test]
fn a_runs_earlier_commit_is_covered_only_on_the_way_to_the_approved_one() {
    let world = planned(&["A"], &[]);
    let [rejected, approved] = finish_at_the_second_try(&world, "A");
    world.anonymous(&["attest", &rejected]).refused("only part of the work");
    attest(&world, "A");
    go_to(&world, &approved);
    assert_coverage(&world, "main", &["attested", "part_of"]);
    go_to(&world, &rejected);
    assert_coverage(&world, "main", &["unattested"]);

    go_to(&world, "main");
    world.repo.git(["merge", "--no-ff", &rejected]);
    world.repo.git(["merge", "--no-ff", &approved]);
    assert_coverage(&world, "main", &["clean_merge", "clean_merge", "mismatch", "unattested"]);

    go_to(&world, "main");
    let moved = commit(&world, "other.txt", "meanwhile\n");
    world.repo.git(["cherry-pick", &rejected, &approved]);
    assert_coverage(&world, &moved, &["same_change", "part_of"]);
    assert_coverage(&world, "main", &["same_change", "part_of", "unattested"]);
}

#[test]
fn merges_and_joining_commits_are_covered_only_if_they_add_nothing() {
    let world = planned(&["A", "B", "C"], &[("A", "C"), ("B", "C")]);
    finish(&world, "A");
    finish(&world, "B");
    let last = finish(&world, "C");
    attest(&world, "C");
    go_to(&world, &last);
    assert_coverage(&world, "main", &["attested", "clean_merge", "unattested", "unattested"]);
    attest(&world, "main..HEAD");

    go_to(&world, "main");
    let moved = commit(&world, "other.txt", "meanwhile\n");
    world.repo.git(["merge", &last]);
    let rest = ["attested", "attested", "attested", "clean_merge"];
    assert_coverage(&world, &moved, &[&["clean_merge"], &rest[..]].concat());
    world.repo.write("other.txt", "slipped in\n");
    world.repo.git(["commit", "--all", "--amend", "--no-edit"]);
    assert_coverage(&world, &moved, &[&["edited_merge"], &rest[..]].concat());
}

#[test]
fn a_squash_is_covered_once_and_a_rebase_over_the_same_file_is_attested_again() {
    let world = planned(&["A"], &[]);
    let lines = |first: &str| format!("{first}\n{}", "same\n".repeat(10));
    let base = commit(&world, "A.txt", &lines("top"));
    let approved = finish(&world, "A");
    attest(&world, "A");
    let squash = || {
        world.repo.git(["merge", "--squash", &approved]);
        world.repo.commit("Squashed");
    };

    go_to(&world, &base);
    let moved = commit(&world, "other.txt", "meanwhile\n");
    squash();
    assert_coverage(&world, &moved, &["same_change"]);
    world.repo.git(["revert", "--no-edit", "HEAD"]);
    let undone = head(&world);
    squash();
    assert_coverage(&world, &undone, &["mismatch"]);
    world.anonymous(&["attest", "HEAD"]).refused("a second time");

    // The same files, in a history that the approval knows nothing of.
    go_to(&world, &base);
    world.repo.git(["commit", "--amend", "-m", "Another base"]);
    let other = head(&world);
    world.repo.git(["cherry-pick", &approved]);
    assert_coverage(&world, &other, &["mismatch"]);

    go_to(&world, &base);
    let moved = commit(&world, "A.txt", &lines("moved on"));
    squash();
    assert_coverage(&world, &moved, &["unattested"]);
    world.anonymous(&["attest", "--notes"]).ok().says("the same change as the approved");
    assert_coverage(&world, &moved, &["attested"]);
}

#[test]
fn a_branch_that_took_in_the_base_must_keep_what_the_base_gained() {
    // The merge that drops the fix leaves the run's own commit as the whole of the approved change.
    let cases = [("ort", ["attested", "part_of"]), ("ours", ["mismatch", "same_change"])];
    for (strategy, coverage) in cases {
        let world = planned(&["A"], &[]);
        super::run(&world, "A");
        commit(&world, "fix.txt", "a fix that the review's diff starts before\n");
        let worktree = world.step("A")["runs"][0]["worktreePath"].take();
        world.repo.git(["-C", worktree.as_str().unwrap(), "merge", "--strategy", strategy, "main"]);
        let rechecked =
            commit_of(&world, &world.call("step_recheck", json!({ "nodeId": "A" })).ok().json());
        world.gate(&["approve", "A"]).ok();
        attest(&world, "A");
        go_to(&world, &rechecked);
        assert_coverage(&world, "main", &coverage);
    }
}
