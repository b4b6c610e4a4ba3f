//! Signed decisions.

mod forgery;
mod passkeys;
mod ssh;

use gate_app::{Caller, DataDir, Engine};
use gate_schema::{Actor, Proof, Result};
use gate_signature::software::Passkey;
use serde_json::{Value, json};

use crate::support::{World, graph};

const ORIGIN: &str = "http://localhost:4177";

/// Steps `A` and `B` are in review. `A` has the gates `A-test` and `A-code`.
fn in_review() -> World {
    let world = World::connected();
    world.agent("echo $$ > done.txt");
    world.drafts(&plan());
    world.gate(&["plan", "Get it done"]).ok();
    world.gate(&["accept"]).ok();
    for step in ["A", "B"] {
        let started = world.call("step_start", json!({ "nodeId": step })).ok().json();
        world.wait_for_run(started["id"].as_str().unwrap());
    }
    world
}

fn plan() -> Value {
    let mut plan = graph(&["A", "B"], &[]);
    let read = json!({ "id": "A-code", "nodeId": "A", "type": "code", "title": "It reads well" });
    plan["gates"].as_array_mut().unwrap().push(read);
    plan
}

/// A reviewer with a passkey, calling the catalogue as a front end does.
struct Desk {
    world: World,
    engine: Engine,
    passkey: Passkey,
    recovery_secret: Value,
}

impl Desk {
    /// With the passkey enrolled.
    fn at(world: World) -> Self {
        let program = env!("CARGO_BIN_EXE_gate").into();
        let (data, clock) = (DataDir::at(&world.data).unwrap(), gate_app::SystemWorld);
        let engine = Engine::open_with(&data, std::sync::Arc::new(clock), program, |_| {}).unwrap();
        let passkey = Passkey::new("ada", ORIGIN);
        let mut desk = Self { world, engine, passkey, recovery_secret: Value::Null };
        let enrolment;
        (enrolment, desk.recovery_secret) = desk.enrolment(&desk.passkey, false);
        desk.call("key_enrol", enrolment).unwrap();
        desk
    }

    fn strict(world: World) -> Self {
        let desk = Self::at(world);
        desk.signed("project_update_policy", json!({ "requireSignature": true })).unwrap();
        desk
    }

    /// The input of `key_enrol`, and the new recovery key if there is one.
    fn enrolment(&self, passkey: &Passkey, recover: bool) -> (Value, Value) {
        let mut input = passkey.description();
        input["recover"] = recover.into();
        let mut prepared = self.call("key_prepare", input.clone()).unwrap();
        input["proof"] = passkey.sign(prepared["statement"].as_str().unwrap());
        input["recoveryPublicKey"] = prepared["recoveryPublicKey"].take();
        (input, prepared["recoverySecret"].take())
    }

    fn call(&self, operation: &str, mut input: Value) -> Result<Value> {
        input["projectId"] = 1.into();
        input["idempotencyKey"] = json!(uuid::Uuid::new_v4());
        let ada = Actor::Reviewer { name: "ada".to_owned(), proof: Proof::Token };
        self.engine.call(&Caller::new(ada, "test"), operation, input)
    }

    /// The statement that the call is refused for.
    #[track_caller]
    fn demand(&self, operation: &str, input: &Value) -> String {
        let refusal = self.call(operation, input.clone()).unwrap_err();
        assert_eq!(refusal.code, gate_schema::ErrorCode::SignatureRequired, "{refusal}");
        refusal.details.as_ref().unwrap()["statement"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    fn signed(&self, operation: &str, mut input: Value) -> Result<Value> {
        input["signature"] = self.passkey.sign(&self.demand(operation, &input));
        self.call(operation, input)
    }
}

fn approve(step: &str) -> Value {
    json!({ "nodeId": step, "decision": "approved" })
}

fn with(mut input: Value, signature: Value) -> Value {
    input["signature"] = signature;
    input
}
