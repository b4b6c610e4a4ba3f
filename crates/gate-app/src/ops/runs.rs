//! Reading runs and their output.

use gate_schema::{Int, Result, RunStatus, Timestamp, TranscriptEntry};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    catalogue::{Access, Call, Method, NoInput, Operation, Scope},
    views::{ActivityView, Cursor, Page, Paging, RunView, Shown, View, transcript},
};

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::read("run_get", "Read a run: its status, commit, usage and output.", get)
            .scope(Scope::Run)
            .tool_for(Access::Run)
            .route(Method::Get, "/runs/{runId}", 200),
        Operation::read("run_list", "List a project's runs, newest first.", list)
            .open_to(Access::Run)
            .route(Method::Get, "/projects/{projectId}/runs", 200)
            .data_is("items"),
        Operation::read(
            "run_transcript",
            "Read a run's transcript from a given point, oldest first.",
            read_transcript,
        )
        .scope(Scope::Run)
        .open_to(Access::Run)
        .route(Method::Get, "/runs/{runId}/transcript", 200),
        Operation::read("activity_feed", "List the newest runs and the newest output.", feed)
            .tool_for(Access::Run)
            .route(Method::Get, "/projects/{projectId}/activity", 200),
    ]
}

fn get(call: &Call, _: NoInput) -> Result<RunView> {
    call.view(|view| view.run(view.state.run(call.run()?)?, Shown::Whole))
}

fn list(call: &Call, paging: Paging<200>) -> Result<Page<RunView>> {
    let (items, next) = call.view(|view| newest(view, paging.place(0), paging.limit_or(50)))?;
    Ok(Page { items, next_cursor: Cursor::at(&[next]) })
}

/// A page of runs, and the place to go on from.
pub(super) fn newest(view: View, before: Option<u64>, limit: usize) -> Result<(Vec<RunView>, u64)> {
    let mut runs = view.state.runs().newest(before, limit + 1)?;
    let next = Cursor::cut(&mut runs, limit, |run| run.sequence);
    Ok((runs.into_iter().map(|run| view.run(run, Shown::End)).collect::<Result<_>>()?, next))
}

#[derive(Deserialize, JsonSchema)]
struct Stretch {
    /// The `after` of the reply before.
    #[serde(default)]
    after: u64,
    /// The most recorded pieces, each of up to about 64 KB.
    limit: Option<Int<1, 200>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Transcript {
    pub entries: Vec<TimedEntry>,
    /// Where to go on from.
    pub after: u64,
    /// Once the run is no longer active and `entries` is empty, there is no more.
    pub status: RunStatus,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TimedEntry {
    #[serde(flatten)]
    pub entry: TranscriptEntry,
    pub time: Timestamp,
}

fn read_transcript(call: &Call, from: Stretch) -> Result<Transcript> {
    call.view(|view| {
        let run = view.state.run(call.run()?)?;
        let mut read = Transcript { entries: Vec::new(), after: from.after, status: run.status };
        for piece in
            view.state.runs().output(&run, from.after, from.limit.map_or(50, Int::as_usize))?
        {
            let entries = transcript(view.snapshot, piece.entries)?.into_iter();
            read.entries.extend(entries.map(|entry| TimedEntry { entry, time: piece.time }));
            read.after = piece.sequence;
        }
        Ok(read)
    })
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Feed {
    pub runs: Vec<RunView>,
    pub activity: Vec<ActivityView>,
    pub next_cursor: Option<Cursor>,
}

fn feed(call: &Call, paging: Paging<200>) -> Result<Feed> {
    let limit = paging.limit_or(50);
    call.view(|view| {
        let (runs, next_run) = newest(view, paging.place(0), limit)?;
        let mut pieces = view.state.runs().activity(paging.place(1), limit + 1)?;
        let next_piece = Cursor::cut(&mut pieces, limit, |piece| piece.sequence);
        let activity =
            pieces.into_iter().map(|piece| view.activity(piece)).collect::<Result<_>>()?;
        Ok(Feed { runs, activity, next_cursor: Cursor::at(&[next_run, next_piece]) })
    })
}
