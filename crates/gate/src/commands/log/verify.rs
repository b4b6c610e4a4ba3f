//! `gate verify`.

use std::{
    fs::File,
    io::{self, Read},
    ops::Deref,
    path::{Path, PathBuf},
    process::ExitCode,
};

use gate_app::{
    DataDir, Explain, PROJECTIONS, audit,
    checkpoints::{self, ChainFindings, Findings, Witnesses},
};
use gate_log::{Fault, Log, OpenOptions, Store, Verification};
use gate_log_core::ChainId;
use gate_schema::{Error, ErrorCode, Event, Result};
use serde_json::{Value, json};

use crate::{
    commands::checkpoint::{read_checkpoints, read_keys},
    context::Context,
    out::{self, Activity, count, dim, green, red, say, yellow},
    report,
};

/// `--json` lists more.
const FAULTS_SHOWN: usize = 20;

#[derive(clap::Args, Default)]
pub struct Verify {
    /// An export or a backup to check, in place of the store
    file: Option<PathBuf>,
    /// What `gate checkpoint` printed earlier: the log must still hold what it signed
    #[arg(long = "checkpoint", value_name = "FILE")]
    checkpoints: Vec<PathBuf>,
    /// A file of trusted installation keys: only their checkpoints count, and each project needs one
    #[arg(long = "key", value_name = "FILE")]
    keys: Vec<PathBuf>,
    /// Do not hold the log against the trailers of the projects' commits
    #[arg(long)]
    no_git: bool,
}

/// What is audited.
pub enum Source<'a> {
    Live((Store, DataDir)),
    Backup(Store),
    Export(&'a Path),
}

/// It dereferences to the hashes' verification, whose faults include those of the checkpoints.
pub struct Verified {
    hashes: Verification,
    checkpoints: Findings,
}

impl Deref for Verified {
    type Target = Verification;

    fn deref(&self) -> &Verification {
        &self.hashes
    }
}

impl<'a> Source<'a> {
    pub fn open(context: &Context, file: Option<&'a Path>) -> Result<Self> {
        match file {
            None => context
                .data()
                .and_then(|data| Ok(Self::Live((audit::existing_store(&data)?, data)))),
            Some(file) if is_database(file)? => Store::open(file).explain().map(Self::Backup),
            Some(file) => Ok(Self::Export(file)),
        }
    }

    pub fn verify(&self) -> Result<Verified> {
        self.verify_as(&Verify::default())
    }

    fn verify_as(&self, asked: &Verify) -> Result<Verified> {
        let witnesses = asked.witnesses(self)?;
        let mut hashes = self.verify_hashes()?;
        // A live store's checkpoints can still say what a broken chain has lost.
        if !hashes.faults.is_empty() && witnesses.data.is_none() {
            return Ok(Verified { hashes, checkpoints: Findings::default() });
        }
        let _spinner = Activity::spinner("Checking signatures");
        let mut checkpoints =
            match self.decoded(|log, only| checkpoints::check(log, only, &witnesses)) {
                Ok(found) => found,
                Err(_) if !hashes.faults.is_empty() => Findings::default(),
                Err(error) if error.code == ErrorCode::UpgradeRequired && witnesses.are_none() => {
                    let unchecked =
                        vec![format!("The checkpoints were not checked. {}", error.message)];
                    Findings { unchecked, ..Findings::default() }
                }
                Err(error) => return Err(error),
            };
        hashes.faults.append(&mut checkpoints.faults);
        Ok(Verified { hashes, checkpoints })
    }

    /// Those of reviewers. A replay checks them by itself.
    fn check_signatures(&self, found: &mut Verified) -> Result<()> {
        let reports = match self.decoded(gate_app::keys::check) {
            Err(error) if error.code == ErrorCode::UpgradeRequired => {
                let what = format!("Reviewers' signatures were not checked. {}", error.message);
                found.checkpoints.unchecked.push(what);
                return Ok(());
            }
            reports => reports?,
        };
        for report in reports {
            let chain = found
                .checkpoints
                .chains
                .iter()
                .find(|it| it.uuid == report.chain)
                .map(|it| it.chain);
            found.hashes.faults.extend(gate_app::keys::faults(report, chain));
        }
        Ok(())
    }

    fn verify_hashes(&self) -> Result<Verification> {
        match self {
            Self::Live((store, _)) | Self::Backup(store) => {
                let bar = Activity::bar("Verifying");
                store.verify(|progress| bar.advance(progress)).explain()
            }
            Self::Export(file) => {
                let _spinner = Activity::spinner("Verifying");
                gate_log::verify_export(file).explain()
            }
        }
    }

