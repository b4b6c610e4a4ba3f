//! Events that exist to carry a receipt.

use super::without_blobs;
use crate::{ErrorCode, macros::record};

record! {
    /// A slow command began. Its reply comes with a later event.
    pub struct CommandClaimed {
        pub operation: String,
    }

    /// A command replied, with no other event to carry its receipt.
    pub struct CommandAnswered {
        pub operation: String,
    }

    /// A slow command failed or died after its claim.
    pub struct CommandFailed {
        pub operation: String,
        pub code: ErrorCode,
    }
}

without_blobs!(CommandClaimed, CommandAnswered, CommandFailed);
