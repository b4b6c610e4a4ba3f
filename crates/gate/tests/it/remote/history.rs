//! The base branch's commits, and the local branches.

use serde_json::{Value, json};

use crate::support::{TOKEN, World};

fn commits(world: &World) -> Vec<Value> {
    world.call("git_commits", json!({})).ok().json()["items"].as_array().unwrap().clone()
}

#[test]
fn the_routes_give_the_base_branch_whatever_is_checked_out() {
    let world = World::connected();
    let tip = world.repo.commit("Add a till\n\nWith a body.");
    world.repo.git(["switch", "--create", "topic/é"]);
    world.repo.commit("Elsewhere");
    let server = world.serve();
    let request = |method, path| server.request(Some(TOKEN), method, path, Value::Null);

    let (status, synced) = request("POST", "/projects/1/git/sync");
    let time = world.repo.git(["log", "-1", "--format=%ct", "main"]).parse::<i64>().unwrap();
    let expected = json!({
        "id": 2, "project_id": 1, "commit_hash": tip, "author": "Test", "message": "Add a till",
        "branch": "main", "committed_at": gate_schema::Timestamp(time * 1000),
    });
    assert_eq!((status, &synced["data"][0]), (200, &expected));
    assert_eq!(request("GET", "/projects/1/git/commits").1["data"], synced["data"]);
    assert_eq!(request("GET", "/projects/1/branches").1["data"], json!(["main", "topic/é"]));
    for path in ["/projects/9/git/sync", "/projects/9/remote/sync"] {
        assert_eq!(request("POST", path).0, 404);
    }
}

#[test]
fn the_newest_hundred_are_kept_and_rewritten_ones_leave() {
    let world = World::connected();
    for number in 1..=101 {
        world.repo.git(["commit", "--allow-empty", "-m", &format!("Change {number}")]);
    }
    world.anonymous(&["sync"]).ok().says("100 new commits").says("set `GATE_GITHUB_TOKEN`");
    let before = commits(&world);
    assert_eq!((before.len(), &before[99]["message"]), (100, &json!("Change 2")));

    world.repo.git(["commit", "--amend", "--allow-empty", "--allow-empty-message", "-m", ""]);
    assert_eq!(world.json(&["sync"])["git"]["added"], 1);
    let after = commits(&world);
    assert_eq!((&after[0]["id"], &after[0]["message"]), (&json!(101), &json!("")));
    assert_eq!(after[1..], before[1..]);
}

#[test]
fn a_secret_in_a_subject_is_not_recorded() {
    let world = World::connected();
    world.repo.commit(&format!("Use ghp_{}", "a1B2c3".repeat(6)));
    world.gate(&["sync"]).ok();
    assert_eq!(commits(&world)[0]["message"], "Use [REDACTED]");
}
