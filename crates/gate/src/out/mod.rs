//! All that the program prints. Text reaches a terminal only as a [`Line`], which cleans it.

mod activity;
mod line;
mod table;

use std::{
    io::{self, Write},
    process::ExitCode,
    sync::OnceLock,
};

use anstream::{AutoStream, ColorChoice};
use gate_schema::{Error, Problem};
use serde::Serialize;
use serde_json::json;

pub use activity::Activity;
pub use gate_app::count;
pub use line::{Line, bold, clean, cyan, dim, escaped, green, prose, red, yellow};
pub use table::table;

/// Joins texts and styled pieces into a [`Line`].
macro_rules! spans {
    ($($piece:expr),* $(,)?) => { $crate::out::Line::default()$(.then($piece))* };
}

/// Prints texts and styled pieces as one line of stdout.
macro_rules! say {
    ($($piece:expr),* $(,)?) => { $crate::out::print(&[$crate::out::spans![$($piece),*]]) };
}

pub(crate) use {say, spans};

/// Why stdout could not be written, once that has happened.
static FAILURE: OnceLock<io::Error> = OnceLock::new();

/// Whether the reader has gone, so that a command that only prints may stop.
pub fn is_closed() -> bool {
    FAILURE.get().is_some()
}

/// A failure to write stdout, other than a reader that had seen enough.
pub fn lost() -> Option<&'static io::Error> {
    FAILURE.get().filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
}

/// Writes to stdout as it is. A failure never stops a command half way.
pub fn raw(bytes: &[u8]) {
    let mut stdout = io::stdout().lock();
    if !is_closed()
        && let Err(error) = stdout.write_all(bytes).and_then(|()| stdout.flush())
    {
        FAILURE.get_or_init(|| error);
    }
}

pub fn print(lines: &[Line]) {
    raw(joined(lines, AutoStream::choice(&io::stdout())).as_bytes());
}

/// Prints on stderr.
pub fn note(lines: &[Line]) {
    // There is nowhere to report that stderr failed.
    let _ = io::stderr().write_all(joined(lines, AutoStream::choice(&io::stderr())).as_bytes());
}

/// For one write. A stream that strips the styles would make one for each line.
fn joined(lines: &[Line], colour: ColorChoice) -> String {
    let mut text = String::new();
    for line in lines {
        match colour {
            ColorChoice::Never => text.extend(line.texts()),
            _ => text += &line.to_string(),
        }
        text.push('\n');
    }
    text
}

/// Ends a command with the next thing to do.
pub fn next(command: &str, purpose: &str) {
    say![];
    say![bold("Next: "), cyan(command), dim(format!("  # {purpose}"))];
}

pub fn json(value: &impl Serialize) {
    print_json(serde_json::to_string_pretty(value));
}

pub fn json_line(value: &impl Serialize) {
    print_json(serde_json::to_string(value));
}

fn print_json(text: serde_json::Result<String>) {
    match text {
        Ok(text) => raw((gate_schema::terminal_safe_json(text) + "\n").as_bytes()),
        Err(error) => drop(FAILURE.set(error.into())),
    }
}

/// Reports a refusal, and gives its exit code.
pub fn fail(error: &Error, as_json: bool) -> ExitCode {
    if as_json {
        json(&json!({ "error": error }))
    } else {
        note(&problem(error))
    }
    ExitCode::FAILURE
}

pub fn problem(problem: &Problem) -> Vec<Line> {
    let mut message = problem.message.lines();
    let label = red(format!("error[{}]", problem.code)).bold();
    let mut lines = vec![spans![label, ": ", message.next().unwrap_or_default()]];
    lines.extend(message.map(|line| spans!["  ", line]));
    lines.push(spans![bold("hint"), ": ", prose(&problem.hint)]);
    lines
}

/// A word as a shell would need it typed.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| escaped(word), Into::into)
}
