use gate_schema::ErrorCode;
use serde_json::{Value, json};

use super::{SHOP, ask, connected, engine, indexed, paths};
use crate::support::{TOKEN, graph};

#[test]
fn a_symbol_has_its_id_its_range_and_its_edges() {
    let world = indexed(SHOP);
    let found = world.json(&["memory", "neighbors", "round"]);
    assert_eq!(found["node"]["id"], "memory:1:symbol:src%2Fmoney.js%23function%3Around%3A1");
    assert_eq!(found["node"]["metadata"]["endLine"], 3);
    let nodes = [
        "src/money.js#function:round:1",
        "src/money.js",
        "src/cart.js",
        "src/cart.js#method:total:4",
    ];
    assert_eq!(paths(&found["nodes"]), nodes);
    let call = &found["edges"][2];
    assert_eq!((&call["type"], &call["provenance"]["line"]), (&json!("REFERENCES"), &json!(5)));
    world.gate(&["memory", "neighbors", "round"]).ok().says("src/cart.js:5");
}

#[test]
fn a_node_is_found_by_any_of_its_names() {
    let world = indexed(&[SHOP, &[("src/tax.js", "export function check() {}\n")]].concat());
    let engine = engine(&world);
    let find = |name: &str| ask(&engine, "memory_neighbors", json!({ "nodeId": name }));
    let total = "src/cart.js#method:total:4";
    let id = find(total).unwrap()["node"]["id"].as_str().unwrap().to_owned();
    for name in [&id, "total", "Cart.total", "Cart::total", "src/cart.js:5", "src/cart.js#total"] {
        assert_eq!(find(name).unwrap()["node"]["path"], total, "{name}");
    }
    for (name, path) in
        [("./src/", "src"), ("rules.py", "tools/rules.py"), ("memory:1:repository:root", "")]
    {
        assert_eq!(find(name).unwrap()["node"]["path"], path, "{name}");
    }
    for unknown in
        ["nothing", "memory:2:file:README.md", "memory:1:symbol:README.md", "%", "src/cart.js#x"]
    {
        assert_eq!(find(unknown).unwrap_err().code, ErrorCode::NotFound, "{unknown}");
    }
    let ambiguous = find("check").unwrap_err();
    assert!(ambiguous.message.contains("src/tax.js:1, tools/rules.py:1"), "{ambiguous}");
}

#[test]
fn pages_of_neighbours_hold_every_edge_once() {
    let world = indexed(SHOP);
    let engine = engine(&world);
    let ask = |input| ask(&engine, "memory_neighbors", input).unwrap();
    let whole = ask(json!({ "nodeId": "src/cart.js", "depth": 4 }));
    let (mut edges, mut cursor) = (Vec::new(), Value::Null);
    while edges.is_empty() || !cursor.is_null() {
        let mut page =
            ask(json!({ "nodeId": "src/cart.js", "depth": 4, "limit": 4, "cursor": cursor }));
        edges.append(page["edges"].as_array_mut().unwrap());
        cursor = page["nextCursor"].take();
    }
    assert_eq!(json!(edges), whole["edges"]);
    let ids: std::collections::HashSet<_> = edges.iter().map(|edge| &edge["id"]).collect();
    assert!(ids.len() == edges.len() && edges.len() > 20);
}

