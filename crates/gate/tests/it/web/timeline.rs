//! What the timeline's page needs of the catalogue: safe edits, and drafts that can be followed.

use std::{fs, process::Stdio};

use serde_json::{Value, json};

use super::{MARKUP, page};
use crate::support::{TOKEN, World, graph, wait_until};

#[test]
fn a_timeline_is_replaced_only_at_the_version_that_was_read() {
    let world = World::planned(&["A"], &[]);
    let server = world.serve();
    let version = || {
        let (_, reply) = server.request(Some(TOKEN), "GET", "/projects/1/timeline", Value::Null);
        reply["data"]["version"].as_str().unwrap().to_owned()
    };
    let replace = |version: &str, steps| {
        let path = format!("/projects/1/timeline?ifVersion={version}");
        server.request(Some(TOKEN), "PUT", &path, graph(steps, &[]))
    };
    let first = version();
    world.gate(&["run", "A"]).ok();
    assert_eq!(version(), first, "a status is no part of it");

    let (status, reply) = replace(&first, &["A", "B"]);
    assert_eq!((status, &reply["data"]["version"]), (200, &json!(version())));
    let (status, reply) = replace(&first, &["A", "C"]);
    assert_eq!((status, &reply["error"]["code"]), (409, &json!("TIMELINE_CHANGED")));
    assert_eq!(world.step("B")["key"], "B");

    let second = version();
    let lock = json!({ "locked": true });
    assert_eq!(server.request(Some(TOKEN), "PATCH", "/projects/1/timeline/nodes/B", lock).0, 200);
    assert_eq!(replace(&second, &["A", "B"]).0, 409);
}

#[test]
fn an_edit_made_after_the_timeline_was_read_is_not_accepted_with_it() {
    let world = World::planned(&["A"], &[]);
    let server = world.serve();
    let edit = |steps| {
        let reply = world.call("timeline_replace_draft", json!({ "graph": graph(steps, &[]) }));
        reply.ok().json()["version"].take()
    };
    let accept = |version| {
        let input = json!({ "ifVersion": version });
        server.request(Some(TOKEN), "POST", "/projects/1/timeline/edits/accept", input).0
    };
    let (read, latest) = (edit(&["A", "B"]), edit(&["A", "B", "C"]));
    assert_eq!((accept(read), accept(latest)), (409, 200));
}

#[test]
fn an_id_that_no_address_can_hold_is_refused() {
    let world = World::connected();
    let (status, reply) =
        world.serve().request(Some(TOKEN), "PUT", "/projects/1/timeline", graph(&[".."], &[]));
    assert!(status >= 400 && reply.to_string().contains("must not be . or .."), "{reply}");
}

#[test]
fn drafts_are_listed_newest_first_a_page_at_a_time() {
    let world = World::connected();
    for goal in ["The first goal", "The second goal"] {
        world.gate(&["plan", goal]).ok();
    }
    world.gate(&["accept"]).ok();
    let list = |input| world.call("timeline_list_drafts", input).ok().json();
    let newest = list(json!({ "limit": 1 }));
    let oldest = list(json!({ "cursor": newest["nextCursor"] }));
    let told =
        |page: &Value| ["goal", "status", "steps"].map(|field| page["items"][0][field].clone());
    assert_eq!(told(&newest), [json!("The second goal"), json!("accepted"), json!(1)]);
    assert_eq!(told(&oldest), [json!("The first goal"), json!("proposed"), json!(1)]);
    assert_eq!(oldest["nextCursor"], Value::Null);
    assert_eq!(fs::read_dir(world.data.join("scratch")).unwrap().count(), 0);
}

#[test]
fn a_draft_in_another_process_shows_its_progress_and_is_cleared_up_if_that_dies() {
    let world = World::connected();
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    world.drafter(&format!("cat >&2 <<'END'\nUsing {secret}\n{MARKUP}\nEND\nsleep 600"));
    let mut plan = world.command(&["plan", "Gift cards"]);
    plan.env("GATE_REVIEWER_TOKEN", TOKEN).stdout(Stdio::null()).stderr(Stdio::null());
    let (mut planning, server) = (plan.spawn().unwrap(), world.serve());
    let html = wait_until("the page shows its output", || {
        Some(page(&server, "/projects/1/timeline")).filter(|html| html.contains("&lt;script&gt;"))
    });
    planning.kill().unwrap();
    planning.wait().unwrap();
    assert!(html.contains("is drafting <b>Gift cards</b>") && html.contains("Using "), "{html}");
    assert!(!html.contains("a1B2") && !html.contains("<img"), "{html}");

    wait_until("nothing of it is left", || {
        let is_empty = |folder| fs::read_dir(world.data.join(folder)).unwrap().next().is_none();
        (is_empty("scratch") && is_empty("store/leases/drafts-1")).then_some(())
    });
    assert!(!page(&server, "/projects/1/timeline").contains("is drafting <b>"));
}
