//! A reviewer's browser sessions.

use super::without_blobs;
use crate::macros::record;

record! {
    pub struct LoginLinkIssued {}

    pub struct SessionOpened {}

    pub struct SessionClosed {}
}

without_blobs!(LoginLinkIssued, SessionOpened, SessionClosed);
