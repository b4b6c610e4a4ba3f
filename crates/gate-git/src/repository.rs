use std::path::{Path, PathBuf};

use gate_schema::{BytePath, ObjectId};

use crate::{GitError, GitProgram, GitVersion, Result, error::At, parse, process::Git};

/// The user's checkout. Cheap to clone, and holds nothing open.
#[derive(Clone, Debug)]
pub struct Repository {
    pub(crate) git: Git,
    pub(crate) git_dir: PathBuf,
    root: PathBuf,
    common_dir: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branch {
    pub name: String,
    pub tip: ObjectId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    pub commit: ObjectId,
    /// `None` when detached.
    pub branch: Option<String>,
}

impl Repository {
    /// Opens the checkout whose root is `path`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(&GitProgram::default(), path)
    }

    /// Opens the checkout that holds `path`.
    pub fn discover(path: impl AsRef<Path>) -> Result<Self> {
        Self::discover_with(&GitProgram::default(), path)
    }

    pub fn open_with(program: &GitProgram, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let repository = Self::discover_with(program, path)?;
        if path.canonicalize().at(path)? != repository.root {
            let reason = format!("it is a folder inside {:?}; use that", repository.root);
            return Err(GitError::NotARepository { path: path.into(), reason });
        }
        Ok(repository)
    }

    pub fn discover_with(program: &GitProgram, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let refuse = |reason| GitError::NotARepository { path: path.into(), reason };
        let folder = path.canonicalize().map_err(|error| refuse(error.to_string()))?;
        if !folder.is_dir() {
            return Err(refuse("it is not a folder".into()));
        }
        let version = program.version()?;
        if version < GitVersion::MINIMUM {
            return Err(GitError::GitUnavailable(format!("{version} is too old")));
        }
        // One call each: rev-parse has no `-z`, and a path may hold a newline.
        let ask = |option| {
            let output = Git::new(program, &folder).call(["rev-parse", option]).finish()?;
            if output.code != Some(0) {
                return Err(refuse(output.stderr));
            }
            let answer = folder.join(parse::path(&output.stdout));
            answer.canonicalize().at(&answer)
        };
        let (root, git_dir) = (ask("--show-toplevel")?, ask("--git-dir")?);
        Ok(Self::at(program, root, git_dir, ask("--git-common-dir")?))
    }

