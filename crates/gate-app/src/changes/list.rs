//! The files that a run changed.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use gate_git::diff::{DiffEntry, EntryMode, Version};
use gate_schema::{
    BytePath, ChangeKind, ChangeSize, FileChange, Hash, ObjectId, ProjectId, Result, words,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Flag, Listing,
    flags::{Commanded, Flagger},
};
use crate::{
    Engine,
    catalogue::{Both, Call},
    views::{Cursor, Paging},
};

const DEFAULT_LIMIT: usize = 1000;
const FOLDED_PAST_LINES: u32 = 1500;
const FOLDED_PAST_BYTES: u64 = 1 << 20;

words! {
    pub enum FileMode {
        File = "file",
        Executable = "executable",
        Symlink = "symlink",
        Submodule = "submodule",
    }

    /// Why a file's diff is shown only on request.
    pub enum Fold {
        Binary = "binary",
        Lockfile = "lockfile",
        Generated = "generated",
        Large = "large",
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct Range {
    /// The commit to compare with, such as the one last reviewed. By default, the run's `baseSha`.
    pub from: Option<ObjectId>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChangeList {
    pub from: ObjectId,
    pub to: ObjectId,
    /// This and the next two are over all pages.
    pub size: ChangeSize,
    pub flagged: BTreeMap<Flag, u32>,
    pub folded: BTreeMap<Fold, u32>,
    /// By path.
    pub files: Vec<ChangedFile>,
    pub next_cursor: Option<Cursor>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ChangedFile {
    /// The same for a path in every diff.
    pub id: String,
    #[serde(flatten)]
    pub change: FileChange,
    pub old: Option<FileVersion>,
    pub new: Option<FileVersion>,
    pub flags: BTreeSet<Flag>,
    pub fold: Option<Fold>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct FileVersion {
    /// A blob, or a submodule's commit.
    pub object: ObjectId,
    pub mode: FileMode,
    pub bytes: u64,
}

impl Range {
    pub fn open(&self, call: &Call) -> Result<(Arc<Listing>, Commanded)> {
        let (run, policy) =
            call.view(|view| Ok((view.state.run(call.run()?)?, view.state.policy()?)))?;
        let from = self.from.unwrap_or(run.started.base_sha);
        let listing = Listing::of(call.engine, call.project()?, from, run.head_sha)?;
        Ok((listing, Commanded::new(&policy.settings)))
    }
}

pub(super) fn get(
    call: &Call,
    Both(range, paging): Both<Range, Paging<20_000>>,
) -> Result<ChangeList> {
    let (listing, commanded) = range.open(call)?;
    let all: Vec<_> = listing.files.iter().map(|file| commanded.flag(file)).collect();
    let (mut size, mut flagged, mut folded) =
        (ChangeSize::default(), BTreeMap::new(), BTreeMap::new());
    for file in &all {
        size.files += 1;
        size.additions += u64::from(file.change.additions);
        size.deletions += u64::from(file.change.deletions);
        file.flags.iter().for_each(|flag| *flagged.entry(*flag).or_default() += 1);
        file.fold.iter().for_each(|fold| *folded.entry(*fold).or_default() += 1);
    }
    let (skip, limit) = (paging.place(0).unwrap_or(0) as usize, paging.limit_or(DEFAULT_LIMIT));
    let next = skip.checked_add(limit).filter(|next| *next < all.len());
    Ok(ChangeList {
        from: listing.from,
        to: listing.to,
        size,
        flagged,
        folded,
        files: all.into_iter().skip(skip).take(limit).collect(),
        next_cursor: Cursor::at(&[next.unwrap_or(0) as u64]),
    })
}

impl Engine {
    /// The first `limit` files of a diff. It is for a front end that has been given a page of `list`
    /// by the catalogue, through whose JSON thousands of files are slow to pass.
    pub fn changed_files(
        &self,
        project: ProjectId,
        list: &ChangeList,
        limit: usize,
    ) -> Result<Vec<ChangedFile>> {
        let commanded = Commanded::new(&self.view(project, |view| view.state.policy())?.settings);
        let listing = Listing::of(self, project, list.from, list.to)?;
        Ok(listing.files.iter().take(limit).map(|file| commanded.flag(file)).collect())
    }
}

impl ChangedFile {
    pub(super) fn new(DiffEntry { change, old, new }: DiffEntry, flagger: &Flagger) -> Self {
        let [old, new] = [old, new].map(|it| it.map(FileVersion::from));
        let mut flags: BTreeSet<_> = flagger.of_path(&change.path.to_string()).collect();
        // A test that is moved out of the runner's sight has still been changed.
        let before = change.renamed_from.iter().flat_map(|old| flagger.of_path(&old.to_string()));
        flags.extend(before.filter(|flag| flag.needs_care()));
        let was = old.map_or(FileMode::File, |old| old.mode);
        flags.extend(new.filter(|new| new.mode != was).map(|_| Flag::Mode));
        flags.extend(change.binary.then_some(Flag::Binary));
        flags.extend((change.kind == ChangeKind::Renamed).then_some(Flag::Renamed));
        let is_large = change.additions.saturating_add(change.deletions) > FOLDED_PAST_LINES
            || old.iter().chain(&new).any(|version| version.bytes > FOLDED_PAST_BYTES);
        let folds = [
            (Fold::Binary, change.binary),
            (Fold::Lockfile, flags.contains(&Flag::Lockfile)),
            (Fold::Generated, flags.contains(&Flag::Generated)),
            (Fold::Large, is_large),
        ];
        let fold = folds.into_iter().find_map(|(fold, holds)| holds.then_some(fold));
        Self { id: file_id(&change.path), change, old, new, flags, fold }
    }
}

impl From<Version> for FileVersion {
    fn from(version: Version) -> Self {
        let mode = match version.mode {
            EntryMode::File => FileMode::File,
            EntryMode::Executable => FileMode::Executable,
            EntryMode::Symlink => FileMode::Symlink,
            EntryMode::Submodule => FileMode::Submodule,
        };
        Self { object: version.id, mode, bytes: version.bytes }
    }
}

/// Names a file in a URL, even if its path is not UTF-8. Too long for anyone to make two alike.
fn file_id(path: &BytePath) -> String {
    hex::encode(&Hash::of(&path.0).0[..16])
}
