//! Checking a log's signatures, with nothing but the log.

use gate_log::{EventQuery, Fault, Log};
use gate_log_core::ChainId;
use gate_schema::{Event, Result};
use gate_signature::{Checker, Report};

use crate::Explain;

const PAGE: usize = 256;

/// Reads no read model. Gives a report for each project, of all or of the one given, that has
/// ever had a key or has a finding.
pub fn check(log: &Log<Event>, only: Option<ChainId>) -> Result<Vec<Report>> {
    let mut reports = Vec::new();
    for chain in log.chains().explain()? {
        if chain.id == ChainId::INSTALLATION || only.is_some_and(|only| only != chain.id) {
            continue;
        }
        let masked = log.redactions(chain.id).explain()?.into_iter().flat_map(|it| it.payloads);
        let masked = masked.map(|(sequence, _)| sequence).collect();
        let (mut checker, mut after) = (Checker::new(chain.uuid).with_masked(masked), 0);
        // The head is the end of a commit, so no signature is parted from its events.
        while after < chain.head_sequence {
            let limit = (chain.head_sequence - after).min(PAGE as u64) as usize;
            let query = EventQuery { chain: Some(chain.id), after, limit };
            let page = log.read(|snapshot| snapshot.events(&query)).explain()?;
            page.iter().for_each(|stored| checker.see(stored.sequence, &stored.event));
            after = page.last().map_or(chain.head_sequence, |last| last.sequence);
        }
        reports.push(checker.finish());
    }
    reports.retain(|report| !report.keys.is_empty() || !report.findings.is_empty());
    Ok(reports)
}

/// A report's findings, as verification lists them.
pub fn faults(report: Report, chain: Option<ChainId>) -> impl Iterator<Item = Fault> {
    report.findings.into_iter().map(move |it| Fault {
        chain,
        sequence: Some(it.sequence),
        position: None,
        what: format!("{} signature: {}", it.flaw, it.message),
    })
}
