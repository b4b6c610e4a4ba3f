//! What the project's MCP configs let an agent reach.

use gate_app::{
    scan::{RunScan, ScanRow, ScanView},
    views::{self, RunView},
};
use gate_scan::{Change, Finding, Match, Server, Severity, Status};
use gate_schema::Result;
use maud::{Markup, html};
use serde_json::json;

use crate::{
    Page, Place, Reply, Route, Section, Visit, href,
    ui::{self, Icon, Tone},
};

pub const SECTION: Section = Section {
    name: "scan",
    label: "Scan",
    icon: Icon::Scan,
    key: 'c',
    place: Place::Record,
    count: None,
    routes: &[Route { path: "/projects/{projectId}/scan", render: show }],
};

fn show(visit: &Visit) -> Result<Reply> {
    let recorded = visit.query_as::<u64>("at");
    let input = json!({ "sequence": recorded, "limit": 100, "cursor": visit.query("cursor") });
    let scan: ScanView =
        visit.call(if recorded.is_some() { "scan_read" } else { "scan_get" }, input)?;
    let earlier: views::Page<ScanRow> = visit.call("scan_list", json!({ "limit": 20 }))?;
    let (summary, here) = (&scan.summary, href::section(visit.project_id()?, SECTION.name));
    let body = html! {
        div.scan.narrow.stack.loose {
            @if let Some(row) = &scan.scan {
                (ui::notice(Tone::Accent, html! { "This is the scan that was recorded " (ui::ago(row.time, visit.now)) "." }, html! { a.button.small href=(here) { "Scan now" } }))
            }
            @if summary.servers + summary.findings == 0 {
                (ui::empty(Icon::Scan, "No MCP server is configured here", "Gate reads the repository's configs, and starts nothing. For your own as well, run `gate scan --home ~`.", html! {}))
            } @else {
                p { b { (ui::count(summary.servers, "MCP server")) ", " (ui::count(summary.tools, "exposed tool")) " and " (ui::count(summary.findings, "finding")) "." }
                    span.muted { " Tools count only where the server's own list is known." } }
            }
            @if !scan.changes.is_empty() { (ui::card("Since the scan before", html! {}, html! { div.pad { (changes(&scan.changes)) } })) }
            (list("Findings", scan.findings.iter().map(finding)))
            (list("Servers", scan.servers.iter().map(server)))
            (list("Suppressed", scan.suppressed.iter().map(finding)))
            @if let Some(next) = json!(scan.next_cursor).as_str() { a.button href=(visit.href_with(&[("cursor", next)])) { "More" } }
            (list("Recorded scans", earlier.items.iter().map(|row| html! {
                p.row {
                    a href={ (here) "?at=" (row.sequence) } { @if row.run_id.is_some() { "Before a run, " } (ui::ago(row.time, visit.now)) }
                    span.muted { (ui::count(row.servers, "server")) ", " (ui::count(row.findings, "finding")) }
                }
            })))
        }
    };
    let record = html! { button.button type="button" data-op="scan_record" data-done="Recorded" { "Record this scan" } };
    Ok(Page::new(SECTION.label, body).actions(html! { @if recorded.is_none() { (record) } }).into())
}

/// For the review of a run whose change touches what agents can reach.
pub fn notice(visit: &Visit, run: &RunView) -> Markup {
    let text = match visit.call::<RunScan>("run_scan", json!({ "runId": run.id })) {
        Ok(RunScan { changes, .. }) if changes.items.is_empty() => return html! {},
        Ok(RunScan { changes: found, .. }) => html! {
            p { b { "This changes the MCP servers that agents get." } }
            (changes(&found.items))
            @if found.left_out > 0 { p.muted { "And " (found.left_out) " more." } }
        },
        Err(refusal) => html! { "Its MCP configs could not be scanned. " (refusal.message) },
    };
    ui::notice(Tone::Warning, text, html! {})
}

fn changes(changes: &[Change]) -> Markup {
    html! {
        ul.stack.tight {
            @for change in changes {
                li { (ui::badge(change.severity.map_or(Tone::Neutral, tone), ui::capitalized(change.kind.as_str()))) " "
                    @if let Some(name) = &change.server { b { (name) } ": " } (change.message) " " (place(&change.file, change.line)) }
            }
        }
    }
}

fn finding(finding: &Finding) -> Markup {
    html! {
        p.row.wrap {
            (ui::badge(tone(finding.severity), ui::capitalized(finding.severity.as_str()))) span.key { (finding.rule) }
            @if let Some(name) = &finding.server { b.truncate { (name) } }
            (place(&finding.file, finding.line))
        }
        p { (finding.message) }
        @match &finding.reason {
            Some(reason) => p.muted { "Suppressed: " (reason) },
            None => p.muted.keep-lines { (ui::prose(&finding.fix)) },
        }
    }
}

fn server(server: &Server) -> Markup {
    let capabilities =
        Vec::from_iter(server.capabilities.iter().map(|each| each.as_str())).join(", ");
    html! {
        p.row {
            b.truncate { (server.name) } (ui::badge(Tone::Neutral, server.transport.as_str()))
            @if !server.enabled { (ui::badge(Tone::Neutral, "Disabled")) }
            @if server.production { (ui::badge(Tone::Warning, "Production")) }
            (place(&server.file, server.line))
        }
        dl.facts {
            @if let Some(target) = &server.target { dt { "Is" } dd { code { (target) } } }
            dt { "Can" }
            dd { @match server.r#match {
                Match::Exact => (capabilities),
                Match::Category => { (capabilities) span.muted { ", as servers of its kind do" } }
                Match::Unknown => span.muted { "Not known" },
            } }
            @for credential in &server.credentials {
                dt { "Holds" }
                dd { (ui::badge(if credential.status == Status::Leaked { Tone::Bad } else { Tone::Neutral }, ui::capitalized(credential.status.as_str()))) " " (credential.r#type) " in " (credential.place) }
            }
            @for grant in &server.grants {
                dt { "Reaches" } dd { code { (grant.path) } span.muted { " (" (grant.scope) @if grant.read_only { ", read only" } ")" } }
            }
        }
        @if !server.tools.is_empty() {
            details.fold { summary { (Icon::ChevronRight) (ui::count(server.tools.len(), "tool")) } p.mono.small { (server.tools.join(", ")) } }
        }
    }
}

/// Nothing at all if there is no item.
fn list(title: &str, items: impl ExactSizeIterator<Item = Markup>) -> Markup {
    html! { @if items.len() > 0 { (ui::card(title, html! {}, html! { ul.rows { @for item in items { li.pad.stack.tight { (item) } } } })) } }
}

fn place(file: &str, line: u32) -> Markup {
    html! { span.muted.small.mono { (file) ":" (line) } }
}

fn tone(severity: Severity) -> Tone {
    match severity {
        Severity::Critical | Severity::High => Tone::Bad,
        Severity::Medium => Tone::Warning,
        Severity::Low | Severity::Info => Tone::Neutral,
    }
}
