use serde_json::{Value, json};

use super::{text, worktree};
use crate::support::{TOKEN, World};

const KEEP_PROMPT: &str = "cat > prompt.md; echo $GATE_RUN_ID >> turns.txt";

fn reasons(runs: &[Value]) -> Vec<&str> {
    runs.iter().map(|run| text(&run["reason"])).collect()
}

#[test]
fn a_rejection_goes_back_to_the_same_worktree_with_every_comment() {
    let world = World::planned(&["A"], &[]);
    world.agent(&format!("{KEEP_PROMPT}; echo done > done.txt"));
    let first = world.finish("A");
    let server = world.serve();
    let reject =
        |body| server.request(Some(TOKEN), "POST", "/projects/1/gates/A-test/decisions", body);
    assert_eq!(reject(json!({ "decision": "rejected", "note": "An early thought" })).0, 201);
    assert_eq!((world.step("A")["status"].clone(), world.runs().len()), (json!("rejected"), 1));

    let comments = json!([{ "path": "done.txt", "line": 1, "body": "Say more" }, { "path": "turns.txt", "line": 7, "body": "Why this?" }]);
    assert_eq!(
        reject(json!({ "decision": "rejected", "note": "Not yet", "comments": comments })).0,
        201
    );
    let second = world.reaches("A", "review");
    assert_eq!(
        (&second["follows"], &second["worktreePath"], &second["branch"]),
        (&first["id"], &first["worktreePath"], &first["branch"])
    );
    assert_eq!(world.file_at(&second, "turns.txt").lines().count(), 2);
    let (prompt, commit) = (world.file_at(&second, "prompt.md"), &text(&first["headSha"])[..10]);
    for told in [
        "An early thought",
        "Not yet",
        &format!("done.txt:1 at {commit}: Say more"),
        "turns.txt:7",
        "Get it done",
    ] {
        assert!(prompt.contains(told), "no {told:?} in:\n{prompt}");
    }
    assert_eq!(world.step("A")["gates"][0]["status"], "pending");
}

#[test]
fn a_failing_check_is_sent_back_until_it_passes() {
    let world = World::planned(&["A"], &[]);
    world.set("checks.test.command", "test -f done.txt || { echo 'done.txt is missing'; exit 3; }");
    world.set("maxRepairs", "3");
    world.agent(&format!(
        "{KEEP_PROMPT}; if grep -qx 'done.txt is missing' prompt.md; then touch done.txt; fi"
    ));
    world.start("A");
    world.reaches("A", "review");
    assert_eq!(reasons(&world.runs()), ["start", "repair"]);
    world.gate(&["approve", "A"]).ok();
}

#[test]
fn repairs_stop_at_the_limit() {
    let world = World::planned(&["A"], &[]);
    world.set("maxRepairs", "2");
    world.agent(KEEP_PROMPT);
    world.start("A");
    world.reaches("A", "review");
    assert_eq!(reasons(&world.runs()), ["start", "repair", "repair"]);
    world.gate(&["approve", "A"]).refused("CHECK_FAILED");
}

#[test]
fn a_failed_step_goes_on_where_it_stopped_or_starts_over() {
    let world = World::planned(&["A"], &[]);
    world.agent(&format!("{KEEP_PROMPT}; exit 7"));
    let failed = world.finish("A");
    assert_eq!(
        (&failed["status"], &failed["error"]["details"]["exitCode"]),
        (&json!("failed"), &json!(7))
    );
    world.call("step_start", json!({ "nodeId": "A" })).refused("STEP_BLOCKED");

    world.agent(KEEP_PROMPT);
    let resumed = world.ended(&world.call("step_retry", json!({ "nodeId": "A" })).ok().json());
    assert_eq!(world.file_at(&resumed, "turns.txt").lines().count(), 2);
    assert!(world.file_at(&resumed, "prompt.md").contains("The last run ended as failed"));

    world
        .call("step_retry", json!({ "nodeId": "A", "fresh": true }))
        .refused("HUMAN_REVIEW_REQUIRED");
    world.gate(&["run", "A", "--fresh"]);
    let fresh = world.reaches("A", "review");
    assert_eq!(world.file_at(&fresh, "turns.txt").lines().count(), 1);
    assert_ne!(fresh["branch"], resumed["branch"]);
}

#[test]
fn a_persons_own_commit_is_checked_before_it_can_be_approved() {
    let world = World::planned(&["A"], &[]);
    world.agent(KEEP_PROMPT);
    let run = world.finish("A");
    let mended = worktree(&run).write("done.txt", "by hand\n").commit("Mend it");
    world.gate(&["approve", "A", "--waive", "Trust me"]).refused("STALE_EVIDENCE");
    world.gate(&["recheck", "A"]).ok();
    world.gate(&["approve", "A"]).ok();
    let approved = world.reaches("A", "approved");
    assert_eq!(approved["headSha"], mended.to_string());
    assert_eq!(world.file_at(&approved, "turns.txt").lines().count(), 1);
}

