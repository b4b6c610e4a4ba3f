//! A run's transcript and outcome.

use gate_app::views::RunView;
use gate_schema::{EntryKind, RunReason, RunStatus, TranscriptEntry};

use super::{duration, listed, obstacle, short, usage, warning};
use crate::out::{Line, bold, count, cyan, dim, green, red, spans, yellow};

/// How much of a tool's input or result is shown unless all is asked for.
const BRIEF_LINES: usize = 4;
const BRIEF_CHARACTERS: usize = 200;

pub fn provider(run: &RunView) -> String {
    run.model
        .as_ref()
        .map_or_else(|| run.provider_kind.clone(), |model| format!("{}:{model}", run.provider_kind))
}

pub fn heading(run: &RunView) -> Line {
    let verb = match run.reason {
        RunReason::Start => "Started",
        RunReason::FollowUp => "Following up",
        RunReason::Repair => "Repairing",
        RunReason::Retry => "Retrying",
        RunReason::Recheck => "Rechecking",
    };
    let about = format!("  (run {}, {})", short(run.id), provider(run));
    spans![green(verb).bold(), " ", bold(&run.node_key), ": ", &run.node_title, dim(about)]
}

pub fn entry(entry: &TranscriptEntry, in_full: bool) -> Vec<Line> {
    let plain = |text: &str| Line::from(text);
    let tool = entry.tool.as_deref().unwrap_or("tool");
    let (mark, style, whole): (Line, fn(&str) -> Line, bool) = match entry.kind {
        EntryKind::Text | EntryKind::Raw => (Line::default(), plain, true),
        EntryKind::Notice => (cyan("* "), |text| cyan(text), true),
        EntryKind::Error => (red("error: "), |text| red(text), true),
        EntryKind::Thinking => (dim("thinking: "), |text| dim(text), in_full),
        EntryKind::ToolCall => (bold(format!("> {tool} ")), plain, in_full),
        EntryKind::ToolResult => ("  ".into(), |text| dim(text), in_full),
        EntryKind::ToolError => ("  ".into(), |text| yellow(text), in_full),
    };
    // A progress bar redraws its line, and only the last drawing matters.
    let texts = entry
        .text
        .trim_end()
        .split('\n')
        .map(|text| text.trim_end().rsplit('\r').next().unwrap_or_default());
    let texts: Vec<_> = texts.collect();
    let shown = if whole { texts.len() } else { texts.len().min(BRIEF_LINES) };
    let margin = Line::from(" ".repeat(mark.width().min(2)));
    let mut lines = Vec::new();
    for (index, text) in texts.iter().take(shown).enumerate() {
        let cut = text.char_indices().nth(BRIEF_CHARACTERS).filter(|_| !whole);
        let text =
            cut.map_or_else(|| style(text), |(end, _)| spans![style(&text[..end]), dim("...")]);
        lines.push(spans![if index == 0 { &mark } else { &margin }.clone(), text]);
    }
    if shown < texts.len() {
        lines.push(dim(format!("  ... {}", count(texts.len() - shown, "more line"))));
    }
    lines
}

pub fn outcome(run: &RunView, failed_checks: &[String]) -> Vec<Line> {
    let word = match run.status {
        RunStatus::Starting | RunStatus::Running => cyan("is running"),
        RunStatus::Review => green("is ready for review"),
        RunStatus::Failed => red("failed"),
        RunStatus::Cancelled => yellow("was cancelled"),
        RunStatus::Interrupted => yellow("was interrupted"),
    };
    let word = match failed_checks {
        [] => word,
        names => red(format!("finished, but check {} failed", names.join(", "))),
    };
    let took = run.finished_at.map(|end| duration(end.millis_since(run.started_at)));
    let about =
        listed([format!("run {}", short(run.id)), took.unwrap_or_default(), usage(run.usage)]);
    let mut lines =
        vec![spans![bold(&run.node_key), " ", word.bold(), dim(format!("  ({about})"))]];
    match &run.error {
        Some(problem) => lines.extend(obstacle("  ", problem, &run.node_key)),
        None if run.change.is_some_and(|change| change.files == 0) => {
            lines.push(spans!["  ", yellow(&run.summary)])
        }
        None => lines.push(spans!["  ", &run.summary]),
    }
    lines.extend(run.pull_request.iter().map(|pull| {
        spans![
            "  ",
            format!("Its branch has pull request #{}: ", pull.number),
            cyan(&pull.html_url)
        ]
    }));
    lines.extend(run.warnings.iter().map(|each| spans!["  ", warning(&each.message)]));
    lines
}
