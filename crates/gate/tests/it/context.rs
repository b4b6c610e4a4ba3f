//! Capsules, instruction files, and what of them reaches a step's prompt.

use std::{fs, os::unix::fs::symlink};

use serde_json::{Value, json};

use crate::{
    search::{each, indexed_shop, shop, tokens},
    support::{Server, TOKEN, World, graph},
};

const GOAL: &str = "Round an invoice to whole coins";

fn compile(world: &World, goal: &str, budget: u64) -> Value {
    let capsule = world.call("memory_context", json!({ "goal": goal, "tokenBudget": budget }));
    let capsule = capsule.ok().json();
    assert_eq!(capsule["estimatedTokens"], tokens(&capsule["payload"]));
    assert!(tokens(&capsule["payload"]) <= budget, "{capsule}");
    capsule
}

fn read(server: &Server, path: &str) -> Value {
    server.request(Some(TOKEN), "GET", &format!("/projects/1/{path}"), Value::Null).1["data"].take()
}

fn save(server: &Server, file: &str, body: Value) -> (u16, Value) {
    server.request(Some(TOKEN), "PUT", &format!("/projects/1/instructions/{file}"), body)
}

#[test]
fn a_capsule_holds_the_symbols_own_lines_with_their_tests_and_edges() {
    let world = indexed_shop();
    let capsule = compile(&world, GOAL, 4000);
    let payload = &capsule["payload"];
    assert_eq!(
        payload["files"][0]["excerpt"],
        "[lines 101-103]\nexport function roundInvoice(cents) {\n  \
         return Math.ceil(cents / 5) * 5 // coins\n}"
    );
    assert_eq!(payload["symbols"][0]["name"], "roundInvoice");
    assert_eq!(each(&payload["tests"], "path"), ["test/invoice.test.js"]);
    assert!(each(&payload["structuralEdges"], "type").contains(&"IMPORTS"));
    assert_eq!(capsule["provenance"]["sourceFiles"][0], "src/billing/invoice.js");
    assert_eq!(capsule["repositorySha"], world.repo.head().to_string());

    let (again, server) = (compile(&world, GOAL, 4000), world.serve());
    assert_eq!(again["contentHash"], capsule["contentHash"]);
    assert_eq!(read(&server, "memory/context"), json!([again, capsule]));
    let id = capsule["id"].as_str().unwrap();
    assert_eq!(read(&server, &format!("memory/context/{id}")), capsule);
}

#[test]
fn the_least_budget_holds_code_beside_a_long_goal_and_long_instructions() {
    let world = indexed_shop();
    world.repo.write("AGENTS.md", "Use \"tabs\".\n".repeat(5000));
    let capsule = compile(&world, &format!("{GOAL}. {}", "\"é\"\n".repeat(4000)), 512);
    let payload = &capsule["payload"];
    assert!(payload["files"][0]["excerpt"].as_str().unwrap().contains("roundInvoice"), "{payload}");
    assert!(
        payload["projectRules"][0]["userContent"].as_str().unwrap().starts_with("Use \"tabs\"")
    );
}

#[test]
fn a_capsule_needs_an_index_of_head() {
    let world = shop();
    world.call("memory_context", json!({ "goal": GOAL })).refused("MEMORY_STALE");
    world.call("memory_refresh", json!({})).ok();
    world.repo.write("new.js", "").commit("Move on");
    world.call("memory_context", json!({ "goal": GOAL })).refused("MEMORY_STALE");
}

#[test]
fn saving_keeps_the_users_text_and_the_files_conventions() {
    let world = World::connected();
    let server = world.serve();
    assert_eq!(each(&read(&server, "instructions"), "status"), ["missing", "missing"]);
    world.repo.write("AGENTS.md", "\u{feff}# Mine\r\n\r\n  Use tabs.\r\n");
    let adopted = save(&server, "AGENTS.md", json!({})).1["data"].take();
    assert_eq!(adopted["status"], "valid");
    assert_eq!(adopted["userContent"], "# Mine\n\n  Use tabs.\n");

    let file = world.repo.read("AGENTS.md");
    assert!(file.starts_with("\u{feff}<!-- GATE:USER:START -->\r\n# Mine\r\n"), "{file:?}");
    world.repo.write("AGENTS.md", format!("{file}A footnote.\r\n"));
    save(&server, "AGENTS.md", json!({ "userContent": "# Mine\n\n  Use spaces.\n" }));
    assert_eq!(world.repo.read("AGENTS.md"), file.replace("tabs", "spaces") + "A footnote.\r\n");

    let marker = json!({ "userContent": "a\n<!-- GATE:USER:END -->\nb" });
    assert_eq!(save(&server, "AGENTS.md", marker).0, 422);
    assert_eq!(save(&server, "README.md", json!({})).0, 422);
    world
        .call("instruction_update", json!({ "fileName": "AGENTS.md" }))
        .refused("HUMAN_REVIEW_REQUIRED");
}

