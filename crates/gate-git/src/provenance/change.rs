//! Comparing what commits change, wherever in history they stand.

use std::collections::BTreeSet;

use gate_schema::{BytePath, ObjectId};

use crate::{Repository, Result, history::Merge, parse};

/// How many commits that touch a change's files are searched for an earlier landing of it.
const MAX_SEARCHED: usize = 1000;
const SCRATCH_MESSAGE: &str = "Gate compared two changes";

/// The files that differ between two commits.
#[derive(Clone, Debug)]
pub struct Change {
    pub from: ObjectId,
    pub to: ObjectId,
    /// Each file's path, with its mode and blob before and after, as git lists them.
    pub listing: Vec<u8>,
    pub paths: Vec<BytePath>,
}

impl Repository {
    pub fn change(&self, from: ObjectId, to: ObjectId) -> Result<Change> {
        // A `.gitmodules` could otherwise hide that a submodule moved.
        let options = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none"];
        let diff = self.git.call(options).args([from.to_string(), to.to_string()]);
        let listing = diff.arg("--").slow().run()?;
        let paths = parse::raw_changes(&listing)?.into_iter().map(|file| file.path).collect();
        Ok(Change { from, to, listing, paths })
    }

    /// Whether `copy` is exactly what git makes of `original` there, with no conflict.
    pub fn is_same_change(&self, original: &Change, copy: &Change) -> Result<bool> {
        if original.paths.is_empty() || original.paths != copy.paths {
            return Ok(false);
        }
        Ok(original.listing == copy.listing
            || self.apply(original.from, original.to, copy.from)? == Some(self.tree_of(copy.to)?))
    }

    /// The tree of `onto` with the change between two commits applied. None if they conflict.
    pub fn apply(&self, from: ObjectId, to: ObjectId, onto: ObjectId) -> Result<Option<ObjectId>> {
        // Only from git 2.40 can a merge be told its base, so both sides are given it as a parent.
        let side = |commit| self.commit_tree(self.tree_of(commit)?, &[from], SCRATCH_MESSAGE);
        self.merged_tree(&[side(onto)?, side(to)?])
    }

    /// What git makes of merging these commits in order. None if it needs a person.
    pub fn merged_tree(&self, commits: &[ObjectId]) -> Result<Option<ObjectId>> {
        let Some(&(mut merged)) = commits.first() else { return Ok(None) };
        for (index, &next) in commits.iter().enumerate().skip(1) {
            if self.merge_base(merged, next)?.is_none() {
                return Ok(None);
            }
            let Merge::Clean(tree) = self.merge(merged, next)? else { return Ok(None) };
            if index + 1 == commits.len() {
                return Ok(Some(tree));
            }
            merged = self.commit_tree(tree, &commits[..=index], SCRATCH_MESSAGE)?;
        }
        self.tree_of(merged).map(Some)
    }

    /// A commit after `base` and before `change` that already had the files as `change` leaves
    /// them: the change landed there, and was undone. Past the limit, it is taken to have.
    pub fn earlier_landing(&self, base: ObjectId, change: &Change) -> Result<Option<ObjectId>> {
        let (paths, mut touching) = (BTreeSet::from_iter(&change.paths), Vec::new());
        for file in self.changes_by_commit(base, change.from, &[])? {
            if paths.contains(&file.path) {
                touching.extend(file.commit);
            }
        }
        touching.dedup();
        if touching.len() > MAX_SEARCHED {
            return Ok(touching.first().copied());
        }
        for commit in touching {
            let differing = self.change(commit, change.to)?.paths;
            if !differing.iter().any(|path| paths.contains(path)) {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }
}
