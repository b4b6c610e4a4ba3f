//! Checking every signature of a chain, from its events alone.

mod report;
mod standing;

use std::collections::BTreeSet;

use gate_schema::{
    Event, Hash,
    events::{GateDecided, KeyEnrolled, KeyKind, ReviewerKey, Signature},
};
use uuid::Uuid;

pub use report::{Finding, Flaw, KeySpan, Report};

use self::standing::Standing;
use crate::statement::{self, Before};

const MAX_FINDINGS: usize = 1000;

type Verdict = Result<(), (Flaw, String)>;

/// Takes a project's events in order, from the first to the end of a commit.
pub struct Checker {
    report: Report,
    /// None until the project is created.
    standing: Option<Standing>,
    last_statement: Option<Hash>,
    used: BTreeSet<Hash>,
    open: Option<Batch>,
    /// The sequences of the events whose payloads a redaction has masked.
    masked: BTreeSet<u64>,
}

/// The events under one signature.
struct Batch {
    sequence: u64,
    signature: Signature,
    /// None for decisions, which go on for as long as they hold the same signature.
    event_count: Option<u32>,
    events: Vec<Event>,
}

impl Batch {
    fn takes(&self, event: &Event) -> bool {
        match (self.event_count, event) {
            (None, Event::GateDecided(it)) => it.signature.as_ref() == Some(&self.signature),
            (None, _) | (_, Event::GateDecided(_) | Event::ActionSigned(_)) => false,
            (Some(count), _) => self.events.len() < count as usize,
        }
    }
}

impl Checker {
    pub fn new(chain: Uuid) -> Self {
        let report = Report { chain, ..Report::default() };
        Self {
            report,
            standing: None,
            last_statement: None,
            used: BTreeSet::new(),
            open: None,
            masked: BTreeSet::new(),
        }
    }

    /// The words of these events can no longer be compared with what was signed. All else still is.
    #[must_use]
    pub fn with_masked(self, masked: BTreeSet<u64>) -> Self {
        Self { masked, ..self }
    }

    pub fn see(&mut self, sequence: u64, event: &Event) {
        if let Some(open) = self.open.as_mut().filter(|open| open.takes(event)) {
            return open.events.push(event.clone());
        }
        self.close();
        let (signature, event_count, events) = match event {
            Event::ActionSigned(it) => (&it.signature, Some(it.event_count), vec![]),
            Event::GateDecided(GateDecided { signature: Some(signature), .. }) => {
                (signature, None, vec![event.clone()])
            }
            _ => return self.unsigned(sequence, event),
        };
        self.open = Some(Batch { sequence, signature: signature.clone(), event_count, events });
    }

    pub fn finish(mut self) -> Report {
        self.close();
        self.report
    }

    fn unsigned(&mut self, sequence: u64, event: &Event) {
        let Some(standing) = &self.standing else { return self.begin(sequence, event) };
        let turns_on =
            matches!(event, Event::PolicyUpdated(it) if it.policy.settings.require_signature);
        let is_required = self.report.required_since.is_some();
        let problem = match event {
            Event::NodeTransitioned(moved) if is_required && !standing.allows(moved) => {
                let (step, to) = (&moved.node_id, moved.to);
                Some(format!("step {step} became {to} without the decisions that this needs"))
            }
            _ if is_required || turns_on => {
                standing.guarded(event).map(|what| format!("{what} without a signature"))
            }
            _ => None,
        };
        self.report.unsigned_decisions += u64::from(matches!(event, Event::GateDecided(_)));
        let is_sound = self.record(sequence, problem.map_or(Ok(()), |it| Err((Flaw::Missing, it))));
        self.apply(sequence, event, is_sound);
    }

    fn begin(&mut self, sequence: u64, event: &Event) {
        if let Event::ProjectCreated(created) = event {
            self.report.project.clone_from(&created.name);
            self.report.required_since = created.settings.require_signature.then_some(sequence);
            self.standing = Some(Standing::new(created.policy()));
        } else if statement::covers(event) {
            let problem = "an event comes before the project's creation".to_owned();
            self.record(sequence, Err((Flaw::Misplaced, problem)));
        }
    }

    fn close(&mut self) {
        let Some(batch) = self.open.take() else { return };
        let hash = Hash::of(batch.signature.statement.as_bytes());
        let first = batch.sequence + u64::from(batch.event_count.is_some());
        let is_masked =
            self.masked.range(first..first + batch.events.len() as u64).next().is_some();
        self.report.masked.extend(is_masked.then_some(batch.sequence));
        let verdict = self.judge(&batch, hash, is_masked).map_err(|(flaw, why)| {
            let standing = self.standing.as_ref();
            let what = batch.events.iter().find_map(|event| standing?.guarded(event));
            (flaw, format!("{}, but {why}", what.as_deref().unwrap_or("a change was signed")))
        });
        let is_sound = self.record(batch.sequence, verdict);
        self.report.verified += u64::from(is_sound);
        self.used.insert(hash);
        self.last_statement = Some(hash);
        for (sequence, event) in (first..).zip(&batch.events) {
            match statement::covers(event) {
                true => self.apply(sequence, event, is_sound),
                false => self.unsigned(sequence, event),
            }
        }
    }

