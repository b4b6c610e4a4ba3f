//! Git's object ids and paths.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use crate::{
    macros::{inline_schema, record},
    words,
};

/// The id of a commit, tree or blob, with its algorithm. Hexadecimal in JSON.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub enum ObjectId {
    Sha1([u8; 20]),
    Sha256([u8; 32]),
}

#[derive(Debug, thiserror::Error)]
#[error("expected a full git object id, of 40 or 64 hexadecimal digits")]
pub struct InvalidObjectId;

impl ObjectId {
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Sha1(bytes) => bytes,
            Self::Sha256(bytes) => bytes,
        }
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self, InvalidObjectId> {
        let sha1 = bytes.try_into().map(Self::Sha1);
        sha1.or_else(|_| bytes.try_into().map(Self::Sha256)).map_err(|_| InvalidObjectId)
    }

    pub fn short(&self) -> String {
        hex::encode(&self.as_bytes()[..5])
    }

    /// Whether `text` is this id, or an abbreviation of at least seven digits.
    pub fn is_named_by(&self, text: &str) -> bool {
        text.len() >= 7 && self.to_string().starts_with(&text.to_ascii_lowercase())
    }
}

impl FromStr for ObjectId {
    type Err = InvalidObjectId;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::from_bytes(&hex::decode(text).map_err(|_| InvalidObjectId)?)
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&hex::encode(self.as_bytes()))
    }
}

impl fmt::Debug for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for ObjectId {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable() { to.collect_str(self) } else { Self::serialize(self, to) }
    }
}

impl<'de> Deserialize<'de> for ObjectId {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if from.is_human_readable() {
            String::deserialize(from)?.parse().map_err(D::Error::custom)
        } else {
            Self::deserialize(from)
        }
    }
}

inline_schema!(ObjectId, { "type": "string", "pattern": "^([0-9a-f]{40}|[0-9a-f]{64})$" });

/// A path as git and the file system have it. JSON shows bytes that are not UTF-8 as U+FFFD.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BytePath(pub Vec<u8>);

impl BytePath {
    pub fn as_path(&self) -> &std::path::Path {
        <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(&self.0).as_ref()
    }
}

impl From<&std::path::Path> for BytePath {
    fn from(path: &std::path::Path) -> Self {
        Self(path.as_os_str().as_encoded_bytes().to_vec())
    }
}

impl From<&str> for BytePath {
    fn from(path: &str) -> Self {
        Self(path.into())
    }
}

impl fmt::Display for BytePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(&self.0))
    }
}

impl fmt::Debug for BytePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        String::from_utf8_lossy(&self.0).fmt(f)
    }
}

impl Serialize for BytePath {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable() { to.collect_str(self) } else { to.serialize_bytes(&self.0) }
    }
}

impl<'de> Deserialize<'de> for BytePath {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if from.is_human_readable() {
            String::deserialize(from).map(|text| Self(text.into_bytes()))
        } else {
            Vec::deserialize(from).map(Self)
        }
    }
}

inline_schema!(BytePath, { "type": "string" });

words! {
    pub enum ChangeKind {
        Added = "added",
        Modified = "modified",
        Deleted = "deleted",
        Renamed = "renamed",
    }
}

record! {
    /// One file of a diff.
    pub struct FileChange {
        pub path: BytePath,
        pub renamed_from: Option<BytePath>,
        pub kind: ChangeKind,
        pub binary: bool,
        pub additions: u32,
        pub deletions: u32,
    }
}
