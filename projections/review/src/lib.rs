//! Evidence and decisions.

use gate_log_core::{Key, Projection, Recorded, RowError, Rows, RowsMut, Table};
use gate_schema::{
    Event, GateId, RunId, Timestamp,
    events::{EvidenceSubmitted, GateDecided},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

const NAME: &str = "review";
const LATEST: Table<(GateId, Subject), Latest> = Table::new(NAME, 0);
const LAST_EVIDENCE: Table<GateId, u64> = Table::new(NAME, 1);
const DECISIONS: Table<u64, Entry<GateDecided>> = Table::new(NAME, 2);
const EVIDENCE: Table<u64, Entry<EvidenceSubmitted>> = Table::new(NAME, 3);

/// An event, with who recorded it and when.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry<T> {
    pub sequence: u64,
    pub time: Timestamp,
    pub actor_id: String,
    /// How the actor was proved. For a signed decision, the kind of key.
    pub proof: String,
    pub event: T,
}

/// The latest evidence on one gate for one run. A claim never displaces what Gate verified.
#[derive(Debug, Default)]
pub struct Standing {
    pub verified: Option<Entry<EvidenceSubmitted>>,
    pub claimed: Option<Entry<EvidenceSubmitted>>,
}

/// The sequences of the latest entries on one gate for one run.
#[derive(Default, Serialize, Deserialize)]
struct Latest {
    verified: Option<u64>,
    claimed: Option<u64>,
    decision: Option<u64>,
}

/// The run that is spoken of, if the step had one.
struct Subject(Option<RunId>);

impl Key for Subject {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(self.0.is_some().into());
        self.0.iter().for_each(|run| run.write(out));
    }
}

pub struct ReviewProjection;

impl Projection<Event> for ReviewProjection {
    fn name(&self) -> &'static str {
        NAME
    }

    fn version(&self) -> u32 {
        2
    }

    fn apply(&self, rows: &mut dyn RowsMut, at: &Recorded<'_, Event>) -> Result<(), RowError> {
        let sequence = Some(at.sequence);
        match at.event {
            Event::EvidenceSubmitted(evidence) => {
                EVIDENCE.put(rows, &at.sequence, &entry(at, evidence))?;
                LAST_EVIDENCE.put(rows, &evidence.gate_id, &at.sequence)?;
                let key = (evidence.gate_id.clone(), Subject(evidence.run_id));
                LATEST.upsert(rows, &key, |latest| match evidence.is_verified() {
                    true => latest.verified = sequence,
                    false => latest.claimed = sequence,
                })
            }
            Event::GateDecided(decided) => {
                let mut entry = entry(at, decided);
                if let Some(signature) = &decided.signature {
                    entry.proof = signature.kind.to_string();
                }
                DECISIONS.put(rows, &at.sequence, &entry)?;
                let key = (decided.gate_id.clone(), Subject(decided.run_id));
                LATEST.upsert(rows, &key, |latest| latest.decision = sequence)
            }
            _ => Ok(()),
        }
    }
}

fn entry<T: Clone>(at: &Recorded<'_, Event>, event: &T) -> Entry<T> {
    Entry {
        sequence: at.sequence,
        time: at.stamp.time,
        actor_id: at.stamp.actor.id.clone(),
        proof: at.stamp.actor.proof.clone(),
        event: event.clone(),
    }
}

/// Reads a project's evidence and decisions.
#[derive(Clone, Copy)]
pub struct Review<'a>(pub &'a dyn Rows);

impl Review<'_> {
    pub fn standing(self, gate: &GateId, run: Option<RunId>) -> Result<Standing, RowError> {
        let latest = self.latest(gate, run)?;
        Ok(Standing {
            verified: self.load(&EVIDENCE, latest.verified)?,
            claimed: self.load(&EVIDENCE, latest.claimed)?,
        })
    }

    pub fn decision(
        self,
        gate: &GateId,
        run: Option<RunId>,
    ) -> Result<Option<Entry<GateDecided>>, RowError> {
        self.load(&DECISIONS, self.latest(gate, run)?.decision)
    }

    /// The gate's newest evidence, whichever run it speaks of.
    pub fn last_evidence(
        self,
        gate: &GateId,
    ) -> Result<Option<Entry<EvidenceSubmitted>>, RowError> {
        self.load(&EVIDENCE, LAST_EVIDENCE.get(self.0, gate)?)
    }

    /// Up to `limit` recorded before the sequence `before`, newest first.
    pub fn evidence(
        self,
        before: Option<u64>,
        limit: usize,
    ) -> Result<Vec<Entry<EvidenceSubmitted>>, RowError> {
        EVIDENCE.last(self.0, before.as_ref(), limit)
    }

    /// Up to `limit` recorded before the sequence `before`, newest first.
    pub fn decisions(
        self,
        before: Option<u64>,
        limit: usize,
    ) -> Result<Vec<Entry<GateDecided>>, RowError> {
        DECISIONS.last(self.0, before.as_ref(), limit)
    }

    fn latest(self, gate: &GateId, run: Option<RunId>) -> Result<Latest, RowError> {
        Ok(LATEST.get(self.0, &(gate.clone(), Subject(run)))?.unwrap_or_default())
    }

    fn load<V: Serialize + DeserializeOwned>(
        self,
        table: &Table<u64, V>,
        sequence: Option<u64>,
    ) -> Result<Option<V>, RowError> {
        sequence.map(|sequence| table.require(self.0, &sequence)).transpose()
    }
}