#[test]
fn the_reviewer_picks_one_of_several_attempts_and_the_rest_are_cancelled() {
    let world = World::planned(&["A", "B"], &[("A", "B")]);
    world.agent("until [ -e go ]; do sleep 0.05; done; echo $GATE_RUN_ID > done.txt");
    let started =
        world.call("step_start", json!({ "nodeId": "A", "attempts": [{}, {}, {}] })).ok().json();
    let [first, second, slow] = [&started, &started["rivals"][0], &started["rivals"][1]];
    for quick in [first, second] {
        worktree(quick).write("go", "");
        assert_eq!(world.ended(quick)["status"], "review");
    }
    let decide = json!({ "decision": "approved" });
    let (status, body) =
        world.serve().request(Some(TOKEN), "POST", "/projects/1/steps/A/decisions", decide);
    assert_eq!((status, &body["error"]["details"][0]["path"]), (422, &json!("runId")));

    world.gate(&["approve", "A", "--run", text(&second["id"])]).ok();
    assert_eq!(world.ended(slow)["status"], "cancelled");
    assert_eq!(world.step("A")["status"], "approved");
    world.gate(&["approve", "A", "--run", text(&first["id"])]).refused("INVALID_TRANSITION");
    assert_eq!(world.start("B")["baseSha"], world.ended(second)["headSha"]);
    world.reaches("B", "review");
}

#[test]
fn a_step_may_name_its_own_provider() {
    let world = World::connected();
    let mut plan = crate::support::graph(&["A", "B"], &[]);
    plan["nodes"][1]["providerKind"] = json!("command");
    plan["nodes"][1]["model"] = json!("small");
    world.call("timeline_replace_draft", json!({ "graph": plan })).ok();
    world.gate(&["provider", "cursor"]).ok();
    let own = world.finish("A");
    assert_eq!(
        [&own["providerKind"], &own["model"], &own["status"]],
        ["command", "small", "review"]
    );
    let inherited = world.finish("B");
    assert_eq!(
        [&inherited["providerKind"], &inherited["error"]["code"]],
        ["cursor", "PROVIDER_LAUNCH_FAILED"]
    );
    assert_eq!(inherited["error"]["message"], "`cursor-agent` is not on PATH.");
    let hint = inherited["error"]["hint"].as_str().unwrap();
    assert!(hint.contains("Install the Cursor CLI") && hint.contains("gate provider"), "{hint}");
}

#[test]
fn a_reviewers_note_survives_a_recheck_and_a_fresh_start() {
    let world = World::planned(&["A"], &[]);
    world.agent(&format!("{KEEP_PROMPT}; echo done > done.txt"));
    world.finish("A");
    world.gate(&["reject", "A", "-m", "First note", "--no-follow-up"]).ok();
    world.gate(&["recheck", "A"]).ok();
    world.gate(&["reject", "A", "-m", "Second note", "--no-follow-up"]).ok();
    world.gate(&["run", "A", "--fresh"]).ok();
    let prompt = world.file_at(&world.reaches("A", "review"), "prompt.md");
    assert!(prompt.contains("First note") && prompt.contains("Second note"), "{prompt}");
}

#[test]
fn a_reviewers_note_reaches_every_competing_attempt_and_outlives_any() {
    let world = World::planned(&["A"], &[]);
    world.agent(&format!("{KEEP_PROMPT}; echo done > done.txt"));
    world.finish("A");
    world.gate(&["reject", "A", "-m", "First note", "--no-follow-up"]).ok();
    let first =
        world.call("step_retry", json!({ "nodeId": "A", "attempts": [{}, {}] })).ok().json();
    for run in [&first, &first["rivals"][0]] {
        let prompt = world.file_at(&world.ended(run), "prompt.md");
        assert!(prompt.contains("First note"), "{prompt}");
    }

    let id = text(&first["id"]);
    world.gate(&["reject", "A", "--run", id, "-m", "Second note", "--no-follow-up"]).ok();
    world.gate(&["run", "A", "--fresh"]).ok();
    let prompt = world.file_at(&world.reaches("A", "review"), "prompt.md");
    assert!(prompt.contains("Second note") && !prompt.contains("First note"), "{prompt}");
}

#[test]
fn a_draft_that_fails_still_counts_against_the_projects_limit() {
    let world = World::connected();
    world.set("projectLimits.seconds", "1");
    world.drafter("sleep 1; echo 'No plan today.'");
    world.gate(&["plan", "Get it done"]).refused("PROVIDER_OUTPUT_INVALID");
    world.gate(&["plan", "Get it done"]).refused("LIMIT_REACHED");
}
