use std::{
    fs::{self, File},
    os::unix::fs::{MetadataExt, symlink},
};

use gate_git::{GitError, testing::*};

use crate::{assert_refused, support::*};

#[test]
fn a_reused_checkout_is_exact_and_keeps_caches_and_times() {
    let repo = simple();
    repo.write("src/same", "same")
        .write("touched", "same")
        .write("old", "")
        .write("edited", "real");
    let first = repo.commit("First");
    repo.git(["tag", "v1"]);
    repo.git(["rm", "old"]);
    let second = repo.write("a.txt", "two\n").commit("Second");
    let (opened, dir) = (repo.open(), Folder::at(repo.beside("checks/one")));
    opened.prepare_check_checkout(dir.path(), first).unwrap();
    assert_eq!(dir.git(["describe", "--tags"]), "v1");

    let time_of = |file: &str| dir.path().join(file).metadata().unwrap().modified().unwrap();
    let edited_at = time_of("edited");
    dir.write("edited", "fake").write("touched", "same").write("target/cache", "kept");
    File::open(dir.path().join("edited")).unwrap().set_modified(edited_at).unwrap();
    dir.write("stray/file", "").write("src/.gitignore", "*").write("src/hidden", "");
    dir.git(["init", "src"]);
    dir.git(["init", "nested"]);
    let times = ["src/same", "touched", ".git"].map(time_of);

    let place = opened.prepare_check_checkout(dir.path(), second).unwrap();
    assert_eq!(["src/same", "touched", ".git"].map(time_of), times);
    assert_eq!([dir.read("a.txt"), dir.read("edited")], ["two\n", "real"]);
    assert_eq!(dir.git(["status", "--porcelain", "--ignored"]), "!! target/");
    assert!(!dir.path().join("src/.git").exists());
    assert_eq!(dir.head(), second);
    assert_eq!(repo.git(["worktree", "list"]).lines().count(), 1);
    assert_eq!(repo.git(["branch"]), "* main");
    assert!(!place.git_dir.starts_with(dir.path()));
}

#[test]
fn a_damaged_checkout_heals() {
    let repo = simple();
    let dir = Folder::at(repo.beside("check"));
    let prepare = || {
        let place = repo.open().prepare_check_checkout(dir.path(), repo.head()).unwrap();
        assert_eq!(dir.git(["status", "--porcelain"]), "");
        assert_eq!((dir.head(), dir.read("a.txt")), (repo.head(), "one\n".into()));
        Folder::at(place.git_dir)
    };
    let git_dir = prepare();
    dir.write("target/cache", "kept");
    for file in ["index", "index.lock", "HEAD", "commondir"] {
        git_dir.write(file, "damaged");
        dir.write("a.txt", "edited");
        prepare();
    }
    fs::remove_dir_all(git_dir.path()).unwrap();
    prepare();
    assert_eq!(dir.read("target/cache"), "kept");
    fs::remove_dir_all(dir.path()).unwrap();
    prepare();
}

#[test]
fn nothing_is_written_through_a_link() {
    let repo = TestRepo::with_files(&[("src/a", "a"), ("hard", "h")]);
    add_submodule(&repo, &simple(), "sub");
    let (dir, outside) = (repo.beside("check"), Folder::at(repo.beside("outside")));
    outside.write("a", "mine").write(".gitignore", "mine");
    repo.open().prepare_check_checkout(&dir, repo.head()).unwrap();
    for (name, target) in [(".git", "a"), ("src", ""), ("sub", ""), ("", "")] {
        let path = if name.is_empty() { dir.clone() } else { dir.join(name) };
        fs::remove_file(dir.join("hard")).unwrap();
        fs::hard_link(outside.path().join("a"), dir.join("hard")).unwrap();
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
        symlink(outside.path().join(target), &path).unwrap();

        repo.open().prepare_check_checkout(&dir, repo.head()).unwrap();
        assert!(!path.is_symlink() && dir.join("sub/a.txt").exists());
        assert_eq!(dir.join("hard").metadata().unwrap().nlink(), 1);
        assert_eq!([outside.read("a"), outside.read(".gitignore")], ["mine"; 2]);
        assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 2);
    }
}

#[test]
fn the_repository_and_its_worktrees_are_never_taken_over() {
    let repo = simple();
    let (_, run) = start_run(&repo);
    for dir in [repo.path(), repo.path().parent().unwrap(), run.path()] {
        let prepared = repo.open().prepare_check_checkout(dir, repo.head());
        assert_refused!(prepared, GitError::UnsafePath { .. });
    }
}
