//! The repository as a file system for `oxc_resolver`, with the links in `node_modules` that a
//! package manager would make for the workspace's own packages.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use oxc_resolver::{FileMetadata, FileSystem, ResolveError};
use rustc_hash::FxHashMap;

use super::family::Family;
use super::files::{FileId, Files};
use super::probe::Sought;
use crate::paths;

/// The repository is not at `/`, so that `../..` can leave it.
const ROOT: &str = "/repository";

#[derive(Clone, Default)]
pub(super) struct NodeFs(Option<Arc<Tree>>);

struct Tree {
    /// What it is asked is lost in the resolver's cache, so [`NodeFs::note`] asks again.
    files: Files,
    /// From `node_modules/NAME` to the package's folder.
    links: FxHashMap<String, String>,
}

pub(super) fn absolute(path: &str) -> PathBuf {
    Path::new(ROOT).join(path)
}

impl NodeFs {
    pub fn with_links(files: &Files, links: FxHashMap<String, String>) -> Self {
        Self(Some(Arc::new(Tree { files: files.view(), links })))
    }

    /// The path in the repository, after any link.
    pub fn real(&self, path: &Path) -> Option<String> {
        let path = paths::follow("", path.strip_prefix(ROOT).ok()?.to_str()?)?;
        let links = &self.0.as_ref()?.links;
        let mut prefixes = [path.as_str()].into_iter().chain(paths::ancestors(&path));
        let linked = path.contains("node_modules/").then(|| {
            prefixes.find_map(|link| {
                paths::follow(links.get(link)?, &format!(".{}", &path[link.len()..]))
            })
        });
        Some(linked.flatten().unwrap_or_else(|| path.clone()))
    }

    pub fn file(&self, path: &Path) -> Option<FileId> {
        self.0.as_ref()?.files.id(&self.real(path)?)
    }

    /// Notes a path that the resolver tried. It does not report the folders that it found.
    pub fn note(&self, files: &Files, tried: &Path) {
        // Only its first reader hears of a manifest, and a change to one makes every file stale.
        if let Some(path) = self.real(tried).filter(|it| !Family::JavaScript.is_configured_by(it)) {
            files.note(Sought::Path(&path));
            files.note(Sought::Path(paths::parent(&path)));
        }
    }

    fn is_folder(&self, path: &Path) -> Option<bool> {
        let (tree, path) = (self.0.as_ref()?, self.real(path)?);
        let name = paths::file_name(&path);
        let holds_links = name == "node_modules"
            || (name.starts_with('@') && paths::parent(&path).ends_with("node_modules"));
        Some(holds_links || tree.files.folder(&path).is_some())
    }
}

impl FileSystem for NodeFs {
    fn new() -> Self {
        Self::default()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        let text = self.0.as_ref().zip(self.file(path)).and_then(|(tree, file)| {
            let is_config = Family::JavaScript.is_configured_by(tree.files.path(file));
            is_config.then(|| tree.files.text(file)).flatten()
        });
        text.ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        if self.file(path).is_some() {
            Ok(FileMetadata::new(true, false, false))
        } else if self.is_folder(path) == Some(true) {
            Ok(FileMetadata::new(false, true, false))
        } else {
            Err(io::ErrorKind::NotFound.into())
        }
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.metadata(path)
    }

    fn read_link(&self, _: &Path) -> Result<PathBuf, ResolveError> {
        Err(io::Error::from(io::ErrorKind::InvalidInput).into())
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.to_owned())
    }
}
