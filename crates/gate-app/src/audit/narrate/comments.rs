//! What a reviewer writes and looks at before deciding.

use gate_schema::events::{ArtifactStored, CommentDiscarded, CommentDrafted};

use super::{Narrator, Words};

impl Narrator<'_> {
    pub(super) fn comment_drafted(&self, _event: &CommentDrafted) -> Words {
        self.did("TODO".into())
    }

    pub(super) fn comment_discarded(&self, _event: &CommentDiscarded) -> Words {
        self.did("TODO".into())
    }

    pub(super) fn artifact_stored(&self, _event: &ArtifactStored) -> Words {
        self.did("TODO".into())
    }
}
