//! A reviewer's browser sessions. Secrets are stored only as their BLAKE3 hashes.

use super::without_blobs;
use crate::{Hash, SessionId, Timestamp, TokenId, macros::record};

record! {
    /// Whoever shows the link's secret first, and in time, opens the session.
    pub struct LoginLinkIssued {
        pub session_id: SessionId,
        /// The name under which the session's decisions are recorded.
        pub reviewer: String,
        /// The token that proved the reviewer, if one did. Revoking it ends the session.
        pub token_id: Option<TokenId>,
        pub link_hash: Hash,
        pub expires_at: Timestamp,
    }

    pub struct SessionOpened {
        pub session_id: SessionId,
        /// Of the cookie, which lets a browser read.
        pub cookie_hash: Hash,
        /// Of the secret that only Gate's origin holds, which a change needs as well.
        pub key_hash: Hash,
        pub expires_at: Timestamp,
    }

    pub struct SessionClosed {
        pub session_id: SessionId,
    }
}

without_blobs!(LoginLinkIssued, SessionOpened, SessionClosed);