    /// `read` gets the log, and for an export the one chain that is its own.
    fn decoded<T>(
        &self,
        read: impl FnOnce(&Log<Event>, Option<ChainId>) -> Result<T>,
    ) -> Result<T> {
        let open = |path: &Path| {
            Log::open(path, PROJECTIONS, OpenOptions::new(uuid::Uuid::nil())).explain()
        };
        match self {
            Self::Live((store, _)) => read(&open(store.path())?, None),
            Self::Backup(store) => {
                // Opening a store may upgrade it, and a backup must stay as it is.
                let folder = tempfile::TempDir::with_prefix("gate-").map_err(Error::internal)?;
                let copy = folder.path().join("gate.db");
                store.backup(&copy).explain()?;
                read(&open(&copy)?, None)
            }
            Self::Export(file) => {
                let loaded = audit::load(file)?;
                read(&loaded.log, Some(loaded.chain.id))
            }
        }
    }

    /// In words.
    pub fn report(&self, found: &Verified) {
        let (path, remedy) = match self {
            Self::Live((store, _)) => (
                store.path(),
                "Keep a copy of it as evidence, and go back to a backup with `gate restore FILE`. \
                 If you put an older copy there yourself, `gate restore` records that.",
            ),
            Self::Backup(store) => (store.path(), "Use another backup."),
            Self::Export(file) => (*file, "Get a fresh copy, or export the project again."),
        };
        let path = path.display().to_string();
        if found.faults.is_empty() {
            let (events, chains) = (count(found.events, "event"), count(found.chains, "chain"));
            let blobs = count(found.blobs, "blob");
            say![green("Verified "), path, format!(": {events} in {chains}, and {blobs}.")];
            found.checkpoints.chains.iter().for_each(print_chain);
            found.redactions.iter().for_each(|it| say!["  Redaction at ", it.to_string()]);
            return found.checkpoints.unchecked.iter().for_each(|what| say![report::warning(what)]);
        }
        say![red("Verification failed").bold(), " for ", path, ":"];
        for fault in found.faults.iter().take(FAULTS_SHOWN) {
            say!["  ", fault.to_string()];
        }
        if let Some(more @ 1..) = found.faults.len().checked_sub(FAULTS_SHOWN) {
            say![dim(format!("  and {more} more, which --json lists"))];
        }
        say![out::prose(remedy)];
    }
}

fn print_chain(found: &ChainFindings) {
    let (name, after) = (format!("  chain {}: ", found.chain), count(found.events_after, "event"));
    match &found.last {
        None => say![name, format!("no checkpoint yet, so {after} unsigned.")],
        Some(last) => {
            let whose = if last.own_key == Some(false) {
                yellow(", not this installation's")
            } else {
                "".into()
            };
            let signed = format!(
                "signed through sequence {} at {}, by key {}",
                last.sequence, last.time, last.key_id
            );
            say![name, signed, whose, format!("; {after} after the last checkpoint.")];
        }
    }
    let agreeing = [
        (found.checkpoints, "checkpoint", " in the log"),
        (found.outside, "checkpoint", " outside it"),
        (found.trailers, "commit", ""),
    ];
    let agreeing = agreeing.into_iter().filter(|(number, ..)| *number > 0);
    let agreeing =
        report::listed(agreeing.map(|(number, noun, place)| count(number, noun) + place));
    if !agreeing.is_empty() {
        say![dim(format!("    agrees with {agreeing}"))];
    }
    for restore in &found.restores {
        let (actor, time, sequence) = (&restore.actor, restore.time, restore.sequence);
        say![yellow(format!("    {actor} restored a backup at {time} (sequence {sequence})"))];
    }
    if found.trailers_given_up > 0 {
        let commits = count(found.trailers_given_up, "commit");
        say![yellow(format!("    the history behind {commits} was given up in a restore"))];
    }
}

impl Verify {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let source = Source::open(context, self.file.as_deref())?;
        let mut found = source.verify_as(&self)?;
        match source.check_signatures(&mut found) {
            // Damage that is already named may keep the events from being read.
            Err(_) if !found.faults.is_empty() => {
                found.checkpoints.unchecked.push("Reviewers' signatures were not checked.".into());
            }
            checked => checked?,
        }
        let ok = found.faults.is_empty();
        if context.json {
            let Verification { chains, events, blobs, .. } = *found;
            out::json(&json!({
                "ok": ok,
                "chains": chains,
                "events": events,
                "blobs": blobs,
                "redactions": Vec::from_iter(found.redactions.iter().map(ToString::to_string)),
                "faults": faults(&found),
                "checkpoints": found.checkpoints.chains,
                "unchecked": found.checkpoints.unchecked,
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

    /// A copy is older than the data folder and the repository, so only the live store answers to them.
    fn witnesses(&self, source: &Source) -> Result<Witnesses> {
        let mut witnesses = Witnesses::default();
        if let Source::Live((_, data)) = source {
            (witnesses.data, witnesses.git) = (Some(data.clone()), !self.no_git);
        }
        for file in &self.checkpoints {
            witnesses
                .given
                .extend(read_checkpoints(file)?.into_iter().map(|it| (file.clone(), it)));
        }
        for file in &self.keys {
            witnesses.keys.extend(read_keys(file)?);
        }
        Ok(witnesses)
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
