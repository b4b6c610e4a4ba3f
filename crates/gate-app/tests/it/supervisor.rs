//! What Gate's own processes record, with the agent's work and the checks' verdicts made up.

use gate_app::Caller;
use gate_domain::{
    State, gates, graph,
    run::{self, Outcome},
};
use gate_git::testing::Folder;
use gate_log::Blob;
use gate_projection_runs::Run;
use gate_schema::{
    Actor, CheckRun, Component, DraftId, Event, EvidenceId, Result, RunId, TranscriptEntry, Usage,
    Warning, WarningKind, events::*,
};
use serde_json::Value;

use crate::scene::{PROJECT, Scene};

pub fn worktree(run: &Run) -> Folder {
    Folder::at(run.started.worktree_path.as_path())
}

impl Scene {
    pub fn supervise(&self, blobs: &[&Blob], rule: impl FnOnce(State) -> Result<Vec<Event>>) {
        let written = self.engine.write(&Caller::system(Component::Supervisor), |writer| {
            blobs.iter().try_for_each(|blob| writer.put_blob(blob))?;
            writer.decide(PROJECT, |state, _: &Actor| rule(state))
        });
        written.unwrap();
    }

    /// Gives no draft for an answer that the rules refuse.
    pub fn propose(&self, answer: Value) -> Option<DraftId> {
        let (answer, new_id) = (serde_json::from_value(answer).unwrap(), &mut || self.new_id());
        let (draft_id, prompt) = (DraftId(self.new_id()), Blob::new(b"Plan it."));
        let graph = match self.read(|state| Ok(graph::draft_graph(state, &answer, new_id))) {
            Ok(graph) => graph,
            Err(refusal) => {
                let failed = DraftFailed {
                    goal: "A shop".into(),
                    provider_kind: "command".into(),
                    prompts: vec![prompt.hash()],
                    usage: Usage { input_tokens: 7, ..Usage::default() },
                    millis: 2,
                    problem: refusal.into_problem(),
                };
                self.supervise(&[&prompt], |_| Ok(vec![failed.into()]));
                return None;
            }
        };
        let proposed = DraftProposed {
            draft_id,
            millis: 1,
            base_sha: gate_schema::ObjectId::Sha1([1; 20]),
            goal: "A shop".into(),
            graph,
            provider_kind: "command".into(),
            model: None,
            prompts: vec![prompt.hash()],
            usage: Usage { input_tokens: 5, ..Usage::default() },
        };
        self.supervise(&[&prompt], |_| Ok(vec![proposed.into()]));
        Some(draft_id)
    }

    pub fn report(&self, run_id: RunId, tokens: u64) {
        let prompt = Blob::new(b"Do it.");
        let entries = vec![TranscriptEntry::notice(format!("{tokens} tokens"))];
        let piece = Blob::new(&gate_log_core::encode(&entries).unwrap());
        let (confinement, private_files) = Default::default();
        let usage = Usage { input_tokens: tokens, cost_micros: Some(tokens), ..Usage::default() };
        let warning = Warning { kind: WarningKind::AccessDenied, message: "Denied.".into() };
        let events = vec![
            RunLaunched { run_id, prompt: prompt.hash(), confinement, private_files }.into(),
            RunOutput { run_id, entries: piece.hash() }.into(),
            RunProgressed { run_id, session_id: Some("talk".into()), model: None, usage }.into(),
            RunWarned { run_id, warning }.into(),
        ];
        self.supervise(&[&prompt, &piece], |_| Ok(events));
    }

    /// Commits the worktree, and gives each check this exit code.
    pub fn commit_and_check(&self, run: &Run, exit_code: i64) {
        let (run_id, folder) = (run.id(), worktree(run));
        let head_sha = folder.commit("Work");
        let tree = folder.git(["rev-parse", "HEAD^{tree}"]).parse().unwrap();
        self.supervise(&[], |state| {
            let policy = state.policy()?;
            let gates = state.timeline().gates_of(&state.node(&run.started.node_id)?)?;
            let evidence = gates.iter().filter_map(|gate| {
                Some(Event::from(EvidenceSubmitted {
                    command: Some(gates::check_of(&policy, gate)?.command.to_string()),
                    check: Some(CheckRun {
                        name: gate.check_name().into(),
                        setup: None,
                        timeout_seconds: 1800,
                        timed_out: false,
                        duration_millis: 1,
                        confinement: Default::default(),
                    }),
                    id: EvidenceId(self.new_id()),
                    gate_id: gate.id.clone(),
                    run_id: Some(run_id),
                    kind: gate.check_name().into(),
                    head_sha: head_sha.to_string(),
                    exit_code: Some(exit_code),
                    file_scope: Vec::new(),
                    tree: None,
                    output: None,
                    artifact_path: None,
                }))
            });
            let committed = RunCommitted { run_id, head_sha, tree, change: Default::default() };
            Ok([committed.into()].into_iter().chain(evidence).collect())
        });
    }

    pub fn end(&self, run: RunId, outcome: Outcome) {
        self.supervise(&[], |state| run::end(state, run, outcome));
    }
}
