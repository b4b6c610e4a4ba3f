//! What a reviewer writes and looks at before deciding.

use gate_log_core::Payload;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::without_blobs;
use crate::{
    BlobHash, BytePath, CommentId, EvidenceId, LineComment, NodeId, RunId, macros::record, words,
};

words! {
    /// Told by a file's first bytes, never by its name. Markup, SVG included, is text.
    pub enum Media {
        Text = "text/plain",
        Png = "image/png",
        Jpeg = "image/jpeg",
        Gif = "image/gif",
        Webp = "image/webp",
    }
}

/// The evidence that an artifact belongs to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ArtifactSource {
    Claim(EvidenceId),
    /// By name, since a check runs once in a run, however many gates use it.
    Check(String),
}

record! {
    /// With the id of an earlier draft, it replaces that one.
    pub struct CommentDrafted {
        pub id: CommentId,
        pub node_id: NodeId,
        /// The run that was on screen.
        pub run_id: RunId,
        pub comment: LineComment,
    }

    pub struct CommentDiscarded {
        pub id: CommentId,
        pub node_id: NodeId,
    }

    pub struct ArtifactStored {
        pub run_id: RunId,
        pub source: ArtifactSource,
        /// Relative to the folder in which it was left.
        pub path: BytePath,
        pub media: Media,
        pub bytes: u64,
        /// Text is UTF-8, with secrets redacted. An image is as it was.
        pub content: BlobHash,
    }
}

impl Payload for ArtifactStored {
    fn blobs(&self) -> Vec<BlobHash> {
        vec![self.content]
    }
}

without_blobs!(CommentDrafted, CommentDiscarded);
