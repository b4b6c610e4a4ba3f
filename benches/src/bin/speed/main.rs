//! The speed of the store, as a Markdown table. `docs/performance.md` gives the method.

mod bare;
mod commands;
mod issues;
mod processes;
mod program;
mod prose;
mod scale;
mod store;
mod worker;

use std::{path::PathBuf, process::ExitCode};

use gate_benches::{Outcome, Row};

const USAGE: &str = "usage: speed [commands] [scale] [processes] [issues] [--events N] [--rounds N] \
                     [--in FOLDER] [--gate PROGRAM] [--backlog PROGRAM]";

pub struct Options {
    /// All, if empty.
    parts: Vec<String>,
    pub events: u64,
    pub rounds: usize,
    /// Where the stores are made. On a RAM disk, durability would cost nothing.
    pub folder: PathBuf,
    pub gate: PathBuf,
    pub backlog: Option<PathBuf>,
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let ended = match &arguments[..] {
        [mode, data] if mode == scale::REBUILD => scale::rebuild_alone(data.as_ref()),
        _ => Options::parse(arguments).and_then(|options| options.run()),
    };
    ended.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

impl Options {
    fn parse(arguments: Vec<String>) -> Outcome<Self> {
        let folder = std::env::current_exe()?.with_file_name("");
        let mut options = Self {
            parts: Vec::new(),
            events: 1_000_000,
            rounds: 7,
            gate: folder.join("gate"),
            backlog: None,
            folder,
        };
        let mut arguments = arguments.into_iter();
        while let Some(argument) = arguments.next() {
            let mut value = || arguments.next().ok_or(USAGE);
            match &*argument {
                "commands" | "scale" | "processes" | "issues" => options.parts.push(argument),
                "--events" => options.events = value()?.parse().map_err(|_| USAGE)?,
                "--rounds" => options.rounds = value()?.parse().map_err(|_| USAGE)?,
                "--in" => options.folder = value()?.into(),
                "--gate" => options.gate = value()?.into(),
                "--backlog" => options.backlog = Some(std::path::absolute(value()?)?),
                _ => return Err(USAGE.into()),
            }
        }
        Ok(options)
    }

    fn run(&self) -> Outcome {
        if cfg!(debug_assertions) {
            eprintln!("This is a debug build. Add --release for figures that mean something.");
        }
        println!("{}", Row::HEADER);
        let parts: [(_, fn(&Self) -> _); _] = [
            ("commands", commands::rows),
            ("scale", scale::rows),
            ("processes", processes::rows),
            ("issues", issues::rows),
        ];
        for (name, measure) in parts {
            if self.parts.is_empty() || self.parts.iter().any(|part| part == name) {
                measure(self)?.iter().for_each(|row| println!("{row}"));
            }
        }
        Ok(())
    }
}
