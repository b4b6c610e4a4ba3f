//! What git and the config say of one checkout: the facts that the rules are given.

use std::{collections::BTreeSet, path::Path};

use gate_domain::commits::{
    Attempt, CONFIG_FILE, Candidate, MAX_CONSIDERED, Rules, Standing, Unseen, Verdict, judge,
    with_rejections,
};
use gate_git::{WorkingCopy, provenance::Commit};
use gate_hooks::{Layout, config};
use gate_projection_commits::Session;
use gate_schema::{
    BytePath, Error, ErrorCode, ObjectId, Result,
    events::{CommitSite, ReviewedContent},
};

use crate::{Explain, catalogue::Call};

pub(super) struct Checkout {
    pub copy: WorkingCopy,
    /// What the commit in question comes after.
    pub head: Option<Commit>,
    pub site: CommitSite,
    pub rules: Rules,
}

impl Checkout {
    pub fn new(copy: WorkingCopy) -> Result<Self> {
        let head = copy.head().explain()?;
        Self::after(copy, head)
    }

    pub fn after(copy: WorkingCopy, head: Option<Commit>) -> Result<Self> {
        let committed = head.as_ref().map_or(Ok(None), |head| copy.file_at(head.id, CONFIG_FILE));
        let rules = config::rules(copy.repository().root(), committed.explain()?.as_deref());
        let site = CommitSite { worktree: copy.worktree(), branch: copy.branch().explain()? };
        Ok(Self { copy, head, site, rules })
    }

    /// The caller's.
    pub fn of(call: &Call) -> Result<Self> {
        Self::new(trusted(call, &call.folder()?)?)
    }

    /// The one in which a session was opened, wherever the caller is.
    pub fn of_session(call: &Call, session: &Session) -> Result<Self> {
        let (own, worktree) =
            (trusted(call, &call.folder()?)?, &session.opened.event.site.worktree);
        if own.worktree() == *worktree {
            return Self::new(own);
        }
        let root = own.root_of(worktree.as_deref()).explain();
        let root = root.map_err(|error| error.hint("Open a session where you now work."))?;
        Self::new(trusted(call, &root)?)
    }

    pub fn open_sessions(&self, call: &Call) -> Result<Vec<Session>> {
        let worktree = self.site.worktree.as_deref();
        call.view(|view| Ok(view.state.commits().open_in(worktree, MAX_CONSIDERED)?))
    }

    pub fn base(&self) -> Option<ObjectId> {
        self.head.as_ref().map(|head| head.id)
    }

    pub fn base_tree(&self) -> Result<ObjectId> {
        let empty = || self.copy.repository().empty_tree().explain();
        self.head.as_ref().map_or_else(empty, |head| Ok(head.tree))
    }

    /// What a review that is made now has seen.
    pub fn content(&self) -> Result<ReviewedContent> {
        let working = self.copy.working_tree().explain()?;
        let staged = self.copy.staged_tree().explain()?.unwrap_or(working);
        Ok(ReviewedContent { base: self.base(), staged, working })
    }

    /// What is about to be committed: what is staged or, if nothing is, every change.
    pub fn next_tree(&self) -> Result<ObjectId> {
        match self.copy.staged_tree().explain()? {
            Some(staged) if staged != self.base_tree()? => Ok(staged),
            _ => self.copy.working_tree().explain(),
        }
    }

    pub fn judge(
        &self,
        tree: ObjectId,
        attempt: Attempt,
        sessions: impl FnOnce() -> Result<Vec<Session>>,
    ) -> Result<Verdict> {
        judge(&self.rules, Comparison { checkout: self, tree }.candidate(), attempt, sessions)
    }

    /// Also says whether the session would let the commit through.
    pub fn standing(
        &self,
        call: &Call,
        session: &Session,
        tree: ObjectId,
    ) -> Result<(Standing, bool)> {
        let comparison = Comparison { checkout: self, tree };
        let session = &with_rejections(session, &self.open_sessions(call)?, comparison.candidate());
        let verdict = self.judge(tree, Attempt::default(), || Ok(vec![session.clone()]))?;
        // Where the gate is not in force, the tools still tell what the reviews come to.
        let standing = match verdict.standing() {
            Some(standing) => standing.clone(),
            None => Standing::of(&self.rules, session, comparison.candidate())?,
        };
        let allows = verdict.allows() && standing.is_met();
        Ok((standing, allows))
    }
}

/// Git would run the programs that a folder of a run's names.
fn trusted(call: &Call, folder: &Path) -> Result<WorkingCopy> {
    let real = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    if call.engine.data().private_folders().iter().any(|own| real.starts_with(own)) {
        return Err(Error::new(ErrorCode::Forbidden, "A run's worktree has no commit gate.")
            .hint("Its step's own gates review it. Give `cwd`, a folder in your checkout."));
    }
    WorkingCopy::discover(&real).explain()
}

struct Comparison<'a> {
    checkout: &'a Checkout,
    tree: ObjectId,
}

impl Comparison<'_> {
    fn candidate(&self) -> Candidate<'_> {
        let (branch, base) = (self.checkout.site.branch.as_deref(), self.checkout.base());
        Candidate { branch, base, tree: self.tree, unseen: self }
    }

    fn changed(&self) -> Result<Vec<BytePath>> {
        self.checkout.copy.differences(self.checkout.base_tree()?, self.tree).explain()
    }

    /// The files that commits have changed since a review. Putting them back as it saw them would
    /// undo work that it never saw.
    fn moved_since(&self, seen: &ReviewedContent) -> Result<BTreeSet<BytePath>> {
        let copy = &self.checkout.copy;
        let empty = || copy.repository().empty_tree();
        let then = seen.base.map_or_else(empty, |base| Ok(copy.commit(base)?.tree));
        let moved = copy.differences(then.explain()?, self.checkout.base_tree()?);
        Ok(BTreeSet::from_iter(moved.explain()?))
    }
}

impl Unseen for Comparison<'_> {
    fn changes(&self, seen: &ReviewedContent) -> Result<Vec<BytePath>> {
        let has_moved = seen.base != self.checkout.base();
        if !has_moved && [seen.staged, seen.working].contains(&self.tree) {
            return Ok(Vec::new());
        }
        let [staged, working] = [seen.staged, seen.working].map(|tree| self.differences(tree));
        let (staged, working) = (BTreeSet::from_iter(staged?), BTreeSet::from_iter(working?));
        let mut changed = self.changed()?;
        // Git may have collected the review's base, and then nothing can be told apart.
        if let Ok(moved) = if has_moved { self.moved_since(seen) } else { Ok(BTreeSet::new()) } {
            changed.retain(|it| moved.contains(it) || staged.contains(it) && working.contains(it));
        }
        Ok(changed)
    }

    fn differences(&self, tree: ObjectId) -> Result<Vec<BytePath>> {
        // No ref names a reviewed tree, so git may have collected it.
        self.checkout.copy.differences(tree, self.tree).or_else(|_| self.changed())
    }
}

/// Where the checkout keeps its hooks.
pub fn layout(copy: &WorkingCopy) -> Result<Layout> {
    let (repository, set) = (copy.repository(), copy.setting("core.hooksPath").explain()?);
    Ok(Layout {
        root: repository.root().into(),
        git_dir: copy.git_dir().into(),
        shared: set.as_ref().is_some_and(|set| !set.is_local && set.value.is_absolute()),
        hooks: match set {
            Some(set) => repository.root().join(set.value).components().collect(),
            None => repository.common_dir().join("hooks"),
        },
    })
}
