//! Commands played on a scene, with what must hold of each one checked as it is played.

use std::collections::BTreeMap;

use gate_runner::Lease;
use gate_schema::{Actor, ErrorCode, Event, NodeStatus, RunId};
use serde_json::Value;

use crate::scene::Scene;

pub struct Game {
    pub scene: Scene,
    /// Of the active runs, as their supervisors would hold them.
    pub leases: BTreeMap<RunId, Lease>,
    pub answered: Vec<Answered>,
    pub refusals: Vec<ErrorCode>,
}

pub struct Answered {
    actor: Actor,
    operation: &'static str,
    input: Value,
    reply: Value,
}

impl Game {
    pub fn new() -> Self {
        Self {
            scene: Scene::new(),
            leases: BTreeMap::new(),
            answered: Vec::new(),
            refusals: Vec::new(),
        }
    }

    /// Gives the reply, unless the command was refused.
    pub fn command(
        &mut self,
        actor: &Actor,
        operation: &'static str,
        input: Value,
    ) -> Option<Value> {
        let (input, before) = (self.scene.keyed(input), self.scene.position());
        let result = self.scene.call(actor, operation, &input);
        self.take_leases();
        match result {
            Ok(mut reply) => {
                let first = reply.clone();
                // The one part of a reply that is not stored.
                reply.get_mut("token").map(Value::take);
                self.answered.push(Answered { actor: actor.clone(), operation, input, reply });
                Some(first)
            }
            Err(refusal) => {
                let mut added: Vec<_> =
                    self.scene.events_after(before).into_iter().map(|each| each.event).collect();
                // What Gate noticed of the base on the way is no effect of the command.
                added.retain(|event| {
                    !matches!(event, Event::NodeTransitioned(it) if it.to == NodeStatus::Complete)
                });
                let context = format!("{operation} {input}: {refusal}");
                if !matches!(added[..], [Event::CommandClaimed(_), .., Event::CommandFailed(_)]) {
                    assert_eq!(added, [], "a refusal added events. {context}");
                    let is_fault = [ErrorCode::InternalError, ErrorCode::StoreDamaged];
                    assert!(!is_fault.contains(&refusal.code), "{context}");
                }
                self.refusals.push(refusal.code);
                None
            }
        }
    }

    /// A retry gets the first reply, another request under its key a conflict, and neither acts.
    pub fn retry(&self, Answered { actor, operation, input, reply }: &Answered) {
        let before = self.scene.position();
        let again = self.scene.call(actor, operation, input);
        assert_eq!(again.as_ref(), Ok(reply), "the retry of {operation} {input}");

        let mut other = input.clone();
        other["remark"] = "another request".into();
        let code = self.scene.call(actor, operation, &other).map_err(|refusal| refusal.code);
        assert_eq!(code, Err(ErrorCode::IdempotencyConflict), "{operation} {other}");
        assert_eq!(self.scene.events_after(before), [], "a retry of {operation} added events");
    }

    /// Reading is enough for Gate to settle dead runs, and to see what the base holds.
    pub fn look(&mut self, operation: &str) {
        let input = self.scene.keyed(serde_json::json!({}));
        self.scene.call(crate::scene::PERSON, operation, &input).unwrap();
        self.take_leases();
    }

    fn take_leases(&mut self) {
        let active = self.scene.read(|state| Ok(state.runs().active_ids()?));
        self.leases.retain(|run, _| active.contains(run));
        for run in active {
            let path = self.scene.engine.data().run_lease(run);
            self.leases.entry(run).or_insert_with(|| Lease::acquire(path).unwrap());
        }
    }
}
