//! Reports into the log, and out of it.

use gate_log::Blob;
use gate_log_core::RowError;
use gate_projection_scans::{Scanned, Scans};
use gate_scan::Report;
use gate_schema::{
    Error, ErrorCode, ProjectId, Result, RunId,
    events::{ScanRecorded, Severity},
};

use super::ScanRow;
use crate::{
    Writer,
    views::{self, View},
};

/// A report that is encoded and compressed, so that appending it is quick.
pub(super) struct Storable {
    event: ScanRecorded,
    report: Blob,
}

impl Storable {
    pub fn new(report: &Report) -> Result<Self> {
        let (summary, blob) =
            (&report.summary, Blob::new(&serde_json::to_vec(report).map_err(Error::internal)?));
        let number = |count: usize| u32::try_from(count).unwrap_or(u32::MAX);
        let event = ScanRecorded {
            run_id: None,
            servers: number(summary.servers),
            tools: number(summary.tools),
            findings: number(summary.findings),
            worst: summary.worst.map(severity),
            complete: summary.complete,
            report: blob.hash(),
        };
        Ok(Self { event, report: blob })
    }

    pub fn append(
        &self,
        writer: &mut Writer,
        project: ProjectId,
        run_id: Option<RunId>,
    ) -> Result<()> {
        writer.put_blob(&self.report)?;
        writer.append(project.chain(), &[ScanRecorded { run_id, ..self.event.clone() }.into()])
    }
}

pub(super) fn severity(found: gate_scan::Severity) -> Severity {
    match found {
        gate_scan::Severity::Info => Severity::Info,
        gate_scan::Severity::Low => Severity::Low,
        gate_scan::Severity::Medium => Severity::Medium,
        gate_scan::Severity::High => Severity::High,
        gate_scan::Severity::Critical => Severity::Critical,
    }
}

impl View<'_> {
    pub(super) fn scans<T>(&self, read: impl FnOnce(Scans) -> Result<T, RowError>) -> Result<T> {
        Ok(read(Scans(self.state.0))?)
    }

    pub(super) fn scan_report(&self, scan: &Scanned) -> Result<Report> {
        serde_json::from_slice(&views::blob(self.snapshot, scan.event.report)?).map_err(|error| {
            let message = format!("The report of scan {} cannot be read: {error}.", scan.sequence);
            Error::new(ErrorCode::StoreDamaged, message)
        })
    }

    /// The last scan of the checkout, below a sequence if one is given.
    pub(super) fn scan_before(&self, sequence: Option<u64>) -> Result<Option<(ScanRow, Report)>> {
        let Some(scan) = self.scans(|scans| scans.of_checkout(sequence))? else { return Ok(None) };
        let report = self.scan_report(&scan)?;
        Ok(Some((scan.into(), report)))
    }
}
