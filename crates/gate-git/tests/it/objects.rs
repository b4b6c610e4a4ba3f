//! Each test runs on SHA-1, which libgit2 reads, and on SHA-256, which the git program reads.

use std::{fs, os::unix::fs::symlink, thread};

use gate_git::{FileMode, GitError, GitProgram, Repository, testing::*};
use gate_schema::{BytePath, ChangeKind::*, ObjectId};

use crate::{assert_refused, support::*};

fn both_formats() -> [TestRepo; 2] {
    ["--object-format=sha1", "--object-format=sha256"].map(|f| TestRepo::init("repo", &[f]))
}

#[test]
fn changes_count_lines_and_find_renames() {
    let long: String = (0..40).map(|line| format!("line {line}\n")).collect();
    for repo in both_formats() {
        repo.write("edit", "a\nb\n").write("gone", "x\n").write("old", &long).write("mode", "m\n");
        let from = repo.commit("Start");
        repo.git(["rm", "gone"]);
        repo.git(["mv", "old", "1\t2\tnew"]);
        repo.write("1\t2\tnew", long.clone() + "more\n").write("edit", "a\nc\nd\n");
        script(&repo, "mode", "");
        let to = repo.write("image", b"\0\x01").commit("Change");

        let changes = repo.open().changes(from, to).unwrap();
        let rows = changes
            .iter()
            .map(|c| (c.path.to_string(), c.kind, c.binary, c.additions, c.deletions));
        assert_eq!(
            rows.collect::<Vec<_>>(),
            [
                ("1\t2\tnew".into(), Renamed, false, 1, 0),
                ("edit".into(), Modified, false, 2, 1),
                ("gone".into(), Deleted, false, 0, 1),
                ("image".into(), Added, true, 0, 0),
                ("mode".into(), Modified, false, 2, 1),
            ]
        );
        assert_eq!(changes[0].renamed_from, Some("old".into()));
    }
}

#[test]
fn a_listing_has_the_same_counts_and_sizes_whoever_reads_the_blobs() {
    let long: String = (0..40).map(|line| format!("line {line}\n")).collect();
    let [by_library, by_program] = both_formats().map(|repo| {
        repo.write("edit", "a\nb\n").write("gone", "x\ny").write("old", &long);
        let from = repo
            .write("emptied", "e\n")
            .write("to-binary", "t\n")
            .write("end", "z")
            .commit("Start");
        repo.git(["rm", "gone"]);
        repo.git(["mv", "old", "new"]);
        repo.write("new", long.clone() + "more\n").write("edit", "a\nc\nd\n").write("emptied", "");
        repo.write("to-binary", b"\0")
            .write("end", "z\n")
            .write("late-nul", "\n".repeat(8000) + "\0");
        repo.write("over-the-limit", "a\n".repeat((16 << 20) + 1));
        for number in 0..250 {
            repo.write(format!("many/{number}"), "m\n".repeat(number));
        }
        repo.git(["add", "--all"]);
        repo.git(["update-index", "--add", "--cacheinfo", &format!("160000,{from},module")]);
        repo.git(["commit", "--message=Change"]);
        let entries = repo.open().diff_entries(from, repo.head()).unwrap().into_iter();
        entries
            .map(|it| (it.change, [it.old, it.new].map(|it| it.map(|it| it.bytes))))
            .collect::<Vec<_>>()
    });
    assert_eq!(by_library, by_program);
    let (edit, sizes) = &by_library[0];
    assert_eq!((edit.additions, edit.deletions, sizes), (2, 1, &[Some(4), Some(6)]));
}

