//! Each chain's newest checkpoint, in a file outside the database.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use gate_attest::Checkpoint;
use gate_files::{Draft, Mode};
use gate_log::Snapshot;
use gate_runner::Lease;
use gate_schema::{Error, ErrorCode, Event, Result};
use uuid::Uuid;

use super::Shortfall;
use crate::{DataDir, Engine, Explain, data_dir::private_folder, errors::At};

pub(super) fn path(data: &DataDir, chain: Uuid) -> PathBuf {
    data.checkpoints().join(format!("{chain}.json"))
}

pub(super) fn paths(data: &DataDir) -> Result<Vec<PathBuf>> {
    let folder = data.checkpoints();
    let entries = match folder.read_dir() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.at(&folder)?,
    };
    let mut paths = Vec::new();
    for entry in entries {
        let found = entry.at(&folder)?.path();
        let chain = found.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
        paths.extend(chain.map(|chain| path(data, chain)).filter(|path| *path == found));
    }
    paths.sort();
    Ok(paths)
}

pub(super) fn read(path: &Path) -> Result<Option<Checkpoint>> {
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read.at(path)?,
    };
    serde_json::from_slice(&bytes).map(Some).map_err(|error| {
        let message = format!("The checkpoint in {} cannot be read: {error}.", path.display());
        Error::new(ErrorCode::StoreDamaged, message)
            .hint("Run `gate verify`. `gate restore` sets the file aside, and records that.")
    })
}

/// Processes may come here in another order than they committed in.
pub(super) fn keep(data: &DataDir, checkpoint: &Checkpoint) -> Result<()> {
    let (lease, path) = (data.checkpoints_lease(), path(data, checkpoint.chain));
    let _lease = Lease::acquire(&lease).at(&lease)?;
    if read(&path)?.is_some_and(|kept| kept.sequence >= checkpoint.sequence) {
        return Ok(());
    }
    private_folder(&data.checkpoints())?;
    let line = serde_json::to_string(checkpoint).map_err(Error::internal)? + "\n";
    Draft::of(&path, line, Mode::PRIVATE).and_then(Draft::replace).at(&path)
}

/// What these files hold. Read them before the log, which is then at least as new.
pub(super) fn read_all(paths: Vec<PathBuf>) -> Result<Vec<(PathBuf, Checkpoint)>> {
    paths
        .into_iter()
        .filter_map(|path| Some(read(&path).transpose()?.map(|it| (path, it))))
        .collect()
}

/// Refuses a log that lacks what any of these checkpoints signed.
pub(super) fn require_held(
    snapshot: &Snapshot<Event>,
    kept: &[(PathBuf, Checkpoint)],
) -> Result<()> {
    let chains = snapshot.chains().explain()?;
    for (path, checkpoint) in kept {
        if Shortfall::of(snapshot, &chains, checkpoint.head())?.is_some() {
            let message = format!(
                "The log does not hold the history that {} signed, through sequence {}.",
                path.display(),
                checkpoint.sequence
            );
            return Err(Error::new(ErrorCode::LogBehindCheckpoint, message));
        }
    }
    Ok(())
}

impl Engine {
    /// For what must not rest on a log that was cut short, and is not an ordinary write.
    pub fn require_kept_checkpoints(&self) -> Result<()> {
        let kept = read_all(paths(self.data())?)?;
        self.snapshot(|snapshot| require_held(snapshot, &kept))
    }
}
