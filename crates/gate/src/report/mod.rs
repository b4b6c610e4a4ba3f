//! The views as people read them. Each function gives lines, and prints nothing.

pub mod next;
pub mod plan;
pub mod proposal;
pub mod review;
pub mod run;
pub mod status;

use gate_schema::{AgentEdit, NodeStatus, Problem, Usage, Usd};

use crate::out::{Line, bold, cyan, dim, green, prose, quoted, red, spans, yellow};

/// Enough of an id to name it in a command.
pub fn short(id: impl ToString) -> String {
    format!("{:.8}", id.to_string())
}

pub fn status_word(status: NodeStatus) -> Line {
    match status {
        NodeStatus::Planned => dim(status),
        NodeStatus::Ready => status.as_str().into(),
        NodeStatus::Running => cyan(status),
        NodeStatus::Review => yellow(status).bold(),
        NodeStatus::Approved | NodeStatus::Complete => green(status),
        NodeStatus::Blocked | NodeStatus::Cancelled => yellow(status),
        NodeStatus::Rejected | NodeStatus::Failed => red(status),
    }
}

pub fn warning(message: &str) -> Line {
    spans![yellow("warning").bold(), ": ", prose(message)]
}

/// Puts a step's key in a hint's commands, so that they can be pasted.
pub fn hint(problem: &Problem, key: &str) -> String {
    problem.hint.replace(" STEP", &format!(" {}", quoted(key)))
}

/// A problem that is part of a report, and not the command's own.
fn obstacle(indent: &str, problem: &Problem, key: &str) -> [Line; 2] {
    [
        spans![indent, red(problem.code), ": ", &problem.message],
        spans![indent, bold("hint"), ": ", prose(&hint(problem, key))],
    ]
}

fn agent_edit(edit: AgentEdit) -> String {
    format!("{edit} by an agent, and not accepted by a person")
}

/// Empty if the provider reported nothing.
pub fn usage(usage: Usage) -> String {
    let tokens = match usage.tokens() {
        0 => None,
        tokens @ ..1000 => Some(format!("{tokens} tokens")),
        tokens @ ..1_000_000 => Some(format!("{:.1}k tokens", tokens as f64 / 1e3)),
        tokens => Some(format!("{:.1}M tokens", tokens as f64 / 1e6)),
    };
    let cost = usage.cost_micros.map(|micros| Usd { micros }.to_string());
    listed(tokens.into_iter().chain(cost))
}

pub fn duration(millis: u64) -> String {
    match millis / 1000 {
        ..10 => format!("{:.1}s", millis as f64 / 1e3),
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// Joins with commas, leaving out what is empty.
pub fn listed(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}

/// Prose, broken between words to fit the terminal, if stdout is one.
pub fn paragraphs(indent: &str, text: &str) -> Vec<Line> {
    let columns = rustix::termios::tcgetwinsize(std::io::stdout()).map_or(0, |size| size.ws_col);
    let mut lines = Vec::new();
    for paragraph in text.trim_end().lines() {
        let mut line = Line::from(indent);
        for word in paragraph.split_inclusive(' ').map(Line::from) {
            if columns > 0
                && line.width() > indent.len()
                && line.width() + word.width() > columns.into()
            {
                lines.push(std::mem::replace(&mut line, indent.into()));
            }
            line = line.then(word);
        }
        lines.push(line);
    }
    lines
}

/// A text of several lines, each behind `margin`.
pub fn block<'a>(margin: impl Into<Line>, text: &'a str) -> impl Iterator<Item = Line> + 'a {
    let margin = margin.into();
    text.trim_end().lines().map(move |line| margin.clone().then(line))
}