#[test]
fn a_corrupt_file_stays_out_of_capsules_until_it_is_repaired() {
    let world = indexed_shop();
    let server = world.serve();
    save(&server, "CLAUDE.md", json!({ "userContent": "Use tabs." }));
    let broken = world.repo.read("CLAUDE.md").replace("<!-- GATE:USER:END -->\n", "");
    world.repo.write("CLAUDE.md", broken);
    let rule = || compile(&world, GOAL, 4000)["payload"]["projectRules"][0].take();
    assert_eq!((&rule()["status"], &rule()["userContent"]), (&json!("corrupt"), &json!("")));
    save(&server, "CLAUDE.md", json!({}));
    assert_eq!((&rule()["status"], &rule()["userContent"]), (&json!("valid"), &json!("Use tabs.")));
}

#[test]
fn a_link_is_followed_only_to_markdown_in_the_repository() {
    let world = World::connected();
    let (server, link) = (world.serve(), world.repo.path().join("CLAUDE.md"));
    symlink("README.md", &link).unwrap();
    save(&server, "CLAUDE.md", json!({ "userContent": "Use tabs." }));
    assert!(link.is_symlink() && world.repo.read("README.md").contains("Use tabs."));

    let outside = world.repo.beside("notes.md");
    fs::write(&outside, "Private").unwrap();
    fs::remove_file(&link).unwrap();
    symlink(&outside, &link).unwrap();
    assert_eq!(save(&server, "CLAUDE.md", json!({})).1["error"]["code"], "INVALID_REPOSITORY");
    assert_eq!(fs::read_to_string(outside).unwrap(), "Private");
}

/// Plans one step about invoices, whose agent keeps its prompt.
fn plan(world: &World) {
    let mut timeline = graph(&["A"], &[]);
    timeline["nodes"][1]["title"] = GOAL.into();
    world.drafts(&timeline);
    world.agent("cat > done.txt");
    world.gate(&["plan", "Get it done"]).ok();
    world.gate(&["accept"]).ok();
}

fn prompt_of_a_run(world: &World) -> String {
    let started = world.call("step_start", json!({ "nodeId": "A" })).ok().json();
    let run = world.wait_for_run(started["id"].as_str().unwrap());
    assert_eq!(run["status"], "review", "{run}");
    world.repo.git(["show", &format!("{}:done.txt", run["headSha"].as_str().unwrap())])
}

#[test]
fn a_steps_prompt_has_an_execution_capsule_and_gates_own_file_is_not_dirt() {
    let world = shop();
    plan(&world);
    let server = world.serve();
    save(&server, "AGENTS.md", json!({ "userContent": "Use tabs." }));
    let saved = world.repo.read("AGENTS.md");
    world.repo.write("AGENTS.md", format!("{saved}Edited by hand.\n"));
    world.call("step_start", json!({ "nodeId": "A" })).refused("DIRTY_BASE_WORKTREE");
    world.repo.write("AGENTS.md", saved);

    let (prompt, capsules) = (prompt_of_a_run(&world), read(&server, "memory/context"));
    assert_eq!(each(&capsules, "kind"), ["execution"]);
    for told in [each(&capsules, "id")[0], "Use tabs.", "[lines 101-103]\nexport function round"] {
        assert!(prompt.contains(told), "no {told:?} in:\n{prompt}");
    }
}

#[test]
fn a_run_goes_on_when_memory_fails() {
    let world = shop();
    world.repo.write(".gateignore", "\0").commit("Break the index");
    plan(&world);
    assert!(!prompt_of_a_run(&world).contains("capsule"));
    world.gate(&["logs", "A"]).ok().says("The prompt has no context from Memory");
}
