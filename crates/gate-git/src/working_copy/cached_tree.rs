//! The staged tree, from the index's own cache of trees.
//!
//! Git trusts that cache too, and brings it up to date before `pre-commit`, all but the folders of
//! `git commit PATH`. `git write-tree` and libgit2 check and rewrite the whole index to say the same,
//! which is most of a hook's time in a large repository. Whatever is unusual gives `None`, and is
//! left to git.

use std::path::Path;

use gate_schema::ObjectId;

use super::index_file::{ID_BYTES, IndexFile};

const MAX_DEPTH: usize = 200;

/// Stores a tree object, given its content.
type Store<'a> = &'a dyn Fn(&[u8]) -> Option<ObjectId>;

struct Folder<'a> {
    name: &'a [u8],
    /// None if something in it has changed.
    tree: Option<ObjectId>,
    /// Only for one that has changed.
    folders: Vec<Self>,
}

pub fn read(index: &Path, store: Store) -> Option<ObjectId> {
    let mut index = IndexFile::open(index)?;
    let cache = index.tree_cache()?;
    let root = folder(&mut &cache[..], 0)?;
    root.tree.or_else(|| {
        index.rewind()?;
        tree(&mut index, b"", Some(&root), 0, store)
    })
}

/// A name, the number of entries (-1 if invalid) and of folders, the tree if valid, and those folders.
fn folder<'a>(cache: &mut &'a [u8], depth: usize) -> Option<Folder<'a>> {
    let name = until(0, cache).filter(|_| depth < MAX_DEPTH)?;
    let (entries, count) = (until(b' ', cache)?, until(b'\n', cache)?);
    let tree = match entries.starts_with(b"-") {
        true => None,
        false => Some(ObjectId::from_bytes(cache.split_off(..ID_BYTES)?).ok()?),
    };
    // Under a root that is valid, nothing else matters.
    let is_settled = depth == 0 && tree.is_some();
    let count: usize = if is_settled { 0 } else { str::from_utf8(count).ok()?.parse().ok()? };
    let mut folders = Vec::new();
    for _ in 0..count {
        folders.extend(Some(folder(cache, depth + 1)?).filter(|_| tree.is_none()));
    }
    Some(Folder { name, tree, folders })
}

/// Passes the entries whose paths start with `prefix`. An index is already in a tree's order.
fn tree(
    index: &mut IndexFile,
    prefix: &[u8],
    known: Option<&Folder>,
    depth: usize,
    store: Store,
) -> Option<ObjectId> {
    if let Some(cached) = known.and_then(|folder| folder.tree) {
        while index.entry().is_some_and(|entry| entry.path.starts_with(prefix)) {
            index.advance()?;
        }
        return Some(cached);
    }
    let mut content = Vec::new();
    while let Some(entry) = index.entry()
        && let Some(below) = entry.path.strip_prefix(prefix)
    {
        let Some(length) = below.iter().position(|byte| *byte == b'/') else {
            let mode = format!("{:o} ", entry.mode);
            content.extend([mode.as_bytes(), below, b"\0", &entry.id].concat());
            index.advance()?;
            continue;
        };
        let inner = entry.path[..=prefix.len() + length].to_vec();
        let name = inner.get(prefix.len()..inner.len() - 1).filter(|_| depth < MAX_DEPTH)?;
        let cached = known.and_then(|folder| folder.folders.iter().find(|it| it.name == name));
        let id = tree(index, &inner, cached, depth + 1, store)?;
        content.extend([b"40000 ", name, b"\0", id.as_bytes()].concat());
    }
    store(&content)
}

fn until<'a>(end: u8, bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let ended = bytes.split_off(..=bytes.iter().position(|byte| *byte == end)?)?;
    Some(ended.split_last()?.1)
}
