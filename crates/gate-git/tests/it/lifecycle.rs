use std::{env, fs, os::unix::fs::symlink, thread};

use gate_git::{GitError, disk_usage, testing::*};

use crate::{assert_refused, support::*};

fn assert_no_trace(repo: &TestRepo) {
    assert!(!repo.beside("runs/run").exists());
    assert_eq!(repo.git(["branch", "--format=%(refname:short)"]), "main");
    assert_eq!(fs::read_dir(repo.path().join(".git/worktrees")).map_or(0, Iterator::count), 0);
}

#[test]
fn a_new_worktree_is_clean_and_has_no_upstream() {
    let repo = simple();
    repo.git(["config", "branch.autoSetupMerge", "always"]);
    let (worktree, run) = start_run(&repo);
    assert_eq!(worktree.verify().unwrap(), repo.head());
    assert_eq!(run.read("a.txt"), "one\n");
    assert_eq!(run.git(["status", "--porcelain", "--branch"]), "## run");
}

#[test]
fn ten_starts_at_once_from_two_processes_give_ten_worktrees() {
    if let (Some(path), Ok(name)) = (env::var_os("GATE_TEST_REPO"), env::var("GATE_TEST_CHILD")) {
        let repo = Folder::at(path);
        let (opened, start) = (&repo.open(), repo.head());
        return thread::scope(|scope| {
            for number in 0..5 {
                let branch = format!("work/{name}{number}");
                let path = repo.path().with_file_name(&branch);
                scope.spawn(move || opened.add_worktree(path, &branch, start).unwrap());
            }
        });
    }
    let repo = simple();
    let children = ["a", "b"].map(|name| {
        let mut child =
            rerun("lifecycle::ten_starts_at_once_from_two_processes_give_ten_worktrees");
        child.env("GATE_TEST_REPO", repo.path()).env("GATE_TEST_CHILD", name).spawn().unwrap()
    });
    assert_eq!(children.map(|mut child| child.wait().unwrap().success()), [true; 2]);
    let branches = repo.open().branches().unwrap();
    assert_eq!(branches.len(), 11);
    for branch in &branches[1..] {
        let worktree = repo.open().worktree(repo.beside(&branch.name), &branch.name).unwrap();
        assert_eq!(worktree.dirty_paths(&[]).unwrap(), []);
    }
}

#[test]
fn a_failed_start_leaves_nothing() {
    let repo = TestRepo::with_files(&[("a", "a"), (".gitattributes", "a filter=broken\n")]);
    repo.git(["config", "filter.broken.smudge", "echo out of order >&2; false"]);
    repo.git(["config", "filter.broken.required", "true"]);
    assert_refused!(
        repo.open().add_worktree(repo.beside("runs/run"), "run", repo.head()),
        GitError::CommandFailed { stderr, .. } if stderr.contains("out of order")
    );
    assert_no_trace(&repo);
}

#[test]
fn what_is_in_the_way_is_refused_and_survives_a_discard() {
    let repo = simple();
    let (opened, start, free) = (repo.open(), repo.head(), repo.beside("free"));
    let (worktree, run) = start_run(&repo);
    let taken = Folder::at(repo.beside("taken"));
    taken.write("mine", "mine");
    for path in [taken.path(), run.path()] {
        assert_refused!(opened.add_worktree(path, "new", start), GitError::WorktreeExists { .. });
        opened.discard_new_worktree(path, "new", start).unwrap();
    }
    for branch in ["main", "run"] {
        assert_refused!(opened.add_worktree(&free, branch, start), GitError::BranchExists { .. });
        opened.discard_new_worktree(&free, branch, start).unwrap();
    }
    for name in ["-f", "a..b", "a b", "HEAD", "", "a\0"] {
        assert_refused!(
            opened.add_worktree(&free, name, start),
            GitError::InvalidBranchName { .. }
        );
    }
    assert_eq!(taken.read("mine"), "mine");
    assert_eq!(worktree.verify().unwrap(), start);
    assert_eq!(opened.branches().unwrap().len(), 2);
}

#[test]
fn discard_undoes_each_stage_of_a_start() {
    let repo = simple();
    let discard = || {
        repo.open().discard_new_worktree(repo.beside("runs/run"), "run", repo.head()).unwrap();
    };
    repo.git(["branch", "run"]);
    discard();
    assert_no_trace(&repo);

    repo.git(["branch", "run"]);
    repo.write(".git/worktrees/run/locked", "initializing");
    fs::create_dir_all(repo.beside("runs/run")).unwrap();
    discard();
    assert_no_trace(&repo);

    let (worktree, _) = start_run(&repo);
    fs::write(worktree.git_dir().join("commondir"), "").unwrap();
    discard();
    assert_no_trace(&repo);

    start_run(&repo);
    discard();
    assert_no_trace(&repo);

    let moved = start_run(&repo).1.commit("Work");
    discard();
    assert_eq!(repo.open().branch_tip("run").unwrap(), Some(moved));
}

