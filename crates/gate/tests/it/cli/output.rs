//! What holds for every command's output.

use std::process::Stdio;

use crate::support::{Ran, TOKEN, World, graph};

#[test]
fn no_text_of_an_agents_can_drive_the_terminal() {
    let world = World::connected();
    let mut hostile = graph(&["A"], &[]);
    hostile["nodes"][1]["title"] = "Do\u{1b}]0;owned\u{7}\u{1b}[2J it\u{9b}\u{202e}".into();
    world.drafts(&hostile);
    world.agent(r#"printf 'a\033[2Jb\n' | tee done.txt; echo x > "$(printf 'c\033[2J\nd')""#);
    // With colour forced, nothing is stripped on the way out.
    let coloured = |args: &[&str]| {
        let ran = Ran::of(
            world.command(args).env("GATE_REVIEWER_TOKEN", TOKEN).env("CLICOLOR_FORCE", "1"),
        )
        .ok();
        for sequence in ["\u{1b}]", "\u{1b}[2J", "\u{7}", "\u{9b}", "\u{202e}"] {
            assert!(!ran.stdout.contains(sequence), "{args:?} printed {:?}", ran.stdout);
        }
        ran
    };
    coloured(&["plan", "Get it\u{1b}[2J done"]).says("Do it").says("\u{1b}[0m");
    coloured(&["accept"]);
    coloured(&["run"]).says("Do it").says("ab");
    coloured(&["status"]).says("Do it");
    coloured(&["review"]).says(r"+a\u{1b}[2Jb").says(r"c\u{1b}[2J\nd");
    assert_eq!(
        coloured(&["status", "--json"]).json()["steps"][0]["title"],
        hostile["nodes"][1]["title"]
    );
}

#[test]
fn reading_makes_no_data_folder() {
    let world = World::new();
    for args in [
        &["status"][..],
        &["logs"],
        &["review"],
        &["policy"],
        &["gc", "-n"],
        &["token", "list"],
        &["call", "project_list"],
    ] {
        world.gate(args).refused("NOT_FOUND").says("gate init");
    }
    world.gate(&["call", "--list"]).ok().says("timeline_get");
    world.gate(&["completions", "bash"]).ok().says("approve");
    // With only git on the path, no agent on this machine is asked anything.
    let tools = world.repo.beside("tools");
    let mut gits = std::env::split_paths(&std::env::var_os("PATH").unwrap())
        .map(|folder| folder.join("git"))
        .collect::<Vec<_>>();
    gits.retain(|git| git.is_file());
    std::fs::create_dir(&tools).unwrap();
    let doctor = || Ran::of(world.command(&["doctor"]).env("PATH", &tools));
    doctor().exits(1).says("Install git");
    std::os::unix::fs::symlink(&gits[0], tools.join("git")).unwrap();
    doctor().ok().says("none yet").says("claude");
    assert!(!world.data.exists());
}

#[test]
fn each_command_gets_a_man_page() {
    let world = World::new();
    let folder = world.repo.beside("man").join("man1");
    world.gate(&["man", folder.to_str().unwrap()]).ok();
    let page = |name| std::fs::read_to_string(folder.join(name)).unwrap();
    assert!(page("gate.1").contains("gate\\-approve(1)"));
    assert!(page("gate-memory-search.1").starts_with(".ie"));
    let file = folder.join("gate.1");
    world
        .gate(&["man", file.to_str().unwrap()])
        .refused("VALIDATION_FAILED")
        .says("cannot be written");
}

#[test]
fn errors_are_json_too_and_bad_usage_exits_2() {
    let world = World::new();
    let error = world.gate(&["status", "--json"]).exits(1).json()["error"].clone();
    assert_eq!(error["code"], "NOT_FOUND");
    assert!(error["hint"].as_str().unwrap().contains("gate init"));
    assert_eq!(
        world.gate(&["approve", "--json"]).exits(2).json()["error"]["code"],
        "VALIDATION_FAILED"
    );
    world.gate(&["approve", "A", "--yes"]).exits(2);
    world.gate(&["reject", "A", "--comment", "no line"]).exits(2).says("PATH:LINE:TEXT");
}

#[test]
fn another_programs_command_is_answered_with_gates() {
    let world = World::new();
    world.gate(&["merge", "A"]).exits(2).says("Gate never merges");
    let error = world.gate(&["diff", "--json"]).exits(2).json()["error"].clone();
    assert!(error["hint"].as_str().unwrap().contains("gate review"), "{error}");
    world.gate(&["statsu"]).exits(2).says("status");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let world = World::planned(&["A"], &[]);
    for args in [&["status"][..], &["status", "--json"], &["completions", "zsh"], &["--help"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Ran::of(world.command(args).stdout(Stdio::from(writer))).ok().stderr, "");
    }
}
