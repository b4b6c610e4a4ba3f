use serde_json::{Value, json};

use super::{text, worktree};
use crate::support::{TOKEN, World, graph, wait_until};

const DIAMOND: [(&str, &str); 4] = [("A", "B"), ("A", "C"), ("B", "D"), ("C", "D")];
const OWN_FILE: &str = "ls > \"seen-by-$GATE_STEP_KEY\"; echo done > done.txt";

#[test]
fn a_diamond_finishes_with_only_decisions_and_its_last_step_sees_both_parents() {
    let world = World::planned(&["A", "B", "C", "D"], &DIAMOND);
    let base = world.repo.head();
    world.agent(OWN_FILE);
    world.set("interactionLevel", "automatic");
    for step in ["A", "B", "C", "D"] {
        world.reaches(step, "review");
        assert_eq!(world.step("D")["status"] == "planned", step != "D");
        world.gate(&["approve", step]).ok();
    }
    let seen = world.file_at(&world.reaches("D", "approved"), "seen-by-D");
    assert!(seen.contains("seen-by-B") && seen.contains("seen-by-C"), "{seen}");
    assert_eq!((world.runs().len(), world.repo.head()), (4, base));

    world.repo.git(["merge", "--squash", text(&world.step("D")["runs"][0]["branch"])]);
    world.repo.commit("Take it all");
    for step in ["A", "B", "C", "D"] {
        assert_eq!(world.step(step)["status"], "complete");
    }
}

#[test]
fn conflicting_parents_block_a_step_until_a_person_merges_them() {
    let world = World::planned(&["B", "C", "D"], &[("B", "D"), ("C", "D")]);
    world.agent("echo $GATE_STEP_KEY > 'both sides.txt'; echo done > done.txt");
    world.set("interactionLevel", "automatic");
    let branches = ["B", "C"].map(|step| {
        let run = world.reaches(step, "review");
        world.gate(&["approve", step]).ok();
        text(&run["branch"]).to_owned()
    });
    let blocked = world.step("D");
    assert_eq!(
        (&blocked["status"], &blocked["hold"]["code"]),
        (&json!("blocked"), &json!("DEPENDENCY_CONFLICT"))
    );
    assert_eq!(blocked["hold"]["details"]["files"], json!(["both sides.txt"]));
    world.gate(&["status"]).says("both sides.txt");
    world.gate(&["run", "D"]).refused("DEPENDENCY_CONFLICT").says("both sides.txt");
    assert_eq!(world.run_branches(), 2);

    world.repo.git(["merge", &branches[0]]);
    world.repo.git(["merge", "-X", "theirs", "-m", "Resolve", &branches[1]]);
    world.reaches("D", "review");
}

#[test]
fn each_level_starts_only_what_it_may() {
    let world = World::planned(&["A", "B"], &[]);
    let scheduled = || world.call("step_schedule", json!({})).ok().json()["items"].clone();
    world.set("interactionLevel", "observe");
    assert_eq!(scheduled(), json!([]));
    world.call("step_start", json!({ "nodeId": "A" })).refused("STARTS_DISABLED");

    world.set("interactionLevel", "assist");
    assert!(world.runs().is_empty());
    let first = scheduled();
    assert_eq!((first.as_array().unwrap().len(), &first[0]["nodeKey"]), (1, &json!("A")));
    world.ended(&first[0]);
    assert_eq!(world.step("B")["status"], "planned");

    world.set("switches", r#"{"startWhenReady": true}"#);
    world.set("interactionLevel", "custom");
    world.reaches("B", "review");
    world.call("step_recheck", json!({ "nodeId": "B" })).refused("STARTS_DISABLED");
}

#[test]
fn no_more_runs_are_active_than_the_policy_allows() {
    let world = World::planned(&["A", "B", "C"], &[]);
    world.agent(&format!("{}; {OWN_FILE}", world.pause()));
    world.set("maxParallelRuns", "2");
    world.set("interactionLevel", "automatic");
    assert_eq!(world.runs().len(), 2);
    world.call("step_start", json!({ "nodeId": "C" })).refused("LIMIT_REACHED");
    world.call("step_start", json!({ "nodeId": "A" })).refused("RUN_ALREADY_ACTIVE");
    world.release();
    world.reaches("C", "review");
}

#[test]
fn a_step_that_ran_ahead_waits_for_its_prerequisite_and_goes_stale_with_it() {
    let world = World::planned(&["A", "B"], &[("A", "B")]);
    world.agent("echo $GATE_RUN_ID > \"$GATE_STEP_KEY.txt\"; echo done > done.txt");
    world.set("runAhead", "true");
    world.set("interactionLevel", "automatic");
    let ahead = world.reaches("B", "review");
    assert_eq!(ahead["baseSha"], world.reaches("A", "review")["headSha"]);
    world.gate(&["approve", "B"]).refused("STEP_BLOCKED");

    world.gate(&["reject", "A", "-m", "Once more"]).ok();
    world.reaches("A", "review");
    world.gate(&["approve", "A"]).ok();
    world.gate(&["approve", "B"]).refused("STALE_EVIDENCE").says("--fresh");
    world.gate(&["run", "B", "--fresh"]).ok();
    world.gate(&["approve", "B"]).ok();
}

#[test]
fn an_approval_gate_or_a_failing_check_stops_running_ahead() {
    let world = World::connected();
    let mut plan = graph(&["A", "B", "C", "D"], &[("A", "B"), ("C", "D")]);
    plan["gates"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "nodeId": "A", "type": "approval", "title": "Look first" }));
    world.call("timeline_replace_draft", json!({ "graph": plan })).ok();
    world.agent("if [ $GATE_STEP_KEY = A ]; then echo done > done.txt; fi");
    world.set("runAhead", "true");
    for (first, then) in [("A", "B"), ("C", "D")] {
        world.finish(first);
        world.call("step_start", json!({ "nodeId": then })).refused("STEP_BLOCKED");
    }
}

