//! Real processes on one store. Each test runs its own binary again, as the child.

use std::{
    collections::BTreeSet,
    env,
    io::{BufRead, BufReader},
    os::unix::process::ExitStatusExt,
    path::Path,
    process::{Child, Command, Stdio},
    thread,
};

use gate_log::{Log, LogError, ReceiptState};

use crate::toy::*;

const STORE: &str = "GATE_LOG_TEST_STORE";
const WRITER: &str = "GATE_LOG_TEST_WRITER";
const ACKNOWLEDGED: &str = "acknowledged: ";

/// Runs the current test in a child, after a line of shell.
fn spawn(store: &Fixture, writer: usize, prelude: &str) -> Child {
    Command::new("sh")
        .args(["-c", &format!("{prelude} exec \"$@\""), "sh"])
        .arg(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
        .env(STORE, store.log.path())
        .env(WRITER, writer.to_string())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

fn as_child() -> Option<(Log<Toy>, usize)> {
    let path = env::var_os(STORE)?;
    let log = Log::open(Path::new(&path), PROJECTIONS, options()).unwrap();
    Some((log, env::var(WRITER).unwrap().parse().unwrap()))
}

/// A command that is safe to retry.
fn command(log: &Log<Toy>, key: &str) -> Result<(), LogError> {
    log.write(|tx| {
        if tx.receipt(HOME, "ada", key)?.is_some() {
            return Ok(());
        }
        tx.append(HOME, &stamp(), &[set(0, key), set(1, key)])?;
        tx.seal(HOME, receipt(key, ReceiptState::Replied(Vec::new())))
    })?;
    println!("{ACKNOWLEDGED}{key}");
    Ok(())
}

fn acknowledgements(child: &mut Child) -> impl Iterator<Item = String> + use<> {
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    lines.filter_map(|line| Some(line.split_once(ACKNOWLEDGED)?.1.to_owned()))
}

/// The keys of the stored commands, each of which must be there whole and once.
fn stored_keys(store: &Fixture) -> BTreeSet<String> {
    store.assert_sound();
    let events = store.events();
    let keys: BTreeSet<_> = events.iter().filter_map(|it| it.idempotency_key.clone()).collect();
    assert_eq!(events.len(), keys.len() * 2);
    keys
}

#[test]
fn eight_writers_with_one_killed_lose_nothing_and_double_nothing() {
    const EACH: usize = 100;
    if let Some((log, writer)) = as_child() {
        // Writer 0 goes on until it is killed. Every writer also sends the same shared commands.
        for number in 0..if writer == 0 { 100_000 } else { EACH } {
            command(&log, &format!("{writer}-{number}")).unwrap();
            command(&log, &format!("shared-{number}")).unwrap();
        }
        return;
    }
    let store = Fixture::empty();
    let mut children: Vec<_> = (0..8).map(|writer| spawn(&store, writer, "")).collect();
    let mut outputs: Vec<_> = children.iter_mut().map(acknowledgements).collect();
    let mut acknowledged: BTreeSet<_> = outputs[0].by_ref().take(EACH / 2).collect();
    children[0].kill().unwrap();
    acknowledged.extend(outputs.into_iter().flatten());
    assert_eq!(children[0].wait().unwrap().signal(), Some(9));
    assert!(children[1..].iter_mut().all(|child| child.wait().unwrap().success()));

    let stored = stored_keys(&store);
    assert!(acknowledged.len() >= 8 * EACH + EACH / 4);
    assert!(stored.is_superset(&acknowledged));
    assert!(stored.len() <= acknowledged.len() + 1, "only the killed write may be unanswered");
}

#[test]
fn commits_that_the_disk_refuses_are_not_acknowledged() {
    if let Some((log, _)) = as_child() {
        thread::scope(|scope| {
            for thread in 0..8 {
                let log = &log;
                scope.spawn(move || {
                    assert!((0..10_000).any(|at| command(log, &format!("{thread}-{at}")).is_err()));
                });
            }
        });
        return;
    }
    let store = Fixture::empty();
    let mut child = spawn(&store, 0, "trap '' XFSZ; ulimit -f 2000;");
    let acknowledged: BTreeSet<_> = acknowledgements(&mut child).collect();
    assert!(child.wait().unwrap().success() && !acknowledged.is_empty());
    assert_eq!(stored_keys(&store), acknowledged);
    command(&store.log, "afterwards").unwrap();
}
