//! What the rows hold.

use gate_log_core::Attribution;
use gate_recall::{Entry, Field};
use gate_schema::{Actor, ActorKind, Timestamp, events::*, words};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const DAY_MILLIS: u64 = 24 * 60 * 60 * 1000;
const HANDOFF_DAYS: u64 = 7;

words! {
    pub enum Origin {
        Person = "person",
        Agent = "agent",
    }
}

/// Who wrote something.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Author {
    pub origin: Origin,
    /// A reviewer's name, or the name that an agent's client gave itself.
    pub author: String,
}

impl Author {
    pub fn of(actor: &Attribution) -> Self {
        match ActorKind::of(actor) {
            Some(ActorKind::Human) => {
                let name = Actor::name_in(&actor.id);
                Self { origin: Origin::Person, author: name.to_owned() }
            }
            _ => Self { origin: Origin::Agent, author: actor.client.clone() },
        }
    }

    pub fn is_person(&self) -> bool {
        self.origin == Origin::Person
    }
}

/// Nothing is deleted, so each is also the newest number.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Counts {
    pub memories: u64,
    pub docs: u64,
    pub(crate) sections: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Memory {
    pub r#ref: MemoryRef,
    pub number: u64,
    pub claim: MemoryClaim,
    pub by: Author,
    /// The reviewer who accepted it, if it was proposed.
    pub accepted_by: Option<String>,
    pub branch: Option<String>,
    pub pinned: bool,
    pub since: Timestamp,
    /// When it was last said.
    pub affirmed_at: Timestamp,
    /// The others who have said it.
    pub confirmed_by: Vec<Author>,
    pub cited: u64,
    pub last_cited: Option<(Author, Timestamp)>,
    pub contradicted: u64,
    pub replaced: Vec<MemoryRef>,
    pub ended: Option<Ending>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ending {
    pub until: Timestamp,
    pub replaced_by: Option<MemoryRef>,
    pub reason: Option<String>,
}

impl Memory {
    pub fn is_active(&self) -> bool {
        self.ended.is_none()
    }

    /// A person stands behind it, so only a person ends it.
    pub fn is_firm(&self) -> bool {
        self.pinned
            || self.accepted_by.is_some()
            || self.confirmed_by.iter().chain([&self.by]).any(Author::is_person)
    }

    pub fn was_held_at(&self, time: Timestamp) -> bool {
        self.since <= time && self.ended.as_ref().is_none_or(|ended| time < ended.until)
    }
}

/// What a claim is found by.
pub fn entry_of(claim: &MemoryClaim) -> Entry {
    let keywords = claim.keywords.iter().map(|it| (Field::Keyword, it));
    let reasons = claim.reason.iter().chain(&claim.rejected).map(|it| (Field::Reason, it));
    let source = claim.source.iter().map(|source| &source.source_ref);
    let labels = claim.subject.iter().chain(source).map(|it| (Field::Label, it));
    let fields =
        [(Field::Text, &claim.text)].into_iter().chain(keywords).chain(reasons).chain(labels);
    Entry::of(fields.map(|(field, text)| (field, text.as_str())))
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FiledProposal {
    pub proposed: MemoryChangeProposed,
    pub sequence: u64,
    pub by: Author,
    pub created_at: Timestamp,
    pub outcome: Option<ProposalOutcome>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Branch {
    pub goal: Option<String>,
    pub open_items: Vec<String>,
    /// The last few, latest first.
    pub reports: Vec<Report>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub summary: String,
    pub by: Author,
    pub time: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Handoff {
    pub left: HandoffLeft,
    pub sequence: u64,
    pub by: Author,
    pub time: Timestamp,
    /// The clients that have had it.
    pub shown_to: Vec<String>,
}

impl Handoff {
    pub fn has_lapsed(&self, now: Timestamp) -> bool {
        now.millis_since(self.time) > HANDOFF_DAYS * DAY_MILLIS
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Doc {
    pub id: DocId,
    pub doc_type: DocType,
    pub title: String,
    pub branch: Option<String>,
    pub parent_id: Option<DocId>,
    pub source: Option<CitedCode>,
    /// Of its last whole text.
    pub by: Author,
    /// The others who have added to that.
    pub appended_by: Vec<Author>,
    pub characters: usize,
    pub archived: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub(crate) sections: Vec<u64>,
}
