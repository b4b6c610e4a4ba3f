//! A repository's links are its author's, so a write in it must follow none to the outside.

use std::path::{Component, Path, PathBuf};

/// `path` need not exist yet.
pub fn leads_out_of(root: &Path, path: &Path) -> bool {
    real(root).zip(real(path)).is_none_or(|(root, path)| !path.starts_with(root))
}

/// As much of it as exists, with no links.
fn real(path: &Path) -> Option<PathBuf> {
    path.ancestors().find_map(|it| it.canonicalize().ok())
}

/// Resolves `..` by the path's text alone, so no link is followed.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(plain.pop()),
            part => plain.push(part),
        }
    }
    plain
}
