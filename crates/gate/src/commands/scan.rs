//! `gate scan`.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use gate_app::{
    runs::socket,
    scan::{ChangeList, RecordedScan},
};
use gate_scan::{
    Links, Report, Severity,
    format::{self, Tone},
};
use gate_schema::{Error, ProjectId, Result};
use serde::Serialize;
use serde_json::json;

use crate::{
    context::{self, Context},
    out::{self, Line, bold, dim, escaped, red, say, yellow},
    report,
};

/// Bad usage, or a config that could not be read.
const INCOMPLETE: u8 = 2;

#[derive(clap::Args)]
#[command(after_help = "\
It only reads: it starts no server, contacts no URL and shows no secret.
Exits 0 below --fail-on, 1 at or above it, and 2 if a config could not be read.")]
pub struct Scan {
    /// The project's folder [default: this one, or its repository's root if it names no server]
    dir: Option<PathBuf>,
    /// Also read the user-level configs under this home folder, such as ~
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// How to print the report [default: text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// Exit 1 if a finding is at least this severe
    #[arg(long, value_name = "LEVEL", default_value = "high", ignore_case = true, value_parser = level())]
    fail_on: Level,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Sarif,
}

/// None for `never`.
#[derive(Clone, Copy)]
struct Level(Option<Severity>);

fn level() -> impl TypedValueParser<Value = Level> {
    let words = Severity::ALL.iter().map(|level| level.as_str()).chain(["never"]);
    PossibleValuesParser::new(words).map(|word| {
        Level(Severity::ALL.iter().copied().find(|it| it.as_str().eq_ignore_ascii_case(&word)))
    })
}

#[derive(Serialize)]
struct Output<'a> {
    #[serde(flatten)]
    report: &'a Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    recorded: Option<&'a RecordedScan>,
}

impl Scan {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let format = self.format.unwrap_or(if context.json { Format::Json } else { Format::Text });
        let scan = match self.gather(context) {
            Ok(scan) => scan,
            Err(error) => {
                out::fail(&error, format == Format::Json);
                return Ok(ExitCode::from(INCOMPLETE));
            }
        };
        let recorded = scan.project.as_deref().and_then(|root| {
            // The report is worth having without its record.
            record(context, root).unwrap_or_else(|error| {
                out::note(&[report::warning(&format!(
                    "The scan was not recorded. {}",
                    error.message
                ))]);
                None
            })
        });
        let report = scan.run_in_checkout();
        match format {
            Format::Json => out::json(&Output { report: &report, recorded: recorded.as_ref() }),
            Format::Sarif => out::json(&format::sarif(&report)),
            Format::Text => self.print(&report, recorded.as_ref()),
        }
        Ok(match self.fail_on {
            _ if !report.summary.complete => ExitCode::from(INCOMPLETE),
            Level(Some(level)) if report.fails_at(level) => ExitCode::FAILURE,
            _ => ExitCode::SUCCESS,
        })
    }

    fn gather(&self, context: &Context) -> Result<gate_scan::Scan> {
        let of = |root: &Path| gate_scan::Scan::of_project(root, Links::Follow);
        let mut scan = match (&self.dir, context.named_project) {
            (Some(dir), _) => of(&folder("DIR", dir)?),
            (None, Some(project)) => {
                let root = context.engine()?.repository(project)?.root().to_owned();
                of(&root)
            }
            (None, None) => {
                let here = context::working_directory()?;
                let scan = of(&here);
                gate_scan::repository_root(&here)
                    .filter(|root| *root != here && !has_own_servers(&scan))
                    .map_or(scan, of)
            }
        };
        if let Some(home) = &self.home {
            let home = folder("--home", home)?;
            let is_own = std::env::home_dir().and_then(|own| own.canonicalize().ok()).as_ref()
                == Some(&home);
            let is_project = scan.project.as_ref() == Some(&home);
            let users = gate_scan::user_configs(&home, is_own, None);
            // In the home folder itself, `.cursor/mcp.json` is the user's.
            scan.configs.retain(|own| {
                !is_project || users.iter().all(|it| it.path.strip_prefix("~/") != Some(&own.path))
            });
            scan.configs.extend(users);
            scan.home = Some(home);
        }
        Ok(scan)
    }

    fn print(&self, report: &Report, recorded: Option<&RecordedScan>) {
        out::print(&styled(format::report_lines(report)));
        if let Some(RecordedScan { since, changes, .. }) = recorded {
            say![];
            match since {
                None => {
                    say![dim("This is the project's first scan. The next will show what changed.")]
                }
                Some(since) if changes.items.is_empty() => {
                    say![dim(format!("The project's configs are as they were at {}.", since.time))]
                }
                Some(since) => {
                    say![bold(format!("Since the scan of {}", since.time))];
                    out::print(&change_lines(changes));
                }
            }
        }
        if self.home.is_none() {
            out::next("gate scan --home ~", "include your own user-level configs");
        }
    }
}

/// Or may have: a config that cannot be read must still be reported.
fn has_own_servers(scan: &gate_scan::Scan) -> bool {
    let report = scan.run();
    !report.summary.complete || report.servers.iter().any(|it| !it.file.starts_with("../"))
}

fn folder(option: &str, path: &Path) -> Result<PathBuf> {
    let found = path.canonicalize().and_then(|folder| folder.read_dir().map(|_| folder));
    found.map_err(|error| {
        Error::invalid(
            option,
            format!(
                "must be a folder that can be read, and {} is not ({})",
                path.display(),
                error.kind()
            ),
        )
        .hint("Give the folder that holds the configs, and not a config itself.")
    })
}

/// None unless `root` is the checkout of a connected project.
fn record(context: &Context, root: &Path) -> Result<Option<RecordedScan>> {
    if socket::of_this_run().is_some() || !root.join(".git").exists() {
        return Ok(None);
    }
    let Some(engine) = context.engine_if_any()? else { return Ok(None) };
    let is_named = |id: ProjectId| context.named_project.is_none_or(|named| named == id);
    let mut projects = engine.projects()?.into_iter();
    let Some(project) =
        projects.rfind(|it| it.repo_path.as_path() == root && is_named(it.project_id))
    else {
        return Ok(None);
    };
    Context::new(context.json, Some(project.project_id)).call("scan_record", json!({})).map(Some)
}

pub fn change_lines(changes: &ChangeList) -> Vec<Line> {
    let mut lines = styled(format::change_lines(&changes.items));
    lines.extend((changes.left_out > 0).then(|| dim(format!("  and {} more", changes.left_out))));
    lines
}

fn styled(lines: Vec<format::Line>) -> Vec<Line> {
    let piece = |(tone, text): (Tone, String)| match (tone, escaped(&text)) {
        (Tone::Plain, text) => text.into(),
        (Tone::Strong, text) => bold(text),
        (Tone::Faint, text) => dim(text),
        (Tone::Warning, text) => yellow(text),
        (Tone::Bad, text) => red(text),
    };
    lines
        .into_iter()
        .map(|line| line.into_iter().map(piece).fold(Line::default(), Line::then))
        .collect()
}
