//! Finding and ending descendants, through `/proc`.
//!
//! A subreaper inherits its orphaned descendants, so it has none left exactly when it has no children. A child's pid
//! cannot be reused until it is reaped here; a deeper process is signalled through a pidfd.

use std::{
    collections::HashSet,
    fs, io, thread,
    time::{Duration, Instant},
};

use rustix::{
    io::Errno,
    process::{
        Pid, PidfdFlags, Signal, WaitOptions, WaitStatus, child_subreaper, getpid, kill_process,
        kill_process_group, pidfd_open, pidfd_send_signal, set_child_subreaper, waitpid,
    },
};

use crate::{
    detach::shares_our_session,
    os::{GRACE, GRACE_POLL},
};

/// When to stop waiting for a process that SIGKILL does not end: another user's, or one stuck in the kernel.
const GIVE_UP: Duration = Duration::from_secs(60);
const KILL_POLL: Duration = Duration::from_millis(1);

/// With its start time, a pid names one process for good.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Identity {
    pid: Pid,
    started: u64,
}

struct Stat {
    identity: Identity,
    parent: Option<Pid>,
    group: Option<Pid>,
}

/// Makes orphaned descendants children of this process, so that they can still be found and ended.
pub fn become_subreaper() -> io::Result<()> {
    Ok(set_child_subreaper(Some(getpid()))?)
}

pub(crate) fn is_subreaper() -> bool {
    child_subreaper().is_ok_and(|setting| setting.is_some())
}

pub(crate) fn parent_of(pid: Pid) -> Option<Pid> {
    stat(pid)?.parent
}

/// Ends all of a guardian's descendants, and returns the status of `command` if it was still among them.
pub(crate) fn end_tree(command: Pid) -> Option<WaitStatus> {
    let mut found = None;
    sweep(|_| true, |pid, status| found = found.or((pid == command).then_some(status)));
    found
}

/// Ends the chosen children and their descendants.
pub(crate) fn end_children(chosen: impl Fn(Pid) -> bool) {
    sweep(chosen, |_, _| {});
}

fn sweep(chosen: impl Fn(Pid) -> bool, mut reaped: impl FnMut(Pid, WaitStatus)) {
    let started = Instant::now();
    let mut warned = HashSet::new();
    while started.elapsed() < GIVE_UP {
        let children: Vec<_> =
            children_of(getpid()).into_iter().filter(|&child| chosen(child)).collect();
        if children.is_empty() {
            return;
        }
        let patient = started.elapsed() < GRACE;
        // Newest first, to catch a process that keeps forking and exiting.
        for &child in children.iter().rev() {
            if patient { warn(child, &mut warned) } else { kill(child) }
        }
        let mut progressed = false;
        for child in children {
            if let Ok(Some((pid, status))) = waitpid(Some(child), WaitOptions::NOHANG) {
                reaped(pid, status);
                progressed = true;
            }
        }
        if !progressed {
            thread::sleep(if patient { GRACE_POLL } else { KILL_POLL });
        }
    }
}

/// Sends SIGTERM to a child's tree, once: what a process then starts in order to clean up is left to finish.
fn warn(child: Pid, warned: &mut HashSet<Identity>) {
    let Some(root) = stat(child).map(|stat| stat.identity).filter(|root| !warned.contains(root))
    else {
        return;
    };
    let mut tree = vec![root];
    let mut visited = 0;
    while let Some(&parent) = tree.get(visited) {
        let found = children_of(parent.pid).into_iter().filter_map(stat);
        let found: Vec<_> = found
            .filter(|stat| stat.parent == Some(parent.pid))
            .map(|stat| stat.identity)
            .collect();
        if parent.is_current() {
            tree.extend(found);
        }
        visited += 1;
    }
    for process in tree.into_iter().filter(|&process| warned.insert(process)) {
        process.signal(Signal::TERM);
        process.signal(Signal::CONT);
    }
}

/// Kills a child, whose own children then come to us. Its group goes with it, since no fork escapes a signal to a
/// group; a group outside our session was made by a descendant, and holds only descendants.
fn kill(child: Pid) {
    let _ = kill_process(child, Signal::KILL);
    if let Some(Stat { group: Some(group), .. }) = stat(child)
        && !shares_our_session(child)
    {
        let _ = kill_process_group(group, Signal::KILL);
    }
}

impl Identity {
    fn is_current(self) -> bool {
        stat(self.pid).is_some_and(|stat| stat.identity == self)
    }

    /// A process that has gone in the meantime needs no signal, so errors are of no interest.
    fn signal(self, signal: Signal) {
        let _ = match pidfd_open(self.pid, PidfdFlags::empty()) {
            Ok(pidfd) if self.is_current() => pidfd_send_signal(pidfd, signal),
            Err(Errno::NOSYS | Errno::PERM) if self.is_current() => kill_process(self.pid, signal),
            _ => Ok(()),
        };
    }
}

fn children_of(parent: Pid) -> Vec<Pid> {
    if !fs::exists("/proc/thread-self/children").unwrap_or(false) {
        // A kernel built without CONFIG_PROC_CHILDREN.
        return pids_in("/proc").filter(|&pid| parent_of(pid) == Some(parent)).collect();
    }
    let tasks = format!("/proc/{}/task", parent.as_raw_pid());
    let lists = pids_in(&tasks).filter_map(|task| {
        fs::read_to_string(format!("{tasks}/{}/children", task.as_raw_pid())).ok()
    });
    lists.collect::<String>().split_whitespace().filter_map(parse_pid).collect()
}

fn pids_in(folder: &str) -> impl Iterator<Item = Pid> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .filter_map(|entry| parse_pid(entry.ok()?.file_name().to_str()?))
}

fn parse_pid(text: &str) -> Option<Pid> {
    text.parse().ok().filter(|&raw: &i32| raw > 0).and_then(Pid::from_raw)
}

fn stat(pid: Pid) -> Option<Stat> {
    let bytes = fs::read(format!("/proc/{}/stat", pid.as_raw_pid())).ok()?;
    // The fields follow the program's name, which may itself hold any byte.
    let after_name = bytes.rsplit(|&byte| byte == b')').next()?;
    let fields: Vec<_> = str::from_utf8(after_name).ok()?.split_whitespace().collect();
    let identity = Identity { pid, started: fields.get(19)?.parse().ok()? };
    Some(Stat { identity, parent: parse_pid(fields[1]), group: parse_pid(fields[2]) })
}
