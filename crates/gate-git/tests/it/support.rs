use std::{
    env, fs,
    os::unix::fs::PermissionsExt,
    path::Path,
    process::{Command, Stdio},
};

use gate_git::{
    GitVersion, Worktree,
    testing::{Folder, TestRepo},
};
use gate_schema::{BytePath, ObjectId};

pub const ODD_NAMES: [&str; 7] =
    ["-dash", ":(glob)*", "a b", "new\nline", "quo\"te's", "tab\there", "ünï/çödé"];

#[macro_export]
macro_rules! assert_refused {
    ($result:expr, $error:pat $(if $guard:expr)?) => {
        match $result {
            Err($error) $(if $guard)? => {}
            other => panic!("expected {}, got {other:?}", stringify!($error)),
        }
    };
}

pub fn paths(names: &[&str]) -> Vec<BytePath> {
    names.iter().copied().map(BytePath::from).collect()
}

pub fn simple() -> TestRepo {
    TestRepo::with_files(&[("a.txt", "one\n"), (".gitignore", ".env\ntarget/\n")])
}

/// A worktree on branch `run`, and its folder as an agent sees it.
pub fn start_run(base: &Folder) -> (Worktree, Folder) {
    let path = base.path().with_file_name("runs").join("run");
    let worktree = base.open().add_worktree(&path, "run", base.head()).expect("add a worktree");
    (worktree, Folder::at(path))
}

pub fn names_in(repo: &Folder, commit: ObjectId) -> Vec<String> {
    let list = repo.git(["ls-tree", "-r", "-z", "--name-only", &commit.to_string()]);
    list.split_terminator('\0').map(Into::into).collect()
}

pub fn script(folder: &Folder, name: impl AsRef<Path>, body: &str) {
    folder.write(&name, format!("#!/bin/sh\n{body}\n"));
    let executable = fs::Permissions::from_mode(0o755);
    fs::set_permissions(folder.path().join(name), executable).expect("make it executable");
}

pub fn add_submodule(parent: &Folder, module: &Folder, path: &str) {
    parent.git(["submodule", "add", &module.path().to_string_lossy(), path]);
    parent.git(["submodule", "update", "--init", "--recursive"]);
    parent.commit("Add a submodule");
}

/// This test binary, set to run one test again in a process of its own.
pub fn rerun(test: &str) -> Command {
    let mut command = Command::new(env::current_exe().expect("the test binary"));
    command.args(["--exact", test]).stdout(Stdio::null());
    command
}

fn available(present: bool, what: &str) -> bool {
    assert!(present || env::var_os("GATE_TEST_ALL").is_none(), "GATE_TEST_ALL needs {what}");
    present
}

pub fn has_reftable() -> bool {
    let version = gate_git::git_version().expect("git's version");
    available(version >= GitVersion { major: 2, minor: 45, patch: 0 }, "git 2.45")
}

pub fn has_lfs() -> bool {
    available(Command::new("git-lfs").arg("version").output().is_ok(), "git-lfs")
}
