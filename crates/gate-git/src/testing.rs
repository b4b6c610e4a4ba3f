//! Throwaway repositories for tests. Everything here panics on failure, and reads none of the
//! user's git configuration.

use std::{
    ffi::OsStr,
    fs,
    path::{Path, PathBuf},
};

use gate_schema::ObjectId;
use tempfile::TempDir;

use crate::{GitProgram, Repository, process::Git};

/// The git on `PATH`, without global or system configuration.
pub fn isolated_git() -> GitProgram {
    let env = [
        ("GIT_CONFIG_GLOBAL", "/dev/null"),
        ("GIT_CONFIG_NOSYSTEM", "1"),
        ("XDG_CONFIG_HOME", "/dev/null"),
    ];
    let env = env.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
    GitProgram { env, ..GitProgram::default() }
}

/// A folder in which to write files and run git, as a person or an agent would.
#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

impl Folder {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Writes a file, and any folders above it.
    pub fn write(&self, file: impl AsRef<Path>, content: impl AsRef<[u8]>) -> &Self {
        let path = self.0.join(file);
        fs::create_dir_all(path.parent().expect("a file has a parent")).expect("make the folder");
        fs::write(path, content).expect("write the file");
        self
    }

    pub fn read(&self, file: impl AsRef<Path>) -> String {
        let path = self.0.join(file);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"))
    }

    /// Runs git, which must succeed, and gives what it printed.
    pub fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
        let git = Git::new(&isolated_git(), &self.0)
            .config("user.name", "Test")
            .config("user.email", "test@example.com")
            .config("protocol.file.allow", "always")
            .env("GIT_LITERAL_PATHSPECS", "0");
        git.call(args).slow().text().unwrap_or_else(|error| panic!("{error}"))
    }

    /// Commits everything that is not ignored.
    pub fn commit(&self, message: &str) -> ObjectId {
        self.git(["add", "--all"]);
        self.git(["commit", "--quiet", "--allow-empty", "-m", message]);
        self.head()
    }

    pub fn head(&self) -> ObjectId {
        self.git(["rev-parse", "HEAD"]).parse().expect("an object id")
    }

    pub fn open(&self) -> Repository {
        Repository::open_with(&isolated_git(), &self.0).expect("open the repository")
    }
}

/// A repository on branch `main`, deleted on drop. It derefs to its [`Folder`].
#[derive(Debug)]
pub struct TestRepo {
    folder: Folder,
    _scratch: TempDir,
}

impl TestRepo {
    /// With no commit.
    pub fn empty() -> Self {
        Self::init("repo", &[])
    }

    /// With one commit of these paths and contents.
    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let repo = Self::empty();
        for (path, content) in files {
            repo.write(path, content);
        }
        repo.commit("Start");
        repo
    }

    /// With no commit, in a folder called `name`, made with these options of `git init`.
    pub fn init(name: &str, options: &[&str]) -> Self {
        let scratch = TempDir::with_prefix("gate-test-").expect("make a temporary folder");
        let folder = Folder(scratch.path().canonicalize().expect("resolve the folder").join(name));
        fs::create_dir(folder.path()).expect("make the repository's folder");
        folder.git(["init", "--quiet", "--initial-branch=main"].iter().chain(options));
        // Or connecting it to Gate would change its `.gitignore`.
        let exclude = folder.git(["rev-parse", "--git-path", "info/exclude"]);
        folder.write(exclude, "/.gate/\n");
        Self { folder, _scratch: scratch }
    }

    /// A path next to the repository, deleted with it.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().with_file_name(name)
    }
}

impl std::ops::Deref for TestRepo {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.folder
    }
}
