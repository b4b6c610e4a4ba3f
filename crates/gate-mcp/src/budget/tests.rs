use rmcp::model::CallToolResult;

use super::*;

/// Also requires that the budget was put to use.
fn assert_fills(reply: &Value) {
    let sent = serde_json::to_vec(&CallToolResult::structured(reply.clone())).unwrap().len();
    assert!((DEFAULT / 2..DEFAULT).contains(&sent), "{sent} bytes");
}

#[test]
fn the_longest_texts_are_cut_and_an_output_keeps_its_end() {
    let noise = "é\"\\\n\u{1}🦀".repeat(20_000);
    let whole =
        json!({ "id": "a", "goal": format!("First{noise}"), "output": format!("{noise}FAILED") });
    let cut = Budget::default().shorten(&whole);
    assert_fills(&cut);
    assert_eq!(cut["id"], "a");
    assert!(cut["goal"].as_str().unwrap().starts_with("First"));
    let output = cut["output"].as_str().unwrap();
    assert!(output.starts_with('…') && output.ends_with("FAILED"));
    assert_eq!(cut["omitted"]["characters"]["output"], 120_006 - (output.chars().count() - 1));
    let asked = cut["omitted"]["wholeBytes"].as_u64().unwrap();
    assert!(Budget::take_from(&mut json!({ "maxBytes": asked })).unwrap().holds(&whole));
}

#[test]
fn long_lists_and_maps_are_cut_when_texts_are_not_enough() {
    let nodes: Vec<_> = (0..5_000).map(|n| json!({ "id": format!("node-{n}") })).collect();
    let reasons: Value = (0..5_000).map(|n| (format!("node-{n}"), "imports")).collect();
    let cut = Budget::default().shorten(&json!({ "nodes": nodes, "reasons": reasons, "few": [1] }));
    assert_fills(&cut);
    let left_out = 5_000 - cut["nodes"].as_array().unwrap().len();
    assert_eq!(cut["omitted"]["items"], json!({ "nodes": left_out, "reasons": left_out }));
    assert_eq!(cut["few"], json!([1]));
}

fn page(limit: usize, text: &str) -> Value {
    json!({ "items": vec![json!({ "output": text }); limit], "nextCursor": limit })
}

#[test]
fn a_shorter_page_keeps_its_items_whole_and_its_cursor_right() {
    let text = "x".repeat(3_000);
    let cut =
        Budget::default().repage(&page(200, &text), 200, |limit| Ok(page(limit, &text))).unwrap();
    assert_fills(&cut);
    let length = cut["items"].as_array().unwrap().len();
    assert_eq!(cut["items"], page(length, &text)["items"]);
    assert_eq!((&cut["nextCursor"], &cut["omitted"]["limit"]), (&json!(length), &json!(length)));
}

#[test]
fn a_page_of_huge_items_is_not_reduced_to_one() {
    let text = "x".repeat(100_000);
    let cut =
        Budget::default().repage(&page(5, &text), 200, |limit| Ok(page(limit, &text))).unwrap();
    assert_fills(&cut);
    assert_eq!(cut["items"].as_array().unwrap().len(), 5);
    assert!(cut["omitted"]["characters"]["items.*.output"].as_u64().unwrap() > 400_000);
}

#[test]
fn a_list_that_the_limit_does_not_govern_never_raises_it() {
    let with_gates = |limit| {
        assert!(limit <= 200, "{limit}");
        let mut reply = page(limit, "passed");
        reply["gates"] = json!(vec!["a gate"; 5_000]);
        reply
    };
    let cut =
        Budget::default().repage(&with_gates(50), 200, |limit| Ok(with_gates(limit))).unwrap();
    assert_fills(&cut);
    assert_eq!(cut["nextCursor"], cut["items"].as_array().unwrap().len());
    assert!(cut["omitted"]["items"]["gates"].is_u64());
}
