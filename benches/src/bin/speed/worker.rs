//! The mix: every command that takes a run from its start to a person's decision, over and over.
//!
//! What a supervisor or git would report is made up. Everything from the rules down is real.

use gate_app::{Caller, Engine};
use gate_benches::Outcome;
use gate_domain::{
    State,
    decision::{self, Target},
    evidence::Observed,
    run,
    start::{self, Prepared, ProviderChoice, Start},
};
use gate_log::Blob;
use gate_schema::{
    Actor, ChangeSize, CheckRun, Component, Confinement, EntryKind, Event, EvidenceId, GateId,
    Hash, NodeId, ObjectId, ProjectId, Proof, Result, RunId, RunReason, Stream, TranscriptEntry,
    Usage,
    events::{EvidenceSubmitted, RunCommitted, RunLaunched, RunOutput, RunProgressed},
};
use serde_json::{Value, json};

use crate::prose::Prose;

pub const CHECK: &str = "cargo test --workspace";
/// In each milestone.
pub const STEPS: usize = 4;
const REJECT_EVERY: u64 = 3;

type Command = fn(&mut Worker) -> Outcome;

/// Each is one commit.
const RUN: &[Command] = &[
    Worker::start,
    Worker::launch,
    Worker::speak,
    Worker::use_tool,
    Worker::speak,
    Worker::use_tool,
    Worker::toggle_lock,
    Worker::speak,
    Worker::use_tool,
    Worker::speak,
    Worker::use_tool,
    Worker::claim,
    Worker::commit,
    Worker::check,
    Worker::end,
    Worker::decide,
];

pub fn reviewer() -> Caller {
    Caller::new(Actor::Reviewer { name: "ada".into(), proof: Proof::Terminal }, "cli")
}

pub fn step_id(milestone: usize, step: usize) -> NodeId {
    NodeId(format!("M{milestone}.{step}"))
}

/// Works through one milestone's steps, then starts them over.
pub struct Worker {
    engine: Engine,
    project: ProjectId,
    milestone: usize,
    step: usize,
    run: RunId,
    runs: u64,
    rejected: bool,
    /// The place in [`RUN`] of the next command.
    next: usize,
    prose: Prose,
}

impl Worker {
    pub fn new(engine: Engine, project: ProjectId, milestone: usize) -> Self {
        let run = RunId(engine.world().new_id());
        let prose = Prose::new(u64::from(project.0.get()) * 100 + milestone as u64);
        Self { engine, project, milestone, step: 0, run, runs: 0, rejected: false, next: 0, prose }
    }

    pub fn command(&mut self) -> Outcome {
        RUN[self.next](self)?;
        self.next = (self.next + 1) % RUN.len();
        Ok(())
    }

    fn start(&mut self) -> Outcome {
        let id = RunId(self.engine.world().new_id());
        let previous = std::mem::replace(&mut self.run, id);
        self.runs += 1;
        self.write(&reviewer(), None, |state, actor| {
            if self.rejected {
                return start::resume(state, actor, previous, RunReason::FollowUp, id);
            }
            let attempts = vec![ProviderChoice::default()];
            let wish = Start { step: self.step_id(), attempts, again: true };
            let prepared = Prepared {
                start_commit: object(previous),
                builds_on: start::check(state, actor, &wish)?.builds_on,
                runs: vec![(id, self.engine.data().worktree(id).as_path().into())],
            };
            start::start(state, actor, &wish, prepared)
        })
    }

    fn launch(&mut self) -> Outcome {
        let prompt = Blob::new(self.prose.text(2000).as_bytes());
        let launched = RunLaunched {
            run_id: self.run,
            prompt: prompt.hash(),
            confinement: Confinement::default(),
            private_files: Vec::new(),
        };
        self.record(Some(&prompt), vec![launched.into()])
    }

    /// What the agent says comes with its usage so far.
    fn speak(&mut self) -> Outcome {
        let (piece, output) = self.output(&[(EntryKind::Text, 200)])?;
        let turns = self.next as u64;
        let progressed = RunProgressed {
            run_id: self.run,
            session_id: Some(self.run.to_string()),
            model: Some("a-large-model".into()),
            usage: Usage {
                input_tokens: 20_000 * turns,
                cached_tokens: 15_000 * turns,
                output_tokens: 300 * turns,
                cost_micros: Some(25_000 * turns),
            },
        };
        self.record(Some(&piece), vec![output, progressed.into()])
    }

    fn use_tool(&mut self) -> Outcome {
        let entries = [(EntryKind::ToolCall, 100), (EntryKind::ToolResult, 800)];
        let (piece, output) = self.output(&entries)?;
        self.record(Some(&piece), vec![output])
    }

