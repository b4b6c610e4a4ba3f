//! Reading a workspace's files, and searching them.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
};

use gate_attest::KeyId;
use gate_domain::knowledge::line;
use gate_projection_knowledge::{Section, entry_of, sections};
use gate_recall::HeldIndex;
use gate_schema::{Hash, Result, events::*};

use super::file::{MAX_BYTES, MAX_FILES, SUFFIX, Verified};
use crate::{
    Engine,
    knowledge::{
        recall::{DocHit, Recalled, Search},
        views::{Citation, DocSummary, DocView, HitMarks, MemoryHit},
    },
};

/// How far below a location its files may be. They may be in it, or in one of its folders.
pub(super) const MAX_DEPTH: usize = 2;

/// One file, ready to be searched.
pub(super) struct Shelf {
    pub file: Verified,
    memories: HeldIndex,
    /// Each with the position of its doc.
    sections: Vec<(usize, Section)>,
    docs: HeldIndex,
}

#[derive(Default)]
pub(super) struct Contents {
    pub shelves: Vec<Arc<Shelf>>,
    pub problems: Vec<String>,
}

/// The files of the publishers whom a reviewer has trusted.
pub(super) fn open(engine: &Engine, workspace: &WorkspaceAdded) -> Contents {
    let folder = match workspace.kind {
        WorkspaceKind::Folder => PathBuf::from(&workspace.location),
        WorkspaceKind::Git => engine.copy_of(&workspace.name),
    };
    let mut contents = read_all(&folder);
    for stranger in
        contents.shelves.extract_if(.., |shelf| !workspace.keys.contains(&shelf.file.key))
    {
        contents.problems.push(format!(
            "A file is left out: its key, {}, is not trusted. A reviewer who knows it adds the workspace again.",
            KeyId::of(&stranger.file.key)
        ));
    }
    contents
}

/// Every file that verifies, whoever signed it.
pub(super) fn read_all(location: &Path) -> Contents {
    let mut contents = Contents::default();
    let mut walk = ignore::WalkBuilder::new(location);
    walk.standard_filters(false).max_depth(Some(MAX_DEPTH)).sort_by_file_path(Ord::cmp);
    let mut files = 0;
    for entry in walk.filter_entry(|entry| entry.file_name() != ".git").build() {
        match entry {
            Ok(entry) if entry.file_name().to_string_lossy().ends_with(SUFFIX) => {
                let name = line(&entry.file_name().to_string_lossy());
                files += 1;
                if files > MAX_FILES {
                    contents.problems.push(format!("Only the first {MAX_FILES} files are read."));
                    break;
                }
                match shelf(entry.path()) {
                    Ok(shelf) => contents.shelves.push(shelf),
                    Err(why) => contents.problems.push(format!("{name} is left out: {why}.")),
                }
            }
            Err(_) if !location.exists() => {
                contents.problems.push("Its location cannot be found.".to_owned())
            }
            _ => {}
        }
    }
    contents
}

/// A file is verified and indexed again only once its bytes have changed.
fn shelf(path: &Path) -> Result<Arc<Shelf>, String> {
    static KNOWN: Mutex<BTreeMap<PathBuf, (Hash, Arc<Shelf>)>> = Mutex::new(BTreeMap::new());
    let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let bytes = read(path).map_err(|error| error.to_string())?;
    let hash = Hash::of(&bytes);
    if let Some((_, shelf)) = known().get(path).filter(|(then, _)| *then == hash) {
        return Ok(shelf.clone());
    }
    let file = Verified::read(&bytes)?;
    let (docs, memories) = (&file.publication.docs, &file.publication.memories);
    let parts = docs
        .iter()
        .enumerate()
        .flat_map(|(at, doc)| sections(&doc.markdown).into_iter().map(move |it| (at, it)));
    let sections: Vec<_> = parts.collect();
    let docs = sections.iter().map(|(at, section)| section.entry(&docs[*at].title)).collect();
    let memories = memories.iter().map(|memory| entry_of(&memory.claim)).collect();
    let shelf = Arc::new(Shelf { file, memories, sections, docs });
    known().insert(path.to_owned(), (hash, shelf.clone()));
    Ok(shelf)
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    match fs::metadata(path)? {
        found if !found.is_file() => return Err(io::Error::other("it is not a file")),
        found if found.len() > MAX_BYTES => {
            return Err(io::Error::other(format!("it is over {} MiB", MAX_BYTES >> 20)));
        }
        _ => {}
    }
    let mut bytes = Vec::new();
    fs::File::open(path)?.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A shelf, with the name of its workspace.
type Named = (String, Arc<Shelf>);

fn every_shelf(engine: &Engine) -> Result<(Vec<Named>, Vec<String>)> {
    let (mut all, mut warnings) = (Vec::new(), Vec::new());
    for workspace in engine.workspaces()? {
        let Contents { shelves, problems } = open(engine, &workspace);
        all.extend(shelves.into_iter().map(|shelf| (workspace.name.clone(), shelf)));
        warnings.extend(problems.iter().map(|problem| format!("{}: {problem}", workspace.name)));
    }
    Ok((all, warnings))
}

pub(in crate::knowledge) fn recall(engine: &Engine, search: &Search) -> Result<Recalled> {
    let (shelves, warnings) = every_shelf(engine)?;
    let marks = |at: usize, weak| HitMarks {
        weak,
        shared: true,
        workspace: Some(shelves[at].0.clone()),
        ..HitMarks::default()
    };
    let indexes: Vec<_> = shelves.iter().map(|(_, shelf)| &shelf.memories).collect();
    let found = search.among(&indexes, &[], search.memories, |place| {
        let memory = &shelves[place.index].1.file.publication.memories[place.entry as usize];
        Ok(Some(((place.index, memory), search.worth(&memory.claim, memory.since))))
    })?;
    let hits = found.into_iter().map(|gate_recall::Hit { found: (at, it), weak }| {
        MemoryHit::of_claim(
            it.r#ref,
            it.claim.clone(),
            (it.by.clone(), it.since),
            None,
            marks(at, weak),
        )
    });
    let indexes: Vec<_> = shelves.iter().map(|(_, shelf)| &shelf.docs).collect();
    let docs = search.docs_in(&indexes, |place| {
        let shelf = &shelves[place.index].1;
        let (at, section) = &shelf.sections[place.entry as usize];
        let doc = &shelf.file.publication.docs[*at];
        Ok(DocHit::of(
            doc.id,
            doc.doc_type,
            doc.title.clone(),
            section,
            doc.by.clone(),
            marks(place.index, false),
        ))
    })?;
    Ok(Recalled { hits: hits.collect(), docs, warnings, ..Recalled::default() })
}

pub(in crate::knowledge) fn doc(engine: &Engine, id: DocId) -> Result<Option<DocView>> {
    Ok(every_shelf(engine)?.0.into_iter().find_map(|(workspace, shelf)| {
        let doc = shelf.file.publication.docs.iter().find(|doc| doc.id == id)?;
        let summary = DocSummary {
            id,
            doc_type: doc.doc_type,
            title: doc.title.clone(),
            branch: None,
            parent_id: None,
            source_ref: None,
            citation: Citation::Unchecked,
            by: doc.by.clone(),
            appended_by: Vec::new(),
            archived: false,
            updated_at: doc.updated_at,
            shared: true,
            workspace: Some(workspace),
        };
        Some(DocView { summary, markdown: doc.markdown.clone() })
    }))
}
