//! File locks, which order processes and which the kernel frees when their holder dies.

use std::{
    fs::{File, TryLockError},
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use crate::{
    error::{LogError, Result},
    files, limits,
};

/// The folder of lock files beside a store.
pub struct Locks(PathBuf);

pub struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that was just forked shares the descriptor.
        let _ = self.0.unlock();
    }
}

impl Locks {
    pub fn beside(store: &Path) -> Self {
        Self(store.with_added_extension("locks"))
    }

    /// The right to write. Whoever is next holds `queue`, so a process that has just written
    /// cannot write again ahead of it.
    pub fn write(&self, deadline: Instant) -> Result<Lock> {
        let _next_in_line = self.wait_for("queue", deadline)?;
        self.wait_for("write", deadline)
    }

    /// The right to do a long job. `waiting` is called while another has it, and may give up.
    pub fn job(&self, name: &str, mut waiting: impl FnMut() -> ControlFlow<()>) -> Result<Lock> {
        let path = self.0.join(name);
        let (file, started) = (files::touch(&path)?, Instant::now());
        while !try_lock(&file, &path)? {
            if waiting().is_break() {
                return Err(LogError::Interrupted);
            }
            if started.elapsed() > limits::JOB_WAIT {
                return Err(LogError::Busy);
            }
            thread::sleep(Duration::from_millis(10));
        }
        Ok(Lock(file))
    }

    fn wait_for(&self, name: &str, deadline: Instant) -> Result<Lock> {
        let path = self.0.join(name);
        let file = files::touch(&path)?;
        if try_lock(&file, &path)? {
            return Ok(Lock(file));
        }
        let patience = deadline.checked_duration_since(Instant::now()).ok_or(LogError::Busy)?;
        // The kernel's wait has no time limit, so a thread does it. If that gets the lock after
        // we have given up, the lock is dropped with the channel.
        let (sender, receiver) = mpsc::channel();
        thread::Builder::new()
            .name("gate-log-lock".into())
            .spawn(move || drop(sender.send(file.lock().map(|()| Lock(file)))))
            .map_err(LogError::io(&path))?;
        receiver.recv_timeout(patience).map_err(|_| LogError::Busy)?.map_err(LogError::io(&path))
    }
}

fn try_lock(file: &File, path: &Path) -> Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(LogError::io(path)(error)),
    }
}
