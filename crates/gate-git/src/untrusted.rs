//! Git in a folder that an agent has written to.
//!
//! The git directory and its configuration are the user's, but a command in that configuration may
//! name a relative path, and git resolves it in the work tree. So hooks and fsmonitor are off (as in
//! every call), filters run in the user's checkout, and transports, with their helpers, are off.
//! Callers keep to commands that start no git inside a submodule: never `add`, `commit` or
//! `submodule`, and `status` and `diff-files` only with [`NO_RECURSION`].

use std::{
    collections::HashSet,
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use gate_schema::{BytePath, ObjectId};

use crate::{
    GitProgram, Repository, Result, disk,
    parse::{self, TreeEntry},
    partial,
    process::Git,
};

pub const NO_RECURSION: &str = "--ignore-submodules=dirty";

const CONFIG: &[(&str, &str)] = &[
    // Notice an edit that kept its file's size and time.
    ("core.checkStat", "default"),
    ("core.ignoreStat", "false"),
    ("core.trustctime", "true"),
    // Keep the index one plain file, which can be copied.
    ("core.splitIndex", "false"),
    ("core.untrackedCache", "false"),
    ("index.sparse", "false"),
    ("core.safecrlf", "false"),
    ("sparse.expectFilesOutsideOfPatterns", "false"),
];

const LEAVE_WORK_TREE: &str = r#"unset GIT_INDEX_FILE GIT_ALLOW_PROTOCOL GIT_LITERAL_PATHSPECS
export GIT_DIR="$GATE_HOME_GIT_DIR" GIT_WORK_TREE="$GATE_HOME"
"#;
const ENTER_HOME: &str = "cd \"$GATE_HOME\" || exit\nunset OLDPWD\n";
/// git-lfs trusts the size of the file that has the content's name in its working directory, and
/// would cut the content short if the user's checkout had a smaller one.
const ENTER_EMPTY_FOLDER: &str =
    "mkdir -p \"$GIT_DIR/gate-empty\" && cd \"$GIT_DIR/gate-empty\" || exit\nunset OLDPWD\n";

/// The trusted counterpart of an untrusted checkout.
#[derive(Clone)]
pub struct Home {
    pub git_dir: PathBuf,
    pub root: PathBuf,
}

impl Home {
    pub fn of(repository: &Repository) -> Self {
        Self { git_dir: repository.git_dir.clone(), root: repository.root().into() }
    }

    /// For a git directory that has no checkout.
    pub fn bare(git_dir: &Path) -> Self {
        Self { git_dir: git_dir.into(), root: git_dir.into() }
    }

    pub fn git(&self, program: &GitProgram) -> Git {
        Git::at(program, &self.git_dir, &self.root)
    }
}

pub struct Checkout {
    pub git: Git,
    pub git_dir: PathBuf,
    pub root: PathBuf,
    pub home: Home,
    /// May fetch, so only for use while `root` is empty.
    online: Git,
}

impl Checkout {
    pub fn open(program: &GitProgram, git_dir: &Path, root: &Path, home: Home) -> Result<Self> {
        let mut git = Git::at(program, git_dir, root)
            .env("GATE_HOME", &home.root)
            .env("GATE_HOME_GIT_DIR", &home.git_dir);
        for (key, value) in CONFIG {
            git = git.config(key, value);
        }
        for filter in git.settings(r"^filter\..*\.(clean|smudge|process)$")? {
            let is_lfs = parse::text(&filter.value).contains("lfs ");
            let enter = if is_lfs { ENTER_EMPTY_FOLDER } else { ENTER_HOME };
            let command = match filter.value.as_slice() {
                b"" => Vec::new(),
                command => [LEAVE_WORK_TREE.as_bytes(), enter.as_bytes(), command].concat(),
            };
            git = git.config(OsStr::from_bytes(&filter.key), OsStr::from_bytes(&command));
        }
        let offline = git.clone().env("GIT_ALLOW_PROTOCOL", "");
        Ok(Self { git: offline, online: git, git_dir: git_dir.into(), root: root.into(), home })
    }

    /// Git on this checkout's refs and objects, started away from its files.
    pub fn away(&self) -> Git {
        Git::at(&self.git.program, &self.git_dir, &self.home.root)
    }

    /// Fills an empty checkout, as far as its sparse patterns go.
    pub fn fill(&self, commit: ObjectId) -> Result<()> {
        // Git reads these even outside the patterns, and later it may not fetch them.
        partial::fetch_missing(&self.away(), commit, |path| {
            path.as_path().file_name().is_some_and(|name| name.as_bytes().starts_with(b".git"))
        })?;
        self.online.call(["read-tree", "--reset", "-u", &commit.to_string()]).slow().run()?;
        self.fill_submodules(&partial::tree_entries(&self.away(), commit)?)
    }

    /// Makes the folder exactly `commit`, plus ignored files. Unchanged files are left alone.
    pub fn force_to(&self, commit: ObjectId) -> Result<()> {
        partial::fetch_missing(&self.away(), commit, |_| true)?;
        let entries = partial::tree_entries(&self.away(), commit)?;
        self.remove_stray_git_files(&entries)?;
        disk::write_pointer(&self.root.join(".git"), "gitdir: ", &self.git_dir)?;

        let git = self.git.clone().config("core.sparseCheckout", "false");
        let commit = commit.to_string();
        git.call(["update-index", "-q", "--ignore-submodules", "--refresh"]).slow().optional()?;
        git.call(["read-tree", "--reset", "-u", &commit]).slow().run()?;
        git.call(["update-ref", "--no-deref", "HEAD", &commit]).run()?;
        git.call(["clean", "-ffdq"]).slow().run()?;
        self.fill_submodules(&entries)
    }

    /// Among tracked files, an untracked `.gitignore` or `.gitattributes` would change what counts
    /// as clean, and git never cleans a `.git`.
    fn remove_stray_git_files(&self, entries: &[TreeEntry]) -> Result<()> {
        let tracked: HashSet<_> = entries.iter().map(|entry| entry.path.as_path()).collect();
        let mut folders: HashSet<_> = tracked.iter().flat_map(|p| p.ancestors().skip(1)).collect();
        folders.insert(Path::new(""));
        for folder in folders.into_iter().filter(|path| disk::beneath(&self.root, path).is_ok()) {
            for name in [".gitignore", ".gitattributes", ".git"] {
                let path = folder.join(name);
                if !tracked.contains(path.as_path()) && path != Path::new(".git") {
                    disk::remove(&self.root.join(path))?;
                }
            }
        }
        Ok(())
    }

    /// Staged, changed and untracked paths, and submodules with any of those.
    pub fn dirty_paths(&self) -> Result<Vec<BytePath>> {
        let status = self.git.call(parse::STATUS).arg(NO_RECURSION).slow().run()?;
        Ok(parse::sorted(parse::status_paths(&status).into_iter().chain(self.dirty_submodules()?)))
    }
}
