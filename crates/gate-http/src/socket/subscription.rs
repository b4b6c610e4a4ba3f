//! A place in a project's log, and the messages that follow it.

use gate_app::{
    Engine, Explain,
    views::{EventView, transcript},
};
use gate_log::{EventQuery, Snapshot, StoredEvent};
use gate_schema::{Error, Event, ProjectId, Result, RunId, Stream, Timestamp};
use serde::Serialize;

const PROTOCOL_VERSION: u32 = 1;
/// A socket holds one batch at a time. It is read a few events at once, until it has this size.
const BATCH_BYTES: usize = 256 << 10;
const READ_EVENTS: usize = 16;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Message<'a> {
    Hello { protocol_version: u32, project_id: ProjectId, after_sequence: u64 },
    Event { sequence: u64, event: EventView<'a> },
    Activity { activity: Activity },
    Heartbeat { sequence: u64, timestamp: Timestamp },
}

#[derive(Serialize)]
#[serde(tag = "kind", rename = "agent.output", rename_all = "camelCase")]
struct Activity {
    run_id: RunId,
    chunk: String,
    stream: Stream,
    timestamp: Timestamp,
}

impl Message<'_> {
    fn text(&self) -> Result<String> {
        serde_json::to_string(self).map_err(Error::internal)
    }
}

#[derive(Clone, Copy)]
pub struct Subscription {
    project: ProjectId,
    /// The last sequence read.
    after: u64,
    /// Later events are live.
    head_at_start: u64,
}

pub struct Batch {
    pub messages: Vec<String>,
    pub rest: Subscription,
    pub reached_end: bool,
}

impl Subscription {
    pub fn open(engine: &Engine, query: &[(String, String)]) -> Result<Self> {
        let parameter = |name| query.iter().find(|(key, _)| key == name).map(|(_, text)| text);
        let project: ProjectId = parameter("projectId")
            .and_then(|text| text.parse().ok())
            .ok_or_else(|| Error::invalid("projectId", "must be a project's number"))?;
        let after = parameter("after").map_or(Ok(0), |text| text.parse());
        let after = after.map_err(|_| Error::invalid("after", "must be a sequence, or 0"))?;
        let chain = engine.view(project, |view| view.snapshot.chain(project.chain()).explain())?;
        Ok(Self { project, after, head_at_start: chain.map_or(0, |chain| chain.head_sequence) })
    }

    pub fn hello(self) -> Result<String> {
        let (project_id, after_sequence) = (self.project, self.after);
        Message::Hello { protocol_version: PROTOCOL_VERSION, project_id, after_sequence }.text()
    }

    pub fn heartbeat(self, timestamp: Timestamp) -> Result<String> {
        Message::Heartbeat { sequence: self.after, timestamp }.text()
    }

    pub fn next_batch(mut self, snapshot: &Snapshot<Event>) -> Result<Batch> {
        let (mut messages, mut reached_end) = (Vec::new(), false);
        while !reached_end && messages.iter().map(String::len).sum::<usize>() < BATCH_BYTES {
            let chain = Some(self.project.chain());
            let query = EventQuery { chain, after: self.after, limit: READ_EVENTS };
            let events = snapshot.events(&query).explain()?;
            reached_end = events.len() < READ_EVENTS;
            for stored in &events {
                let (sequence, event) = (stored.sequence, EventView::new(stored));
                messages.push(Message::Event { sequence, event }.text()?);
                if sequence > self.head_at_start {
                    messages.extend(activity(snapshot, stored)?);
                }
                self.after = sequence;
            }
        }
        Ok(Batch { messages, rest: self, reached_end })
    }
}

/// One message for each stretch of an output event that came on one stream.
fn activity(snapshot: &Snapshot<Event>, stored: &StoredEvent<Event>) -> Result<Vec<String>> {
    let Event::RunOutput(output) = &stored.event else { return Ok(Vec::new()) };
    let entries = transcript(snapshot, output.entries)?;
    let messages = entries.chunk_by(|a, b| a.stream == b.stream).map(|stretch| {
        let activity = Activity {
            run_id: output.run_id,
            chunk: stretch.iter().map(|entry| format!("{entry}\n")).collect(),
            stream: stretch[0].stream,
            timestamp: stored.stamp.time,
        };
        Message::Activity { activity }.text()
    });
    messages.collect()
}
