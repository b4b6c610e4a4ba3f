//! Reads for whoever watches runs: those that are active, and the end of a transcript.

use gate_schema::{Result, Timestamp, TranscriptEntry};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    catalogue::{Access, Call, Method, NoInput, Operation, Scope},
    views::{Page, RunView, Shown, transcript},
};

/// A tail ends with the piece that reaches either.
const TAIL_BYTES: usize = 256 << 10;
const TAIL_ENTRIES: usize = 1000;

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::read("run_list_active", "List a project's active runs, oldest first.", active)
            .open_to(Access::Run)
            .route(Method::Get, "/projects/{projectId}/runs/active", 200)
            .data_is("items"),
        Operation::read("run_transcript_tail", "Read the end of a run's transcript.", tail)
            .scope(Scope::Run)
            .open_to(Access::Run)
            .route(Method::Get, "/runs/{runId}/transcript/tail", 200),
    ]
}

fn active(call: &Call, _: NoInput) -> Result<Page<RunView>> {
    call.view(|view| {
        let ids = view.state.runs().active_ids()?.into_iter();
        let runs = ids.map(|id| view.run(view.state.run(id)?, Shown::End));
        let mut items = runs.collect::<Result<Vec<_>>>()?;
        items.sort_by_key(|run| run.started_at);
        Ok(Page { items, next_cursor: None })
    })
}

#[derive(Deserialize, JsonSchema)]
struct Before {
    /// The `earlier` of the reply before.
    before: Option<u64>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TranscriptTail {
    /// The run, without its output.
    pub run: RunView,
    /// Oldest first: about 256 KB or 1,000 entries.
    pub pieces: Vec<TranscriptPiece>,
    /// Set if there is more before these.
    pub earlier: Option<u64>,
}

/// What one event recorded.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TranscriptPiece {
    pub sequence: u64,
    pub time: Timestamp,
    pub entries: Vec<TranscriptEntry>,
}

fn tail(call: &Call, Before { mut before }: Before) -> Result<TranscriptTail> {
    call.view(|view| {
        let run = view.state.run(call.run()?)?;
        let (mut pieces, mut bytes, mut count, mut earlier) = (Vec::new(), 0, 0, None);
        while let Some(piece) = view.state.runs().last_output(&run, before, 1)?.pop() {
            if bytes >= TAIL_BYTES || count >= TAIL_ENTRIES {
                earlier = before;
                break;
            }
            let entries = transcript(view.snapshot, piece.entries)?;
            bytes += entries.iter().map(|entry| entry.text.len()).sum::<usize>();
            (count, before) = (count + entries.len(), Some(piece.sequence));
            pieces.push(TranscriptPiece { sequence: piece.sequence, time: piece.time, entries });
        }
        pieces.reverse();
        Ok(TranscriptTail { run: view.run(run, Shown::Nothing)?, pieces, earlier })
    })
}
