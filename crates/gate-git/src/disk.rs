//! File operations that follow no symlink.

use std::{
    collections::HashSet,
    fs::{self, File, Permissions},
    io::{self, Write},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Component, Path, PathBuf},
};

use crate::{GitError, Result, error::At};

/// The bytes that `path` takes on disk: 0 if it is not there. What cannot be read is not counted.
pub fn disk_usage(path: impl AsRef<Path>) -> Result<u64> {
    let path = path.as_ref();
    if metadata(path)?.is_none() {
        return Ok(0);
    }
    let (mut total, mut linked, mut pending) = (0, HashSet::new(), vec![path.to_owned()]);
    while let Some(path) = pending.pop() {
        let Ok(found) = path.symlink_metadata() else { continue };
        if found.is_dir() {
            pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|e| e.path()));
        }
        if found.nlink() == 1 || linked.insert((found.dev(), found.ino())) {
            total += found.blocks() * 512;
        }
    }
    Ok(total)
}

pub fn metadata(path: &Path) -> Result<Option<fs::Metadata>> {
    use io::ErrorKind::{NotADirectory, NotFound};
    match path.symlink_metadata() {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory) => Ok(None),
        found => found.map(Some).at(path),
    }
}

pub fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    if !is_folder(folder) {
        return Ok(Vec::new());
    }
    fs::read_dir(folder).at(folder)?.map(|entry| Ok(entry.at(folder)?.path())).collect()
}

/// An absolute path with symlinks resolved in all but its last component. It need not exist.
pub fn locate(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).at(path)?;
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
        return Err(GitError::UnsafePath { path, reason: "it does not end in a name" });
    };
    Ok(parent.canonicalize().or_else(|_| locate(parent))?.join(name))
}

/// `root/relative`, if no existing part of `relative` is a symlink or leads out of `root`.
pub fn beneath(root: &Path, relative: &Path) -> Result<PathBuf> {
    let mut path = root.to_owned();
    for component in relative.components() {
        path.push(component);
        if !matches!(component, Component::Normal(name) if !name.eq_ignore_ascii_case(".git")) {
            return Err(GitError::UnsafePath { path, reason: "it leaves the checkout" });
        }
        if path.is_symlink() {
            return Err(GitError::UnsafePath { path, reason: "it is a symlink" });
        }
    }
    Ok(path)
}

/// Removes whatever is at `path`, read-only folders (as Go's module cache has) included.
pub fn remove(path: &Path) -> Result<()> {
    match metadata(path)? {
        None => Ok(()),
        Some(found) if !found.is_dir() => fs::remove_file(path).at(path),
        Some(_) => fs::remove_dir_all(path).or_else(|_| {
            let mut folders = vec![path.to_owned()];
            while let Some(folder) = folders.pop() {
                fs::set_permissions(&folder, Permissions::from_mode(0o700)).at(&folder)?;
                folders.extend(entries(&folder)?.into_iter().filter(|entry| is_folder(entry)));
            }
            fs::remove_dir_all(path).at(path)
        }),
    }
}

/// Makes `path` a real folder, in place of any file or symlink.
pub fn ensure_folder(path: &Path) -> Result<()> {
    if !is_folder(path) {
        remove(path)?;
    }
    fs::create_dir_all(path).at(path)
}

/// Writes a file of one line that names `target`, in place of whatever is at `path`.
pub fn write_pointer(path: &Path, prefix: &str, target: &Path) -> Result<()> {
    let line = [prefix.as_bytes(), target.as_os_str().as_encoded_bytes(), b"\n"].concat();
    // An unchanged file keeps its time, which build scripts watch.
    let same_size = metadata(path)?.is_some_and(|m| m.is_file() && m.len() == line.len() as u64);
    if same_size && fs::read(path).is_ok_and(|found| found == line) {
        return Ok(());
    }
    remove(path)?;
    File::create_new(path).and_then(|mut file| file.write_all(&line)).at(path)
}
