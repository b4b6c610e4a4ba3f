//! Finds the configs in a project or a home folder, and reads their bytes.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, ErrorKind, Read},
    path::{Path, PathBuf},
};

use gate_clients::{Base, CLIENTS, Client, Level, Location, Os};
use rustix::fs::{Mode, OFlags};

use crate::{document::Unreadable, text::matches_pattern};

pub const MAX_BYTES: u64 = 4 << 20;
const MAX_STATE_BYTES: u64 = 64 << 20;

/// A file's bytes, or why they cannot be had.
#[derive(Clone)]
pub struct Content(pub(crate) Result<Vec<u8>, Unreadable>);

/// A config, not yet parsed.
#[derive(Clone)]
pub struct Config {
    /// As the report shows it.
    pub path: String,
    /// Whether git has it, or will.
    pub tracked: bool,
    pub(crate) readers: Readers,
    pub(crate) content: Content,
}

/// The clients that read one file. Never empty.
pub(crate) type Readers = Vec<(&'static Client, &'static Location)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Links {
    Follow,
    /// For a folder that an agent can write to: nothing outside it is opened.
    StayInside,
}

impl Content {
    pub fn of(bytes: Vec<u8>) -> Self {
        Self(Ok(bytes))
    }

    pub fn refused(cause: impl Into<String>) -> Self {
        Self(Err(Unreadable::at(1, cause)))
    }

    pub fn over(limit: u64) -> Self {
        Self::refused(format!("it is over {} MiB", limit >> 20))
    }

    pub fn stray_link() -> Self {
        Self::refused("it is a link that leads nowhere, or out of the project")
    }

    /// None if there is no such file.
    pub fn in_project(root: &Path, path: &str, links: Links) -> Option<Self> {
        let inside = (links == Links::StayInside).then_some(root);
        Self::read(&root.join(path), inside, MAX_BYTES)
    }

    fn read(path: &Path, inside: Option<&Path>, limit: u64) -> Option<Self> {
        let failed =
            |error: io::Error| Self::refused(format!("opening it failed ({})", error.kind()));
        if let Err(error) = path.symlink_metadata() {
            return (!is_absent(&error)).then(|| failed(error));
        }
        let read = || {
            let Some(file) = open(path, inside)? else { return Ok(Self::stray_link()) };
            let (about, mut bytes) = (file.metadata()?, Vec::new());
            if !about.is_file() {
                return Ok(Self::refused("it is not a regular file"));
            }
            if about.len() > limit || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
                return Ok(Self::over(limit));
            }
            Ok(Self::of(bytes))
        };
        Some(read().unwrap_or_else(failed))
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Never waits for a FIFO. None if the path leads nowhere, or out of `inside`.
fn open(path: &Path, inside: Option<&Path>) -> io::Result<Option<File>> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC | OFlags::NOCTTY;
    let Ok(real) = path.canonicalize() else { return Ok(None) };
    let Some(root) = inside else {
        return Ok(Some(rustix::fs::open(&real, flags, Mode::empty())?.into()));
    };
    let root = root.canonicalize()?;
    let Ok(below) = real.strip_prefix(&root) else { return Ok(None) };
    // A name at a time, so that a link made since the path was resolved is not followed.
    let mut file = File::open(&root)?;
    for name in below {
        file = rustix::fs::openat(&file, name, flags | OFlags::NOFOLLOW, Mode::empty())?.into();
    }
    Ok(Some(file))
}

impl Config {
    /// The config that a project has at this path, if a client reads one there.
    pub fn at(path: &str, content: impl FnOnce() -> Content) -> Option<Self> {
        Self::with(path, readers_of(path), content)
    }

    /// As [`Self::at`], for a client that is started in any folder of the project.
    pub fn at_any_depth(path: &str, content: impl FnOnce() -> Content) -> Option<Self> {
        let name = path.rsplit('/').next()?;
        Self::project_paths()
            .find(|it| matches_pattern(it.rsplit('/').next().unwrap_or(it), name))?;
        let endings = std::iter::successors(Some(path), |rest| Some(rest.split_once('/')?.1));
        Self::with(path, endings.map(readers_of).find(|readers| !readers.is_empty())?, content)
    }

    /// Every path at which a client looks in a project. A `*` stands for any part of one name.
    pub fn project_paths() -> impl Iterator<Item = &'static str> {
        locations(Level::Project).map(|(_, location)| location.path)
    }

    fn with(path: &str, readers: Readers, content: impl FnOnce() -> Content) -> Option<Self> {
        (!readers.is_empty()).then(|| Self {
            path: path.into(),
            tracked: true,
            readers,
            content: content(),
        })
    }

    /// The same file as this client alone reads it.
    pub fn read_by(mut self, client: &Client) -> Option<Self> {
        self.readers.retain(|(reader, _)| reader.id == client.id);
        (!self.readers.is_empty()).then_some(self)
    }

    pub(crate) fn level(&self) -> Level {
        self.readers[0].1.base.level()
    }
}

