//! Memory, through the binary and through an engine on the same store.

mod graph;
mod incremental;
mod refresh;

use gate_app::{Caller, DataDir, Engine};
use gate_git::testing::TestRepo;
use gate_schema::{Actor, Proof, Result};
use serde_json::{Value, json};

use crate::support::World;

const SHOP: &[(&str, &str)] = &[
    ("README.md", "# Shop\n"),
    ("src/money.js", "export function round(n) {\n  return n;\n}\n\nexport const CENTS = 100;\n"),
    (
        "src/cart.js",
        "import { round } from './money.js';\n\nexport class Cart {\n  total() {\n    return round(1);\n  }\n}\n",
    ),
    (
        "src/checkout.js",
        "import { Cart } from './cart.js';\nexport const pay = () => new Cart();\n",
    ),
    ("src/app.js", "import './checkout.js';\n"),
    ("test/cart.test.js", "import { Cart } from '../src/cart.js';\nnew Cart();\n"),
    ("tools/lint.py", "from tools import rules\n\ndef main():\n    rules.check()\n"),
    ("tools/rules.py", "def check():\n    pass\n"),
];

fn connected(files: &[(&str, &str)]) -> World {
    let world = World::around(TestRepo::with_files(files));
    world.connect();
    world
}

fn indexed(files: &[(&str, &str)]) -> World {
    let world = connected(files);
    world.json(&["memory", "refresh"]);
    world
}

fn engine(world: &World) -> Engine {
    Engine::open(&DataDir::at(&world.data).unwrap(), |_| {}).unwrap()
}

fn ask(engine: &Engine, operation: &str, mut input: Value) -> Result<Value> {
    input["projectId"] = json!(1);
    input["idempotencyKey"] = json!(uuid::Uuid::new_v4());
    engine.call(&Caller::new(Actor::Agent { proof: Proof::Local }, "test"), operation, input)
}

fn paths(nodes: &Value) -> Vec<&str> {
    nodes.as_array().unwrap().iter().map(|node| node["path"].as_str().unwrap()).collect()
}
