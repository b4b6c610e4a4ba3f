use std::fs;

use gate_git::{GitError, LeftOut, Repository, testing::*};

use crate::{assert_refused, support::*};

/// `lib/sub` holds `inner`. Their origins are gone, so only the local copies can serve.
fn nested() -> TestRepo {
    let (repo, module) = (simple(), simple());
    let inner = TestRepo::with_files(&[("deep", "deep")]);
    add_submodule(&module, &inner, "inner");
    add_submodule(&repo, &module, "lib/sub");
    repo
}

#[test]
fn submodules_come_from_the_local_copies_which_stay_as_they_were() {
    let repo = nested();
    let state = || [".git/config", ".git/modules/lib/sub/config"].map(|file| repo.read(file));
    let before = state();
    let (worktree, run) = start_run(&repo);
    assert_eq!(run.read("lib/sub/inner/deep"), "deep");
    assert_eq!(run.git(["status", "--porcelain"]), "");
    assert_eq!(worktree.commit_all("Nothing", &[]).unwrap().left_out, []);
    run.git(["submodule", "update", "--recursive"]);
    worktree.remove(&[]).unwrap();
    assert_eq!(state(), before);

    repo.git(["worktree", "add", "../linked/base"]);
    repo.git(["branch", "-D", "run"]);
    let (_, from_linked) = start_run(&Folder::at(repo.beside("linked/base")));
    assert_eq!(from_linked.read("lib/sub/inner/deep"), "deep");
}

#[test]
fn work_inside_a_submodule_is_reported_and_kept() {
    let repo = nested();
    let (worktree, run) = start_run(&repo);
    let assert_reported = || {
        let done = worktree.commit_all("Work", &[]).unwrap();
        assert_eq!(done.commit, repo.head());
        assert_eq!(done.left_out, [LeftOut::Submodule("lib/sub".into())]);
        assert_refused!(
            worktree.remove(&[]),
            GitError::DirtyWorktree { files } if files == paths(&["lib/sub"])
        );
    };
    run.write("lib/sub/inner/deep", "edited");
    assert_reported();
    Folder::at(run.path().join("lib/sub/inner")).commit("Only here");
    assert_reported();
}

#[test]
fn a_deleted_submodule_is_committed_as_deleted() {
    let repo = nested();
    let (worktree, run) = start_run(&repo);
    fs::remove_dir_all(run.path().join("lib")).unwrap();
    let done = worktree.commit_all("Work", &[]).unwrap();
    assert_eq!(names_in(&repo, done.commit), [".gitignore", ".gitmodules", "a.txt"]);
}

#[test]
fn a_check_checkout_follows_its_submodules() {
    let repo = nested();
    let check = Folder::at(repo.beside("check"));
    let prepare = || repo.open().prepare_check_checkout(check.path(), repo.head()).unwrap();
    prepare();
    check.write("lib/sub/inner/deep", "edited").write("lib/sub/stray", "");
    check.write("lib/sub/target/cache", "kept");
    Folder::at(repo.path().join("lib/sub")).write("a.txt", "two\n").commit("Newer");
    repo.commit("Update");
    prepare();
    let files = ["a.txt", "inner/deep", "target/cache"];
    assert_eq!(files.map(|file| check.read(format!("lib/sub/{file}"))), ["two\n", "deep", "kept"]);
    assert_eq!(check.git(["status", "--porcelain"]), "");

    repo.git(["rm", "lib/sub"]);
    repo.commit("Drop it");
    prepare();
    assert!(!check.path().join("lib/sub/a.txt").exists());
}

#[test]
fn a_submodule_with_no_local_copy_is_cloned_if_git_allows_its_url() {
    let origin = simple();
    origin.git(["clone", ".", "../module"]);
    origin.git(["submodule", "add", "../module", "sub"]);
    let start = origin.commit("Add");
    origin.git(["clone", &origin.path().to_string_lossy(), "../elsewhere/clone"]);
    let clone = Folder::at(origin.beside("elsewhere/clone"));
    assert_refused!(
        clone.open().add_worktree(origin.beside("run"), "run", start),
        GitError::CommandFailed { stderr, .. } if stderr.contains("not allowed")
    );

    let mut git = isolated_git();
    git.env.push(("GIT_ALLOW_PROTOCOL".into(), "file".into()));
    let opened = Repository::open_with(&git, clone.path()).unwrap();
    opened.add_worktree(origin.beside("run"), "run", start).unwrap();
    assert!(origin.beside("run/sub/a.txt").exists() && !clone.path().join("sub/a.txt").exists());

    clone.git(["config", "submodule.sub.update", "none"]);
    let skipped = opened.add_worktree(origin.beside("skip"), "skip", start).unwrap();
    assert!(!origin.beside("skip/sub/a.txt").exists());
    assert_eq!(skipped.dirty_paths(&[]).unwrap(), []);
}
