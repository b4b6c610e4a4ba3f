//! The private socket on which a run's processes reach their supervisor.

use std::{
    fs::{self, Permissions},
    io::{self, PipeReader, PipeWriter},
    iter,
    os::unix::{
        fs::{FileTypeExt, PermissionsExt},
        net::{UnixListener, UnixStream},
    },
    panic::{self, AssertUnwindSafe},
    path::{Path, PathBuf},
    sync::{Arc, PoisonError, RwLock},
    thread,
    time::Duration,
};

use rustix::{
    event::{PollFd, PollFlags, poll},
    process::getpid,
};

use crate::{
    detach::{self, Role},
    os, wire,
};

/// The largest request or reply.
pub const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// Requests handled at once; more wait their turn.
const WORKERS: usize = 4;
/// How long a worker waits for a silent peer.
const PEER_TIMEOUT: Duration = Duration::from_secs(10);
const REPLY_TIMEOUT: Duration = Duration::from_secs(600);
const MAX_ANCESTORS: usize = 4096;

type Handler = Box<dyn Fn(Vec<u8>) -> Vec<u8> + Send + Sync>;

/// Answers requests from this process and its descendants, but not from those that it started detached.
/// Dropping it waits for handlers that are running, starts no more, and removes the socket.
pub struct RunSocket {
    path: PathBuf,
    server: Arc<Server>,
    _stop_when_closed: PipeWriter,
}

struct Server {
    listener: UnixListener,
    stopped: PipeReader,
    handler: RwLock<Option<Handler>>,
}

impl RunSocket {
    /// Replaces a socket that a dead listener left. The folder may be any depth; the name may have 80 bytes.
    pub fn listen(
        path: impl AsRef<Path>,
        handler: impl Fn(Vec<u8>) -> Vec<u8> + Send + Sync + 'static,
    ) -> io::Result<Self> {
        let path = path.as_ref();
        if is_stale(path) {
            fs::remove_file(path)?;
        }
        let (stopped, stop) = io::pipe()?;
        let listener = os::with_short_path(path, |path| UnixListener::bind(path))?;
        let server =
            Arc::new(Server { listener, stopped, handler: RwLock::new(Some(Box::new(handler))) });
        let socket = Self { path: path.to_owned(), server, _stop_when_closed: stop };
        fs::set_permissions(path, Permissions::from_mode(0o600))?;
        socket.server.listener.set_nonblocking(true)?;
        for _ in 0..WORKERS {
            let server = Arc::clone(&socket.server);
            thread::Builder::new().name("run-socket".into()).spawn(move || server.work())?;
        }
        Ok(socket)
    }

    /// Sends one request and waits up to ten minutes for its reply.
    pub fn call(path: impl AsRef<Path>, request: &[u8]) -> io::Result<Vec<u8>> {
        let socket = connect(path.as_ref())?;
        socket.set_read_timeout(Some(REPLY_TIMEOUT))?;
        receive_verdict(&socket, io::ErrorKind::PermissionDenied)?;
        wire::write_frame(&socket, request, MAX_MESSAGE_BYTES)?;
        receive_verdict(&socket, io::ErrorKind::Other)?;
        wire::read_frame(&socket, MAX_MESSAGE_BYTES)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for RunSocket {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        self.server.handler.write().unwrap_or_else(PoisonError::into_inner).take();
    }
}

impl Server {
    fn work(&self) {
        loop {
            let mut watched = [
                PollFd::new(&self.stopped, PollFlags::IN),
                PollFd::new(&self.listener, PollFlags::IN),
            ];
            if poll(&mut watched, None).is_ok() && !watched[0].revents().is_empty() {
                return;
            }
            if let Ok((peer, _)) = self.listener.accept() {
                // A peer that stalls or hangs up is no concern of the others.
                let _ = self.serve(&peer);
            }
        }
    }

    fn serve(&self, peer: &UnixStream) -> io::Result<()> {
        peer.set_nonblocking(false)?;
        peer.set_read_timeout(Some(PEER_TIMEOUT))?;
        peer.set_write_timeout(Some(PEER_TIMEOUT))?;
        if !is_ours(peer)? {
            return send_verdict(
                peer,
                Err("this socket answers only the processes of its own run"),
            );
        }
        send_verdict(peer, Ok(()))?;
        match self.answer(wire::read_frame(peer, MAX_MESSAGE_BYTES)?) {
            Ok(reply) => send_verdict(peer, Ok(()))
                .and_then(|()| wire::write_frame(peer, &reply, MAX_MESSAGE_BYTES)),
            Err(reason) => send_verdict(peer, Err(&reason)),
        }
    }

    fn answer(&self, request: Vec<u8>) -> Result<Vec<u8>, String> {
        let handler = self.handler.read().unwrap_or_else(PoisonError::into_inner);
        let handler = handler.as_ref().ok_or("the run has ended")?;
        let reply = panic::catch_unwind(AssertUnwindSafe(|| handler(request)))
            .map_err(|_| "the run's supervisor failed while handling the request")?;
        wire::check_length(reply.len(), MAX_MESSAGE_BYTES).map_err(|error| error.to_string())?;
        Ok(reply)
    }
}

fn send_verdict(peer: &UnixStream, verdict: Result<(), &str>) -> io::Result<()> {
    wire::send(peer, &verdict)
}

fn receive_verdict(socket: &UnixStream, refusal: io::ErrorKind) -> io::Result<()> {
    wire::receive::<Result<(), String>>(socket)?.map_err(|reason| io::Error::new(refusal, reason))
}

fn connect(path: &Path) -> io::Result<UnixStream> {
    os::with_short_path(path, |path| UnixStream::connect(path))
}

fn is_stale(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|metadata| metadata.file_type().is_socket())
        && connect(path).is_err_and(|error| error.kind() == io::ErrorKind::ConnectionRefused)
}

fn is_ours(peer: &UnixStream) -> io::Result<bool> {
    let line =
        iter::successors(Some(os::peer_of(peer)?), |&pid| os::parent_of(pid)).take(MAX_ANCESTORS);
    Ok(line
        .take_while(|&pid| detach::role_of(pid) != Some(Role::Detached))
        .any(|pid| pid == getpid()))
}
