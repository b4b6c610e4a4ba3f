use std::{env, os::unix::fs::symlink};

use gate_git::{
    Branch, GitError, GitProgram, GitVersion, Head, Repository,
    testing::{Folder, TestRepo, isolated_git},
};

use crate::{assert_refused, support::*};

#[test]
fn opens_a_root_through_a_symlink_and_discovers_from_below() {
    let repo = TestRepo::with_files(&[("src/a", "")]);
    symlink(repo.path(), repo.beside("link")).unwrap();
    let git = isolated_git();
    let opened = Repository::open_with(&git, repo.beside("link")).unwrap();
    assert_eq!((opened.root(), opened.common_dir()), (repo.path(), &*repo.path().join(".git")));
    assert!(git.version().unwrap() >= GitVersion::MINIMUM);
    let below = repo.path().join("src");
    assert_eq!(Repository::discover_with(&git, &below).unwrap().root(), repo.path());

    let bare = TestRepo::init("bare", &["--bare"]);
    for path in [below.clone(), below.join("a"), repo.beside("absent"), bare.path().into()] {
        assert_refused!(Repository::open_with(&git, path), GitError::NotARepository { .. });
    }
    let absent = GitProgram { path: repo.beside("no-git"), ..git };
    assert_refused!(Repository::open_with(&absent, repo.path()), GitError::GitUnavailable(_));
}

#[test]
fn a_repository_with_no_commit_says_so() {
    let repo = TestRepo::empty();
    assert_refused!(repo.open().head(), GitError::NoCommit { .. });
    assert_refused!(repo.open().require_branch("main"), GitError::NoCommit { .. });
    assert_eq!(repo.open().default_branch().unwrap(), "main");
}

#[test]
fn branch_names_are_never_expressions_or_tags() {
    let repo = simple();
    let first = repo.head();
    repo.git(["branch", "work/one"]);
    repo.git(["tag", "main"]);
    repo.git(["tag", "v1"]);
    let second = repo.commit("Second");
    let opened = repo.open();
    assert_eq!(
        opened.branches().unwrap(),
        [
            Branch { name: "main".into(), tip: second },
            Branch { name: "work/one".into(), tip: first }
        ]
    );
    assert_eq!(opened.branch_tip("main").unwrap(), Some(second));
    assert_eq!(opened.head().unwrap(), Head { commit: second, branch: Some("main".into()) });
    for name in ["main~1", "v1", "work", "ma*", "--all", "", "a\0b"] {
        assert_refused!(opened.require_branch(name), GitError::NoSuchBranch { .. });
    }
}

#[test]
fn the_default_branch_is_origins_else_the_current_one() {
    let origin = simple();
    origin.git(["branch", "-m", "trunk"]);
    origin.git(["clone", ".", "../clone"]);
    let clone = Folder::at(origin.beside("clone"));
    clone.git(["switch", "-c", "feature"]);
    assert_eq!(clone.open().default_branch().unwrap(), "trunk");
    clone.git(["remote", "remove", "origin"]);
    assert_eq!(clone.open().default_branch().unwrap(), "feature");
    assert_eq!(clone.open().origin_url().unwrap(), None);
}

#[test]
fn the_origin_url_has_no_credentials() {
    let repo = simple();
    for (url, shown) in [
        ("https://me:p@ss@example.com/o/r@1.git", "https://example.com/o/r@1.git"),
        ("https://token@example.com/o/r", "https://example.com/o/r"),
        ("ssh://git:pw@example.com/o/r", "ssh://git@example.com/o/r"),
        ("git@example.com:o/r.git", "git@example.com:o/r.git"),
    ] {
        repo.git(["config", "remote.origin.url", url]);
        assert_eq!(repo.open().origin_url().unwrap().unwrap(), shown);
    }
}

#[test]
fn dirty_paths_names_every_file_and_leaves_the_index_alone() {
    let repo = simple();
    repo.git(["config", "status.showUntrackedFiles", "no"]);
    repo.write("a.txt", "one\n").write(".env", "ignored");
    let index = || std::fs::read(repo.path().join(".git/index")).unwrap();
    let before = index();
    assert_eq!(repo.open().dirty_paths().unwrap(), []);
    assert_eq!(index(), before);
    for name in ODD_NAMES {
        repo.write(name, "new");
    }
    assert_eq!(repo.open().dirty_paths().unwrap(), paths(&ODD_NAMES));
}

#[test]
fn inherited_git_variables_are_ignored() {
    if env::var_os("GATE_TEST_CHILD").is_some() {
        let repo = simple();
        let (worktree, run) = start_run(&repo);
        run.write("b", "");
        let done = worktree.commit_all("Work", &[]).unwrap();
        assert_eq!(names_in(&repo, done.commit), [".gitignore", "a.txt", "b"]);
        assert_eq!(repo.open().changes(repo.head(), done.commit).unwrap().len(), 1);
        return;
    }
    let other = simple();
    let before = other.git(["for-each-ref"]);
    let child = rerun("repository::inherited_git_variables_are_ignored")
        .env("GATE_TEST_CHILD", "1")
        .env("GIT_DIR", other.path().join(".git"))
        .env("GIT_WORK_TREE", other.path())
        .env("GIT_INDEX_FILE", other.beside("index"))
        .env("GIT_OBJECT_DIRECTORY", other.beside("objects"))
        .env("GIT_CONFIG_PARAMETERS", "not even valid")
        .status();
    assert!(child.unwrap().success());
    assert_eq!(other.git(["for-each-ref"]), before);
    assert!(!other.beside("index").exists());
}
