//! Signatures on a chain's head.

use super::without_blobs;
use crate::macros::record;

record! {
    pub struct SignerEnrolled {}

    pub struct CheckpointSigned {}

    pub struct RestoreRecorded {}
}

without_blobs!(SignerEnrolled, CheckpointSigned, RestoreRecorded);