    fn toggle_lock(&mut self) -> Outcome {
        let patch = json!({ "nodeId": self.step_id(), "locked": self.runs.is_multiple_of(2) });
        self.call(&reviewer(), "node_update", patch)
    }

    fn claim(&mut self) -> Outcome {
        let claim = json!({
            "gateId": self.test_gate(), "kind": "test", "headSha": object(self.run),
            "command": CHECK, "exitCode": 0, "output": self.prose.text(300),
        });
        let agent = Caller::new(Actor::Agent { proof: Proof::Local }, "an-mcp-client");
        self.call(&agent, "gate_submit_evidence", claim)
    }

    fn commit(&mut self) -> Outcome {
        let (run_id, head_sha) = (self.run, object(self.run));
        let change = ChangeSize { files: 4, additions: 120, deletions: 30 };
        self.record(None, vec![RunCommitted { run_id, head_sha, tree: head_sha, change }.into()])
    }

    fn check(&mut self) -> Outcome {
        let output = Blob::new(self.prose.text(1500).as_bytes());
        let evidence = EvidenceSubmitted {
            id: EvidenceId(self.engine.world().new_id()),
            gate_id: self.test_gate(),
            run_id: Some(self.run),
            kind: "test".into(),
            head_sha: object(self.run).to_string(),
            tree: None,
            file_scope: Vec::new(),
            command: Some(CHECK.into()),
            exit_code: Some(0),
            output: Some(output.hash()),
            artifact_path: None,
            check: Some(CheckRun {
                name: "test".into(),
                setup: None,
                timeout_seconds: 1800,
                timed_out: false,
                duration_millis: 42_000,
                confinement: Confinement::default(),
            }),
        };
        self.record(Some(&output), vec![evidence.into()])
    }

    fn end(&mut self) -> Outcome {
        let end = |state: State, _: &Actor| run::end(state, self.run, run::Outcome::Review);
        self.write(&self.supervisor(), None, end)
    }

    fn decide(&mut self) -> Outcome {
        self.rejected = self.runs.is_multiple_of(REJECT_EVERY);
        let step = self.step_id();
        if self.rejected {
            let note = self.prose.text(120);
            let verdict = json!({ "nodeId": step, "decision": "rejected", "note": note });
            return self.call(&reviewer(), "step_decide", verdict);
        }
        self.step = (self.step + 1) % STEPS;
        let verdict = serde_json::from_value(json!({ "decision": "approved" }))?;
        let observed = Observed { branch_tip: Some(object(self.run)), dirty: Vec::new() };
        self.write(&reviewer(), None, |state, actor| {
            let (observed, new_id) =
                (Some((self.run, &observed)), &mut || self.engine.world().new_id());
            decision::decide(state, actor, &Target::Step(step), &verdict, observed, new_id)
        })
    }

    fn output(&mut self, entries: &[(EntryKind, usize)]) -> Outcome<(Blob, Event)> {
        let entry =
            |&(kind, bytes): &_| TranscriptEntry::new(kind, Stream::Stdout, self.prose.text(bytes));
        let entries: Vec<_> = entries.iter().map(entry).collect();
        let piece = Blob::new(&gate_log_core::encode(&entries)?);
        let output = RunOutput { run_id: self.run, entries: piece.hash() };
        Ok((piece, output.into()))
    }

    /// As a supervisor stores what it saw.
    fn record(&self, blob: Option<&Blob>, events: Vec<Event>) -> Outcome {
        self.write(&self.supervisor(), blob, |state, _| {
            run::active(state, self.run).map(|_| events)
        })
    }

    fn write(
        &self,
        caller: &Caller,
        blob: Option<&Blob>,
        rule: impl FnOnce(State, &Actor) -> Result<Vec<Event>>,
    ) -> Outcome {
        self.engine.write(caller, |writer| {
            blob.iter().try_for_each(|blob| writer.put_blob(blob))?;
            writer.decide(self.project, rule)
        })?;
        Ok(())
    }

    fn call(&self, caller: &Caller, operation: &str, mut input: Value) -> Outcome {
        input["projectId"] = json!(self.project);
        input["idempotencyKey"] = json!(self.engine.world().new_id());
        self.engine.call(caller, operation, input)?;
        Ok(())
    }

    fn supervisor(&self) -> Caller {
        Caller::system(Component::Supervisor).correlated(format!("run:{}", self.run))
    }

    fn step_id(&self) -> NodeId {
        step_id(self.milestone, self.step)
    }

    fn test_gate(&self) -> GateId {
        GateId(format!("{}-test", self.step_id()))
    }
}

/// The commit that a run makes.
fn object(run: RunId) -> ObjectId {
    let Hash(bytes) = Hash::of(run.0.as_bytes());
    ObjectId::Sha1(std::array::from_fn(|index| bytes[index]))
}