#[test]
fn a_patch_is_gits_own_and_is_cut_at_a_line() {
    for repo in both_formats() {
        let from = repo.write("a", "one\n").commit("Start");
        let to = repo.write("a", "twö").write("new\nline", "x\n").commit("Change");
        let expected = repo.git(["diff", "HEAD~", "HEAD"]) + "\n";
        repo.git(["config", "diff.external", "false"]);
        repo.git(["config", "diff.noprefix", "true"]);
        repo.git(["config", "diff.upper.textconv", "tr a-z A-Z <"]);
        repo.write(".gitattributes", "* diff=upper\n");

        let whole = repo.open().patch(from, to, expected.len()).unwrap();
        assert_eq!((&whole.text, whole.truncated), (&expected, false));
        for limit in [0, 30, expected.find('ö').unwrap() + 1, expected.len() - 1] {
            let cut = repo.open().patch(from, to, limit).unwrap();
            assert!(cut.truncated && cut.text.len() <= limit && expected.starts_with(&cut.text));
            assert!(limit == 0 || cut.text.ends_with('\n'));
        }
    }
}

#[test]
fn a_file_that_became_a_symlink_shows_its_target() {
    for repo in both_formats() {
        let from = repo.write("a", "one\n").commit("Start");
        fs::remove_file(repo.path().join("a")).unwrap();
        symlink("elsewhere", repo.path().join("a")).unwrap();
        let to = repo.commit("Link");
        assert!(repo.open().patch(from, to, 1000).unwrap().text.contains("+elsewhere"));
        let changes = repo.open().changes(from, to).unwrap();
        assert_eq!(changes.iter().map(|change| change.kind).collect::<Vec<_>>(), [Modified]);
    }
}

#[test]
fn files_and_their_blobs_are_read_on_any_thread() {
    for repo in both_formats() {
        let from = repo.commit("Empty");
        for name in ODD_NAMES {
            repo.write(name, name);
        }
        let commit = repo.commit("Start");
        let opened = repo.open();
        let changed = opened.changes(from, commit).unwrap().into_iter().map(|change| change.path);
        assert_eq!(changed.collect::<Vec<_>>(), paths(&ODD_NAMES));
        let files = opened.files(commit).unwrap();
        assert_eq!(files.iter().map(|f| f.path.clone()).collect::<Vec<_>>(), paths(&ODD_NAMES));

        let mut reader = opened.blob_reader().unwrap();
        let absent = ObjectId::from_bytes(&vec![7; commit.as_bytes().len()]).unwrap();
        assert_refused!(reader.read(absent), GitError::NoSuchObject { .. });
        assert_refused!(reader.read(commit), GitError::NoSuchObject { .. });
        let read_all = move || {
            for file in files {
                assert_eq!(file.size, file.path.0.len() as u64);
                assert_eq!(BytePath(reader.read(file.blob).unwrap()), file.path);
            }
        };
        thread::spawn(read_all).join().unwrap();
    }
}

#[test]
fn files_have_modes_and_leave_out_submodules() {
    for repo in both_formats() {
        let first = repo.write("plain", "").commit("Start");
        script(&repo, "run", "");
        symlink("plain", repo.path().join("to-plain")).unwrap();
        repo.git(["add", "."]);
        repo.git(["update-index", "--add", "--cacheinfo", &format!("160000,{first},sub")]);
        repo.git(["commit", "-m", "More"]);
        let modes: Vec<_> =
            repo.open().files(repo.head()).unwrap().iter().map(|f| f.mode).collect();
        assert_eq!(modes, [FileMode::Regular, FileMode::Executable, FileMode::Symlink]);
    }
}

#[test]
fn an_ordinary_repository_is_read_without_a_process() {
    let repo = simple();
    let (from, to) = (repo.head(), repo.write("a.txt", "two\n").commit("Change"));
    repo.git(["update-index", "--split-index"]);
    script(&repo, "../git", "exec git \"$@\"");
    let program = GitProgram { path: repo.beside("git"), ..isolated_git() };
    let opened = Repository::open_with(&program, repo.path()).unwrap();
    fs::remove_file(repo.beside("git")).unwrap();

    assert_eq!(opened.changes(from, to).unwrap().len(), 1);
    assert!(opened.patch(from, to, 1000).unwrap().text.ends_with("+two\n"));
    assert!(opened.patch(from, to, 10).unwrap().truncated);
    let blob = opened.files(to).unwrap()[1].blob;
    assert_eq!(opened.blob_reader().unwrap().read(blob).unwrap(), b"two\n");
}
