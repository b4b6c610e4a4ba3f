//! From a goal to an approved commit.

use serde_json::json;

use crate::support::{Ran, World, graph, path_text, wait_until};

/// Writes `done.txt` only when it is run a second time in its worktree.
const SECOND_TRY: &str = "if [ -f first.txt ]; then cat > done.txt; else echo 1 > first.txt; fi";

#[test]
fn a_goal_becomes_an_approved_commit_and_the_base_does_not_move() {
    let world = World::connected();
    let base = world.repo.head();
    world.drafts(&graph(&["A", "B"], &[("A", "B")]));
    world.gate(&["plan", "Get", "it", "done"]).ok().says("after A").says("adds 2 steps");
    world.gate(&["accept"]).ok().says("Next: gate run A");
    world.anonymous(&["status"]).ok().says("waits for A");
    world
        .anonymous(&["run"])
        .ok()
        .says("Wrote done.txt")
        .says("Check test passed")
        .says("Next: gate review A");
    world.anonymous(&["logs", "a"]).ok().says("Wrote done.txt");

    let run = world.step("A")["runs"][0].clone();
    let head = run["headSha"].as_str().unwrap();
    world
        .anonymous(&["review"])
        .ok()
        .says("+done")
        .says("passed  test: test -f done.txt")
        .says(&head[..10]);
    world
        .gate(&["approve", "a", "--head", &head[..10]])
        .ok()
        .says(&format!("git merge {head}"))
        .says("Next: gate run B");
    assert_eq!(world.step("A")["status"], "approved");
    assert_eq!(world.repo.head(), base);

    world.repo.git(["merge", head]);
    assert_eq!(world.step("A")["status"], "complete");
    let worktree = std::path::Path::new(run["worktreePath"].as_str().unwrap());
    world.anonymous(&["gc", "--dry-run"]).ok().says("can be freed");
    assert!(worktree.exists());
    world.anonymous(&["gc"]).ok().says("Freed");
    assert!(!worktree.exists());
}

#[test]
fn a_rejection_goes_back_to_the_agent_with_its_comments() {
    let world = World::planned(&["A"], &[]);
    world.agent(SECOND_TRY);
    world.gate(&["run", "A"]).ok().says("check test failed");
    world
        .gate(&["reject", "A", "-m", "Finish it", "--comment", "first.txt:1:Why: a one?"])
        .ok()
        .says("Following up A");
    world.gate(&["logs", "A", "--follow"]).ok().says("is ready for review");
    world.gate(&["review", "A"]).ok().says("Finish it").says("Why: a one?");
    // With no diff, the words can come only from the rejection, which a recheck does not hide.
    let stat = || world.anonymous(&["review", "A", "--stat"]).ok();
    stat().says("Sent back at").says("Finish it").says("first.txt:1 Why: a one?");
    world.gate(&["recheck", "A"]).ok();
    stat().says("Sent back at").says("Finish it");
    world.gate(&["approve", "A"]).ok();
}

#[test]
fn a_rejection_can_wait_for_gate_run() {
    let world = World::planned(&["A"], &[]);
    world.gate(&["run"]).ok();
    let rejected =
        world.gate(&["reject", "A", "--comment", "dome.txt:1:No", "--no-follow-up"]).ok();
    rejected.says("Nothing was started").says("dome.txt is not among the changed files");
    assert_eq!(world.step("A")["status"], "rejected");
    assert_eq!(world.json(&["run", "A"])["reason"], "follow_up");
}

#[test]
fn run_follows_on_through_a_repair() {
    let world = World::planned(&["A"], &[]);
    world.agent(SECOND_TRY);
    world.gate(&["policy", "set", "maxRepairs", "1"]).ok();
    world
        .gate(&["run"])
        .ok()
        .says("Check test failed")
        .says("Repairing A")
        .says("is ready for review");
}

#[test]
fn a_failed_run_exits_1_and_can_be_retried() {
    let world = World::planned(&["A"], &[]);
    world.agent("echo 'out of luck' >&2; exit 3");
    world.gate(&["run"]).refused("PROVIDER_FAILED").says("out of luck").says("Next: gate run A");
    let failed = world.step("A")["runs"][0]["id"].clone();
    world.agent("echo done > done.txt");
    assert_eq!(world.json(&["run", "A"])["follows"], failed);
    world.gate(&["logs", &failed.as_str().unwrap()[..8]]).ok().says("out of luck");
}