#[test]
fn impact_is_transitive_and_says_why() {
    let world = indexed(SHOP);
    let impact = world.json(&["memory", "impact", "round"]);
    assert_eq!(paths(&impact["declaringFiles"]), ["src/money.js"]);
    assert_eq!(paths(&impact["dependents"]), ["src/cart.js", "src/checkout.js", "src/app.js"]);
    assert_eq!(paths(&impact["tests"]), ["test/cart.test.js"]);
    assert_eq!((&impact["risk"], &impact["dependents"][2]["hops"]), (&json!("low"), &json!(3)));
    assert_eq!(
        impact["reasons"]["memory:1:file:src%2Fapp.js"],
        json!(["src/app.js:1 imports src/checkout.js"])
    );

    let first = world.json(&["memory", "impact", "round", "--limit", "2"]);
    assert_eq!(first["totals"]["dependents"], 3);
    let cursor = first["nextCursor"].as_str().unwrap();
    let rest = world.json(&["memory", "impact", "round", "--limit", "2", "--cursor", cursor]);
    assert_eq!((paths(&rest["dependents"]), paths(&rest["tests"])), (vec!["src/app.js"], vec![]));
    assert_eq!(paths(&world.json(&["memory", "impact", "src"])["tests"]), ["test/cart.test.js"]);
    world.call("memory_impact", json!({})).refused("VALIDATION_FAILED");
}

#[test]
fn impact_reaches_what_python_runs_without_an_import() {
    let world = indexed(&[
        ("shop/__init__.py", "from . import setup\n"),
        ("shop/setup.py", ""),
        ("shop/cart.py", ""),
        ("db.py", ""),
        ("tests/test_cart.py", "import shop.cart\n"),
        ("tests/db/conftest.py", "import db\n"),
        ("tests/db/test_rows.py", "def test_rows(database): pass\n"),
    ]);
    let impact = |path| world.json(&["memory", "impact", path]);
    let fixture = impact("db.py");
    assert_eq!(paths(&fixture["tests"]), ["tests/db/conftest.py", "tests/db/test_rows.py"]);
    assert_eq!(
        fixture["reasons"][fixture["tests"][1]["id"].as_str().unwrap()],
        json!(["tests/db/conftest.py is run before tests/db/test_rows.py"])
    );
    for (changed, dependents) in [
        ("shop/__init__.py", &["shop/cart.py", "shop/setup.py"][..]),
        ("shop/setup.py", &["shop/__init__.py"]),
    ] {
        assert_eq!(paths(&impact(changed)["dependents"]), dependents);
        assert_eq!(paths(&impact(changed)["tests"]), ["tests/test_cart.py"]);
    }
}

#[test]
fn a_rust_source_file_with_tests_is_among_the_tests_to_run() {
    let world = indexed(&[
        ("src/lib.rs", "mod money; mod cart; mod tax; #[test] fn whole() {}"),
        ("src/money.rs", "pub fn round() {} #[cfg(test)] mod tests { cases!(); }"),
        ("src/cart.rs", "use crate::money; mod checks { #[tokio::test] async fn total() {} }"),
        ("src/tax.rs", "use crate::money; #[cfg(test)] fn helper() {}"),
    ]);
    let impact = world.json(&["memory", "impact", "round"]);
    assert_eq!(paths(&impact["dependents"]), ["src/cart.rs", "src/lib.rs", "src/tax.rs"]);
    assert_eq!(paths(&impact["tests"]), ["src/money.rs", "src/cart.rs", "src/lib.rs"]);
    assert_eq!(impact["edges"].as_array().unwrap().len(), 3);
}

#[test]
fn a_question_looks_the_way_that_it_asks() {
    let world = indexed(SHOP);
    let ask = |question| world.gate(&["memory", "query", question]).ok();
    ask("what does src/cart.js depend on?")
        .says("src/cart.js depends directly on 1 other file.")
        .says("src/cart.js:1 imports src/money.js.");
    ask("what does Cart use?")
        .says("src/cart.js:3 depends directly on 1 other symbol.")
        .says("src/cart.js:5 refers to round (src/money.js:1).");
    ask("what depends on src/cart.js?").says("reaches 2 other files and 1 test file.");
}

