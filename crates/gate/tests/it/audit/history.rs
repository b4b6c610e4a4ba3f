//! `gate log`, and what `gate replay` tells.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use serde_json::{Value, json};

use super::{approved, logged};
use crate::support::{Ran, World};

fn column(events: &[Value], name: &str) -> Vec<Value> {
    events.iter().map(|event| event[name].clone()).collect()
}

fn claim(world: &World, kind: &str) {
    world
        .call(
            "gate_submit_evidence",
            json!({ "gateId": "A-test", "kind": kind, "headSha": "0123abc" }),
        )
        .ok();
}

#[test]
fn the_log_is_filtered_and_paged() {
    let world = approved();
    let all = logged(&world, &[]);
    assert_eq!(column(&all, "sequence"), (1..=world.events()).collect::<Vec<_>>());
    let only = |keep: &dyn Fn(&Value) -> bool| {
        let kept: Vec<_> = all.iter().filter(|event| keep(event)).cloned().collect();
        assert!((1..all.len()).contains(&kept.len()));
        kept
    };

    let of_runs = only(&|event| event["type"].as_str().unwrap().starts_with("agent.run."));
    assert_eq!(logged(&world, &["--type", "agent.run"]), of_runs);
    assert_eq!(
        logged(&world, &["--type", "agent.run", "--tail", "2"]),
        of_runs[of_runs.len() - 2..]
    );
    let run = of_runs[0]["payload"]["runId"].as_str().unwrap();
    assert_eq!(
        logged(&world, &["--run", &run[..8]]),
        only(&|event| event["payload"]["runId"] == run)
    );
    let of_a = only(&|event| event["payload"]["runId"] == run || event["payload"]["nodeId"] == "A");
    assert_eq!(logged(&world, &["--step", "a"]), of_a);
    assert_eq!(
        logged(&world, &["--actor", "human"]),
        only(&|event| event["actor"]["type"] == "human")
    );
    assert_eq!(logged(&world, &["--actor", "first"]), logged(&world, &["--actor", "human"]));
    let time = of_runs[0]["createdAt"].as_str();
    assert_eq!(
        logged(&world, &["--since", time.unwrap()]),
        only(&|event| event["createdAt"].as_str() >= time)
    );
    assert_eq!(
        logged(&world, &["--until", time.unwrap()]),
        only(&|event| event["createdAt"].as_str() <= time)
    );
    assert_eq!(logged(&world, &["--after", "2", "--limit", "3"]), all[2..5]);

    let installation = logged(&world, &["--installation"]);
    assert_eq!(column(&installation, "type"), ["token.created", "project.registered"]);
    assert_eq!(column(&logged(&world, &["--all"]), "id"), (1..=all.len() + 2).collect::<Vec<_>>());

    world
        .anonymous(&["log", "--type", "agnet"])
        .refused("VALIDATION_FAILED")
        .says("agent.run.started");
    world.anonymous(&["log", "--step", "Z"]).refused("NOT_FOUND");
    world.anonymous(&["log", "--project", "9"]).refused("NOT_FOUND");
    world.anonymous(&["log", "--since", "teatime"]).exits(2);
}

#[test]
fn a_filter_and_a_tail_reach_across_pages() {
    let world = World::planned(&["A"], &[]);
    for kind in ["first", "second", "third"] {
        claim(&world, kind);
        super::damage::pad(&world, 300);
    }
    let kinds = |tail| {
        column(&column(&logged(&world, &["--type", "gate", "--tail", tail]), "payload"), "kind")
    };
    assert_eq!(kinds("2"), ["second", "third"]);
    assert_eq!(kinds("9"), ["first", "second", "third"]);
    assert!(kinds("0").is_empty());
}

#[test]
fn following_shows_what_other_processes_record() {
    let world = World::planned(&["A"], &[]);
    claim(&world, "before");
    let mut follow =
        world.command(&["log", "--json", "--follow", "--type", "gate", "--limit", "2"]);
    let mut follower = follow.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    assert!(lines.next().unwrap().unwrap().contains("before"));
    claim(&world, "later");
    assert!(lines.next().unwrap().unwrap().contains("later"));
    assert!(follower.wait().unwrap().success());
}

#[test]
fn an_agents_words_cannot_steer_the_terminal_or_forge_a_line() {
    let world = World::planned(&["A"], &[]);
    claim(&world, "x\x1b[2J\r\nReviewer ada approved");
    let told = world.anonymous(&["log", "--type", "gate"]).ok().stdout;
    assert_eq!(told.lines().count(), 1);
    assert!(!told.contains(['\x1b', '\r']), "{told:?}");
}

#[test]
fn a_replay_tells_the_history_from_any_folder_and_records_nothing() {
    let world = approved();
    let before = logged(&world, &["--all"]);
    Ran::of(world.command(&["replay"]).current_dir(&world.home))
        .ok()
        .says("accepted a draft: 2 steps")
        .says("A: Gate ran the check \"test\"")
        .says("A: Reviewer first approved the gate \"Tests pass\"")
        .says("exactly what the log gives");
    assert_eq!(world.json(&["replay"])["events"], before.len());
    assert_eq!(logged(&world, &["--all"]), before);
}

#[test]
fn a_replay_shows_the_state_at_a_sequence_or_a_time() {
    let world = approved();
    let decided = logged(&world, &["--type", "gate.approval"]).remove(0);
    let before = (decided["sequence"].as_u64().unwrap() - 1).to_string();
    let state = |until: &str| world.json(&["replay", "--until", until])["state"].take();
    assert_eq!(state(&before)["steps"][0]["status"], "review");
    assert_eq!(state(decided["createdAt"].as_str().unwrap()), world.json(&["status"]));
    world.anonymous(&["replay", "--until", &before]).ok().says(&format!("as of sequence {before}"));
    world.anonymous(&["replay", "--until", "2001-01-01"]).refused("NOT_FOUND");
}
