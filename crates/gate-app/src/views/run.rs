//! Runs, and what they printed.

use gate_projection_runs::{Output, Run};
use gate_schema::{
    BytePath, ChangeSize, Confinement, NodeId, ObjectId, Problem, ProjectId, Result, RunId,
    RunReason, RunStatus, Stream, Timestamp, TranscriptEntry, Usage, Warning, Work,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{View, tail, transcript};

/// How much of an output a view carries.
#[derive(Clone, Copy, Debug)]
pub enum Shown {
    Nothing,
    /// The end, for an item of a list.
    End,
    Whole,
}

impl Shown {
    pub(super) fn bytes(self) -> usize {
        match self {
            Self::Nothing => 0,
            Self::End => 4000,
            Self::Whole => usize::MAX,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunView {
    pub id: RunId,
    pub project_id: ProjectId,
    pub node_id: NodeId,
    pub node_key: String,
    pub node_title: String,
    pub provider_kind: String,
    pub provider_session_id: Option<String>,
    pub model: Option<String>,
    pub branch: String,
    pub worktree_path: BytePath,
    pub base_sha: ObjectId,
    pub head_sha: ObjectId,
    pub status: RunStatus,
    /// What became of it, in a sentence.
    pub summary: String,
    pub reason: RunReason,
    /// The run whose worktree and conversation it went on with.
    pub follows: Option<RunId>,
    pub builds_on: Vec<Work>,
    /// From `baseSha` to `headSha`; null until Gate has committed its work.
    pub change: Option<ChangeSize>,
    pub usage: Usage,
    pub confinement: Option<Confinement>,
    pub warnings: Vec<Warning>,
    pub error: Option<Problem>,
    pub worktree_removed: bool,
    /// The open pull request from its branch, as of the last sync with GitHub.
    pub pull_request: Option<PullRequestLink>,
    /// The transcript as text. In a list, only its end.
    pub output: String,
    pub started_at: Timestamp,
    pub finished_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PullRequestLink {
    pub number: u64,
    pub title: String,
    pub draft: bool,
    pub html_url: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ActivityView {
    pub id: u64,
    pub project_id: ProjectId,
    pub run_id: RunId,
    pub event_sequence: u64,
    pub kind: String,
    pub message: String,
    /// A JSON object with `stream`.
    pub detail_json: String,
    pub created_at: Timestamp,
}

impl View<'_> {
    pub fn run(self, run: Run, shown: Shown) -> Result<RunView> {
        let node = self.state.node(&run.started.node_id)?.node;
        let (output, summary) = (self.output(&run, shown)?, summary(&run));
        let started = run.started;
        let pull = gate_projection_remote::pull_request_from(self.state.0, &started.branch)?;
        let pull_request = pull.map(|it| PullRequestLink {
            number: it.number,
            title: it.title,
            draft: it.draft,
            html_url: it.html_url,
        });
        Ok(RunView {
            id: started.run_id,
            project_id: self.project,
            node_id: node.id,
            node_key: node.key,
            node_title: node.title,
            provider_kind: started.provider_kind,
            provider_session_id: run.session_id,
            model: run.reported_model.or(started.model),
            branch: started.branch,
            worktree_path: started.worktree_path,
            base_sha: started.base_sha,
            head_sha: run.head_sha,
            status: run.status,
            summary,
            reason: started.reason,
            follows: started.follows,
            builds_on: started.builds_on,
            change: run.change,
            usage: run.usage,
            confinement: run.confinement,
            warnings: run.warnings,
            error: run.problem,
            worktree_removed: run.worktree_removed,
            pull_request,
            output,
            started_at: run.started_at,
            finished_at: run.finished_at,
        })
    }

    pub fn activity(self, piece: Output) -> Result<ActivityView> {
        let entries = transcript(self.snapshot, piece.entries)?;
        let stream = entries.first().map_or(Stream::System, |entry| entry.stream);
        Ok(ActivityView {
            id: piece.sequence,
            project_id: self.project,
            run_id: piece.run_id,
            event_sequence: piece.sequence,
            kind: "agent.output".to_owned(),
            message: tail(&lines(&entries), Shown::End.bytes()),
            detail_json: json!({ "stream": stream }).to_string(),
            created_at: piece.time,
        })
    }

    /// Reads from the end, and no more than it shows.
    fn output(self, run: &Run, shown: Shown) -> Result<String> {
        let (mut pieces, mut bytes, mut before) = (Vec::new(), 0, None);
        while shown.bytes() > 0 && bytes <= shown.bytes() {
            let Some(piece) = self.state.runs().last_output(run, before, 1)?.pop() else { break };
            let text = lines(&transcript(self.snapshot, piece.entries)?);
            (bytes, before) = (bytes + text.len(), Some(piece.sequence));
            pieces.push(text);
        }
        pieces.reverse();
        Ok(tail(&pieces.concat(), shown.bytes()))
    }
}

fn lines(entries: &[TranscriptEntry]) -> String {
    entries.iter().map(|entry| format!("{entry}\n")).collect()
}

fn summary(run: &Run) -> String {
    match (run.status, run.change, &run.problem) {
        (_, _, Some(problem)) => problem.message.clone(),
        (status, ..) if status.is_active() && run.cancel_requested => "Stopping.".to_owned(),
        (RunStatus::Starting, ..) => "Getting its worktree ready.".to_owned(),
        (RunStatus::Running, None, _) => "The agent is at work.".to_owned(),
        (RunStatus::Running, Some(_), _) => "Gate is running the checks.".to_owned(),
        (RunStatus::Review, Some(ChangeSize { files: files @ 1.., additions, deletions }), _) => {
            format!("Changed {}, +{additions} -{deletions}.", crate::count(files, "file"))
        }
        (RunStatus::Review, ..) => "The agent ended without error, and changed nothing.".to_owned(),
        (RunStatus::Interrupted, ..) => "Its supervisor died. The run can be resumed.".to_owned(),
        (RunStatus::Cancelled | RunStatus::Failed, ..) => "Stopped before it finished.".to_owned(),
    }
}
