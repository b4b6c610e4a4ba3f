//! Shares the user's login file with a private home, so that a refreshed token is not lost.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::PathBuf,
    time::{Duration, Instant},
};

use gate_files::Draft;
use rustix::fs::{AtFlags, Mode, OFlags};
use serde_json::{Map, Value};

use crate::{ProviderError, home::Home, launch::Setup, reader::parse};

const MAX_FILE_BYTES: u64 = 1 << 20;
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

pub(crate) type Tokens = Map<String, Value>;

#[derive(Clone, Copy)]
pub(crate) enum Sharing {
    /// For a file that holds only tokens. A CLI that saves by renaming replaces the link; its file
    /// is then taken back, and the link restored.
    Link,
    /// For a file that can also make the CLI load code. The function brings what is safe from the
    /// private copy into the user's.
    Copy(fn(&mut Tokens, &Tokens)),
}

pub(crate) struct Login {
    user_file: PathBuf,
    /// Held open, so that the agent cannot put a link in its place.
    folder: File,
    name: &'static str,
    sharing: Sharing,
    synced: Instant,
}

impl Login {
    /// The home must have kept `name`, in case the last launch was killed with a fresh token.
    pub fn share(
        home: &Home,
        name: &'static str,
        sharing: Sharing,
        setup: &mut Setup,
    ) -> Result<(), ProviderError> {
        let Ok(user_file) = home.user.join(name).canonicalize() else {
            return home.discard(name);
        };
        let folder = File::open(&home.path).map_err(ProviderError::at(&home.path))?;
        let login = Self { user_file, folder, name, sharing, synced: Instant::now() };
        login.sync().map_err(ProviderError::at(&login.user_file))?;
        home.discard(name)?;
        login.place().map_err(ProviderError::at(&login.user_file))?;
        if matches!(sharing, Sharing::Link) {
            setup.write.push(login.user_file.clone());
        }
        setup.login = Some(login);
        Ok(())
    }

    /// Other runs need a new token at once, since the old one may be spent.
    pub fn sync_if_due(&mut self) {
        if self.synced.elapsed() >= SYNC_INTERVAL {
            self.synced = Instant::now();
            // `close` tries again, and reports.
            self.sync().ok();
        }
    }

    /// Leaves no token behind in the private home.
    pub fn close(self) -> io::Result<()> {
        self.sync()?;
        rustix::fs::unlinkat(&self.folder, self.name, AtFlags::empty()).ok();
        Ok(())
    }

    fn sync(&self) -> io::Result<()> {
        let Some((private, private_file)) = read_untrusted::<Tokens>(&self.folder, self.name)
        else {
            return Ok(());
        };
        // A user who has signed out stays signed out.
        let Some(before) = fs::read(&self.user_file).ok().and_then(|json| parse::<Tokens>(&json))
        else {
            return Ok(());
        };
        let mut after = before.clone();
        match self.sharing {
            Sharing::Copy(merge) => merge(&mut after, &private),
            Sharing::Link => {
                let newer = private_file.modified()? >= self.user_file.metadata()?.modified()?;
                if newer && before.keys().all(|key| private.contains_key(key)) {
                    after.clone_from(&private);
                }
            }
        }
        if after != before {
            let tokens = serde_json::to_vec_pretty(&after)?;
            Draft::of(&self.user_file, tokens, gate_files::Mode::PRIVATE)?.replace()?;
        }
        if matches!(self.sharing, Sharing::Link) || after != private {
            self.place()
        } else {
            Ok(())
        }
    }

    fn place(&self) -> io::Result<()> {
        let staged = format!(".{}", uuid::Uuid::new_v4());
        match self.sharing {
            Sharing::Link => rustix::fs::symlinkat(&self.user_file, &self.folder, &staged)?,
            Sharing::Copy(_) => {
                let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
                let file =
                    rustix::fs::openat(&self.folder, &staged, flags, Mode::RUSR | Mode::WUSR)?;
                File::from(file).write_all(&fs::read(&self.user_file)?)?;
            }
        }
        Ok(rustix::fs::renameat(&self.folder, &staged, &self.folder, self.name)?)
    }
}

/// Reads JSON that an agent could have replaced with a link, a pipe or something huge.
pub(crate) fn read_untrusted<T: serde::de::DeserializeOwned>(
    folder: &File,
    name: &str,
) -> Option<(T, fs::Metadata)> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::openat(folder, name, flags, Mode::empty()).ok()?);
    let metadata = file.metadata().ok().filter(fs::Metadata::is_file)?;
    let mut json = Vec::new();
    file.take(MAX_FILE_BYTES).read_to_end(&mut json).ok()?;
    Some((parse(&json)?, metadata))
}
