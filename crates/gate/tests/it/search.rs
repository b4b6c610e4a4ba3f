//! Search, explanations and answers.

use gate_git::testing::TestRepo;
use serde_json::{Value, json};

use crate::support::World;

/// Connected, and not yet indexed. `roundInvoice` is on lines 101 to 103.
pub fn shop() -> World {
    let invoice = format!(
        "{}export function roundInvoice(cents) {{\n  return Math.ceil(cents / 5) * 5 // coins\n}}\n",
        "// Licensed to everyone.\n".repeat(100)
    );
    let import = |from: &str| format!("import {{ roundInvoice }} from '{from}/invoice.js'\n");
    let world = World::around(TestRepo::with_files(&[
        ("src/billing/invoice.js", &invoice),
        (
            "src/checkout.js",
            &(import("./billing") + "export const pay = (it) => roundInvoice(it)\n"),
        ),
        ("src/login.js", "export function signIn(password) {}\n"),
        ("test/invoice.test.js", &(import("../src/billing") + "roundInvoice(3)\n")),
        ("docs/invoices.md", "An invoice is rounded to coins.\n"),
    ]));
    world.connect();
    world
}

pub fn indexed_shop() -> World {
    let world = shop();
    world.call("memory_refresh", json!({})).ok();
    world
}

pub fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

pub fn tokens(value: &Value) -> u64 {
    value.to_string().encode_utf16().count().div_ceil(4) as u64
}

fn search(world: &World, input: Value) -> Value {
    world.call("memory_search", input).ok().json()
}

#[test]
fn a_description_finds_the_file_and_says_why_and_where() {
    let world = indexed_shop();
    let found = search(&world, json!({ "query": "invoices are rounded to the wrong coin" }));
    let best = &found["items"][0];
    assert_eq!(best["id"], "memory:1:file:src%2Fbilling%2Finvoice.js");
    assert_eq!(best["matchStrategy"], "hybrid");
    assert_eq!(best["matchReasons"][0], "name matches: invoices");
    assert_eq!(best["matchLocation"], "src/billing/invoice.js:101");
    assert_eq!(best["symbols"][0]["name"], "roundInvoice");
    assert!(!each(&found["items"], "path").contains(&"src/login.js"));

    let impact = world.call("memory_impact", json!({ "query": "rounding to coins" })).ok().json();
    assert_eq!(each(&impact["dependents"], "path"), ["src/checkout.js"]);
}

#[test]
fn exact_names_lead_and_a_type_narrows() {
    let world = indexed_shop();
    let first = |query: &str, node_type: Value| {
        let found = search(&world, json!({ "query": query, "type": node_type }));
        (found["items"][0]["path"].clone(), found["items"][0]["score"].as_f64().unwrap())
    };
    let symbol = json!("src/billing/invoice.js#function:roundInvoice:101");
    assert_eq!(first("roundInvoice", Value::Null), (symbol.clone(), 1.0));
    assert_eq!(first("src/login.js", Value::Null), (json!("src/login.js"), 0.96));
    assert_eq!(first("rounding", json!("symbol")).0, symbol);
    assert_eq!(first("roundInvoice", json!("file")).0, "src/billing/invoice.js");
    assert_eq!(first("billing", json!("directory")), (json!("src/billing"), 1.0));
}

#[test]
fn pages_add_up_to_the_whole_list() {
    let world = indexed_shop();
    let (mut paged, mut cursor) = (Vec::new(), Value::Null);
    loop {
        let page = search(&world, json!({ "query": "invoice", "limit": 2, "cursor": cursor }));
        paged.extend(page["items"].as_array().unwrap().clone());
        cursor = page["nextCursor"].clone();
        if cursor.is_null() {
            break;
        }
    }
    assert!(paged.len() > 4);
    assert_eq!(json!(paged), search(&world, json!({ "query": "invoice" }))["items"]);
}

#[test]
fn an_index_that_lost_its_segments_is_built_again() {
    let world = indexed_shop();
    let before = search(&world, json!({ "query": "coins" }));
    let indexes = world.data.join("store/projections/search");
    let index = indexes.read_dir().unwrap().next().unwrap().unwrap().path();
    let mut files: Vec<_> = index.read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "term"));
    assert!(!files.is_empty());
    files.iter().for_each(|file| std::fs::remove_file(file).unwrap());
    assert_eq!(search(&world, json!({ "query": "coins" })), before);
}

#[test]
fn an_explanation_agrees_with_the_search_and_locates_each_edge() {
    let world = indexed_shop();
    let explain = |node: &str, query: &str| {
        world.call("memory_explain", json!({ "nodeId": node, "query": query })).ok().json()
    };
    let best = search(&world, json!({ "query": "coins" }))["items"][0].clone();
    let file = explain(best["id"].as_str().unwrap(), "coins");
    assert_eq!((&file["score"], &file["matchReasons"]), (&best["score"], &best["matchReasons"]));

    let symbol = explain("roundInvoice", "password");
    assert_eq!(symbol["matched"], false);
    assert_eq!(symbol["sourceLocation"], "src/billing/invoice.js:101");
    let label = "src/checkout.js:2 refers to roundInvoice (src/billing/invoice.js:101)";
    assert!(each(&symbol["relationships"], "label").contains(&label), "{symbol}");
}

#[test]
fn an_answer_cites_locations_and_keeps_to_its_budget() {
    let world = indexed_shop();
    let ask = |question: &str, budget: u64| {
        let input = json!({ "question": question, "budget": budget });
        let answer = world.call("memory_query", input).ok().json();
        assert!(tokens(&answer) <= budget, "{answer}");
        answer
    };
    let question = "What breaks if I change roundInvoice?";
    let whole = ask(question, 8000);
    assert_eq!(whole["truncated"], false);
    let statements = each(&whole["statements"], "text");
    assert_eq!(
        statements[0],
        "The function roundInvoice is declared at src/billing/invoice.js:101."
    );
    assert!(statements[1].ends_with("reaches 1 other file and 1 test file."), "{whole}");
    assert!(statements.iter().all(|text| text.contains('/')), "{whole}");

    let short = ask(&format!("{question} {}", "\"\n".repeat(900)), 256);
    assert_eq!(short["truncated"], true);
    assert_eq!(short["statements"][0]["text"], statements[0]);
    assert_eq!(ask("zebra", 256)["answer"], "Nothing in the index matches.");
}

#[test]
fn impact_is_of_what_is_named_and_an_unknown_path_names_nothing() {
    let world = indexed_shop();
    world.repo.write("src/impact.js", "export function impact() {}\n").commit("Add impact");
    world.call("memory_refresh", json!({})).ok();
    let ask = |question: &str| world.call("memory_query", json!({ "question": question })).ok();
    ask("what depends on src/billing?").says("src/billing/invoice.js reaches 1 other file ");
    ask("where is impact").says("src/impact.js");

    let gone = world.call("memory_impact", json!({ "query": "src/billing/gone.js" })).ok().json();
    assert_eq!(gone["directMatches"], json!([]));
    assert_eq!(each(&gone["unindexed"], "path"), ["src/billing/gone.js"]);
}