#[test]
fn a_run_that_changed_nothing_says_so() {
    let world = World::planned(&["A"], &[]);
    world.agent("echo 'All done.'");
    world.gate(&["run"]).ok().says("changed nothing");
    world.gate(&["status"]).ok().says("changed nothing");
    world.gate(&["review"]).ok().says("changed nothing");
}

#[test]
fn ctrl_c_stops_following_and_cancel_stops_the_run() {
    let world = World::planned(&["A"], &[]);
    world.agent("echo working; sleep 600");
    let output = world.repo.beside("output");
    let mut follower = world
        .command(&["run"])
        .stderr(std::process::Stdio::null())
        .stdout(std::fs::File::create(&output).unwrap())
        .spawn()
        .unwrap();
    wait_until("the output is shown", || {
        std::fs::read_to_string(&output).unwrap().contains("\nworking").then_some(())
    });
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&follower),
        rustix::process::Signal::INT,
    )
    .unwrap();
    assert_eq!(follower.wait().unwrap().code(), Some(130));
    assert_eq!(world.step("A")["status"], "running");
    world.anonymous(&["cancel"]).ok().says("was cancelled");
    world.anonymous(&["cancel", "A"]).refused("RUN_NOT_ACTIVE");
}

#[test]
fn the_reviewer_picks_one_of_several_attempts() {
    let world = World::planned(&["A"], &[]);
    world.agent("echo \"$AGENT_MODEL\" > done.txt");
    let ran = world.json(&["run", "A", "--provider", "command:one", "--provider", "command:two"]);
    world.gate(&["review"]).ok().says("Attempt 2 of 2").says("+one").says("+two");
    world.gate(&["approve", "A"]).refused("VALIDATION_FAILED").says("--run");
    let rival = &ran["rivals"][0];
    let merge = format!("git merge {}", rival["headSha"].as_str().unwrap());
    world.gate(&["approve", "A", "--run", &rival["id"].as_str().unwrap()[..8]]).ok().says(&merge);
    world.gate(&["review", "A"]).ok().says(&format!("Next: {merge}"));
}

#[test]
fn a_bad_draft_is_repaired_once() {
    let world = World::connected();
    let (bad, good) = (graph(&["A", "B"], &[("A", "B"), ("B", "A")]), graph(&["A"], &[]));
    // Only the second prompt holds the first answer.
    world.drafter(&format!("if grep -q 'Do B'; then echo '{good}'; else echo '{bad}'; fi"));
    world.gate(&["plan", "Get it done"]).ok().says("repaired once");
    world.drafts(&bad);
    world.gate(&["plan", "Get it done"]).refused("TIMELINE_CYCLE");
}

#[test]
fn a_draft_shows_what_it_changes() {
    let world = World::planned(&["A", "B", "C"], &[]);
    world.drafts(&graph(&["A", "B", "D"], &[("A", "B")]));
    let shown = world.gate(&["plan", "Something else"]).ok();
    shown
        .says("~   B")
        .says("+   D")
        .says("- C")
        .says("adds 1 step, changes 1 step, drops 1 step, keeps 1 step");
}

#[test]
fn an_agents_edits_are_shown_until_a_person_accepts_them() {
    let world = World::planned(&["A"], &[]);
    world.call("timeline_replace_draft", json!({ "graph": graph(&["A", "B"], &[]) })).ok();
    world.gate(&["review", "B"]).ok().says("added by an agent");
    world.gate(&["accept", "--edits"]).ok();
    assert_eq!(world.step("B")["agentEdit"], json!(null));
}

#[test]
fn the_demo_needs_nothing_and_leaves_nothing() {
    let world = World::new();
    let scratch = world.repo.beside("tmp");
    std::fs::create_dir(&scratch).unwrap();
    let hostile = "[commit]\ngpgSign = true\n[gpg]\nprogram = false\n";
    std::fs::write(world.home.join(".gitconfig"), hostile).unwrap();
    let ran = Ran::of(world.command(&["demo"]).env("TMPDIR", path_text(&scratch))).ok();
    ran.says("FAIL: expected")
        .says("CHECK_FAILED")
        .says("Following up")
        .says("Approved M1.1")
        .says("$ gate replay");
    assert_eq!(std::fs::read_dir(scratch).unwrap().count(), 0);
    assert_eq!(std::fs::read_dir(&world.home).unwrap().count(), 1);
    assert!(!world.data.exists());
}
