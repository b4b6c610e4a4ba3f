//! A project in memory, which applies each rule's events and their consequences.

use gate_domain::{
    State, consequences,
    decision::{self, Target},
    evidence::{self, Attached, Observed},
    gates, graph, nodes,
    project::{self, Connect},
    run::{self, Outcome},
    start::{self, Prepared, ProviderChoice, Start},
};
use gate_log_core::{MemoryRows, Projection, Recorded, Stamp};
use gate_projection_projects::ProjectsProjection;
use gate_projection_review::ReviewProjection;
use gate_projection_runs::RunsProjection;
use gate_projection_timeline::TimelineProjection;
use gate_schema::{
    Actor, CheckRun, Component, Error, ErrorCode, Event, EvidenceId, GateId, GateStatus, NodeId,
    NodeStatus, ObjectId, Proof, Result, RunId, RunReason, Timestamp,
    events::{EvidenceSubmitted, RunCommitted},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use uuid::Uuid;

pub const PERSON: &Actor = &Actor::Reviewer { name: String::new(), proof: Proof::Terminal };
pub const AGENT: &Actor = &Actor::Agent { proof: Proof::Local };
pub const SCHEDULER: &Actor = &Actor::System(Component::Scheduler);
pub const SUPERVISOR: &Actor = &Actor::System(Component::Supervisor);

pub type Done = Result<Vec<Event>>;

#[derive(Clone)]
pub struct Project {
    rows: MemoryRows,
    sequence: u64,
}

/// A project with a check named `test`, and a plan that a person accepted.
pub fn given(plan: impl Into<Value>) -> Project {
    let mut project = Project { rows: MemoryRows::default(), sequence: 0 };
    let connect = Connect {
        name: "shop".into(),
        repo_path: "/shop".into(),
        default_branch: "main".into(),
        stage: Default::default(),
        provider: Default::default(),
        branches: Default::default(),
        settings: parse(json!({ "checks": { "test": { "command": "make test" } } })),
    };
    project.record(project::connect(PERSON, connect).unwrap());
    project.replace(PERSON, plan).unwrap();
    project
}

pub fn parse<T: DeserializeOwned>(json: Value) -> T {
    serde_json::from_value(json).unwrap()
}

pub fn id(text: &str) -> NodeId {
    NodeId(text.into())
}

pub fn commit(number: u8) -> ObjectId {
    ObjectId::Sha1([number; 20])
}

pub fn tree(number: u8) -> ObjectId {
    ObjectId::Sha256([number; 32])
}

/// Requires a refusal with this code, whose message has these words.
#[track_caller]
pub fn refused<T: std::fmt::Debug>(result: Result<T>, code: ErrorCode, words: &str) -> Error {
    let refusal = result.unwrap_err();
    assert!(refusal.code == code && refusal.message.contains(words), "{refusal}");
    refusal
}

pub fn details(refusal: &Error) -> &Value {
    refusal.details.as_ref().unwrap()
}

impl Project {
    pub fn state(&self) -> State<'_> {
        State(&self.rows)
    }

    pub fn when(&mut self, actor: &Actor, rule: impl FnOnce(State, &Actor) -> Done) -> Done {
        let mut events = rule(self.state(), actor)?;
        events.iter().for_each(|event| self.apply(actor, event));
        let following = consequences(self.state(), &events).unwrap();
        following.iter().for_each(|event| self.apply(actor, event));
        events.extend(following);
        Ok(events)
    }

    pub fn record(&mut self, event: impl Into<Event>) {
        self.when(SUPERVISOR, |_, _| Ok(vec![event.into()])).unwrap();
    }

    /// Ids that no earlier command has used.
    pub fn ids(&self) -> impl FnMut() -> Uuid + use<> {
        let (sequence, mut count) = (self.sequence, 0);
        move || {
            count += 1;
            Uuid::from_u64_pair(sequence, count)
        }
    }

    pub fn status(&self, node: &str) -> NodeStatus {
        self.state().status(&self.state().node(&id(node)).unwrap()).unwrap()
    }

    pub fn gate_status(&self, gate: &str) -> GateStatus {
        gates::status(self.state(), &self.state().gate(&GateId(gate.into())).unwrap()).unwrap()
    }

    pub fn gate_ids(&self) -> Vec<String> {
        self.state().timeline().gates().unwrap().into_iter().map(|gate| gate.id.0).collect()
    }

    pub fn node_ids(&self) -> Vec<String> {
        let nodes = self.state().timeline().nodes().unwrap().into_iter();
        let mut ids: Vec<_> = nodes.map(|linked| linked.node.id.0).collect();
        ids.sort();
        ids
    }

    pub fn try_policy(&mut self, actor: &Actor, patch: Value) -> Done {
        self.when(actor, |state, actor| {
            project::update_policy(state, actor, parse(patch.clone()), parse(patch))
        })
    }

    pub fn policy(&mut self, patch: Value) {
        self.try_policy(PERSON, patch).unwrap();
    }

    pub fn replace(&mut self, actor: &Actor, plan: impl Into<Value>) -> Done {
        let (input, mut ids) = (parse(plan.into()), self.ids());
        self.when(actor, |state, actor| graph::replace(state, actor, &input, &mut ids))
    }

    pub fn lock(&mut self, node: &str) {
        self.when(PERSON, |state, actor| nodes::set_locked(state, actor, &id(node), true)).unwrap();
    }

    pub fn move_to(&mut self, node: &str, status: &str) -> Done {
        self.when(PERSON, |state, actor| nodes::transition(state, actor, &id(node), status))
    }

    pub fn start_as(&mut self, actor: &Actor, wish: &Start) -> Result<Vec<RunId>> {
        let mut ids = self.ids();
        let runs: Vec<_> = wish.attempts.iter().map(|_| RunId(ids())).collect();
        self.when(actor, |state, actor| {
            let prepared = Prepared {
                start_commit: commit(0),
                builds_on: start::check(state, actor, wish)?.builds_on,
                runs: runs.iter().map(|run| (*run, "/worktree".into())).collect(),
            };
            start::start(state, actor, wish, prepared)
        })?;
        Ok(runs)
    }

    pub fn start(&mut self, step: &str) -> Result<RunId> {
        Ok(self.start_as(AGENT, &wish(step, 1, false))?[0])
    }

    pub fn start_over(&mut self, actor: &Actor, step: &str) -> Result<RunId> {
        Ok(self.start_as(actor, &wish(step, 1, true))?[0])
    }

    pub fn resume(&mut self, actor: &Actor, previous: RunId, reason: RunReason) -> Result<RunId> {
        let run = RunId(self.ids()());
        self.when(actor, |state, actor| start::resume(state, actor, previous, reason, run))?;
        Ok(run)
    }

    pub fn end(&mut self, run: RunId, outcome: Outcome) {
        self.when(SUPERVISOR, |state, _| run::end(state, run, outcome)).unwrap();
    }

    pub fn fail(&mut self, run: RunId) {
        self.end(run, Outcome::Failed(Error::internal("It broke.").into_problem()));
    }

    /// As a supervisor does: commits, runs each gate's check, and ends in review.
    pub fn finish(&mut self, run_id: RunId, number: u8, exit_code: Option<i64>) {
        let (head_sha, change) = (commit(number), Default::default());
        self.record(RunCommitted { run_id, head_sha, tree: tree(number), change });
        let (state, mut ids) = (self.state(), self.ids());
        let step = state.node(&state.run(run_id).unwrap().started.node_id).unwrap();
        let policy = state.policy().unwrap();
        for gate in state.timeline().gates_of(&step).unwrap() {
            let Some(check) = gates::check_of(&policy, &gate) else { continue };
            let name = gate.check_name().to_owned();
            self.record(EvidenceSubmitted {
                id: EvidenceId(ids()),
                gate_id: gate.id,
                run_id: Some(run_id),
                kind: name.clone(),
                head_sha: head_sha.to_string(),
                tree: None,
                file_scope: Vec::new(),
                command: Some(check.command.to_string()),
                exit_code,
                output: None,
                artifact_path: None,
                check: Some(CheckRun {
                    name,
                    setup: None,
                    timeout_seconds: 1800,
                    timed_out: exit_code.is_none(),
                    duration_millis: 1,
                    confinement: Default::default(),
                }),
            });
        }
        self.end(run_id, Outcome::Review);
    }

    /// Takes a step to review at this commit, with its checks passing.
    pub fn work(&mut self, step: &str, number: u8) -> RunId {
        let run = self.start(step).unwrap();
        self.finish(run, number, Some(0));
        run
    }

    /// `tree` is the worktree's, for a claim from inside a run.
    pub fn claim(&mut self, actor: &Actor, mut claim: Value, tree: Option<ObjectId>) -> Done {
        claim["kind"] = "test".into();
        let attached = Attached { id: EvidenceId(self.ids()()), output: None, tree };
        self.when(actor, |state, actor| {
            Ok(vec![evidence::submit(state, actor, &parse(claim), attached)?.into()])
        })
    }

    /// `disturb` changes what git shows, which is otherwise what was recorded.
    pub fn decide_as(
        &mut self,
        actor: &Actor,
        target: &Target,
        verdict: Value,
        disturb: impl FnOnce(&mut Observed),
    ) -> Done {
        let (verdict, mut ids) = (parse(verdict), self.ids());
        let run = decision::subject(self.state(), target, &verdict)?.run;
        let mut observed = run.map(|run| (run.id(), Observed::as_recorded(&run)));
        observed.iter_mut().map(|(_, observed)| observed).next().map(disturb);
        let observed = observed.as_ref().map(|(run, observed)| (*run, observed));
        self.when(actor, |state, actor| {
            decision::decide(state, actor, target, &verdict, observed, &mut ids)
        })
    }

    pub fn decide(&mut self, step: &str, verdict: Value) -> Done {
        self.decide_as(PERSON, &Target::Step(id(step)), verdict, |_| {})
    }

    pub fn decide_gate(&mut self, gate: &str, decision: &str) -> Done {
        let verdict = json!({ "decision": decision, "note": "For a reason." });
        self.decide_as(PERSON, &Target::Gate(GateId(gate.into())), verdict, |_| {})
    }

    pub fn approve(&mut self, step: &str) -> Done {
        self.decide(step, json!({ "decision": "approved" }))
    }

    pub fn approve_seeing(&mut self, step: &str, disturb: impl FnOnce(&mut Observed)) -> Done {
        self.decide_as(PERSON, &Target::Step(id(step)), json!({ "decision": "approved" }), disturb)
    }

    pub fn reject(&mut self, step: &str) {
        self.decide(step, json!({ "decision": "rejected" })).unwrap();
    }

    /// The base is seen to hold the step's approved work.
    pub fn merge(&mut self, step: &str) {
        let work = self.state().timeline().progress(&id(step)).unwrap().work.unwrap();
        self.when(SCHEDULER, |state, _| {
            nodes::complete(state, work, gate_schema::ObjectId::Sha1([9; 20]))
        })
        .unwrap();
    }

    /// Events are a second apart.
    fn apply(&mut self, actor: &Actor, event: &Event) {
        self.sequence += 1;
        let stamp = Stamp {
            actor: actor.attribution("test"),
            time: Timestamp(self.sequence as i64 * 1000),
            correlation: String::new(),
            causation: None,
        };
        let recorded = Recorded { sequence: self.sequence, stamp: &stamp, event };
        let projections: [&dyn Projection<Event>; _] =
            [&ProjectsProjection, &ReviewProjection, &RunsProjection, &TimelineProjection];
        projections.iter().for_each(|each| each.apply(&mut self.rows, &recorded).unwrap());
    }
}

pub fn wish(step: &str, attempts: usize, again: bool) -> Start {
    Start { step: id(step), attempts: vec![ProviderChoice::default(); attempts], again }
}
