//! Making the pending files part of the graph.

use std::collections::{BTreeSet, HashSet};

use gate_facts::FileFacts;
use gate_index::{Change, Interface};
use gate_log::{Blobs, Log};
use gate_log_core::encode;
use gate_schema::{Event, Hash, events::IndexedFile};
use rayon::prelude::*;
use rusqlite::Connection;

use crate::{
    Counts, FileId, Result, Symbol,
    model::directories_of,
    resolve::{self, Catalogue},
    storage::{Sql, decoded},
};

/// Bounds the facts that are in memory at once.
const FILES_AT_ONCE: usize = 1024;

#[derive(Default)]
struct Outline {
    interface: Option<Interface>,
    symbols: Vec<Symbol>,
    has_tests: bool,
}

/// A file as the graph had it.
struct Before {
    id: FileId,
    interface: Option<Interface>,
    symbols: Vec<Symbol>,
}

/// Gives the new counts, and a digest of the files' ids.
pub fn publish(db: &Connection, log: &Log<Event>) -> Result<(Counts, Hash)> {
    let pending: Vec<(String, Option<IndexedFile>)> =
        db.rows("SELECT path, file FROM pending", [], |row| Ok((row.get(0)?, decoded(row, 1)?)))?;
    db.run("DELETE FROM pending", [])?;
    let mut changes = Vec::with_capacity(pending.len());
    for files in pending.chunks(FILES_AT_ONCE) {
        let outlines = files.par_iter().map(|(_, file)| outline(log, file.as_ref()));
        for ((path, file), outline) in files.iter().zip(outlines.collect::<Result<Vec<_>>>()?) {
            changes.extend(replace(db, path, file.as_ref(), &outline)?);
        }
    }
    let catalogue = Catalogue::read(db)?;
    resolve::update(db, log, &catalogue, &changes)?;
    let numbers =
        db.rows("SELECT id FROM files ORDER BY path", [], |row| Ok(row.get::<_, FileId>(0)?))?;
    Ok((count(db, &catalogue)?, Hash::of(&encode(&numbers)?)))
}

fn outline(log: &Log<Event>, file: Option<&IndexedFile>) -> Result<Outline> {
    let Some(blob) = file.and_then(|file| file.facts) else { return Ok(Outline::default()) };
    let facts = FileFacts::decode(&log.get(blob)?)?;
    Ok(Outline {
        interface: Some(Interface::of(&facts)),
        symbols: Symbol::all_of(&facts),
        has_tests: facts.has_tests(),
    })
}

fn replace<'a>(
    db: &Connection,
    path: &'a str,
    file: Option<&IndexedFile>,
    outline: &Outline,
) -> Result<Option<Change<'a>>> {
    let sql = "SELECT id, interface, outlines.symbols FROM files JOIN outlines ON file = id WHERE path = ?";
    let mut before = db.rows(sql, [path], |row| {
        let interface = row.get::<_, Option<_>>(1)?.map(Interface);
        Ok(Before { id: row.get(0)?, interface, symbols: decoded(row, 2)? })
    })?;
    Ok(match (before.pop(), file) {
        (None, None) => None,
        (None, Some(file)) => {
            write(db, file, outline, &[])?;
            Some(Change::Added(path))
        }
        (Some(before), Some(file)) => {
            write(db, file, outline, &before.symbols)?;
            Some(Change::Edited { path, before: before.interface, after: outline.interface })
        }
        (Some(before), None) => {
            remove(db, &before)?;
            Some(Change::Removed(path))
        }
    })
}

fn write(db: &Connection, file: &IndexedFile, outline: &Outline, before: &[Symbol]) -> Result<()> {
    let Outline { interface, symbols, has_tests } = outline;
    let (facts, interface) = (file.facts.map(|blob| blob.0.0), interface.map(|it| it.0));
    let (size, count) = (file.size.cast_signed(), symbols.len() as u32);
    db.run(
        "INSERT INTO files (path, size, sha256, text, facts, interface, symbols, has_tests) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
         ON CONFLICT (path) DO UPDATE SET (size, sha256, text, facts, interface, symbols, has_tests) = (?2, ?3, ?4, ?5, ?6, ?7, ?8)",
        (&file.path, size, file.sha256.0, file.text.0.0, facts, interface, count, has_tests),
    )?;
    let mut id = db.prepare_cached("SELECT id FROM files WHERE path = ?")?;
    let id: FileId = id.query_row([&file.path], |row| row.get(0))?;
    let parents: Vec<_> = symbols.iter().map(|symbol| symbol.parent).collect();
    db.run("REPLACE INTO outlines VALUES (?, ?, ?)", (id, encode(&parents)?, encode(symbols)?))?;
    rename(db, id, before, symbols)
}

/// Edges into the file go when the files that had them are resolved again.
fn remove(db: &Connection, file: &Before) -> Result<()> {
    db.run("DELETE FROM files WHERE id = ?", [file.id])?;
    db.run("DELETE FROM outlines WHERE file = ?", [file.id])?;
    db.run("DELETE FROM reads WHERE file = ?", [file.id])?;
    db.run("DELETE FROM probes WHERE file = ?", [file.id])?;
    db.run("DELETE FROM links WHERE source = ?", [file.id])?;
    rename(db, file.id, &file.symbols, &[])
}

fn rename(db: &Connection, file: FileId, before: &[Symbol], after: &[Symbol]) -> Result<()> {
    let [before, after] =
        [before, after].map(|symbols| symbols.iter().map(|it| &it.name).collect::<BTreeSet<_>>());
    for name in before.difference(&after) {
        db.run("DELETE FROM names WHERE name = ? AND file = ?", (name, file))?;
    }
    let mut insert = db.prepare_cached("INSERT OR IGNORE INTO names VALUES (?, ?)")?;
    for name in after.difference(&before) {
        insert.execute((name, file))?;
    }
    Ok(())
}

fn count(db: &Connection, catalogue: &Catalogue) -> Result<Counts> {
    let sql = "SELECT count(*), ifnull(sum(symbols), 0), ifnull(sum(edges), 0) FROM files";
    let counts: (i64, i64, i64) = db.query_row(sql, [], |row| row.try_into())?;
    let [files, symbols, links] = <[i64; 3]>::from(counts).map(i64::cast_unsigned);
    let directories: HashSet<_> = catalogue.paths().flat_map(directories_of).collect();
    // Every node but the repository is contained once.
    let contained = directories.len() as u64 + files + symbols;
    Ok(Counts { files, symbols, nodes: contained + 1, edges: contained + links })
}
