//! The attestations that an audit has found, none of which is believed yet.

use std::collections::BTreeMap;

use gate_attest::{ChangeDigest, Envelope, Statement};
use gate_schema::ObjectId;

pub(super) struct Claim {
    pub envelope: Envelope,
    pub statement: Statement,
}

#[derive(Default)]
pub(super) struct Claims {
    all: Vec<Claim>,
    by_commit: BTreeMap<ObjectId, Vec<usize>>,
    by_change: BTreeMap<ChangeDigest, Vec<usize>>,
    pub unreadable: usize,
}

impl Claims {
    /// Whoever can push can write notes, so one that is not an attestation spoils no other.
    pub fn gather(notes: &[Vec<u8>], given: Vec<Envelope>) -> Self {
        let lines = notes.iter().flat_map(|note| note.split(|byte| *byte == b'\n'));
        let lines = lines.filter(|line| !line.trim_ascii().is_empty());
        let noted = lines.map(|line| serde_json::from_slice::<Envelope>(line).ok());
        let mut claims = Self::default();
        for envelope in given.into_iter().map(Some).chain(noted) {
            let read = envelope
                .and_then(|it| Some(Claim { statement: it.statement().ok()?, envelope: it }));
            let Some(claim) = read else {
                claims.unreadable += 1;
                continue;
            };
            let (index, change) = (claims.all.len(), claim.statement.predicate.change.clone());
            claims.by_commit.entry(claim.statement.commit()).or_default().push(index);
            claims.by_change.entry(change).or_default().push(index);
            claims.all.push(claim);
        }
        claims
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// The most commits that any of them speaks of.
    pub fn longest(&self) -> usize {
        self.all.iter().map(|claim| claim.statement.predicate.commits as usize).max().unwrap_or(0)
    }

    pub fn of_commit(&self, commit: ObjectId) -> impl Iterator<Item = &Claim> {
        self.listed(self.by_commit.get(&commit))
    }

    pub fn of_change(&self, change: &ChangeDigest) -> Vec<&Claim> {
        self.listed(self.by_change.get(change)).collect()
    }

    fn listed<'a>(&'a self, indexes: Option<&'a Vec<usize>>) -> impl Iterator<Item = &'a Claim> {
        indexes.into_iter().flatten().map(|index| &self.all[*index])
    }
}