    fn judge(
        &self,
        Batch { signature, events, .. }: &Batch,
        hash: Hash,
        is_masked: bool,
    ) -> Verdict {
        let signer = &signature.key;
        let untrusted =
            |why: &str| (Flaw::Untrusted, format!("its signature's key {signer} {why}"));
        let span = self.report.keys.iter().rfind(|span| span.key.fingerprint == *signer);
        let key = match span.ok_or_else(|| untrusted("is not enrolled"))? {
            KeySpan { revoked_sequence: Some(_), .. } => return Err(untrusted("was revoked")),
            KeySpan { trusted: false, .. } => return Err(untrusted("was not rightly enrolled")),
            KeySpan { key, .. } => key,
        };
        if key.kind == KeyKind::Recovery && !is_recovery(key, events) {
            return Err(untrusted("is a recovery key, which may only replace keys"));
        }
        let due = |before: Before| match before.consent(events) {
            due if is_masked => report::with_details_of(&signature.statement, &due),
            due => due,
        };
        self.holds(key, signature, due).map_err(|found| match found {
            (Flaw::Misplaced, _) if self.used.contains(&hash) => {
                (Flaw::Reused, "its signature was used before".to_owned())
            }
            found => found,
        })
    }

    fn holds(
        &self,
        key: &ReviewerKey,
        signature: &Signature,
        due: impl FnOnce(Before) -> String,
    ) -> Verdict {
        crate::verify(key, signature)
            .map_err(|why| (Flaw::Invalid, format!("its signature does not hold: {why}")))?;
        let standing = self.standing.as_ref();
        let standing = standing.ok_or((Flaw::Misplaced, "it has no project".to_owned()))?;
        let active = self.report.keys.iter().filter(|span| span.revoked_sequence.is_none());
        let keys: Vec<_> = active.map(|span| span.key.clone()).collect();
        let due = due(Before {
            chain: self.report.chain,
            name: &self.report.project,
            last_statement: self.last_statement,
            enrolments: self.report.keys.len() as u64,
            policy: &standing.policy,
            graph: &standing.graph,
            keys: &keys,
        });
        report::difference(&signature.statement, &due).map_or(Ok(()), Err)
    }

    fn possession(&self, KeyEnrolled { key, proof }: &KeyEnrolled) -> Verdict {
        let verdict = match (proof, key.kind) {
            (Some(proof), _) => self.holds(key, proof, |before| before.possession(key)),
            (None, KeyKind::Recovery) => {
                crate::validate(key).map_err(|why| (Flaw::Invalid, why.to_string()))
            }
            (None, _) => Err((Flaw::Missing, "it signed nothing".to_owned())),
        };
        verdict.map_err(|(flaw, why)| {
            (flaw, format!("key {} was enrolled with no proof: {why}", key.fingerprint))
        })
    }

    /// A forged event gains nothing: its key is not trusted, and signatures stay required.
    fn apply(&mut self, sequence: u64, event: &Event, is_sound: bool) {
        let was_on = self.standing.as_ref().is_some_and(|it| it.policy.settings.require_signature);
        match event {
            Event::KeyEnrolled(enrolled) => {
                let trusted = self.record(sequence, self.possession(enrolled)) && is_sound;
                self.report.keys.push(KeySpan {
                    key: enrolled.key.clone(),
                    enrolled_sequence: sequence,
                    revoked_sequence: None,
                    trusted,
                });
            }
            Event::KeyRevoked(revoked) => {
                let spans = self.report.keys.iter_mut();
                for span in spans.filter(|span| span.key.fingerprint == revoked.fingerprint) {
                    span.revoked_sequence.get_or_insert(sequence);
                }
            }
            Event::PolicyUpdated(updated) if updated.policy.settings.require_signature => {
                self.report.required_since.get_or_insert(sequence);
            }
            Event::PolicyUpdated(_) if is_sound && was_on => self.report.required_since = None,
            _ => {}
        }
        self.standing.iter_mut().for_each(|standing| standing.apply(event));
    }

    /// Gives whether it was sound.
    fn record(&mut self, sequence: u64, verdict: Verdict) -> bool {
        let Err((flaw, message)) = verdict else { return true };
        if self.report.findings.len() < MAX_FINDINGS {
            self.report.findings.push(Finding { sequence, flaw, message });
        }
        false
    }
}

/// Whether the events only replace keys, and use the recovery key up.
pub fn is_recovery(key: &ReviewerKey, events: &[Event]) -> bool {
    let enrols = |event: &Event| matches!(event, Event::KeyEnrolled(_));
    let spends =
        |event: &Event| matches!(event, Event::KeyRevoked(it) if it.fingerprint == key.fingerprint);
    events.iter().all(|event| enrols(event) || matches!(event, Event::KeyRevoked(_)))
        && events.iter().any(enrols)
        && events.iter().any(spends)
}
