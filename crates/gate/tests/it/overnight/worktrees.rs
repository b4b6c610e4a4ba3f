use std::fs;

use gate_git::testing::{Folder, TestRepo};
use serde_json::json;

use super::{text, worktree, written};
use crate::support::{World, graph};

fn planned_in(repo: TestRepo, steps: &[&str]) -> World {
    let world = World::around(repo);
    world.connect();
    world.call("timeline_replace_draft", json!({ "graph": graph(steps, &[]) })).ok();
    world
}

#[test]
fn set_up_and_copied_files_ready_a_worktree_and_enter_no_commit_or_log() {
    let world = planned_in(TestRepo::with_files(&[(".gitignore", ".env\ndeps/\n")]), &["A"]);
    let secret = "q7Zt".repeat(3) + "X81vLm0";
    world.repo.write(".env", format!("\u{feff}DATABASE_KEY={secret}\r\n"));
    world.set("copyFiles", r#"[".env"]"#);
    world.set("setup", "mkdir -p deps && echo ready >> deps/state");
    world.set("checks.test.command", "cat .env deps/state");
    world.agent("cut -d= -f2 .env; cp deps/state seen.txt; echo deps/ > .gitignore");
    let run = world.finish("A");
    assert_eq!(world.file_at(&run, "seen.txt").trim(), "ready");
    assert_eq!(
        world.repo.git(["ls-tree", "-r", "--name-only", text(&run["headSha"])]).trim(),
        ".gitignore\nseen.txt"
    );
    assert!(text(&run["output"]).contains("[REDACTED]"));
    for shown in [world.gate(&["review", "A", "--json"]).ok(), world.gate(&["logs", "A"]).ok()] {
        assert!(!shown.stdout.contains(&secret), "{}", shown.stdout);
    }

    world.gate(&["reject", "A", "-m", "Again"]).ok();
    assert_eq!(
        world.file_at(&world.reaches("A", "review"), "seen.txt").trim(),
        "ready",
        "set-up runs once"
    );
    world.gate(&["approve", "A"]).ok();
}

#[test]
fn a_failing_set_up_fails_the_run_before_the_agent_starts() {
    let world = World::planned(&["A"], &[]);
    world.set("setup", "echo 'no network' >&2; exit 4");
    let run = world.finish("A");
    assert_eq!(run["error"]["code"], "SETUP_FAILED");
    assert!(
        text(&run["output"]).contains("no network")
            && !worktree(&run).path().join("done.txt").exists()
    );
}

#[test]
fn checks_keep_their_ignored_caches_and_nothing_else() {
    let world = planned_in(TestRepo::with_files(&[(".gitignore", "cache\n")]), &["A", "B"]);
    world.set("checks.test.command", "echo x >> cache; echo x >> stray; cat cache stray | wc -l");
    let lines = ["A", "B"].map(|step| {
        world.finish(step);
        let review = world.call("step_review", json!({ "nodeId": step })).ok().json();
        text(&review["attempts"][0]["gates"][0]["latestEvidence"]["output"]).trim().to_owned()
    });
    assert_eq!(lines, ["2", "3"]);
}

#[test]
fn a_dirty_base_is_allowed_by_policy_and_not_seen() {
    let world = World::planned(&["A"], &[]);
    world.repo.write("draft.txt", "mine");
    world.set("allowDirtyBase", "true");
    assert!(!worktree(&world.finish("A")).path().join("draft.txt").exists());
}

#[test]
fn a_failed_start_leaves_nothing_half_made_and_can_be_tried_again() {
    let world = World::planned(&["A"], &[]);
    // A branch named `work` leaves no room for `work/gate-...`.
    world.repo.git(["branch", "work"]);
    let start = json!({ "nodeId": "A", "idempotencyKey": "same" });
    world.call("step_start", start.clone()).exits(1);
    assert_eq!(world.repo.git(["worktree", "list"]).lines().count(), 1);
    assert_eq!(fs::read_dir(world.data.join("worktrees")).unwrap().count(), 0);

    world.repo.git(["branch", "-d", "work"]);
    let run = world.call("step_start", start.clone()).ok().json();
    assert_eq!(world.ended(&run)["status"], "review");
    assert_eq!(world.call("step_start", start).ok().json(), run);
    assert_eq!(world.run_branches(), 1);
}

#[test]
fn what_was_done_to_a_worktree_by_hand_is_reported_as_that() {
    let world = World::planned(&["A", "B", "C"], &[]);
    world.agent(&format!("echo done > done.txt; {}", world.pause()));
    let runs = ["A", "B", "C"].map(|step| world.start(step));
    runs.iter().for_each(|run| drop(written(run, "done.txt")));
    worktree(&runs[0]).git(["switch", "-c", "elsewhere"]);
    worktree(&runs[1]).git(["switch", "--detach"]);
    fs::remove_dir_all(worktree(&runs[2]).path()).unwrap();
    world.release();
    let codes = runs.each_ref().map(|run| world.ended(run)["error"]["code"].clone());
    assert_eq!(codes, ["WORKTREE_BRANCH_MISMATCH", "DETACHED_HEAD", "WORKTREE_REQUIRED"]);
    assert_eq!(world.repo.git(["rev-parse", "elsewhere"]).trim(), world.repo.head().to_string());

    world.gate(&["run", "B"]).refused("DETACHED_HEAD");
    world.gate(&["run", "C"]).ok();
    fs::remove_dir_all(worktree(&runs[2]).path()).unwrap();
    let review = world.call("step_review", json!({ "nodeId": "C" })).ok().json();
    assert_eq!(review["attempts"][0]["worktreeProblem"]["code"], "WORKTREE_REQUIRED");
}

#[test]
fn gc_frees_finished_worktrees_and_never_work_a_branch_or_what_a_link_leads_to() {
    let world = World::planned(&["A", "B", "C"], &[]);
    let outside = Folder::at(world.repo.beside("outside"));
    outside.write("precious", "kept");
    world.agent(&format!("echo done > done.txt; ln -sfn '{}' link", outside.path().display()));
    let [approved, edited, in_review] = ["A", "B", "C"].map(|step| world.finish(step));
    world.gate(&["approve", "A"]).ok();
    world.gate(&["approve", "B"]).ok();
    worktree(&edited).write("unsaved.txt", "mine");

    world.gate(&["gc", "--dry-run"]).ok();
    assert!(worktree(&approved).path().exists());
    world.gate(&["gc"]).ok().says("unsaved.txt");
    assert_eq!(
        [&approved, &edited, &in_review].map(|run| worktree(run).path().exists()),
        [false, true, true]
    );
    assert_eq!((outside.read("precious"), world.run_branches()), ("kept".to_owned(), 3));

    world.gate(&["reject", "A", "-m", "On second thoughts"]).ok();
    assert_eq!(world.reaches("A", "review")["worktreePath"], approved["worktreePath"]);
}

#[test]
fn gc_records_once_what_a_killed_one_freed_although_the_step_went_on_without_a_commit() {
    let world = World::planned(&["A"], &[]);
    let first = world.finish("A");
    world.agent("sleep 600");
    world.gate(&["reject", "A", "-m", "Again"]).ok();
    world.gate(&["cancel", "A"]).ok();
    fs::remove_dir_all(worktree(&first).path()).unwrap();
    gate_git::remove_tree(&world.data.join("conversations")).unwrap();

    for _ in 0..2 {
        world.gate(&["gc"]).ok();
        let log = world.gate(&["log", "--json"]).ok().stdout;
        assert_eq!(log.matches("agent.worktree.removed").count(), 1);
    }
    world.agent("echo again > done.txt");
    world.gate(&["run", "A"]).ok();
    world.gate(&["approve", "A"]).ok();
}

#[test]
fn odd_paths_work_in_diffs_and_scopes() {
    const NAMES: [&str; 5] = ["with space", "it's \"quoted\"", "new\nline", "-rf", "größe/日本"];
    let world = World::connected();
    let mut plan = graph(&["A"], &[]);
    plan["gates"][0]["type"] = json!("visual");
    world.call("timeline_replace_draft", json!({ "graph": plan })).ok();
    let writes = NAMES.map(|name| format!("echo x > ./{}\n", shlex::try_quote(name).unwrap()));
    world.agent(&format!("mkdir größe\n{}", writes.concat()));
    let run = world.finish("A");
    let attempt =
        || world.call("step_review", json!({ "nodeId": "A" })).ok().json()["attempts"][0].clone();
    let listed = attempt()["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| text(&file["path"]).to_owned())
        .collect::<Vec<_>>();
    assert!(
        listed.len() == 5 && NAMES.iter().all(|name| listed.contains(&(*name).to_owned())),
        "{listed:?}"
    );
    world.gate(&["review", "A"]).ok().says("größe/日本");

    for (index, name) in NAMES.iter().enumerate() {
        let claim = json!({ "gateId": "A-test", "kind": "visual", "headSha": run["headSha"], "fileScope": [name] });
        world.call("gate_submit_evidence", claim).ok();
        let states = [NAMES[(index + 1) % 5], name].map(|changed| {
            worktree(&run).write(changed, "edited\n");
            let state = attempt()["gates"][0]["evidenceState"].clone();
            worktree(&run).write(changed, "x\n");
            state
        });
        assert_eq!(states, ["fresh", "stale"], "{name:?}");
    }
}

#[test]
fn the_main_job_works_in_sha256_and_reftable_repositories_and_from_a_linked_worktree() {
    let mut formats = vec!["--object-format=sha256"];
    let version = gate_git::git_version().unwrap();
    if (version.major, version.minor) >= (2, 45) || std::env::var_os("GATE_TEST_ALL").is_some() {
        formats.push("--ref-format=reftable");
    }
    for format in formats {
        let repo = TestRepo::init("repo", &[format]);
        repo.write("README.md", "x").commit("First");
        let world = planned_in(repo, &["A"]);
        world.gate(&["run", "A"]).ok();
        world.gate(&["review", "A"]).ok().says("+done");
        world.gate(&["approve", "A"]).ok();
    }

    let world = World::new();
    let linked = world.repo.beside("linked");
    world.repo.git(["worktree", "add", "-b", "side", linked.to_str().unwrap()]);
    let gate = |args: &[&str]| {
        let mut command = world.command(args);
        crate::support::Ran::of(
            command.current_dir(&linked).env("GATE_REVIEWER_TOKEN", crate::support::TOKEN),
        )
        .ok()
    };
    gate(&[
        "init",
        "--provider",
        "command",
        "--check",
        "test -f new",
        "--allow-unconfined",
        "--",
        "touch",
        "new",
    ]);
    gate(&["call", "timeline_replace_draft", &json!({ "graph": graph(&["A"], &[]) }).to_string()]);
    gate(&["run", "A"]);
    gate(&["approve", "A"]);
}
