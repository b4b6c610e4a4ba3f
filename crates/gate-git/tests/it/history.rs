use gate_git::{GitError, testing::TestRepo};
use gate_schema::ObjectId;

use crate::{assert_refused, support::*};

/// A branch off `main` with one commit for each file.
fn branch(repo: &TestRepo, name: &str, files: &[(&str, &str)]) -> ObjectId {
    repo.git(["switch", "-c", name, "main"]);
    for (path, content) in files {
        repo.write(path, content).commit(&format!("{name} writes {path}"));
    }
    let tip = repo.head();
    repo.git(["switch", "main"]);
    tip
}

#[test]
fn work_is_held_however_it_landed_and_whatever_came_after() {
    let ways: [&[&str]; 3] = [
        &["merge", "--no-edit", "work"],
        &["cherry-pick", "main..work"],
        &["merge", "--squash", "work"],
    ];
    for way in ways {
        let repo = simple();
        let work = branch(&repo, "work", &[("a.txt", "two\n"), ("b", "b\n"), ("a.txt", "3\n")]);
        let holds = || repo.open().holds_work(repo.head(), work).unwrap();
        repo.write("other", "").commit("Move on");
        assert!(!holds(), "{way:?}");
        repo.git(way);
        repo.commit("Land");
        assert!(holds(), "{way:?}");
        repo.write("a.txt", "four\n").write("b", "changed\n").commit("Change the same lines");
        assert!(holds(), "{way:?}");
        assert_eq!(repo.open().is_ancestor(work, repo.head()).unwrap(), way[1] == "--no-edit");
    }
}

#[test]
fn commits_picked_with_edits_between_them_are_held() {
    let repo = simple();
    let work = branch(&repo, "work", &[("a.txt", "two\n"), ("b", "b\n")]);
    repo.write("other", "").commit("Move on");
    repo.git(["cherry-pick", "work~1"]);
    let half = repo.write("a.txt", "three\n").commit("Edit");
    assert!(!repo.open().holds_work(half, work).unwrap());
    repo.git(["cherry-pick", "work"]);
    assert!(repo.open().holds_work(repo.head(), work).unwrap());
}

#[test]
fn different_or_unrelated_work_is_not_held() {
    let repo = simple();
    let work = branch(&repo, "work", &[("a.txt", "two\n")]);
    let base = repo.write("a.txt", "something else\n").commit("Differ");
    assert!(!repo.open().holds_work(base, work).unwrap());
    repo.git(["checkout", "--orphan", "unrelated"]);
    assert!(!repo.open().holds_work(repo.commit("Unrelated"), work).unwrap());
}

#[test]
fn join_drops_what_is_held_and_merges_the_rest_without_a_ref() {
    let repo = simple();
    let [left, right, third] = ["left", "right", "third"].map(|n| branch(&repo, n, &[(n, n)]));
    let (opened, base, refs) = (repo.open(), repo.head(), repo.git(["for-each-ref"]));
    assert_eq!(opened.join(&[base, left, left], "Join").unwrap(), left);

    let joined = opened.join(&[base, left, right, third], "Join").unwrap();
    assert_eq!(names_in(&repo, joined), [".gitignore", "a.txt", "left", "right", "third"]);
    let parents = repo.git(["log", "-1", "--format=%P %s", &joined.to_string()]);
    assert_eq!(parents, format!("{left} {right} {third} Join"));
    assert_eq!(repo.git(["for-each-ref"]), refs);
    assert_eq!(opened.dirty_paths().unwrap(), []);

    repo.git(["merge", "--squash", "left"]);
    let squashed = repo.commit("Squash");
    assert_eq!(opened.join(&[squashed, left], "Join").unwrap(), squashed);
}

#[test]
fn a_conflict_names_its_files() {
    let repo = simple();
    let [left, right] =
        ["left", "right"].map(|n| branch(&repo, n, &[("a.txt", n), ("new\nline", n), (n, n)]));
    assert_refused!(
        repo.open().join(&[left, right], "Join"),
        GitError::Conflict { files } if files == paths(&["a.txt", "new\nline"])
    );
}

#[test]
fn gitmodules_cannot_hide_that_a_submodule_moved() {
    let repo = simple();
    let old = repo.head();
    let declared = "[submodule \"lib\"]\npath = lib\nurl = ./lib\nignore = all\n";
    let new = repo.write(".gitmodules", declared).commit("Declare it");
    let [base, landed, undone, again] = [old, new, old, new].map(|target| {
        repo.git(["update-index", "--add", "--cacheinfo", &format!("160000,{target},lib")]);
        repo.git(["commit", "--allow-empty", "-m", "Move it"]);
        repo.head()
    });
    let opened = repo.open();
    assert_eq!(opened.paths_changed(base, landed).unwrap(), Some(paths(&["lib"])));
    let change = opened.change(undone, again).unwrap();
    assert_eq!(opened.earlier_landing(base, &change).unwrap(), Some(landed));
}

#[test]
fn messages_are_read_as_utf8_whatever_the_user_displays() {
    let repo = simple();
    let id = repo.commit("Café");
    repo.git(["config", "i18n.logOutputEncoding", "ISO-8859-1"]);
    let opened = repo.open();
    assert_eq!(opened.commit(id).unwrap().subject, "Café");
    assert_eq!(opened.message(id).unwrap().trim_end(), "Café");
    assert_eq!(opened.commits(id, 1).unwrap()[0].subject, "Café");
}

#[test]
fn work_has_not_landed_without_its_move_of_an_ignored_submodule() {
    let repo = simple();
    let old = repo.head();
    let declared = "[submodule \"lib\"]\npath = lib\nurl = ./lib\nignore = all\n";
    let new = repo.write(".gitmodules", declared).commit("Declare it");
    let commit = |text: &str, target: ObjectId| {
        repo.write("shared.txt", text).git(["add", "shared.txt"]);
        repo.git(["update-index", "--add", "--cacheinfo", &format!("160000,{target},lib")]);
        repo.git(["commit", "-m", text]);
        repo.head()
    };
    let fork = commit("before", old);
    let work = commit("after", new);
    repo.git(["reset", "--quiet", &fork.to_string()]);
    let moved_elsewhere = commit("after", fork);
    assert!(!repo.open().holds_work(moved_elsewhere, work).unwrap());

    repo.git(["reset", "--quiet", &fork.to_string()]);
    commit("after ", new);
    commit("after", new);
    assert!(repo.open().holds_work(commit("later", new), work).unwrap());
}
