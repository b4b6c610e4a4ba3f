//! Writing chosen knowledge as a signed file.

use std::{
    fs,
    path::{Path, PathBuf},
};

use gate_attest::KeyId;
use gate_domain::knowledge::{docs, unknown_memory};
use gate_files::{Draft, Mode};
use gate_projection_knowledge::{Author, Listing};
use gate_schema::{Error, ErrorCode, Hash, ProjectId, Result, events::*};
use serde::Serialize;

use super::{
    checked_name,
    file::{MAX_BYTES, Publication, SUFFIX, SharedDoc, SharedMemory, Verified},
};
use crate::{Caller, Engine, errors::At};

/// Whatever any of these names is published.
#[derive(Debug, Default)]
pub struct Choice {
    pub memories: Vec<MemoryRef>,
    pub docs: Vec<DocId>,
    pub kinds: Vec<MemoryKind>,
    pub pinned: bool,
    /// Every doc that is not archived.
    pub all_docs: bool,
}

#[derive(Debug, Serialize)]
pub struct Published {
    pub path: PathBuf,
    /// What readers are shown when they add the workspace.
    pub key: String,
    pub memories: usize,
    pub docs: usize,
}

impl Engine {
    /// What would be published, for a reviewer to see first.
    pub fn choose_knowledge(
        &self,
        project: ProjectId,
        name: &str,
        choice: &Choice,
    ) -> Result<Publication> {
        let (name, published_at) = (checked_name(name)?, self.world().now());
        self.view(project, |view| {
            let knowledge = view.state.knowledge();
            let mut numbers = Vec::new();
            for listing in choice
                .kinds
                .iter()
                .copied()
                .map(Listing::Of)
                .chain(choice.pinned.then_some(Listing::Pinned))
            {
                numbers.extend(knowledge.numbers(listing)?);
            }
            for &named in &choice.memories {
                match knowledge.memory(named)?.ok_or_else(|| unknown_memory(named))? {
                    memory if memory.is_active() => numbers.push(memory.number),
                    _ => return Err(Error::invalid("", format!("{named} is no longer active."))),
                }
            }
            numbers.sort_unstable();
            numbers.dedup();
            let mut publication = Publication {
                name,
                publisher: String::new(),
                published_at,
                memories: Vec::new(),
                docs: Vec::new(),
            };
            for number in numbers {
                let mut memory = knowledge.numbered(number)?;
                // A reader has no use for it, and could test guesses at the code against it.
                memory.claim.source.iter_mut().for_each(|cited| cited.print = None);
                publication.memories.push(SharedMemory {
                    r#ref: memory.r#ref,
                    claim: memory.claim,
                    by: memory.by,
                    since: memory.since,
                });
            }
            choice.docs.iter().try_for_each(|id| docs::named(knowledge, *id).map(drop))?;
            let mut chosen = knowledge.docs()?;
            chosen.retain(|doc| choice.docs.contains(&doc.id) || choice.all_docs && !doc.archived);
            chosen.sort_by_key(|doc| doc.created_at);
            for doc in chosen {
                let (markdown, id, doc_type, updated_at) =
                    (knowledge.markdown(&doc)?, doc.id, doc.doc_type, doc.updated_at);
                publication.docs.push(SharedDoc {
                    id,
                    doc_type,
                    title: doc.title,
                    markdown,
                    by: doc.by,
                    updated_at,
                });
            }
            Ok(publication)
        })
    }

    /// Takes the place of this installation's earlier file of that name, and of nobody else's.
    pub fn publish_knowledge(
        &self,
        caller: &Caller,
        project: ProjectId,
        mut publication: Publication,
        folder: &Path,
    ) -> Result<Published> {
        gate_domain::require_reviewer(&caller.actor, "publish knowledge")?;
        publication.publisher = Author::of(&caller.actor.attribution(&caller.client)).author;
        let (signer, path) = (self.signer()?, folder.join(format!("{}{SUFFIX}", publication.name)));
        let text = publication.signed(&signer)?;
        if text.len() as u64 > MAX_BYTES {
            let message = format!("The file would be over {} MiB.", MAX_BYTES >> 20);
            return Err(Error::new(ErrorCode::PayloadTooLarge, message)
                .hint("Publish it in parts, each with its own `--name`."));
        }
        if path.exists()
            && !fs::read(&path)
                .is_ok_and(|bytes| Verified::read(&bytes).is_ok_and(|it| it.key == signer.key()))
        {
            let message =
                format!("{} is there, and is not as this installation signed it.", path.display());
            return Err(Error::new(ErrorCode::AlreadyExists, message)
                .hint("Give another `--name`, or delete the file."));
        }
        fs::create_dir_all(folder).at(folder)?;
        let draft = Draft::of(&path, &text, Mode::Usual).at(folder)?;
        let (memories, docs) = (publication.memories.len(), publication.docs.len());
        let recorded = KnowledgePublished {
            name: publication.name,
            memories: memories as u64,
            docs: docs as u64,
            content_hash: Hash::of(text.as_bytes()),
        };
        // First, so that nothing is ever out that the log does not know of.
        self.write(caller, |writer| writer.learn(project.chain(), &[recorded.into()]))?;
        draft.replace().at(&path)?;
        Ok(Published { path, key: KeyId::of(&signer.key()).to_string(), memories, docs })
    }
}
