//! Issues, notes, features, plans, the inbox and the mirror.

mod inbox;
mod issues;
mod mirror;
mod plans;
mod skill;

use gate_git::testing::TestRepo;
use serde_json::{Value, json};

use crate::support::{World, graph};

/// Markdown, HTML, Mermaid and a terminal's escapes.
const HOSTILE: &str = "a\"] --> x[\"b <script>alert(1)</script> [l](http://e.test) **b** `c` %% \x1b[2J\x1b]0;t\x07\u{9b}\u{202e}\n# h";

/// A connected shop, whose provider answers every goal with steps `A` and then `B` under milestone `M`.
fn shop() -> World {
    let world = World::around(TestRepo::with_files(&[
        ("cart.py", "def cart_total(prices):\n    return sum(prices)\n"),
        (
            "till.py",
            "from cart import cart_total\n\ndef ring(prices):\n    return cart_total(prices)\n",
        ),
        ("weather.txt", "Sunny.\n"),
    ]));
    world.connect();
    world.drafts(&graph(&["A", "B"], &[("A", "B")]));
    world
}

/// A new feature's plan, as an agent proposes it.
fn plan_feature(world: &World, title: &str) -> Value {
    let feature = world
        .call("feature_create", json!({ "title": title, "intent": "Round cart_total" }))
        .ok()
        .json();
    world.call("feature_plan", json!({ "featureId": feature["id"] })).ok().json()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// One field of each item.
fn each<'a>(items: &'a Value, field: &str) -> Vec<&'a str> {
    items.as_array().unwrap().iter().map(|item| text(&item[field])).collect()
}

fn inbox_kinds(world: &World) -> Vec<String> {
    each(&world.json(&["inbox"])["items"], "kind").into_iter().map(str::to_owned).collect()
}