#[test]
fn the_impact_of_a_run_names_the_tests_to_run() {
    let world = indexed(SHOP);
    world.agent(
        "echo done > done.txt; echo '// x' >> src/cart.js; echo '// new' > test/new.test.js",
    );
    world.drafts(&graph(&["A"], &[]));
    for command in [&["plan", "Get it done"][..], &["accept"], &["run", "A"]] {
        world.gate(command).ok();
    }
    world.wait_for_run(world.step("A")["runs"][0]["id"].as_str().unwrap());
    let impact = world.json(&["memory", "impact", "--step", "A"]);
    assert_eq!(paths(&impact["declaringFiles"]), ["src/cart.js"]);
    assert_eq!(paths(&impact["dependents"]), ["src/checkout.js", "src/app.js"]);
    assert_eq!(paths(&impact["tests"]), ["test/cart.test.js"]);
    let new = json!([{ "path": "done.txt", "isTest": false }, { "path": "test/new.test.js", "isTest": true }]);
    assert_eq!(impact["unindexed"], new);
}

#[test]
fn a_path_is_shortest_and_keeps_to_its_limits() {
    let world = indexed(SHOP);
    let imports = ["memory", "path", "src/money.js", "src/app.js", "--edges", "imports"];
    let found = world.json(&imports);
    assert_eq!(
        paths(&found["nodes"]),
        ["src/money.js", "src/cart.js", "src/checkout.js", "src/app.js"]
    );
    assert_eq!(world.json(&imports[..4])["hops"], 2);
    assert_eq!(world.json(&["memory", "path", "round", "round"])["hops"], 0);
    world.gate(&[&imports[..], &["--max-hops", "3"]].concat()).ok();
    world.gate(&[&imports[..], &["--max-hops", "2"]].concat()).refused("MEMORY_PATH_NOT_FOUND");
}

#[test]
fn hubs_and_communities_follow_the_edges() {
    let world = indexed(SHOP);
    let hubs = world.json(&["memory", "god-nodes", "--edges", "imports", "--limit", "1"]);
    assert_eq!(paths(&hubs["items"]), ["src/cart.js"]);
    assert_eq!(
        (&hubs["items"][0]["inDegree"], &hubs["items"][0]["degree"]),
        (&json!(2), &json!(3))
    );

    let mut files = Vec::new();
    for (folder, name) in
        ["a", "b"].into_iter().flat_map(|it| ["w", "x", "y", "z"].map(|name| (it, name)))
    {
        let bridge = if (folder, name) == ("a", "w") { "import '../b/w';" } else { "" };
        files.push((
            format!("{folder}/{name}.js"),
            format!("import './w'; import './x'; import './y';{bridge}"),
        ));
    }
    let files: Vec<_> = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect();
    let found = indexed(&files).json(&["memory", "communities"]);
    let summary = |it: &Value| json!([it["label"], it["size"]]);
    let summaries: Value = found["items"].as_array().unwrap().iter().map(summary).collect();
    assert_eq!(summaries, json!([["a", 4], ["b", 4]]));
}

#[test]
fn routes_take_the_short_parameter_names() {
    let world = connected(SHOP);
    let server = world.serve();
    let request = |method, path: &str, body| {
        server.request(Some(TOKEN), method, &format!("/projects/1/memory{path}"), body)
    };
    let get = |path| request("GET", path, Value::Null).1["data"].take();
    assert_eq!(request("GET", "/impact?q=round", Value::Null).0, 409);
    assert_eq!(request("POST", "/refresh", json!({})).1["data"]["mode"], "full");
    assert_eq!(get("/impact?q=round")["totals"]["tests"], 1);
    assert_eq!(get("/path?from=src/app.js&to=Cart&edgeTypes=imports,references")["hops"], 2);
    assert_eq!(
        get("/nodes/memory%3A1%3Afile%3Asrc%252Fapp.js/neighbors")["node"]["path"],
        "src/app.js"
    );

    world.repo.write("test/money.test.js", "import '../src/money.js';\n").commit("Test");
    world.json(&["memory", "refresh"]);
    assert_eq!(get("/impact?q=round")["totals"]["tests"], 2);
}
