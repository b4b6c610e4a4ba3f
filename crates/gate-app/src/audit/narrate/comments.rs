//! What a reviewer writes and looks at before deciding.

use gate_schema::events::{ArtifactSource, ArtifactStored, CommentDiscarded, CommentDrafted};

use super::{Narrator, Words, count, detail, quote};

impl Narrator<'_> {
    pub(super) fn comment_drafted(&self, event: &CommentDrafted) -> Words {
        let (path, line) = (quote(&event.comment.path.to_string()), event.comment.line);
        let step = self.key(&event.node_id);
        self.noted(format!("drafted a comment on line {line} of {path}, for {step}"))
    }

    pub(super) fn comment_discarded(&self, event: &CommentDiscarded) -> Words {
        self.noted(format!("discarded a drafted comment for {}", self.key(&event.node_id)))
    }

    pub(super) fn artifact_stored(&self, event: &ArtifactStored) -> Words {
        let source = match &event.source {
            ArtifactSource::Claim(_) => "a claim".to_owned(),
            ArtifactSource::Check(name) => format!("the check {}", quote(name)),
        };
        let (path, size) = (quote(&event.path.to_string()), count(event.bytes, "byte"));
        detail(format!("Gate stored {path}, of {size}, from {source}."))
    }
}