    pub(crate) fn at(
        program: &GitProgram,
        root: PathBuf,
        git_dir: PathBuf,
        common_dir: PathBuf,
    ) -> Self {
        Self { git: Git::at(program, &git_dir, &root), git_dir, root, common_dir }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The git directory that all of the repository's worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// What `origin/HEAD` names if that is a local branch, else the current branch, else `main`.
    pub fn default_branch(&self) -> Result<String> {
        let remote = symbolic_ref(&self.git, "refs/remotes/origin/HEAD", "refs/remotes/origin/")?;
        if let Some(name) = remote
            && self.branch_tip(&name)?.is_some()
        {
            return Ok(name);
        }
        Ok(current_branch(&self.git)?.unwrap_or_else(|| "main".into()))
    }

    /// Without any password or token in it.
    pub fn origin_url(&self) -> Result<Option<String>> {
        Ok(self.git.setting("remote.origin.url")?.map(|url| parse::without_credentials(&url)))
    }

    /// The local branches, by name.
    pub fn branches(&self) -> Result<Vec<Branch>> {
        self.branches_under("")
    }

    fn branches_under(&self, prefix: &str) -> Result<Vec<Branch>> {
        let list = self.git.call(["for-each-ref", "--format=%(objectname) %(refname:lstrip=2)"]);
        let list = list.arg(format!("refs/heads/{prefix}")).text()?;
        let branch = |(tip, name): (&str, &str)| {
            Ok(Branch { name: name.into(), tip: parse::id(tip.as_bytes())? })
        };
        list.lines().filter_map(|line| line.split_once(' ')).map(branch).collect()
    }

    /// `name` is only ever a branch's name: never a tag or an expression such as `main~1`.
    pub fn branch_tip(&self, name: &str) -> Result<Option<ObjectId>> {
        if name.contains('\0') {
            return Ok(None);
        }
        let found = self.branches_under(name)?.into_iter().find(|branch| branch.name == name);
        Ok(found.map(|branch| branch.tip))
    }

    /// The tip of a branch that must exist: else `NoCommit` or `NoSuchBranch`.
    pub fn require_branch(&self, name: &str) -> Result<ObjectId> {
        match self.branch_tip(name)? {
            Some(tip) => Ok(tip),
            None if self.branches()?.is_empty() && self.git.resolve("HEAD")?.is_none() => {
                Err(GitError::NoCommit { path: self.root.clone() })
            }
            None => Err(GitError::NoSuchBranch { branch: name.into() }),
        }
    }

    pub fn head(&self) -> Result<Head> {
        let commit = self.git.resolve("HEAD")?;
        let commit = commit.ok_or_else(|| GitError::NoCommit { path: self.root.clone() })?;
        Ok(Head { commit, branch: current_branch(&self.git)? })
    }

    pub fn tree_of(&self, commit: ObjectId) -> Result<ObjectId> {
        let tree = self.git.resolve(&format!("{commit}^{{tree}}"))?;
        tree.ok_or(GitError::NoSuchObject { id: commit })
    }

    pub fn empty_tree(&self) -> Result<ObjectId> {
        self.git.call(["mktree"]).id()
    }

    /// Every staged, changed or untracked path, sorted.
    pub fn dirty_paths(&self) -> Result<Vec<BytePath>> {
        Ok(parse::status_paths(&self.git.call(parse::STATUS).slow().run()?))
    }

    /// Whether any of git's ignore files covers this path, which need not exist.
    pub fn ignores(&self, path: &str) -> Result<bool> {
        // This command takes plain paths, and refuses to be told so.
        let git = self.git.clone().env("GIT_LITERAL_PATHSPECS", "0");
        let rule = git
            .call(["check-ignore", "--no-index", "--verbose", "--stdin", "-z"])
            .input(format!("{path}\0"));
        // Git takes a blank line that ends in CRLF for a pattern that matches every folder named this way.
        let is_real =
            |pattern: &[u8]| !pattern.trim_ascii().is_empty() && !pattern.starts_with(b"!");
        Ok(rule
            .optional()?
            .is_some_and(|rule| rule.split(|byte| *byte == 0).nth(2).is_some_and(is_real)))
    }

    /// What HEAD holds at this path from the root.
    pub fn committed(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let blob = self
            .git
            .call(["rev-parse", "--quiet", "--verify", &format!("HEAD:{path}")])
            .optional()?;
        blob.map(|blob| self.blob_reader()?.read(parse::id(&blob)?)).transpose()
    }

    /// Makes a commit object, and moves no ref.
    pub(crate) fn commit_tree(
        &self,
        tree: ObjectId,
        parents: &[ObjectId],
        message: &str,
    ) -> Result<ObjectId> {
        let mut git = self.git.clone().config("user.useConfigOnly", "true");
        for (identity, name, email) in [
            ("GIT_AUTHOR_IDENT", "GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"),
            ("GIT_COMMITTER_IDENT", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"),
        ] {
            if git.call(["var", identity]).finish()?.code != Some(0) {
                git = git.env(name, "Gate").env(email, "gate@localhost");
            }
        }
        git.config("i18n.commitEncoding", "UTF-8")
            .call(["commit-tree", "--no-gpg-sign", &tree.to_string()])
            .args(parents.iter().flat_map(|parent| ["-p".into(), parent.to_string()]))
            .input(format!("{}\n", message.replace('\0', "").trim_end()))
            .id()
    }
}

pub(crate) fn current_branch(git: &Git) -> Result<Option<String>> {
    symbolic_ref(git, "HEAD", "refs/heads/")
}

fn symbolic_ref(git: &Git, name: &str, prefix: &str) -> Result<Option<String>> {
    let target = git.call(["symbolic-ref", "--quiet", name]).optional()?;
    Ok(target.and_then(|target| target.strip_prefix(prefix.as_bytes()).map(parse::text)))
}
