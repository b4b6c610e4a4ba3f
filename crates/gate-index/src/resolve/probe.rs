//! Questions about which files there are. A file's edges hold until an answer that they rest on
//! changes, and "there is no such file" is an answer too.

use super::family::Family;
use crate::paths;

/// A question, hashed. Two that collide only cause work that was not needed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Probe(pub u32);

#[derive(Clone, Copy)]
pub(super) enum Sought<'a> {
    /// Whether there is such a file or folder.
    Path(&'a str),
    /// The files directly in a folder.
    Entries(&'a str),
    /// The files of this name, in any folder.
    Named(&'a str),
    /// The files at any depth in a folder, and which modules they declare.
    Below(&'a str),
    /// The files that declare a member for a type of this name.
    Member { owner: &'a str, name: &'a str },
}

impl Sought<'_> {
    pub fn probe(self, family: Family) -> Probe {
        let (kind, first, second) = match self {
            Self::Path(path) => (0, module_of(path), ""),
            Self::Entries(folder) => (1, folder, ""),
            Self::Named(name) => (2, name, ""),
            Self::Below(folder) => (3, folder, ""),
            Self::Member { owner, name } => (4, owner, name),
        };
        // FNV-1a, since probes are stored and a library's hasher may change.
        let bytes = [family as u8, kind].into_iter().chain(first.bytes()).chain(second.bytes());
        Probe(
            bytes
                .fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)),
        )
    }
}

/// An import tries `a.py`, `a.pyi`, `a/__init__.py` and `a`, which are kept as one question.
fn module_of(path: &str) -> &str {
    let name = paths::file_name(path);
    match name.split('.').next().unwrap_or(name) {
        "__init__" | "index" => paths::parent(path),
        stem => &path[..path.len() - name.len() + stem.len()],
    }
}
