//! A run's whole life in each kind of repository.

use std::fs;

use gate_git::testing::*;

use crate::support::*;

fn fill(repo: &Folder) {
    repo.write("src/a", "old\n").write("docs/b", "b\n").write("docs/.gitignore", "*.tmp\n");
    repo.write("docs/.gitattributes", "*.md text\n").commit("First");
    repo.write("src/a", "one\n").commit("Second");
}

fn filled(name: &str, options: &[&str]) -> TestRepo {
    let repo = TestRepo::init(name, options);
    fill(&repo);
    repo
}

fn whole_life(base: &Folder) {
    let (opened, start) = (base.open(), base.head());
    assert_eq!(opened.dirty_paths().unwrap(), []);
    let (worktree, run) = start_run(base);
    assert_eq!(run.path().join("docs/b").exists(), base.path().join("docs/b").exists());
    assert_eq!(worktree.dirty_paths(&[]).unwrap(), []);
    run.write("src/a", "two\n").write("docs/new", "new\n").write("docs/x.tmp", "");
    let tree = worktree.snapshot_tree(&[]).unwrap();
    let work = worktree.commit_all("Work", &paths(&[".env"])).unwrap().commit;
    assert_eq!(opened.tree_of(work).unwrap(), tree);
    assert_eq!(run.git(["status", "--porcelain"]), "");
    fs::remove_file(worktree.git_dir().join("index")).unwrap();
    assert_eq!(worktree.commit_all("Without an index", &[]).unwrap().commit, work);

    let changed = opened.changes(start, work).unwrap().into_iter().map(|change| change.path);
    assert_eq!(changed.collect::<Vec<_>>(), paths(&["docs/new", "src/a"]));
    let first = base.git(["rev-parse", "HEAD~"]).parse().unwrap();
    assert!(opened.patch(first, work, 9999).unwrap().text.contains("-old\n+two\n"));

    let check = Folder::at(base.path().with_file_name("check"));
    for (commit, content) in [(work, "two\n"), (start, "one\n")] {
        opened.prepare_check_checkout(check.path(), commit).unwrap();
        assert_eq!([check.read("src/a"), check.read("docs/b")], [content, "b\n"]);
        assert_eq!((check.head(), check.git(["status", "--porcelain"])), (commit, String::new()));
    }
    assert_eq!(opened.head().unwrap().commit, start);

    let moved = base.write("src/c", "c\n").commit("Move on");
    let joined = opened.join(&[moved, work], "Join").unwrap();
    assert!(opened.holds_work(joined, work).unwrap() && !opened.holds_work(moved, work).unwrap());
    worktree.remove(&[]).unwrap();
    assert_eq!(opened.restore_worktree(run.path(), "run").unwrap().verify().unwrap(), work);
}

