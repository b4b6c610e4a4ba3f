//! Reviewers' signing keys, and what they signed.

use super::without_blobs;
use crate::macros::record;

record! {
    pub struct KeyEnrolled {}

    pub struct KeyRevoked {}

    pub struct ActionSigned {}
}

without_blobs!(KeyEnrolled, KeyRevoked, ActionSigned);
