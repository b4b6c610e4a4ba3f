//! `gate export`, `gate import` and `gate backup`.

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
};

use gate_app::{
    Explain, SystemWorld, World,
    audit::{self, Arrival},
};
use gate_git::Repository;
use gate_log_core::ChainId;
use gate_schema::{BytePath, Error, ErrorCode, Hash, Result, Timestamp};
use serde::Serialize;

use super::verify::is_database;
use crate::{
    commands::restore::identify,
    context::{Context, working_directory},
    out::{self, Activity, bold, count, dim, green, say, spans},
};

#[derive(clap::Args)]
pub struct Export {
    /// The file to make
    file: PathBuf,
    /// Export the installation's own events, which can be verified and replayed but not imported
    #[arg(long, conflicts_with = "project")]
    installation: bool,
}

#[derive(clap::Args)]
pub struct Backup {
    /// The file to make
    file: PathBuf,
}

#[derive(clap::Args)]
pub struct Import {
    /// A file made by `gate export`
    file: PathBuf,
    /// The project's checkout here [default: the repository that holds the working directory, else
    /// the path in the file]
    #[arg(long, value_name = "PATH")]
    repo: Option<PathBuf>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Written {
    path: BytePath,
    sha256: String,
    created_at: Timestamp,
    #[serde(flatten)]
    chain: Option<ChainEnd>,
}

#[derive(Serialize)]
struct ChainEnd {
    events: u64,
    head: Hash,
}

impl Export {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let store = audit::existing_store(&context.data()?)?;
        let id = if self.installation {
            ChainId::INSTALLATION
        } else {
            super::project(context)?.chain()
        };
        write(context, &self.file, "Exported", || {
            let chain = store.export(id, &self.file).explain()?;
            Ok(Some(ChainEnd { events: chain.head_sequence, head: chain.head_hash }))
        })
    }
}

impl Backup {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let store = audit::existing_store(&context.data()?)?;
        write(context, &self.file, "Backed up", || {
            store.backup(&self.file).explain().map(|()| None)
        })
    }
}

fn write(
    context: &Context,
    file: &Path,
    done: &str,
    make: impl FnOnce() -> Result<Option<ChainEnd>>,
) -> Result<ExitCode> {
    if let Some(folder) =
        file.parent().filter(|folder| *folder != Path::new("") && !folder.is_dir())
    {
        return Err(Error::not_found("folder", folder.display()).hint("Make it first."));
    }
    let spinner = Activity::spinner("Writing");
    let chain = make()?;
    let (path, sha256) = identify(file)?;
    drop(spinner);
    let written = Written { path, sha256, created_at: SystemWorld.now(), chain };
    context.show(&written, |Written { path, sha256, chain, .. }| {
        let what = chain
            .as_ref()
            .map_or_else(|| "the store".to_owned(), |chain| count(chain.events, "event"));
        say![green(done), " ", what, " to ", bold(path)];
        say![dim("  sha256  "), sha256];
        chain.iter().for_each(|chain| say![dim("  head    "), chain.head.to_string()]);
        out::next(
            &format!("gate verify {}", out::quoted(&file.to_string_lossy())),
            "check it, here or elsewhere",
        );
    });
    Ok(ExitCode::SUCCESS)
}

#[derive(Serialize)]
struct Imported {
    path: BytePath,
    sha256: String,
    #[serde(flatten)]
    chain: ChainEnd,
    project: gate_app::views::ProjectView,
}

impl Import {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        context.require_person()?;
        if is_database(&self.file)? {
            return Err(Error::new(ErrorCode::InvalidExport, "That is a backup, not an export.")
                .hint("To go back to it, run `gate restore FILE`."));
        }
        let spinner = Activity::spinner("Verifying");
        let arrival = Arrival::inspect(&self.file)?;
        let (path, sha256) = identify(&self.file)?;
        drop(spinner);
        let checkout = self.checkout(&arrival)?;
        let chain = ChainEnd { events: arrival.chain.head_sequence, head: arrival.chain.head_hash };
        let what =
            spans![bold(&arrival.project.name), ", with ", count(chain.events, "event"), ", for "];
        let what = what.then(bold(checkout.root().display()));

        let reviewer =
            context.reviewer(&[spans!["The file holds ", what.clone()]], "Import it?")?;
        let project = context.engine_or_create()?.import(&reviewer, &arrival, &checkout)?;
        context.show(&Imported { path, sha256, chain, project }, |imported| {
            say![green("Imported "), what, format!(" as project {}.", imported.project.id)];
            say![dim("  from    "), imported.path.to_string()];
            say![dim("  sha256  "), &imported.sha256];
            say![dim("  head    "), imported.chain.head.to_string()];
            say!["Gate runs none of its commands until you confirm its policy."];
            out::next(
                &format!("gate policy confirm --project {}", imported.project.id),
                "read and confirm them",
            );
        });
        Ok(ExitCode::SUCCESS)
    }

    fn checkout(&self, arrival: &Arrival) -> Result<Repository> {
        if let Some(named) = &self.repo {
            return Repository::open(named).explain();
        }
        let here = working_directory()?;
        let recorded = &arrival.project.first_path;
        let root = here
            .ancestors()
            .find(|folder| folder.join(".git").exists())
            .unwrap_or(recorded.as_path());
        Repository::open(root)
            .explain()
            .map_err(|error| error.hint("Name the project's checkout with `--repo PATH`."))
    }
}
