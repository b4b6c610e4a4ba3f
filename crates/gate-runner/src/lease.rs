//! A file lock that says "someone is working on this", and that the kernel frees when they die.
//!
//! Holders lock exclusively and probes lock shared, which is how one is told from the other.

use std::{
    fs::{self, File, OpenOptions, TryLockError},
    io,
    os::{
        fd::{AsFd, BorrowedFd},
        unix::fs::{MetadataExt, OpenOptionsExt},
    },
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    thread,
};

/// An exclusive `flock`, held until every process that shares it has dropped it or died.
#[derive(Debug)]
pub struct Lease {
    file: File,
    path: PathBuf,
    shared: AtomicBool,
}

impl Lease {
    /// Takes the lease unless it is held. Creates the file and its folder.
    pub fn try_acquire(path: impl AsRef<Path>) -> io::Result<Option<Self>> {
        let path = path.as_ref();
        loop {
            let file = create(path)?;
            match file.try_lock() {
                Ok(()) if is_at(&file, path)? => return Ok(Some(Self::new(file, path))),
                Ok(()) => {}
                Err(TryLockError::WouldBlock) if has_holder(&file)? => return Ok(None),
                Err(TryLockError::WouldBlock) => thread::yield_now(),
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    /// Waits for the lease.
    pub fn acquire(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        loop {
            let file = create(path)?;
            match file.lock() {
                Ok(()) if is_at(&file, path)? => return Ok(Self::new(file, path)),
                Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
                _ => {}
            }
        }
    }

    /// Whether anyone holds the lease. Creates nothing, and never looks like a holder itself.
    pub fn is_held(path: impl AsRef<Path>) -> io::Result<bool> {
        match File::open(path) {
            Ok(file) => has_holder(&file),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// Picks up the lease that [`spawn_detached`](crate::spawn_detached) handed over. It arrives as standard input,
    /// which this replaces with `/dev/null`, so call it before starting any other process.
    pub fn inherited(path: impl AsRef<Path>) -> io::Result<Self> {
        let path = path.as_ref();
        let file = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        if !is_at(&file, path)? || file.try_lock().is_err() {
            let message = format!(
                "this process was not handed the lease {}; only Gate starts it",
                path.display()
            );
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
        Ok(Self::new(file, path))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Deletes the file, then lets go. Whoever was waiting on it notices, and locks a new one.
    pub fn remove(self) -> io::Result<()> {
        if is_at(&self.file, &self.path)? { fs::remove_file(&self.path) } else { Ok(()) }
    }

    /// The descriptor, for another process to hold too.
    pub(crate) fn share(&self) -> BorrowedFd<'_> {
        self.shared.store(true, Ordering::Relaxed);
        self.file.as_fd()
    }

    fn new(file: File, path: &Path) -> Self {
        Self { file, path: path.to_owned(), shared: AtomicBool::new(false) }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // Closing alone would leave the lock with any child that another thread has forked but not yet executed.
        if !*self.shared.get_mut() {
            let _ = self.file.unlock();
        }
    }
}

fn create(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    OpenOptions::new().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)
}

fn has_holder(file: &File) -> io::Result<bool> {
    match file.try_lock_shared() {
        Ok(()) => file.unlock().map(|()| false),
        Err(TryLockError::WouldBlock) => Ok(true),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

fn is_at(file: &File, path: &Path) -> io::Result<bool> {
    let open = file.metadata()?;
    match fs::metadata(path) {
        Ok(named) => Ok((named.dev(), named.ino()) == (open.dev(), open.ino())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error),
    }
}
