//! Events in plain words, a page at a time.

use gate_log::{EventQuery, StoredEvent};
use gate_schema::{ActorKind, Event, Hash, List, Result, RunId, Text, Timestamp, words};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Explain,
    audit::{Tone, Weight, narrate},
    catalogue::{Both, Call},
    views::{Cursor, Paging, View},
};

/// One call looks at no more events than this, however few of them match.
const SEARCHED: u64 = 20_000;
const BATCH: u64 = 256;

words! {
    pub enum HistoryTone {
        Plain = "plain",
        Good = "good",
        Warning = "warning",
        Bad = "bad",
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HistoryEntry {
    pub sequence: u64,
    pub r#type: String,
    pub time: Timestamp,
    pub actor_id: String,
    /// How the actor proved who it is.
    pub proof: String,
    pub hash: Hash,
    /// The key of the node that it is about, if it is about one.
    pub step: Option<String>,
    pub run_id: Option<RunId>,
    /// Whether it is bookkeeping, or what another event already tells.
    pub detail: bool,
    pub tone: HistoryTone,
    pub text: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HistoryPage {
    /// A page can be short, or empty, and still have a next: one call looks at 20,000 events.
    pub items: Vec<HistoryEntry>,
    pub next_cursor: Option<Cursor>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Wanted {
    /// Whole types, or prefixes such as `agent.run`.
    #[serde(default)]
    types: List<Text<1, 100>, 20>,
    /// A node's key.
    step: Option<Text<1, 200>>,
    run_id: Option<RunId>,
    actor: Option<ActorKind>,
    /// Words that the text must all hold, in any case.
    words: Option<Text<1, 500>>,
    /// Bookkeeping and agents' output too.
    #[serde(default)]
    detail: bool,
}

impl Wanted {
    /// What can be told before the event is put into words.
    fn may_admit(&self, stored: &StoredEvent<Event>) -> bool {
        let is_of = |prefix: &Text<1, 100>| stored.kind.name.starts_with(&**prefix);
        (self.types.is_empty() || self.types.iter().any(is_of))
            && self.actor.is_none_or(|kind| ActorKind::of(&stored.stamp.actor) == Some(kind))
            && (self.detail || !matches!(stored.event, Event::RunOutput(_)))
    }

    fn admits(&self, entry: &HistoryEntry) -> bool {
        let holds = |words: &str| {
            let text = entry.text.to_lowercase();
            words.to_lowercase().split_whitespace().all(|word| text.contains(word))
        };
        (self.detail || !entry.detail)
            && self.step.as_deref().is_none_or(|step| entry.step.as_deref() == Some(step))
            && self.run_id.is_none_or(|run| entry.run_id == Some(run))
            && self.words.as_deref().is_none_or(holds)
    }
}

pub(super) fn list(
    call: &Call,
    Both(wanted, paging): Both<Wanted, Paging<1000>>,
) -> Result<HistoryPage> {
    let limit = paging.limit_or(100);
    call.view(|view| {
        let head = view.chain()?.head_sequence;
        let mut last = paging.place(0).map_or(head, |place| place.min(head));
        let (floor, mut items) = (last.saturating_sub(SEARCHED), Vec::new());
        while last > floor {
            let after = last.saturating_sub(BATCH).max(floor);
            for stored in events(view, after, last)?.iter().rev().filter(|it| wanted.may_admit(it))
            {
                let entry = entry(view, stored);
                if !wanted.admits(&entry) {
                    continue;
                }
                if items.len() == limit {
                    return Ok(HistoryPage { items, next_cursor: Cursor::at(&[entry.sequence]) });
                }
                items.push(entry);
            }
            last = after;
        }
        Ok(HistoryPage { items, next_cursor: Cursor::at(&[last]) })
    })
}

/// Those above `after` and up to `last`, oldest first.
pub(super) fn events(view: View, after: u64, last: u64) -> Result<Vec<StoredEvent<Event>>> {
    let (chain, limit) = (Some(view.project.chain()), last.saturating_sub(after) as usize);
    view.snapshot.events(&EventQuery { chain, after, limit }).explain()
}

pub(super) fn entry(view: View, stored: &StoredEvent<Event>) -> HistoryEntry {
    let told = narrate(stored, view.state.0);
    HistoryEntry {
        sequence: told.sequence,
        r#type: stored.kind.name.to_owned(),
        time: told.time,
        actor_id: stored.stamp.actor.id.clone(),
        proof: stored.stamp.actor.proof.clone(),
        hash: stored.hash,
        step: told.step,
        run_id: told.run_id,
        detail: told.weight == Weight::Detail,
        tone: match told.tone {
            Tone::Plain => HistoryTone::Plain,
            Tone::Good => HistoryTone::Good,
            Tone::Warning => HistoryTone::Warning,
            Tone::Bad => HistoryTone::Bad,
        },
        text: told.text,
    }
}
