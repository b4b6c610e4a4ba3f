//! Which commits hold which work, and joining them.

use std::collections::HashSet;

use gate_schema::{BytePath, ObjectId};

use crate::{
    GitError, Repository, Result,
    parse::{self, RawChange},
};

/// How many of the base's commits since the fork are searched for the work, newest first.
const MAX_SEARCHED: usize = 10_000;
/// How many of those are tried by merging.
const MAX_TRIED: usize = 100;

pub(crate) enum Merge {
    Clean(ObjectId),
    Conflict(Vec<BytePath>),
}

impl Repository {
    /// A commit is its own ancestor.
    pub fn is_ancestor(&self, ancestor: ObjectId, descendant: ObjectId) -> Result<bool> {
        let ask = self.git.call(["merge-base", "--is-ancestor"]);
        Ok(ask.args([ancestor.to_string(), descendant.to_string()]).optional()?.is_some())
    }

    /// The best common ancestor, if the commits have one.
    pub fn merge_base(&self, one: ObjectId, other: ObjectId) -> Result<Option<ObjectId>> {
        let found = self.git.call(["merge-base", &one.to_string(), &other.to_string()]);
        found.optional()?.map(|id| parse::id(&id)).transpose()
    }

    /// Whether all of `work` has landed in `base`: merged, rebased, cherry-picked or squashed.
    pub fn holds_work(&self, base: ObjectId, work: ObjectId) -> Result<bool> {
        let Some(fork) = self.merge_base(base, work)? else { return Ok(false) };
        if fork == work || self.gains_nothing(base, work)? {
            return Ok(true);
        }
        // The base may have changed the same lines since, so look at it as it was.
        let files: HashSet<_> = self.change(fork, work)?.paths.into_iter().collect();
        let landings = self.possible_landings(base, work, &files)?;
        if landings.is_empty() {
            return Ok(false);
        }
        // Patch ids leave out the submodules that `.gitmodules` ignores, as this diff does.
        let diff = self.git.call(["diff-tree", "-r", "-z", &fork.to_string(), &work.to_string()]);
        let is_all_seen = parse::raw_changes(&diff.slow().run()?)?.len() == files.len();
        let unpicked = self.git.call(["rev-list", "--cherry-pick", "--right-only", "-1"]);
        let unpicked = unpicked.arg(format!("{base}...{work}")).arg("--").slow();
        if is_all_seen && unpicked.run()?.is_empty() {
            return Ok(true);
        }
        for commit in landings.into_iter().take(MAX_TRIED) {
            if self.gains_nothing(commit, work)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The base's commits that touch the work's files, from the one by which all were touched.
    fn possible_landings(
        &self,
        base: ObjectId,
        work: ObjectId,
        files: &HashSet<BytePath>,
    ) -> Result<Vec<ObjectId>> {
        let (mut untouched, mut landings) = (files.clone(), Vec::new());
        let limit = format!("--max-count={MAX_SEARCHED}");
        for change in self.changes_by_commit(work, base, &[&limit, "--no-merges"])? {
            untouched.remove(&change.path);
            if untouched.is_empty() && files.contains(&change.path) {
                landings.extend(change.commit);
            }
        }
        landings.dedup();
        Ok(landings)
    }

    /// What each commit of `after..until` changed, oldest first.
    pub(crate) fn changes_by_commit(
        &self,
        after: ObjectId,
        until: ObjectId,
        options: &[&str],
    ) -> Result<Vec<RawChange>> {
        let list = self.git.call(["rev-list", "--topo-order", "--reverse"]).args(options);
        let commits = list.arg(format!("{after}..{until}")).arg("--").run()?;
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let diff = self.git.call(["diff-tree", "--stdin", "-r", "-z", "-m", "--root"]);
        // A `.gitmodules` could otherwise hide that a submodule moved.
        let diff = diff.arg("--ignore-submodules=none");
        parse::raw_changes(&diff.input(commits).slow().run()?)
    }

    fn gains_nothing(&self, base: ObjectId, work: ObjectId) -> Result<bool> {
        if self.merge_base(base, work)?.is_none() {
            return Ok(false);
        }
        Ok(matches!(self.merge(base, work)?, Merge::Clean(tree) if tree == self.tree_of(base)?))
    }

    /// One commit that holds all of `commits`: one of them if it can be, else a new merge, which no
    /// ref names yet. Of two that hold each other the earlier is kept, so put the base first.
    pub fn join(&self, commits: &[ObjectId], message: &str) -> Result<ObjectId> {
        let mut kept = commits.to_vec();
        for index in (0..kept.len()).rev() {
            for other in (0..kept.len()).filter(|other| *other != index) {
                if self.holds_work(kept[other], kept[index])? {
                    kept.remove(index);
                    break;
                }
            }
        }
        let mut joined =
            *kept.first().ok_or_else(|| GitError::NoCommit { path: self.root().into() })?;
        for last in 1..kept.len() {
            joined = match self.merge(joined, kept[last])? {
                Merge::Clean(tree) => self.commit_tree(tree, &kept[..=last], message)?,
                Merge::Conflict(files) => return Err(GitError::Conflict { files }),
            };
        }
        Ok(joined)
    }

    /// Runs in the user's checkout, so merge drivers and the attributes that pick them are theirs.
    pub(crate) fn merge(&self, ours: ObjectId, theirs: ObjectId) -> Result<Merge> {
        let merge = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"];
        let merge = self.git.call(merge).args([ours.to_string(), theirs.to_string()]);
        let output = merge.slow().finish()?;
        if let (Some(1), Some((_, files))) = (output.code, parse::split_once(&output.stdout, 0)) {
            return Ok(Merge::Conflict(parse::paths(files)));
        }
        parse::id(parse::fields(&output.success()?).next().unwrap_or_default()).map(Merge::Clean)
    }
}
