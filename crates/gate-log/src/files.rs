//! Files that only their owner can read. What is specific to Unix is here.

use std::{
    fs::{DirBuilder, File},
    io,
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::Path,
};

use tempfile::NamedTempFile;

use crate::error::{LogError, Result};

pub fn create_folder(path: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(LogError::writing(path))
}

/// Opens a file for writing, making it and its folder if need be.
pub fn touch(path: &Path) -> Result<File> {
    let open = || File::options().create(true).append(true).mode(0o600).open(path);
    match open() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            create_folder(folder_of(path))?;
            open()
        }
        opened => opened,
    }
    .map_err(LogError::writing(path))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes a file that appears whole or not at all, and never in place of another.
pub fn create_new<T>(target: &Path, fill: impl FnOnce(&NamedTempFile) -> Result<T>) -> Result<T> {
    let exists = || LogError::TargetExists(target.to_owned());
    if target.symlink_metadata().is_ok() {
        return Err(exists());
    }
    let (folder, failed) = (folder_of(target), LogError::writing(target));
    let draft = NamedTempFile::with_prefix_in(".gate-partial-", folder).map_err(&failed)?;
    let filled = fill(&draft)?;
    draft.as_file().sync_all().map_err(&failed)?;
    draft.persist_noclobber(target).map_err(|refusal| match refusal.error.kind() {
        io::ErrorKind::AlreadyExists => exists(),
        _ => failed(refusal.error),
    })?;
    File::open(folder).and_then(|folder| folder.sync_all()).map_err(&failed)?;
    Ok(filled)
}
