//! A run's diff, comments and artifacts.

mod artifacts;
mod comments;
mod diffs;

use gate_git::testing::TestRepo;
use serde_json::{Value, json};

use crate::support::{Server, TOKEN, World, graph, wait_until};

/// A step, `A`, whose run is in review.
struct Reviewing {
    server: Server,
    world: World,
    run: Value,
}

impl Reviewing {
    fn new(files: &[(&str, &str)], check: &str, agent: &str) -> Self {
        let world = World::around(TestRepo::with_files(files));
        world.connect();
        world.gate(&["policy", "set", "checks.test.command", check]).ok();
        world.agent(agent);
        world.call("timeline_replace_draft", json!({ "graph": graph(&["A"], &[]) })).ok();
        let run = world.call("step_start", json!({ "nodeId": "A" })).ok().json();
        let run = world.wait_for_run(run["id"].as_str().unwrap());
        assert_eq!(run["status"], "review", "{run}");
        Self { server: world.serve(), world, run }
    }

    /// `path` is under the run's own.
    fn request(&self, method: &str, path: &str, body: Value) -> (u16, Value) {
        let path = format!("/runs/{}{path}", self.run["id"].as_str().unwrap());
        self.server.request(Some(TOKEN), method, &path, body)
    }

    #[track_caller]
    fn get(&self, path: &str) -> Value {
        let (status, mut reply) = self.request("GET", path, Value::Null);
        assert_eq!(status, 200, "{reply}");
        reply["data"].take()
    }

    /// Rejects the run, and goes on to the one that follows it.
    fn send_back(&mut self, comments: &Value) {
        let verdict = json!({ "decision": "rejected", "comments": comments, "followUp": true });
        let (status, reply) =
            self.server.request(Some(TOKEN), "POST", "/projects/1/steps/A/decisions", verdict);
        assert_eq!(status, 201, "{reply}");
        self.run = wait_until("the follow-up is in review", || {
            let run = self.world.step("A")["runs"][0].take();
            (run["id"] != self.run["id"] && run["status"] == "review").then_some(run)
        });
    }
}

fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|item| &item[field]).collect()
}
