use std::{ffi::OsString, fs, os::unix::ffi::OsStringExt, process::Command, time::Duration};

use gate_runner::{CUT_MARK, Exit, Job, Launcher, MAX_LINE_BYTES, Output, SpawnError};
use gate_schema::{Confinement, Stream};

use crate::support::*;

fn line(stream: Stream, bytes: &[u8]) -> Output {
    Output::Line { stream, bytes: bytes.to_vec(), dropped: 0 }
}

/// What `cat` delivers for one line.
fn echoed(text: &str) -> (String, u64) {
    let scratch = Scratch::new();
    scratch.file("line", text);
    match launcher().spawn(shell("cat line; echo", scratch.root())).unwrap().next(PATIENCE) {
        Output::Line { bytes, dropped, .. } => (String::from_utf8(bytes).unwrap(), dropped),
        other => panic!("{other:?}"),
    }
}

#[test]
fn lines_arrive_whole_with_their_stream_and_then_the_exit() {
    let scratch = Scratch::new();
    let script = r"printf 'half '; until [ -e go ]; do sleep 0.01; done; printf 'and \377\n\n'; printf last >&2; exit 3";
    let mut process = launcher().spawn(shell(script, scratch.root())).unwrap();
    assert_eq!(process.confinement(), Confinement::default());
    assert_eq!(process.next(Duration::from_millis(100)), Output::Idle);
    scratch.file("go", "");
    assert_eq!(process.next(PATIENCE), line(Stream::Stdout, b"half and \xff"));
    assert_eq!(process.next(PATIENCE), line(Stream::Stdout, b""));
    assert_eq!(process.next(PATIENCE), line(Stream::Stderr, b"last"));
    for _ in 0..2 {
        assert_eq!(process.next(PATIENCE), Output::Exited(Exit { code: Some(3), signal: None }));
    }
}

#[test]
fn large_input_neither_deadlocks_nor_has_to_be_read() {
    let scratch = Scratch::new();
    let input = "a line of the prompt\n".repeat(50_000);
    let with_input =
        |script| run(Job { stdin: input.clone().into(), ..shell(script, scratch.root()) });
    assert!(with_input("cat").stdout == input);
    assert!(with_input("true").exit.success());
}

#[test]
fn the_command_gets_exactly_its_environment_and_arguments() {
    let scratch = Scratch::new();
    let cwd = scratch.root().join(OsString::from_vec(b"-odd \n\xff".to_vec()));
    fs::create_dir(&cwd).unwrap();
    let job = Job {
        env: vec![("ONLY".into(), "this".into())],
        ..Job::new(["/usr/bin/env", "ARG=a 'b' $c"], cwd)
    };
    assert_eq!(run(job).stdout, "ONLY=this\nARG=a 'b' $c\n");
    let guardian = run(shell("tr '\\0' ' ' < /proc/$PPID/cmdline", scratch.root()));
    assert_eq!(guardian.stdout, format!("{FIXTURE} guard \n"));
}

#[test]
fn each_failure_to_start_is_told_apart() {
    let scratch = Scratch::new();
    let error =
        |argv: &[&str], cwd: &str| launcher().spawn(Job::new(argv, scratch.path(cwd))).unwrap_err();
    assert!(
        matches!(error(&["no-such-program"], ""), SpawnError::NotFound { program } if program == "no-such-program")
    );
    assert!(matches!(error(&["/bin/sh"], "gone"), SpawnError::NoWorkingFolder(_)));
    assert!(matches!(error(&[], ""), SpawnError::EmptyCommand));
    assert!(matches!(
        error(&[scratch.file("plain", "").to_str().unwrap()], ""),
        SpawnError::Start { .. }
    ));
    assert!(matches!(error(&["/bin/sh", "a\0b"], ""), SpawnError::Start { .. }));
    for not_a_guardian in ["/no/such/gate", "true"] {
        let outcome = Launcher::new(not_a_guardian, ["guard"]).spawn(shell("true", scratch.root()));
        assert!(matches!(outcome, Err(SpawnError::Guardian(_))));
    }
}

#[test]
fn a_guardian_started_by_hand_says_so() {
    let output = Command::new(FIXTURE).arg("guard").output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("only Gate itself starts"));
}

#[test]
fn a_line_at_the_cap_is_untouched() {
    let text = "x".repeat(MAX_LINE_BYTES);
    assert!(echoed(&text) == (text, 0));
}

#[test]
fn a_long_line_keeps_both_ends_and_counts_the_rest() {
    for filler in ["x".repeat(MAX_LINE_BYTES), "x".repeat(20 << 20), "€".repeat(2 << 20)] {
        let text = format!("START{filler}END");
        let (kept, dropped) = echoed(&text);
        assert!(kept.starts_with("START") && kept.ends_with("END") && kept.len() <= MAX_LINE_BYTES);
        assert_eq!(kept.len() - CUT_MARK.len() + dropped as usize, text.len());
    }
}

#[test]
fn a_cut_leaves_no_part_of_a_word() {
    let word = "abc_DEF-0123456789.abcdefghij/klmno+pq=";
    for separator in [" ", "\"", ","] {
        let (kept, _) = echoed(&format!("{word}{separator}").repeat(200_000));
        let (head, tail) = kept.split_once(CUT_MARK).unwrap();
        assert!(
            head.split(separator)
                .chain(tail.split(separator))
                .all(|piece| piece.is_empty() || piece == word)
        );
    }
}

#[test]
fn two_hundred_megabytes_pass_but_wait_for_the_reader() {
    let scratch = Scratch::new();
    let script = "yes $(printf %0999d 0) | head -c 200000000; echo > done";
    let mut process = launcher().spawn(shell(script, scratch.root())).unwrap();
    let mut total = 0;
    while let Output::Line { bytes, .. } = process.next(PATIENCE) {
        total += bytes.len() + 1;
        if total == 190_000_000 {
            assert!(!scratch.path("done").exists());
        }
    }
    assert_eq!(total, 200_000_000);
}
