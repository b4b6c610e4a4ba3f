//! Reviewers' signing keys, and what they signed.

use super::without_blobs;
use crate::{macros::record, words};

words! {
    pub enum KeyKind {
        Passkey = "passkey",
        Ssh = "ssh",
        /// An Ed25519 key that a person keeps on paper. It signs only the replacement of keys.
        Recovery = "recovery",
    }
}

record! {
    /// `SHA256:` and the hash of a public key. For an SSH key, what `ssh-keygen -l` prints.
    #[derive(PartialOrd, Ord)]
    #[serde(transparent)]
    pub struct Fingerprint {
        pub text: String,
    }

    pub struct ReviewerKey {
        pub fingerprint: Fingerprint,
        pub kind: KeyKind,
        pub name: String,
        /// A passkey's SubjectPublicKeyInfo in base64url, or else a line as OpenSSH writes it.
        pub public_key: String,
        /// A passkey's, in base64url.
        pub credential_id: Option<String>,
        /// The one origin, with its port, at which a passkey may sign.
        pub origin: Option<String>,
    }

    pub struct Signature {
        pub key: Fingerprint,
        pub kind: KeyKind,
        /// Exactly what was signed.
        pub statement: String,
        /// A passkey's signature in base64url, or else what `ssh-keygen -Y sign` writes.
        pub value: String,
        pub assertion: Option<Assertion>,
    }

    /// What a passkey signs in place of the statement itself, in base64url.
    pub struct Assertion {
        pub authenticator_data: String,
        pub client_data_json: String,
    }

    pub struct KeyEnrolled {
        pub key: ReviewerKey,
        /// By the key itself, to show that the reviewer holds it. None for a recovery key.
        pub proof: Option<Signature>,
    }

    pub struct KeyRevoked {
        pub fingerprint: Fingerprint,
    }

    /// A reviewer signed the events that come next. A decision holds its own signature.
    pub struct ActionSigned {
        pub event_count: u32,
        pub signature: Signature,
    }
}

impl std::fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.text)
    }
}

impl KeyKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Passkey => "passkey",
            Self::Ssh => "SSH key",
            Self::Recovery => "recovery key",
        }
    }
}

without_blobs!(KeyEnrolled, KeyRevoked, ActionSigned);