fn clone_of(origin: &TestRepo, options: &[&str]) -> Folder {
    origin.git(["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", origin.path().display());
    origin.git(["clone", &url, "../clone"].iter().chain(options));
    Folder::at(origin.beside("clone"))
}

#[test]
fn sha256() {
    whole_life(&filled("repo", &["--object-format=sha256"]));
}

#[test]
fn reftable() {
    if has_reftable() {
        whole_life(&filled("repo", &["--ref-format=reftable"]));
    }
}

#[test]
fn oddly_named_folders() {
    let outer = TestRepo::empty();
    let base = Folder::at(outer.beside("-it's \"ü\" 100%f $HOME\nnext/base"));
    base.write("keep", "").git(["init"]);
    fill(&base);
    whole_life(&base);
}

#[test]
fn split_index() {
    let repo = filled("repo", &[]);
    repo.git(["config", "core.splitIndex", "true"]);
    repo.git(["update-index", "--split-index"]);
    whole_life(&repo);
}

#[test]
fn sparse_checkout() {
    for options in [["--sparse-index", "src"], ["--no-cone", "/src/"]] {
        let repo = filled("repo", &[]);
        repo.git(["sparse-checkout", "set"].iter().chain(&options));
        assert!(!repo.path().join("docs").exists());
        whole_life(&repo);
    }
}

#[test]
fn partial_and_shallow_clones() {
    let kinds: [&[&str]; 3] = [&["--filter=blob:none"], &["--filter=tree:0"], &["--depth=2"]];
    for options in kinds {
        let origin = filled("repo", &[]);
        whole_life(&clone_of(&origin, options));
    }
}

#[test]
fn sparse_partial_clone() {
    let origin = filled("repo", &[]);
    let clone = clone_of(&origin, &["--filter=blob:none", "--sparse"]);
    clone.git(["sparse-checkout", "set", "src"]);
    whole_life(&clone);
}

#[test]
fn a_partial_clone_fetches_files_when_they_are_read() {
    let origin = filled("repo", &[]);
    let opened = clone_of(&origin, &["--filter=blob:none", "--no-checkout"]).open();
    let old = origin.git(["rev-parse", "HEAD~:src/a"]).parse().unwrap();
    assert_eq!(opened.blob_reader().unwrap().read(old).unwrap(), b"old\n");
    assert_eq!(opened.files(origin.head()).unwrap(), origin.open().files(origin.head()).unwrap());
}

#[test]
fn a_base_that_is_a_linked_worktree() {
    for bare in [false, true] {
        let origin = filled("repo", &[]);
        let main = clone_of(&origin, if bare { &["--bare"] } else { &[] });
        main.git(["worktree", "add", "-b", "linked", "../linked"]);
        whole_life(&Folder::at(origin.beside("linked")));
    }
}

#[test]
fn lfs() {
    if !has_lfs() {
        return;
    }
    let repo = filled("repo", &[]);
    repo.git(["lfs", "install", "--local", "--skip-repo"]);
    repo.write(".gitattributes", "*.bin filter=lfs -text\n").write("a.bin", "small").commit("LFS");
    assert_eq!(repo.open().dirty_paths().unwrap(), []);
    let (worktree, run) = start_run(&repo);
    assert_eq!(run.read("a.bin"), "small");

    // Obeying this file, git-lfs would leave pointers in the check's checkout.
    run.write(".lfsconfig", "[lfs]\nfetchexclude = *\n");
    let large = "large".repeat(100_000);
    run.write("a.bin", &large);
    let work = worktree.commit_all("Work", &[]).unwrap().commit;
    assert!(run.git(["show", "HEAD:a.bin"]).ends_with("size 500000"));
    assert_eq!(worktree.dirty_paths(&[]).unwrap(), []);
    let check = Folder::at(repo.beside("check"));
    repo.open().prepare_check_checkout(check.path(), work).unwrap();
    assert!(check.read("a.bin") == large);
    assert_eq!(repo.open().dirty_paths().unwrap(), []);

    let parent = simple();
    add_submodule(&parent, &simple(), "sub");
    let module = Folder::at(parent.path().join("sub"));
    module.git(["lfs", "install", "--local", "--skip-repo"]);
    module
        .write(".gitattributes", "*.bin filter=lfs -text\n")
        .write("b.bin", "inner")
        .commit("LFS");
    parent.commit("Update");
    assert_eq!(start_run(&parent).1.read("sub/b.bin"), "inner");
}

#[test]
fn lfs_content_that_the_base_lacks_is_downloaded() {
    if !has_lfs() {
        return;
    }
    let origin = TestRepo::with_files(&[(".gitattributes", "*.bin filter=lfs -text\n")]);
    origin.git(["lfs", "install", "--local", "--skip-repo"]);
    origin.write("a.bin", "content").commit("LFS");
    let clone = clone_of(&origin, &[]);
    clone.git(["lfs", "install", "--local", "--skip-repo"]);
    assert_ne!(clone.read("a.bin"), "content");
    assert_eq!(start_run(&clone).1.read("a.bin"), "content");
}
