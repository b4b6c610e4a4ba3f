//! Signatures on a chain's head.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use uuid::Uuid;

use super::without_blobs;
use crate::{
    Hash,
    macros::{inline_schema, record},
};

/// Declares a fixed number of bytes: those bytes after their count in storage, hexadecimal in JSON.
macro_rules! fixed_bytes {
    ($(#[$meta:meta])* $name:ident, $length:literal, $pattern:literal) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name(pub [u8; $length]);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&hex::encode(self.0))
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                if to.is_human_readable() { to.collect_str(self) } else { to.serialize_bytes(&self.0) }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                let bytes = match from.is_human_readable() {
                    true => hex::decode(String::deserialize(from)?).map_err(D::Error::custom)?,
                    false => Vec::deserialize(from)?,
                };
                let wrong_length = |_| D::Error::custom(concat!("expected ", $length, " bytes"));
                bytes.try_into().map(Self).map_err(wrong_length)
            }
        }

        inline_schema!($name, { "type": "string", "pattern": $pattern });
    };
}

fixed_bytes! {
    /// The public half of an installation's Ed25519 key.
    InstallationKey, 32, "^[0-9a-f]{64}$"
}

fixed_bytes! { InstallationSignature, 64, "^[0-9a-f]{128}$" }

record! {
    /// The chain's later checkpoints may be by this key.
    pub struct SignerEnrolled {
        pub key: InstallationKey,
    }

    /// Signs the event just before it, and through that event's hash all earlier ones.
    pub struct CheckpointSigned {
        pub sequence: u64,
        pub hash: Hash,
        pub key: InstallationKey,
        pub signature: InstallationSignature,
    }

    /// A reviewer went back to an earlier copy of the store, and gave up what followed it.
    pub struct RestoreRecorded {
        /// None if the reviewer had already put the copy in place.
        pub backup_sha256: Option<String>,
        /// The installation's chain lists those of every chain, and a project's its own.
        pub lost: Vec<ChainHead>,
    }

    /// Where a chain stood at some time.
    #[derive(Copy)]
    pub struct ChainHead {
        pub chain: Uuid,
        pub sequence: u64,
        pub hash: Hash,
    }
}

without_blobs!(SignerEnrolled, CheckpointSigned, RestoreRecorded);
