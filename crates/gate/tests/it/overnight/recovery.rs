use std::{fs, process::Command};

use serde_json::{Value, json};

use super::{text, written};
use crate::support::{TOKEN, World, wait_until};

/// Leaves a child that ignores SIGTERM, in a session of its own, and notes the pids.
const STUBBORN: &str =
    "setsid sh -c 'trap \"\" TERM; echo $$ > child.pid; while :; do sleep 0.1; done' &
    echo $PPID > guardian.pid";

/// The fields of `/proc/PID/stat` after the program's name.
fn stat(pid: &str) -> Option<Vec<String>> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(stat.rsplit_once(") ")?.1.split(' ').map(str::to_owned).collect())
}

fn is_alive(pid: &str) -> bool {
    stat(pid).is_some_and(|fields| fields[0] != "Z")
}

fn kill(pid: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -9 {pid}")]).status().unwrap().success());
}

fn kill_supervisor(run: &Value) {
    kill(&stat(&written(run, "guardian.pid")).unwrap()[1]);
}

#[test]
fn cancel_ends_every_descendant_and_nothing_else() {
    let world = World::planned(&["A", "B"], &[]);
    world.agent(&format!("{STUBBORN}\n{}", world.pause()));
    let (run, bystander) = (world.start("A"), world.start("B"));
    let (child, other_child) = (written(&run, "child.pid"), written(&bystander, "child.pid"));

    let cancelled = world.call("step_cancel", json!({ "runId": run["id"] })).ok().json();
    assert_eq!([&cancelled["status"], &world.step("A")["status"]], ["cancelled"; 2]);
    assert!(!is_alive(&child) && is_alive(&other_child));
    world.call("step_cancel", json!({ "runId": run["id"] })).refused("RUN_NOT_ACTIVE");

    world.release();
    assert_eq!(world.ended(&bystander)["status"], "review");
    assert!(!is_alive(&other_child), "a run that ends by itself leaves nothing either");
    world.agent("echo done > done.txt");
    world.gate(&["run", "A"]).ok();
}

#[test]
fn a_run_outlives_the_server_that_started_it() {
    let world = World::planned(&["A"], &[]);
    world.agent(&format!("echo $$ > agent.pid; {}; echo done > done.txt", world.pause()));
    let server = world.serve();
    let run =
        server.request(Some(TOKEN), "POST", "/projects/1/runs", json!({ "nodeId": "A" })).1["data"]
            .clone();
    written(&run, "agent.pid");
    drop(server);

    let server = world.serve();
    let (_, read) =
        server.request(Some(TOKEN), "GET", &format!("/runs/{}", text(&run["id"])), Value::Null);
    assert!(["starting", "running"].contains(&text(&read["data"]["status"])));
    world.release();
    assert_eq!(world.ended(&run)["status"], "review");
}

#[test]
fn a_killed_supervisor_leaves_an_interrupted_run_that_resumes_and_no_orphan() {
    let world = World::planned(&["A"], &[]);
    world.agent(&format!("echo half > work.txt; {STUBBORN}\n{}", world.pause()));
    let run = world.start("A");
    let child = written(&run, "child.pid");
    world.reaches_running(&run);
    kill_supervisor(&run);
    assert_eq!(world.ended(&run)["status"], "interrupted");
    assert_eq!(world.json(&["inbox"])["counts"], json!({ "run_interrupted": 1 }));
    assert!(!is_alive(&child));
    assert_eq!(world.step("A")["status"], "blocked");

    world.agent("echo done > done.txt");
    world.gate(&["run", "A"]).ok();
    let resumed = world.reaches("A", "review");
    assert_eq!(
        (&resumed["follows"], world.file_at(&resumed, "work.txt").trim()),
        (&run["id"], "half")
    );
    world.gate(&["verify"]).ok();
}

#[test]
fn under_automatic_an_interrupted_run_resumes_with_nobody_looking() {
    let world = World::planned(&["A"], &[]);
    world.agent(&format!(
        "if [ -e guardian.pid ]; then echo done > done.txt; else {STUBBORN}\n{}; fi",
        world.pause()
    ));
    world.set("interactionLevel", "automatic");
    let run = world.runs().remove(0);
    world.reaches_running(&run);
    kill_supervisor(&run);
    // This reads a file and runs no command, so only the run's own guardian can have resumed it.
    assert_eq!(written(&run, "done.txt"), "done");
    assert_eq!(world.reaches("A", "review")["reason"], "retry");
}

#[test]
fn a_killed_guardian_fails_the_run_and_leaves_no_orphan() {
    let world = World::planned(&["A"], &[]);
    world.agent(&format!("{STUBBORN}\n{}", world.pause()));
    let run = world.start("A");
    let child = written(&run, "child.pid");
    kill(&written(&run, "guardian.pid"));
    assert_eq!(world.ended(&run)["status"], "failed");
    assert!(!is_alive(&child));
}

#[test]
fn time_limits_end_a_run_a_check_and_a_project() {
    let world = World::planned(&["A", "B"], &[]);
    world.set("checks.test", r#"{"command": "sleep 600", "timeoutSeconds": 1}"#);
    world.finish("B");
    world.gate(&["approve", "B"]).refused("CHECK_FAILED").says("timed out");

    world.set("runLimits.seconds", "1");
    world.agent("sleep 600");
    let run = world.finish("A");
    assert_eq!(
        [&run["status"], &run["error"]["details"]["limit"]],
        ["failed", "runLimits.seconds"]
    );
    assert!(world.step("A")["providers"][0]["millis"].as_u64().unwrap() >= 1000);

    world.set("projectLimits.seconds", "2");
    world.gate(&["run", "A"]).refused("LIMIT_REACHED").says("projectLimits.seconds");
}

impl World {
    fn reaches_running(&self, run: &Value) {
        let status =
            || self.call("run_get", json!({ "runId": run["id"] })).ok().json()["status"].clone();
        wait_until("the run is running", || (status() == "running").then_some(()));
    }
}
