//! What a reviewer writes and looks at before deciding.

use super::without_blobs;
use crate::macros::record;

record! {
    pub struct CommentDrafted {}

    pub struct CommentDiscarded {}

    pub struct ArtifactStored {}
}

without_blobs!(CommentDrafted, CommentDiscarded, ArtifactStored);
