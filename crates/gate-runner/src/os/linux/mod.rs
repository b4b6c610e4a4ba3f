mod confine;
mod tree;

use std::{
    io,
    os::{fd::AsRawFd, unix::net::UnixStream},
    path::{Path, PathBuf},
    process::Command,
};

use rustix::{
    fs::{Mode, OFlags, open},
    process::Pid,
};

pub use confine::landlock_abi;
pub(crate) use confine::restrain;
pub use tree::become_subreaper;
pub(crate) use tree::{end_children, end_tree, is_subreaper, parent_of};

pub(crate) const OPEN_DESCRIPTORS: &str = "/proc/self/fd";

/// A peer outside our pid namespace has pid 0, which the type that rustix returns for this cannot hold.
#[allow(unsafe_code)]
pub(crate) fn peer_of(socket: &UnixStream) -> io::Result<Pid> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut length = size_of_val(&peer) as libc::socklen_t;
    // SAFETY: `peer` and `length` outlive the call, and `length` is the size of `peer`.
    let result = unsafe {
        libc::getsockopt(
            socket.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_PEERCRED,
            (&raw mut peer).cast(),
            &mut length,
        )
    };
    if result != 0 {
        return Err(io::Error::last_os_error());
    }
    Pid::from_raw(peer.pid).ok_or_else(|| io::ErrorKind::PermissionDenied.into())
}

/// Calls `act` with a name for `path` that fits in a socket address, however deep its folder is.
pub(crate) fn with_short_path<T>(
    path: &Path,
    act: impl FnOnce(&Path) -> io::Result<T>,
) -> io::Result<T> {
    let path = std::path::absolute(path)?;
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return act(&path) };
    let folder = open(folder, OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
    act(&PathBuf::from(OPEN_DESCRIPTORS).join(folder.as_raw_fd().to_string()).join(name))
}

pub(crate) fn notifier(title: &str, body: &str) -> Command {
    // Notification servers read the body as markup, and notify-send expands backslashes in it.
    let body =
        body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\\', "\\\\");
    let mut command = Command::new("notify-send");
    command.args(["--app-name=Gate", "--", title, &body]);
    command
}
