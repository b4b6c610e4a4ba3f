//! Copying ignored files, such as `.env`, from the user's checkout into a worktree.

use std::{
    collections::HashSet,
    fs::{self, File},
    io,
    os::unix::fs::{OpenOptionsExt, PermissionsExt},
    path::{Component, Path},
};

use gate_schema::{BytePath, ObjectId};

use crate::{CheckCheckout, GitError, Repository, Result, Worktree, disk, error::At, parse};

const MAX_FILES: u64 = 10_000;
const MAX_BYTES: u64 = 1 << 30;

impl Worktree {
    /// Copies the ignored files that `patterns` name (paths, folders or globs, from the root), and
    /// lists them for `exclude`. One that is already there is listed and kept as it is. Symlinks,
    /// and files that the branch tracks, are skipped.
    pub fn copy_ignored(&self, patterns: &[impl AsRef<str>]) -> Result<Vec<BytePath>> {
        let files = self.repository.ignored_files(patterns)?;
        let tip = self.verify()?;
        self.repository.copy(files, tip, &self.path, Existing::Keep)
    }
}

#[derive(PartialEq)]
enum Existing {
    Keep,
    Replace,
}

impl Repository {
    /// The ignored files of the checkout that `patterns` name.
    pub fn ignored_files(&self, patterns: &[impl AsRef<str>]) -> Result<Vec<BytePath>> {
        let pathspecs: Vec<_> =
            patterns.iter().map(|pattern| pathspec(pattern.as_ref())).collect::<Result<_>>()?;
        if pathspecs.is_empty() {
            return Ok(Vec::new());
        }
        let base = self.git.clone().env("GIT_LITERAL_PATHSPECS", "0");
        let ignored = base.call(["ls-files", "-z", "--others", "--ignored", "--exclude-standard"]);
        Ok(parse::paths(&ignored.arg("--").args(pathspecs).slow().run()?))
    }

    /// As [`Worktree::copy_ignored`] for a check of `commit`. What an earlier check left in a
    /// file's place is replaced.
    pub fn copy_ignored_to_check(
        &self,
        patterns: &[impl AsRef<str>],
        checkout: &CheckCheckout,
        commit: ObjectId,
    ) -> Result<()> {
        self.copy(self.ignored_files(patterns)?, commit, &checkout.path, Existing::Replace)
            .map(drop)
    }

    fn copy(
        &self,
        files: Vec<BytePath>,
        commit: ObjectId,
        root: &Path,
        existing: Existing,
    ) -> Result<Vec<BytePath>> {
        if files.is_empty() {
            return Ok(files);
        }
        let tracked = self.git.call(["ls-tree", "-r", "-z", "--name-only"]).arg(commit.to_string());
        let tracked = tracked.slow().run()?;
        let tracked: HashSet<_> = parse::fields(&tracked).collect();

        // Check everything first, so that a refusal copies nothing.
        let (mut copies, mut bytes) = (Vec::new(), 0);
        for path in files {
            let from = self.root().join(path.as_path());
            let Some(found) = disk::metadata(&from)?.filter(fs::Metadata::is_file) else {
                continue;
            };
            if !tracked.contains(path.0.as_slice()) {
                bytes += found.len();
                copies.push((from, disk::beneath(root, path.as_path())?, path));
            }
        }
        if copies.len() as u64 > MAX_FILES {
            return Err(GitError::TooLarge {
                what: "the number of files to copy",
                limit: MAX_FILES,
            });
        }
        if bytes > MAX_BYTES {
            let what = "the size of the files to copy, in bytes,";
            return Err(GitError::TooLarge { what, limit: MAX_BYTES });
        }
        for (from, to, _) in &copies {
            if existing == Existing::Replace {
                disk::remove(to)?;
            }
            if disk::metadata(to)?.is_none() {
                copy_file(from, to).at(to)?;
            }
        }
        Ok(copies.into_iter().map(|(_, _, path)| path).collect())
    }
}

fn pathspec(pattern: &str) -> Result<String> {
    let inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if pattern.is_empty() || pattern.contains('\0') || !Path::new(pattern).components().all(inside)
    {
        let reason = "a file to copy must be named from the repository's root, without `..`";
        return Err(GitError::UnsafePath { path: pattern.into(), reason });
    }
    Ok(format!(":(glob){pattern}"))
}

fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let mut source = File::open(from)?;
    let mode = source.metadata()?.permissions().mode() & 0o777;
    to.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut copy = File::options().write(true).create_new(true).mode(mode).open(to)?;
    io::copy(&mut source, &mut copy).map(drop)
}
