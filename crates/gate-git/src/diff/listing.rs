//! Every file of a diff with both of its versions, from a few processes however many there are.

use std::{collections::HashMap, iter::Peekable, panic, thread};

use gate_schema::{BytePath, ChangeKind, FileChange, ObjectId};

use super::measure;
use crate::{Repository, Result, objects::MAX_TEXT_BYTES, parse};

/// With more added or deleted files than this, an edited rename shows as one of each.
const MAX_RENAME_CANDIDATES: &str = "-l1000";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryMode {
    File,
    Executable,
    Symlink,
    Submodule,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    /// A blob, or a submodule's commit.
    pub id: ObjectId,
    pub mode: EntryMode,
    pub bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DiffEntry {
    pub change: FileChange,
    pub old: Option<Version>,
    pub new: Option<Version>,
}

impl Repository {
    /// The files that differ between two commits, by path.
    pub fn diff_entries(&self, from: ObjectId, to: ObjectId) -> Result<Vec<DiffEntry>> {
        let listed = self.diff_tree(&["-M", MAX_RENAME_CANDIDATES], from, to)?;
        let mut entries = records(&mut parse::fields(&listed).peekable())?;
        if measure::all(self.common_dir(), &mut entries).is_err() {
            entries = self.measured_by_git(from, to)?;
        }
        entries.sort_by(|a, b| a.change.path.cmp(&b.change.path));
        Ok(entries)
    }

    fn measured_by_git(&self, from: ObjectId, to: ObjectId) -> Result<Vec<DiffEntry>> {
        // Counting lines and finding sizes each read every blob, so they go side by side.
        let (counted, sizes) = thread::scope(|scope| {
            let sizes = scope.spawn(|| self.sizes(from, to));
            let counted = self.diff_tree(&["--numstat", "-M", MAX_RENAME_CANDIDATES], from, to);
            (counted, sizes.join().unwrap_or_else(|panic| panic::resume_unwind(panic)))
        });
        let (mut entries, sizes) = (entries(&counted?)?, sizes?);
        for version in entries.iter_mut().flat_map(|it| [&mut it.old, &mut it.new]).flatten() {
            version.bytes = sizes.get(&version.id).copied().unwrap_or_default();
        }
        Ok(entries)
    }

    /// Of both versions of every file that differs. A submodule has none.
    fn sizes(&self, from: ObjectId, to: ObjectId) -> Result<HashMap<ObjectId, u64>> {
        let listed = self.diff_tree(&["--no-renames"], from, to)?;
        let entries = records(&mut parse::fields(&listed).peekable())?;
        let versions = entries.iter().flat_map(|entry| [entry.old, entry.new]).flatten();
        let blobs: Vec<_> =
            versions.filter(|it| it.mode != EntryMode::Submodule).map(|it| it.id).collect();
        let ids: String = blobs.iter().map(|blob| format!("{blob}\n")).collect();
        let ask = self.git.call(["cat-file", "--buffer", "--batch-check=%(objectsize)"]);
        let sizes = ask.input(ids).slow().run()?;
        let sizes = sizes.split(|byte| *byte == b'\n');
        blobs.into_iter().zip(sizes).map(|(blob, size)| Ok((blob, parse::value(size)?))).collect()
    }

    fn diff_tree(&self, options: &[&str], from: ObjectId, to: ObjectId) -> Result<Vec<u8>> {
        let git = self.git.clone().config("core.bigFileThreshold", MAX_TEXT_BYTES.to_string());
        let diff = git.call(["diff-tree", "-r", "-z", "--raw", "--no-ext-diff", "--no-textconv"]);
        let diff = diff.arg("--ignore-submodules=none").args(options);
        diff.args([&from.to_string(), &to.to_string(), "--"]).slow().run()
    }
}

fn records<'a>(fields: &mut Peekable<impl Iterator<Item = &'a [u8]>>) -> Result<Vec<DiffEntry>> {
    let mut entries = Vec::new();
    while let Some(field) = fields.next_if(|field| field.starts_with(b":")) {
        let [old_mode, new_mode, old_id, new_id, status] = parse::words(&field[1..])[..] else {
            return Err(parse::unexpected(field));
        };
        let kind = match status.first() {
            Some(b'A') => ChangeKind::Added,
            Some(b'D') => ChangeKind::Deleted,
            Some(b'R') => ChangeKind::Renamed,
            _ => ChangeKind::Modified,
        };
        let mut path = || fields.next().map(|path| BytePath(path.into()));
        let renamed_from = if kind == ChangeKind::Renamed { path() } else { None };
        let path = path().ok_or_else(|| parse::unexpected(field))?;
        entries.push(DiffEntry {
            change: FileChange {
                path,
                renamed_from,
                kind,
                binary: true,
                additions: 0,
                deletions: 0,
            },
            old: version(old_mode, old_id)?,
            new: version(new_mode, new_id)?,
        });
    }
    Ok(entries)
}

/// All of the raw records come first, and then their counts in the same order.
fn entries(output: &[u8]) -> Result<Vec<DiffEntry>> {
    let mut fields = parse::fields(output).peekable();
    let mut entries = records(&mut fields)?;
    for DiffEntry { change, .. } in &mut entries {
        let field = fields.next().unwrap_or_default();
        let [added, deleted, ..] = parse::words(field)[..] else {
            return Err(parse::unexpected(field));
        };
        if change.renamed_from.is_some() {
            fields.nth(1);
        }
        if added != b"-" {
            change.binary = false;
            (change.additions, change.deletions) = (parse::value(added)?, parse::value(deleted)?);
        }
    }
    Ok(entries)
}

fn version(mode: &[u8], id: &[u8]) -> Result<Option<Version>> {
    let mode = match mode {
        b"000000" => return Ok(None),
        b"100755" => EntryMode::Executable,
        b"120000" => EntryMode::Symlink,
        b"160000" => EntryMode::Submodule,
        _ => EntryMode::File,
    };
    Ok(Some(Version { id: parse::id(id)?, mode, bytes: 0 }))
}
