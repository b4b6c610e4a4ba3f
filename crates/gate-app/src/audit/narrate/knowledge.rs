//! Memories, docs and workspaces.

use gate_schema::{events::*, some_of};

use super::{Narrator, Words, count, quote};

impl Narrator<'_> {
    pub(super) fn memory_saved(&self, e: &MemorySaved) -> Words {
        let replaced = match e.replaces.is_empty() {
            true => String::new(),
            false => format!(", in place of {}", some_of(&e.replaces)),
        };
        self.did(format!(
            "saved the {} {}{replaced}: {}",
            e.claim.kind,
            e.r#ref,
            quote(&e.claim.text)
        ))
    }

    pub(super) fn memory_restated(&self, e: &MemoryRestated) -> Words {
        self.noted(format!("restated {}", e.r#ref))
    }

    pub(super) fn memories_cited(&self, e: &MemoriesCited) -> Words {
        self.noted(format!("relied on {}", some_of(&e.refs)))
    }

    pub(super) fn memories_retired(&self, e: &MemoriesRetired) -> Words {
        self.did(format!("retired {}", some_of(&e.refs)))
    }

    pub(super) fn memory_pinned(&self, e: &MemoryPinned) -> Words {
        self.did(format!("{} {}", if e.pinned { "pinned" } else { "unpinned" }, e.r#ref))
    }

    pub(super) fn memory_change_proposed(&self, e: &MemoryChangeProposed) -> Words {
        self.did(format!("proposed the change {:.8} to knowledge: {}", e.id.to_string(), e.change))
    }

    pub(super) fn memory_change_decided(&self, e: &MemoryChangeDecided) -> Words {
        let verb = match e.outcome {
            ProposalOutcome::Accepted => "accepted",
            ProposalOutcome::Declined => "declined",
            ProposalOutcome::KeptBoth => "kept both claims of",
        };
        self.did(format!("{verb} the change {:.8} to knowledge", e.id.to_string()))
    }

    pub(super) fn progress_logged(&self, e: &ProgressLogged) -> Words {
        self.did(format!("logged progress on {}: {}", quote(&e.branch), quote(&e.summary)))
    }

    pub(super) fn doc_written(&self, e: &DocWritten) -> Words {
        self.did(format!("wrote the {} {}: {}", e.doc_type, e.id, quote(&e.title)))
    }

    pub(super) fn doc_appended(&self, e: &DocAppended) -> Words {
        self.did(format!("added to the doc {}", e.id))
    }

    pub(super) fn doc_archived(&self, e: &DocArchived) -> Words {
        self.did(format!("archived the doc {}", e.id))
    }

    pub(super) fn handoff_left(&self, e: &HandoffLeft) -> Words {
        let to = e.to.as_deref().map_or("every agent".to_owned(), quote);
        self.did(format!("left a note for {to}: {}", quote(&e.note)))
    }

    pub(super) fn handoffs_shown(&self, e: &HandoffsShown) -> Words {
        self.noted(format!("was handed {}", count(e.sequences.len(), "note")))
    }

    pub(super) fn knowledge_published(&self, e: &KnowledgePublished) -> Words {
        let (claims, docs) = (count(e.memories, "claim"), count(e.docs, "doc"));
        self.did(format!("published {claims} and {docs} as {}", quote(&e.name)))
    }

    pub(super) fn workspace_added(&self, e: &WorkspaceAdded) -> Words {
        let (name, keys) = (quote(&e.name), count(e.keys.len(), "publisher"));
        self.did(format!("added the workspace {name} at {}, trusting {keys}", quote(&e.location)))
    }

    pub(super) fn workspace_removed(&self, e: &WorkspaceRemoved) -> Words {
        self.did(format!("removed the workspace {}", quote(&e.name)))
    }
}
