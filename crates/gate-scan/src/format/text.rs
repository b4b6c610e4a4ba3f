//! A report as lines. They quote configs, so whoever prints them escapes what a terminal would obey.

use crate::{
    changes::{Change, ChangeKind},
    report::{Finding, Match, Report, Server, Severity, Status},
    text::{count, listed},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Warning,
    Bad,
}

use Tone::*;

pub type Line = Vec<(Tone, String)>;

pub fn report_lines(report: &Report) -> Vec<Line> {
    let mut lines = Vec::new();
    for servers in report.servers.chunk_by(|a, b| a.file == b.file) {
        let clients =
            servers[0].clients.iter().filter_map(|id| Some(gate_clients::find(id)?.label));
        lines.push(vec![
            (Strong, servers[0].file.clone()),
            (Faint, format!("  {}", listed(clients, 5))),
        ]);
        lines.extend(servers.iter().flat_map(server));
        lines.push(Line::new());
    }
    lines.extend(report.findings.iter().chain(&report.suppressed).flat_map(finding));
    lines.push(summary(report));
    if !report.summary.complete {
        lines.push(vec![(Bad, "The scan is incomplete: not every file could be read.".into())]);
    }
    lines
}

fn server(server: &Server) -> Vec<Line> {
    let about = server.target.iter().cloned().chain([server.transport.to_string()]);
    let mut heading =
        vec![(Strong, format!("  {}", server.name)), (Faint, format!("  {}", listed(about, 2)))];
    heading.extend((!server.enabled).then(|| (Faint, "  disabled".into())));
    heading.extend(server.production.then(|| (Warning, "  production".into())));
    let row = |label: &str, tone, text| vec![(Faint, format!("    {label:<8}")), (tone, text)];
    let can = listed(&server.capabilities, usize::MAX);
    let mut lines = vec![heading];
    lines.extend(server.project.iter().map(|folder| row("in", Plain, folder.clone())));
    lines.extend(server.class.iter().map(|class| match server.r#match {
        Match::Exact => {
            row("can", Plain, format!("{can} ({class}, {})", count(server.tools.len(), "tool")))
        }
        _ => row("may", Plain, format!("{can} (usual for {class})")),
    }));
    lines.extend(server.credentials.iter().map(|it| match it.status {
        Status::Leaked => row("leaks", Bad, format!("{} in {}", it.r#type, it.place)),
        Status::Referenced => {
            row("holds", Plain, format!("{} by reference, in {}", it.r#type, it.place))
        }
    }));
    lines.extend(
        server
            .grants
            .iter()
            .map(|it| row("path", if it.reaches.is_empty() { Plain } else { Bad }, it.describe())),
    );
    lines
}

fn finding(finding: &Finding) -> [Line; 4] {
    let (level, last) = match &finding.reason {
        Some(reason) => ((Faint, "suppressed".into()), format!("  Reason: {reason}")),
        None => (
            (tone(finding.severity), finding.severity.to_string()),
            format!("  Fix: {}", finding.fix),
        ),
    };
    let mut heading = vec![level, (Strong, format!(" {}", finding.rule))];
    heading.extend(place(finding.server.as_deref(), &finding.file, finding.line));
    [heading, vec![(Plain, format!("  {}", finding.message))], vec![(Faint, last)], Line::new()]
}

fn summary(report: &Report) -> Line {
    let summary = &report.summary;
    let levels = Severity::ALL.iter().rev().filter_map(|level| {
        let number = report.findings.iter().filter(|it| it.severity == *level).count();
        (number > 0).then(|| format!("{number} {level}"))
    });
    let levels = levels.chain(
        (!report.suppressed.is_empty()).then(|| format!("{} suppressed", report.suppressed.len())),
    );
    let counts = [
        (summary.servers, "MCP server"),
        (summary.tools, "exposed tool"),
        (summary.findings, "finding"),
    ];
    let mut line = vec![(Strong, listed(counts.map(|(number, noun)| count(number, noun)), 3))];
    let levels = listed(levels, usize::MAX);
    line.extend((!levels.is_empty()).then(|| (Plain, format!(" ({levels})"))));
    line.push((Faint, format!(" in {}", count(report.files.len(), "config"))));
    line
}

pub fn change_lines(changes: &[Change]) -> Vec<Line> {
    let lines = |change: &Change| {
        let tone = match change.kind {
            ChangeKind::Changed | ChangeKind::Removed => Faint,
            _ => change.severity.map_or(Warning, tone),
        };
        let mut heading = vec![(tone, format!("  {}", change.kind))];
        heading.extend(change.rule.map(|rule| (Strong, format!(" {rule}"))));
        heading.extend(place(change.server.as_deref(), &change.file, change.line));
        [heading, vec![(Plain, format!("      {}", change.message))]]
    };
    changes.iter().flat_map(lines).collect()
}

fn place(server: Option<&str>, file: &str, line: u32) -> impl Iterator<Item = (Tone, String)> {
    server
        .map(|name| (Plain, format!("  {name}")))
        .into_iter()
        .chain([(Faint, format!("  {file}:{line}"))])
}

fn tone(severity: Severity) -> Tone {
    match severity {
        Severity::Critical | Severity::High => Bad,
        Severity::Medium => Warning,
        Severity::Low | Severity::Info => Faint,
    }
}