#[test]
fn changes_by_hand_are_each_told_as_what_they_are() {
    let repo = simple();
    let (worktree, run) = start_run(&repo);
    let tip = run.write("b", "b").commit("Work");
    run.git(["switch", "--detach"]);
    assert_refused!(worktree.verify(), GitError::DetachedHead { .. });
    run.git(["switch", "-c", "other"]);
    assert_refused!(
        worktree.commit_all("Work", &[]),
        GitError::BranchMismatch { expected, found } if expected == "run" && found == "other"
    );
    run.git(["switch", "run"]);
    assert_refused!(
        repo.open().restore_worktree(run.path(), "run"),
        GitError::WorktreeExists { .. }
    );
    fs::remove_dir_all(run.path()).unwrap();
    assert_refused!(worktree.verify(), GitError::WorktreeMissing { .. });

    assert_eq!(repo.open().restore_worktree(run.path(), "run").unwrap().verify().unwrap(), tip);
    assert_eq!(run.read("b"), "b");
}

#[test]
fn removal_never_loses_work_or_follows_a_symlink() {
    let repo = simple();
    let (opened, (worktree, run)) = (repo.open(), start_run(&repo));
    run.write("notes", "unsaved");
    assert_refused!(
        opened.remove_worktree(run.path()),
        GitError::DirtyWorktree { files } if files == paths(&["notes"])
    );
    run.git(["switch", "--detach"]);
    let tip = run.commit("On no branch");
    assert_refused!(opened.remove_worktree(run.path()), GitError::DetachedHead { .. });
    run.git(["switch", "-C", "run"]);
    run.git(["worktree", "lock", "."]);
    assert_refused!(opened.remove_worktree(run.path()), GitError::WorktreeLocked { .. });
    run.git(["worktree", "unlock", "."]);
    symlink(run.path(), repo.beside("link")).unwrap();
    assert_refused!(opened.remove_worktree(repo.beside("link")), GitError::UnsafePath { .. });
    assert_refused!(opened.remove_worktree(repo.path()), GitError::WorktreeMissing { .. });

    repo.write("target/big", vec![1; 4 << 20]);
    run.write("target/cache", vec![1; 1 << 20]).write("settings.json", "Gate's");
    symlink(repo.path(), run.path().join("target/out")).unwrap();
    assert!((1 << 20..2 << 20).contains(&disk_usage(run.path()).unwrap()));
    worktree.remove(&paths(&["settings.json"])).unwrap();
    assert_eq!(disk_usage(run.path()).unwrap(), 0);
    assert_eq!(repo.read("a.txt"), "one\n");
    assert_eq!(repo.git(["worktree", "list"]).lines().count(), 1);
    opened.remove_worktree(run.path()).unwrap();
    assert_eq!(opened.restore_worktree(run.path(), "run").unwrap().verify().unwrap(), tip);
}

#[test]
fn a_worktree_whose_maker_was_killed_counts_as_missing() {
    if let Some(path) = env::var_os("GATE_TEST_REPO") {
        start_run(&Folder::at(path));
        return;
    }
    let repo = TestRepo::with_files(&[("a", "a"), (".gitattributes", "a filter=crash\n")]);
    // The filter waits for the id of the process that this test started, and ends it.
    let crash = "until [ -s ../pid ]; do sleep 0.05; done; kill -9 $(cat ../pid) $PPID";
    repo.git(["config", "filter.crash.smudge", crash]);
    let mut child = rerun("lifecycle::a_worktree_whose_maker_was_killed_counts_as_missing");
    let mut child = child.env("GATE_TEST_REPO", repo.path()).spawn().unwrap();
    repo.write("../pid", child.id().to_string());
    assert!(!child.wait().unwrap().success());
    repo.git(["config", "--unset", "filter.crash.smudge"]);

    let (opened, path) = (repo.open(), repo.beside("runs/run"));
    let half_made = opened.worktree(&path, "run").unwrap();
    assert_refused!(half_made.commit_all("Work", &[]), GitError::WorktreeMissing { .. });
    assert_eq!(opened.restore_worktree(&path, "run").unwrap().dirty_paths(&[]).unwrap(), []);
}
