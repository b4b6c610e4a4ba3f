use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
};

use gate_git::{GitError, LeftOut, testing::*};

use crate::{assert_refused, support::*};

#[test]
fn leftovers_are_committed_on_top_of_the_agents_commits() {
    let repo = simple();
    let (base, (worktree, run)) = (repo.head(), start_run(&repo));
    assert_eq!(worktree.commit_all("Nothing", &[]).unwrap().commit, base);
    let own = run.write("own", "").commit("The agent's");
    assert_eq!(worktree.commit_all("Nothing", &[]).unwrap().commit, own);

    run.write("a.txt", "two\n").write("target/ignored", "");
    for name in ODD_NAMES {
        run.write(name, name);
    }
    let index = fs::read(worktree.git_dir().join("index")).unwrap();
    let tree = worktree.snapshot_tree(&[]).unwrap();
    assert_eq!(fs::read(worktree.git_dir().join("index")).unwrap(), index);
    assert_eq!(worktree.verify().unwrap(), own);

    fs::write(worktree.git_dir().join("index.lock"), "").unwrap();
    let done = worktree.commit_all("# Step\n\nWhy", &[]).unwrap();
    assert_eq!((done.tree, done.commit, done.left_out), (tree, run.head(), vec![]));
    assert_eq!(run.git(["log", "-1", "--format=%P %B"]), format!("{own} # Step\n\nWhy\n"));
    assert_eq!(repo.open().changes(own, done.commit).unwrap().len(), ODD_NAMES.len() + 1);
    assert_eq!(run.git(["status", "--porcelain"]), "");
    assert_eq!(repo.head(), base);
    run.commit("The lock is gone");
}

#[test]
fn the_tree_is_the_one_that_git_add_would_make() {
    let names = ["to-folder", "to-file/a", "to-link/a", "gone", "mode", "same-size", "unstaged"];
    let repo = TestRepo::with_files(&names.map(|name| (name, "old")));
    let (worktree, run) = start_run(&repo);
    for file in ["to-folder", "gone"] {
        fs::remove_file(run.path().join(file)).unwrap();
    }
    for folder in ["to-file", "to-link"] {
        fs::remove_dir_all(run.path().join(folder)).unwrap();
    }
    run.write("to-folder/a", "").write("to-file", "").write("same-size", "new");
    symlink("to-folder", run.path().join("to-link")).unwrap();
    script(&run, "mode", "");
    run.write(".gitignore", "forced\n").write("forced", "1").write("intended", "2");
    run.git(["add", "-f", "forced"]);
    run.git(["add", "-N", "intended"]);
    run.git(["rm", "--cached", "unstaged"]);

    let tree = worktree.snapshot_tree(&[]).unwrap();
    run.git(["add", "--all"]);
    assert_eq!(tree.to_string(), run.git(["write-tree"]));
}

#[test]
fn a_conflict_resolved_but_not_staged_is_committed() {
    let repo = simple();
    let (worktree, run) = start_run(&repo);
    let base = repo.head();
    let theirs = repo.write("a.txt", "theirs\n").commit("Theirs");
    let ours = run.write("a.txt", "ours\n").commit("Ours");
    run.git([
        "read-tree".into(),
        "-m".into(),
        base.to_string(),
        ours.to_string(),
        theirs.to_string(),
    ]);
    run.write("a.txt", "both\n");
    worktree.commit_all("Work", &[]).unwrap();
    assert_eq!(run.git(["show", "HEAD:a.txt"]), "both");
}

#[test]
fn the_author_is_the_user_else_gate_and_nothing_is_signed() {
    // An identity in the environment is the user's and would win, so run without it.
    let identity = ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"];
    if identity.iter().any(|name| std::env::var_os(name).is_some()) {
        let mut child = rerun("commit::the_author_is_the_user_else_gate_and_nothing_is_signed");
        return assert!(
            child.env_remove(identity[0]).env_remove(identity[1]).status().unwrap().success()
        );
    }
    let repo = simple();
    repo.git(["config", "commit.gpgSign", "true"]);
    repo.git(["config", "gpg.program", "false"]);
    let (worktree, run) = start_run(&repo);
    let author_of = |content| {
        run.write("b", content);
        worktree.commit_all("Work", &[]).unwrap();
        run.git(["log", "-1", "--format=%an <%ae>"])
    };
    assert_eq!(author_of("1"), "Gate <gate@localhost>");
    repo.git(["config", "user.name", "Ada"]);
    repo.git(["config", "user.email", "ada@example.com"]);
    assert_eq!(author_of("2"), "Ada <ada@example.com>");
}

