//! Scans of MCP configs: of a project, before a run, and of a run's change.
//!
//! No operation takes a path. A caller gets the project's checkout, and a run its own worktree.

mod reach;
mod stored;
mod tree;
mod views;

use gate_scan::{Links, Report, Scan};
use gate_schema::{Actor, Error, Int, Result};
use schemars::JsonSchema;
use serde::Deserialize;

pub(crate) use reach::Reach;
pub use views::{ChangeList, RecordedScan, RunScan, ScanRow, ScanView};

use self::{stored::Storable, tree::Tree};
use crate::{
    catalogue::{Access, Both, Call, Method, NoInput, Operation, Reply, Scope},
    views::{Cursor, Page, Paging},
};

pub(crate) fn operations() -> Vec<Operation> {
    vec![
        Operation::read(
            "scan_get",
            "Report what the project's MCP configs let an agent reach now: servers, tools, credentials, paths and findings. It starts no server, and shows no secret.",
            get,
        )
        .tool_for(Access::Run)
        .route(Method::Get, "/projects/{projectId}/scan", 200),
        Operation::write("scan_record", "Scan the project's MCP configs, record it, and tell what changed since the last scan.", record)
            .open_to(Access::Agent)
            .route(Method::Post, "/projects/{projectId}/scans", 201),
        Operation::read("scan_list", "List the recorded scans, newest first.", list)
            .open_to(Access::Agent)
            .route(Method::Get, "/projects/{projectId}/scans", 200),
        Operation::read("scan_read", "Read a recorded scan, and what changed since the one before.", read)
            .open_to(Access::Agent)
            .route(Method::Get, "/projects/{projectId}/scans/{sequence}", 200),
        Operation::read("run_scan", "Tell what a run's diff adds to, widens in or leaks from MCP configs.", of_run)
            .scope(Scope::Run)
            .open_to(Access::Run)
            .route(Method::Get, "/runs/{runId}/scan", 200),
    ]
}

fn scan_checkout(call: &Call) -> Result<Report> {
    let root = call.engine.root_of(call.project()?)?;
    if !root.as_path().is_dir() {
        return Err(Error::not_found("checkout at", &root));
    }
    Ok(Scan::of_project(root.as_path(), Links::StayInside).run_in_checkout())
}

fn get(call: &Call, paging: Paging<500>) -> Result<ScanView> {
    if let Actor::Run(run) = call.caller.actor {
        let worktree = call.view(|view| view.state.run(run))?.started.worktree_path;
        let mut scan = Scan::of_project(worktree.as_path(), Links::StayInside);
        // Gate commits what a run leaves, and runs no git that the worktree could configure.
        scan.configs.iter_mut().for_each(|config| config.tracked = true);
        return Ok(ScanView::new(scan.run(), None, None, &paging));
    }
    let report = scan_checkout(call)?;
    Ok(ScanView::new(report, None, call.view(|view| view.scan_before(None))?, &paging))
}

fn record(call: &Call, _: NoInput) -> Result<Reply<RecordedScan>> {
    let (project, report) = (call.project()?, scan_checkout(call)?);
    let (since, earlier) = call.view(|view| view.scan_before(None))?.unzip();
    let changes = earlier.map(|earlier| gate_scan::changes(&earlier, &report)).unwrap_or_default();
    let storable = Storable::new(&report)?;
    call.commit(|writer| {
        storable.append(writer, project, None)?;
        let scan = writer.view(project, |view| view.scans(|scans| scans.of_checkout(None)))?;
        let scan = scan.ok_or_else(|| Error::internal("A scan left no record."))?;
        Ok(RecordedScan { scan: scan.into(), since, changes: changes.into() })
    })
}

fn list(call: &Call, paging: Paging<200>) -> Result<Page<ScanRow>> {
    let limit = paging.limit_or(50);
    let mut scans = call.view(|view| view.scans(|scans| scans.list(paging.place(0), limit + 1)))?;
    let next_cursor = Cursor::at(&[Cursor::cut(&mut scans, limit, |scan| scan.sequence)]);
    Ok(Page { items: scans.into_iter().map(Into::into).collect(), next_cursor })
}

#[derive(Deserialize, JsonSchema)]
struct OfScan {
    /// Of the scan's event.
    sequence: Int<1, { u32::MAX as u64 }>,
}

fn read(call: &Call, Both(of, paging): Both<OfScan, Paging<500>>) -> Result<ScanView> {
    let sequence = of.sequence.get();
    call.view(|view| {
        let scan = view.scans(|scans| scans.get(sequence))?;
        let scan = scan.ok_or_else(|| Error::not_found("scan", sequence))?;
        // A run's reach covers other files than a scan of the checkout.
        let before =
            if scan.event.run_id.is_none() { view.scan_before(Some(sequence))? } else { None };
        Ok(ScanView::new(view.scan_report(&scan)?, Some(scan.into()), before, &paging))
    })
}

fn of_run(call: &Call, _: NoInput) -> Result<RunScan> {
    let id = call.run()?;
    let run = call.view(|view| view.state.run(id))?;
    let reach = call.view(|view| view.scans(|scans| scans.of_run(run.origin)))?;
    let repository = call.engine.repository(call.project()?)?;
    let report = |commit| Tree::at(&repository, commit)?.scan_at_any_depth().map(|scan| scan.run());
    let changes = gate_scan::changes(&report(run.started.base_sha)?, &report(run.head_sha)?);
    Ok(RunScan { reach: reach.map(Into::into), changes: changes.into() })
}