fn readers_of(path: &str) -> Readers {
    let fits = |pattern: &str| {
        let mut names = path.split('/');
        let next_fits = |part| names.next().is_some_and(|name| matches_pattern(part, name));
        pattern.split('/').all(next_fits) && names.next().is_none()
    };
    locations(Level::Project).filter(|(_, location)| fits(location.path)).collect()
}

fn locations(level: Level) -> impl Iterator<Item = (&'static Client, &'static Location)> {
    let all = CLIENTS.iter().flat_map(|client| client.locations.iter().map(move |it| (client, it)));
    all.filter(move |(_, location)| location.base.level() == level)
}

/// The nearest folder at or above `folder` that has a `.git`.
pub fn repository_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|it| it.join(".git").exists())
}

/// `root` is absolute.
pub fn project_configs(root: &Path, links: Links) -> Vec<Config> {
    let top = repository_root(root).filter(|_| links == Links::Follow).unwrap_or(root);
    let mut found = Found::default();
    for (height, folder) in root.ancestors().take_while(|it| it.starts_with(top)).enumerate() {
        for reader in locations(Level::Project).filter(|it| height == 0 || it.1.upward) {
            for path in expand(folder, reader.1.path) {
                let below = path.strip_prefix(folder).unwrap_or(&path).display();
                found.add(format!("{}{below}", "../".repeat(height)), &path, reader);
            }
        }
    }
    found.read((links == Links::StayInside).then_some(root))
}

/// Looks under `home` in the layout of every system. If it is this user's `own`, it also looks where their
/// variables say, and in the system's folders. With a `client`, it looks only where that one would.
pub fn user_configs(home: &Path, own: bool, client: Option<&Client>) -> Vec<Config> {
    let set =
        |name: &str| std::env::var_os(name).map(PathBuf::from).filter(|it| own && it.is_absolute());
    let system = locations(Level::System).filter(|_| own);
    let mut found = Found::default();
    for reader in locations(Level::User).chain(system) {
        if client.is_some_and(|client| client.id != reader.0.id) {
            continue;
        }
        let folders = Os::ALL.into_iter().flat_map(|os| {
            let usual = reader.1.base.folder(os, home, &|_| None).filter(|_| client.is_none());
            [reader.1.base.folder(os, home, &set), usual]
        });
        for folder in std::collections::BTreeSet::from_iter(folders.flatten()) {
            let paths = match reader.1.base {
                Base::Named(_) => vec![folder],
                _ => expand(&folder, reader.1.path),
            };
            for path in paths {
                let shown = path.strip_prefix(home).map(|below| Path::new("~").join(below));
                found.add(shown.as_ref().unwrap_or(&path).display().to_string(), &path, reader);
            }
        }
    }
    found.read(None)
}

/// The paths that `pattern` may stand for. A folder that cannot be listed is given itself, to be reported.
fn expand(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let (mut paths, mut unlisted) = (vec![folder.to_owned()], Vec::new());
    for part in pattern.split('/') {
        if !part.contains('*') {
            paths.iter_mut().for_each(|path| path.push(part));
            continue;
        }
        for folder in std::mem::take(&mut paths) {
            match folder.read_dir() {
                Ok(entries) => paths.extend(
                    (entries.flatten())
                        .filter(|entry| matches_pattern(part, &entry.file_name().to_string_lossy()))
                        .map(|entry| entry.path()),
                ),
                Err(error) if is_absent(&error) => {}
                Err(_) => unlisted.push(folder),
            }
        }
    }
    [paths, unlisted].concat()
}

#[derive(Default)]
struct Found(BTreeMap<String, (PathBuf, Readers)>);

impl Found {
    fn add(&mut self, shown: String, path: &Path, reader: (&'static Client, &'static Location)) {
        let (_, readers) = self.0.entry(shown).or_insert_with(|| (path.to_owned(), Vec::new()));
        if readers.iter().all(|(client, _)| client.id != reader.0.id) {
            readers.push(reader);
        }
    }

    fn read(self, inside: Option<&Path>) -> Vec<Config> {
        let read = |(shown, (path, readers)): (String, (PathBuf, Readers))| {
            let limit = if readers[0].1.holds_state { MAX_STATE_BYTES } else { MAX_BYTES };
            let content = Content::read(&path, inside, limit)?;
            Some(Config { path: shown, tracked: false, readers, content })
        };
        self.0.into_iter().filter_map(read).collect()
    }
}