#[test]
fn a_step_that_an_agent_added_waits_for_a_person_under_propose() {
    let world = World::connected();
    world.set("agentEdits", "propose");
    world.set("interactionLevel", "automatic");
    world.call("timeline_replace_draft", json!({ "graph": graph(&["A"], &[]) })).ok();
    world.call("step_start", json!({ "nodeId": "A" })).refused("STEP_BLOCKED");
    assert_eq!(
        world.call("review_get", json!({})).ok().json()["agentEdits"][0]["agentEdit"],
        "added"
    );
    world.gate(&["accept", "--edits"]).ok();
    world.reaches("A", "review");
}

#[test]
fn ten_steps_started_at_once_from_two_processes_get_ten_worktrees() {
    let steps = ["A", "B", "C", "D", "E", "F", "G", "H", "I", "J"];
    let world = World::planned(&steps, &[]);
    world.agent(&format!("{}; {OWN_FILE}", world.pause()));
    world.set("maxParallelRuns", "20");
    let servers = [world.serve(), world.serve()];
    // Both processes ask for every step, so each step is also a race.
    let replies: Vec<(u16, Value)> = std::thread::scope(|threads| {
        let requests =
            steps.iter().flat_map(|step| servers.iter().map(move |server| (step, server)));
        let started: Vec<_> = requests
            .map(|(step, server)| {
                threads.spawn(move || {
                    server.request(
                        Some(TOKEN),
                        "POST",
                        "/projects/1/runs",
                        json!({ "nodeId": step }),
                    )
                })
            })
            .collect();
        started.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let (won, lost): (Vec<_>, Vec<_>) = replies.iter().partition(|(status, _)| *status == 202);
    assert_eq!(won.len(), 10, "{lost:?}");
    assert!(lost.iter().all(|(_, body)| body["error"]["code"] == "RUN_ALREADY_ACTIVE"), "{lost:?}");
    assert!(won.iter().all(|(_, body)| worktree(&body["data"]).path().join("README.md").exists()));

    world.release();
    wait_until("all are in review", || {
        world.runs().iter().all(|run| run["status"] == "review").then_some(())
    });
    assert_eq!((world.run_branches(), world.repo.git(["branch"]).lines().count()), (10, 11));
    assert_eq!(world.repo.git(["worktree", "list"]).lines().count(), 11);
}

#[test]
fn a_person_is_notified_in_words_that_no_shell_reads() {
    let world = World::connected();
    let (told, mut plan) = (world.repo.beside("told"), graph(&["A"], &[]));
    plan["nodes"][1]["title"] = json!("$(echo ran) `echo ran`");
    world.call("timeline_replace_draft", json!({ "graph": plan })).ok();
    world.set(
        "notifyCommand",
        &format!("echo \"$GATE_NOTIFY_KIND $GATE_NOTIFY_TITLE\" >> '{}'", told.display()),
    );
    world.finish("A");
    let line = wait_until("the command has run", || {
        std::fs::read_to_string(&told).ok().filter(|line| line.ends_with('\n'))
    });
    assert!(line.starts_with("review ") && line.contains("A $(echo ran) `echo ran`"), "{line}");
}

#[test]
fn a_desktop_notification_is_sent_where_there_is_a_notifier() {
    use std::os::unix::fs::PermissionsExt;

    let world = World::planned(&["A"], &[]);
    let (folder, told) = (world.repo.beside("scripts"), world.repo.beside("told"));
    for notifier in ["notify-send", "osascript"].map(|name| folder.join(name)) {
        std::fs::write(&notifier, format!("#!/bin/sh\necho \"$@\" > '{}'\n", told.display()))
            .unwrap();
        std::fs::set_permissions(notifier, std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    crate::support::Ran::of(world.command(&["run", "A"]).env("PATH", path).env("DISPLAY", ":0"))
        .ok();
    let line = wait_until("the notifier has run", || {
        std::fs::read_to_string(&told).ok().filter(|line| line.ends_with('\n'))
    });
    assert!(line.contains("Do A (review)"), "{line}");
}
