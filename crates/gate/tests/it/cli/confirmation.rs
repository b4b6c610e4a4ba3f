//! A person at a real pseudo-terminal.

use std::{
    ffi::OsStr,
    fs::File,
    io::{Read, Write},
    os::unix::ffi::OsStrExt,
    process::{Child, Command},
    sync::{Arc, Mutex},
    thread::JoinHandle,
};

use gate_git::testing::Folder;
use rustix::{
    fs::{Mode, OFlags},
    pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt},
};
use serde_json::json;

use super::in_review;
use crate::support::{Ran, World, wait_until};

struct Terminal {
    process: Child,
    keyboard: File,
    screen: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
    /// How much of the screen has been answered.
    seen: usize,
}

impl Terminal {
    fn run(mut command: Command) -> Self {
        let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let name = ptsname(&master, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let slave = File::from(
            rustix::fs::open(OsStr::from_bytes(name.as_bytes()), flags, Mode::empty()).unwrap(),
        );
        command.stdin(slave.try_clone().unwrap()).stdout(slave.try_clone().unwrap()).stderr(slave);
        let (keyboard, screen) = (File::from(master), Arc::new(Mutex::new(Vec::new())));
        let (mut display, shown) = (keyboard.try_clone().unwrap(), screen.clone());
        let reader = std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(length @ 1..) = display.read(&mut buffer) {
                shown.lock().unwrap().extend(&buffer[..length]);
            }
        });
        Self { process: command.spawn().unwrap(), keyboard, screen, reader, seen: 0 }
    }

    fn sees(mut self, text: &str) -> Self {
        self.seen += wait_until(&format!("{text:?} is shown"), || {
            let ended = self.reader.is_finished();
            let screen = self.screen.lock().unwrap();
            let found =
                screen[self.seen..].windows(text.len()).position(|each| each == text.as_bytes());
            assert!(
                found.is_some() || !ended,
                "no {text:?} in:\n{}",
                String::from_utf8_lossy(&screen)
            );
            found.map(|at| at + text.len())
        });
        self
    }

    fn types(mut self, keys: &str) -> Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    fn ends(mut self) -> Ran {
        let code = wait_until("the command ends", || self.process.try_wait().unwrap()).code();
        self.reader.join().unwrap();
        Ran {
            code,
            stdout: String::from_utf8_lossy(&self.screen.lock().unwrap()).into(),
            stderr: String::new(),
        }
    }
}

#[test]
fn only_a_yes_on_a_terminal_approves() {
    let world = in_review();
    let (before, approve) = (world.events(), || world.command(&["approve", "A"]));
    for keys in ["n\n", "\n", "\x04"] {
        Terminal::run(approve())
            .sees("Approve A at")
            .types(keys)
            .ends()
            .refused("HUMAN_REVIEW_REQUIRED");
    }
    std::fs::write(world.repo.beside("yes"), "y\n").unwrap();
    Ran::of(approve().stdin(File::open(world.repo.beside("yes")).unwrap()))
        .refused("UNAUTHENTICATED");
    assert_eq!(world.events(), before);

    Terminal::run(approve())
        .sees("done.txt")
        .sees("Tests pass")
        .sees("Approve A at")
        .types("y\n")
        .ends()
        .ok();
    let decision = &world.json(&["review", "A"])["attempts"][0]["decisions"][0];
    assert_eq!([&decision["actorId"], &decision["proof"]], ["reviewer:ada", "terminal"]);
}

#[test]
fn an_escape_sequence_hides_nothing_of_what_is_to_be_committed() {
    let world = in_review();
    world.gate(&["hook", "init", "--gate=review"]).ok();
    world.repo.write("run.sh", "echo two\x1b]; echo UNSEEN \x07\n").git(["add", "run.sh"]);
    Terminal::run(world.command(&["hook", "approve"]))
        .sees("; echo UNSEEN")
        .sees("Pass review")
        .types("y\n")
        .ends()
        .ok();
}