#[test]
fn a_branch_that_moves_during_the_commit_is_not_overwritten() {
    let repo = TestRepo::with_files(&[(".gitattributes", "b filter=race\n")]);
    let (worktree, run) = start_run(&repo);
    let other = repo.commit("Somebody else's");
    repo.git(["config", "filter.race.clean", "git update-ref refs/heads/run main; cat"]);
    run.write("b", "b");
    assert_refused!(worktree.commit_all("Work", &[]), GitError::BranchMoved { .. });
    assert_eq!(run.head(), other);
}

#[test]
fn excluded_files_keep_the_state_that_the_branch_has() {
    let repo = simple();
    repo.write("settings.json", "the user's").commit("Settings");
    let (worktree, run) = start_run(&repo);
    let exclude = paths(&[".env", "settings.json", ".agent"]);
    run.write(".env", "SECRET").write("settings.json", "Gate's").write(".agent/x", "");
    assert_eq!(worktree.dirty_paths(&exclude).unwrap(), []);
    run.write(".gitignore", "").write(".envy", "");
    let tree = worktree.snapshot_tree(&exclude).unwrap();
    let secret = run.git(["hash-object", ".env"]).parse().unwrap();
    assert_refused!(repo.open().blob_reader().unwrap().read(secret), GitError::NoSuchObject { .. });

    run.git(["add", "--force", "."]);
    let done = worktree.commit_all("Work", &exclude).unwrap();
    assert_eq!(done.tree, tree);
    assert_eq!(names_in(&repo, done.commit), [".envy", ".gitignore", "a.txt", "settings.json"]);
    assert_eq!(run.git(["show", "HEAD:settings.json"]), "the user's");
    assert_eq!(run.read(".env"), "SECRET");
}

#[test]
fn an_excluded_file_in_the_agents_history_is_named() {
    let repo = simple();
    let (worktree, run) = start_run(&repo);
    run.write(".env", "SECRET").git(["add", "--force", ".env"]);
    run.commit("Leak");
    run.git(["rm", "--cached", ".env"]);
    run.commit("Hide the leak");
    assert_refused!(
        worktree.commit_all("Work", &paths(&[".env", "a.txt"])),
        GitError::ExcludedFileCommitted { files } if files == paths(&[".env"])
    );
}

#[test]
fn a_nested_repository_is_reported_and_kept() {
    let repo = simple();
    let (worktree, run) = start_run(&repo);
    run.git(["init", "app"]);
    run.write("app/main.rs", "").write("b", "");
    let done = worktree.commit_all("Work", &[]).unwrap();
    assert_eq!(names_in(&repo, done.commit), [".gitignore", "a.txt", "b"]);
    assert_eq!(done.left_out, [LeftOut::NestedRepository("app".into())]);
    assert_refused!(worktree.remove(&[]), GitError::DirtyWorktree { files } if files == paths(&["app"]));
}

#[test]
fn only_ignored_regular_files_are_copied() {
    let repo = TestRepo::with_files(&[(".gitignore", ".env*\nlocal\nlinked\n")]);
    let (worktree, run) = start_run(&repo);
    repo.write(".env", "1").write("web/.env.local", "2").write("local/a b", "3");
    repo.write("untracked", "").write("web/.env.other", "").write("../outside/.env.local", "");
    fs::set_permissions(repo.path().join(".env"), fs::Permissions::from_mode(0o600)).unwrap();
    symlink(repo.beside("outside"), repo.path().join("linked")).unwrap();
    symlink(repo.beside("outside/.env.local"), repo.path().join(".env.local")).unwrap();

    let patterns = ["./.env", "**/.env.local", "local", "linked", "untracked", "absent"];
    let copied = paths(&[".env", "local/a b", "web/.env.local"]);
    assert_eq!(worktree.copy_ignored(&patterns).unwrap(), copied);
    assert_eq!(run.read("web/.env.local"), "2");
    assert_eq!(run.path().join(".env").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    run.write(".env", "edited");
    assert_eq!(worktree.copy_ignored(&patterns).unwrap(), copied);
    assert_eq!(run.read(".env"), "edited");

    for pattern in ["../outside/*", "/absolute", ""] {
        assert_refused!(worktree.copy_ignored(&[pattern]), GitError::UnsafePath { .. });
    }
    fs::remove_dir_all(run.path().join("local")).unwrap();
    symlink(repo.beside("outside"), run.path().join("local")).unwrap();
    assert_refused!(worktree.copy_ignored(&["local"]), GitError::UnsafePath { .. });
    assert!(!repo.beside("outside/a b").exists());
}
