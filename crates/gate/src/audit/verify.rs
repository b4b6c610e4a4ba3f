//! `gate verify`.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    process::ExitCode,
};

use gate_app::{Explain, audit};
use gate_log::{Fault, Store, Verification};
use gate_schema::{Error, ErrorCode, Result};
use serde_json::{Value, json};

use crate::{
    context::Context,
    out::{self, Activity, count, dim, green, red, say},
};

/// `--json` lists more.
const FAULTS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Verify {
    /// An export or a backup to check, in place of the store
    file: Option<PathBuf>,
}

/// What is audited.
pub enum Source<'a> {
    Live(Store),
    Backup(Store),
    Export(&'a Path),
}

impl<'a> Source<'a> {
    pub fn open(context: &Context, file: Option<&'a Path>) -> Result<Self> {
        match file {
            None => audit::existing_store(&context.data()?).map(Self::Live),
            Some(file) if is_database(file)? => Store::open(file).explain().map(Self::Backup),
            Some(file) => Ok(Self::Export(file)),
        }
    }

    pub fn verify(&self) -> Result<Verification> {
        match self {
            Self::Live(store) | Self::Backup(store) => {
                let bar = Activity::bar("Verifying");
                store.verify(|progress| bar.advance(progress)).explain()
            }
            Self::Export(file) => {
                let _spinner = Activity::spinner("Verifying");
                gate_log::verify_export(file).explain()
            }
        }
    }

    /// In words.
    pub fn report(&self, found: &Verification) {
        let (path, remedy) = match self {
            Self::Live(store) => {
                (store.path(), "Keep a copy of it as evidence, and restore a backup.")
            }
            Self::Backup(store) => (store.path(), "Use another backup."),
            Self::Export(file) => (*file, "Get a fresh copy, or export the project again."),
        };
        let path = path.display().to_string();
        if found.faults.is_empty() {
            let (events, chains) = (count(found.events, "event"), count(found.chains, "chain"));
            let blobs = count(found.blobs, "blob");
            return say![green("Verified "), path, format!(": {events} in {chains}, and {blobs}.")];
        }
        say![red("Verification failed").bold(), " for ", path, ":"];
        for fault in found.faults.iter().take(FAULTS_SHOWN) {
            say!["  ", fault.to_string()];
        }
        if let Some(more @ 1..) = found.faults.len().checked_sub(FAULTS_SHOWN) {
            say![dim(format!("  and {more} more, which --json lists"))];
        }
        say![remedy];
    }
}

impl Verify {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let source = Source::open(context, self.file.as_deref())?;
        let found = source.verify()?;
        let ok = found.faults.is_empty();
        if context.json {
            let Verification { chains, events, blobs, .. } = found;
            out::json(&json!({
                "ok": ok,
                "chains": chains,
                "events": events,
                "blobs": blobs,
                "faults": faults(&found),
            }));
        } else {
            source.report(&found);
            if ok {
                let file = self
                    .file
                    .as_ref()
                    .map(|file| format!(" {}", out::quoted(&file.to_string_lossy())));
                out::next(&format!("gate replay{}", file.unwrap_or_default()), "read its history");
            }
        }
        Ok(super::exit_code(ok))
    }
}

pub fn faults(found: &Verification) -> Value {
    let listed = |fault: &Fault| {
        let Fault { chain, sequence, position, what } = fault;
        json!({ "chain": chain, "sequence": sequence, "position": position, "message": what })
    };
    found.faults.iter().map(listed).collect()
}

/// Also refuses what cannot be read twice, such as a pipe.
pub fn is_database(file: &Path) -> Result<bool> {
    const MAGIC: &[u8] = b"SQLite format 3\0";
    let mut start = Vec::new();
    let read = file.metadata().and_then(|found| match found.is_file() {
        true => File::open(file)?.take(MAGIC.len() as u64).read_to_end(&mut start),
        false => Err(io::Error::other("it is not a regular file")),
    });
    read.map_err(|error| {
        Error::new(ErrorCode::NotFound, format!("Cannot read {}: {error}.", file.display()))
            .hint("Name a file made by `gate export` or `gate backup`.")
    })?;
    Ok(start == MAGIC)
}
