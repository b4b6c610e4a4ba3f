//! Erasing a secret from the log.

use super::without_blobs;
use crate::macros::record;

record! {
    pub struct ContentRedacted {}
}

without_blobs!(ContentRedacted);