#[test]
fn a_yes_is_for_the_commit_that_was_shown() {
    let world = in_review();
    let asking = Terminal::run(world.command(&["approve", "A"])).sees("Approve A at");
    Folder::at(world.step("A")["runs"][0]["worktreePath"].as_str().unwrap())
        .write("late.txt", "late");
    world.anonymous(&["recheck", "A"]).ok();
    asking.types("y\n").ends().refused("STALE_EVIDENCE");
    assert_eq!(world.step("A")["status"], "review");
}

#[test]
fn nobody_is_asked_to_reject_a_step_that_is_running() {
    let world = World::planned(&["A"], &[]);
    world.agent("sleep 600");
    world.gate(&["run", "A", "--detach"]).ok();
    let refused = Terminal::run(world.command(&["reject", "A", "-m", "No"])).ends();
    world.anonymous(&["cancel"]).ok();
    refused.refused("RUN_ALREADY_ACTIVE").says("gate cancel A");
}

#[test]
fn nobody_is_asked_to_decide_a_step_that_has_landed() {
    let world = in_review();
    let run = world.step("A")["runs"][0].clone();
    world.gate(&["approve", "A"]).ok();
    world.repo.git(["merge", run["headSha"].as_str().unwrap()]);
    for args in [&["approve", "A"][..], &["reject", "A", "-m", "No"]] {
        let refused = Terminal::run(world.command(args)).ends().refused("INVALID_TRANSITION");
        refused.says("the base branch holds its work");
    }
}

#[test]
fn what_an_agent_may_not_do_is_offered_to_a_person() {
    let world = in_review();
    let again = ["run", "A", "--fresh"];
    world.anonymous(&again).refused("HUMAN_REVIEW_REQUIRED");
    Terminal::run(world.command(&again))
        .sees("Do it as the reviewer?")
        .types("y\n")
        .ends()
        .ok()
        .says("Started A");
    let verdict = json!({ "nodeId": "A", "decision": "approved" }).to_string();
    Terminal::run(world.command(&["call", "step_decide", &verdict]))
        .ends()
        .refused("HUMAN_REVIEW_REQUIRED");
}

#[test]
fn init_shows_what_it_found_and_lets_a_person_edit_it() {
    let world = World::new();
    world.repo.write("Makefile", "test:\n\ttrue\n").commit("Add tests");
    let init = || {
        Terminal::run(world.command(&["init", "--allow-unconfined", "--", "sh"]))
            .sees("make test")
            .sees("Connect it")
    };
    init().types("no\n").ends().exits(1);
    assert!(!world.data.exists());

    let edited = init()
        .types("e\n")
        .sees("Base branch")
        .types("\n")
        .sees("Provider")
        .types("\n")
        .sees("Its program")
        .types("\n");
    let edited = edited.sees("Check").types("echo it works\n").sees("Set-up").types("\n");
    edited
        .sees("Connect it")
        .types("\n")
        .sees("Try the check")
        .types("\n")
        .ends()
        .ok()
        .says("Check test passed");
    assert_eq!(
        world.anonymous(&["policy", "--json"]).json()["checks"]["test"]["command"],
        "echo it works"
    );
}

#[test]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    let world = World::planned(&["A"], &[]);
    let is_coloured = |no_color| {
        let mut command = world.command(&["status"]);
        command.env("TERM", "xterm").env("NO_COLOR", no_color);
        Terminal::run(command).ends().ok().stdout.contains('\x1b')
    };
    assert_eq!([is_coloured(""), is_coloured("1")], [true, false]);
}

#[test]
fn a_secret_to_erase_is_typed_unseen() {
    let world = in_review();
    let asking = || Terminal::run(world.command(&["redact"])).sees("not shown");
    asking().types("Wrote\x03").ends().refused("HUMAN_REVIEW_REQUIRED");
    let confirming = asking().types("Wrote done.txt\n").sees("Erase it for good?");
    let erased = confirming.types("y\n").ends().ok().says("agent.run.output");
    assert!(!erased.stdout.contains("Wrote done.txt"), "{erased:?}");
}
