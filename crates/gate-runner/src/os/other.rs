//! macOS, which has neither Landlock nor subreapers: nothing is confined, and a tree is a process group.

use std::{
    io,
    os::{fd::AsRawFd, unix::net::UnixStream},
    path::Path,
    process::Command,
    thread,
    time::Instant,
};

use gate_schema::Confinement;
use rustix::process::{
    Pid, Signal, WaitOptions, WaitStatus, kill_process_group, test_kill_process_group, waitpid,
};

use super::{GRACE, GRACE_POLL};
use crate::sandbox::Grants;

pub(crate) const OPEN_DESCRIPTORS: &str = "/dev/fd";

/// Always none: Landlock is part of Linux.
pub fn landlock_abi() -> Option<u32> {
    None
}

/// Does nothing: this system hands every orphan to its first process.
pub fn become_subreaper() -> io::Result<()> {
    Ok(())
}

pub(crate) fn is_subreaper() -> bool {
    false
}

pub(crate) fn restrain(_: &mut Command, grants: Option<&Grants>) -> io::Result<Confinement> {
    grants.map_or(Ok(Confinement::default()), |_| Err(io::ErrorKind::Unsupported.into()))
}

pub(crate) fn end_tree(command: Pid) -> Option<WaitStatus> {
    let reap = |options| Some(waitpid(Some(command), options).ok()??.1);
    let started = Instant::now();
    let mut status = None;
    let _ = kill_process_group(command, Signal::TERM);
    while test_kill_process_group(command).is_ok() {
        if started.elapsed() >= GRACE {
            let _ = kill_process_group(command, Signal::KILL);
            break;
        }
        thread::sleep(GRACE_POLL);
        status = status.or_else(|| reap(WaitOptions::NOHANG));
    }
    status.or_else(|| reap(WaitOptions::empty()))
}

/// Ends the process groups that the chosen children lead.
pub(crate) fn end_children(chosen: impl Fn(Pid) -> bool) {
    let children = pids_from(Command::new("pgrep").args(["-P", &std::process::id().to_string()]));
    for child in children.into_iter().filter(|&child| chosen(child)) {
        end_tree(child);
    }
}

pub(crate) fn parent_of(pid: Pid) -> Option<Pid> {
    pids_from(Command::new("ps").args(["-o", "ppid=", "-p", &pid.as_raw_pid().to_string()])).pop()
}

fn pids_from(command: &mut Command) -> Vec<Pid> {
    let stdout = command.output().map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&stdout)
        .split_whitespace()
        .filter_map(|pid| Pid::from_raw(pid.parse().ok()?))
        .collect()
}

#[allow(unsafe_code)]
pub(crate) fn peer_of(socket: &UnixStream) -> io::Result<Pid> {
    let mut pid: libc::pid_t = 0;
    let mut length = size_of_val(&pid) as libc::socklen_t;
    // SAFETY: `pid` and `length` outlive the call, and `length` is the size of `pid`.
    let result = unsafe {
        libc::getsockopt(
            socket.as_raw_fd(),
            libc::SOL_LOCAL,
            libc::LOCAL_PEERPID,
            (&raw mut pid).cast(),
            &mut length,
        )
    };
    Pid::from_raw(pid).filter(|_| result == 0).ok_or_else(io::Error::last_os_error)
}

/// Calls `act` with a name for `path` that fits in a socket address, by way of a symlink to its folder.
pub(crate) fn with_short_path<T>(
    path: &Path,
    act: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    let path = std::path::absolute(path)?;
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return act(&path) };
    let unique = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), &path);
    let link = Path::new("/tmp").join(format!("gate-{unique:x}"));
    std::os::unix::fs::symlink(folder, &link)?;
    let outcome = act(&link.join(name));
    std::fs::remove_file(link).and(outcome)
}

pub(crate) fn notifier(title: &str, body: &str) -> Command {
    let script =
        "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";
    let mut command = Command::new("osascript");
    command.args(["-e", script, "--", title, body]);
    command
}
