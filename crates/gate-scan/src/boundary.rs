//! What may leave the crate of a config's own text.
//!
//! A report shows no value and no argument: only names, paths and hosts. Those pass through here all the same, since
//! a secret may have been pasted anywhere.

use std::{os::unix::fs::MetadataExt, sync::LazyLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use gate_secrets::REDACTED;

use crate::credentials;

const MAX_SHOWN_CHARACTERS: usize = 300;

/// Knows the secrets of every config in a scan.
pub struct Boundary(Option<AhoCorasick>);

impl Boundary {
    pub fn against<'a>(secrets: impl Iterator<Item = &'a str>) -> Self {
        // Hiding a password such as `postgres` in a package's name would only tell what it is.
        let is_plain = |it: &str| {
            it.len() < 6 || (it.len() < 12 && it.chars().all(|c| c.is_ascii_lowercase()))
        };
        let secrets: Vec<_> = secrets.filter(|secret| !is_plain(secret)).collect();
        let mut builder = AhoCorasick::builder();
        builder.match_kind(MatchKind::LeftmostLongest).ascii_case_insensitive(true);
        builder.kind(Some(AhoCorasickKind::NoncontiguousNFA));
        Self((!secrets.is_empty()).then(|| builder.build(secrets).expect("configs have a limit")))
    }

    pub fn show(&self, text: &str) -> String {
        let mut shown = String::new();
        match &self.0 {
            Some(secrets) => secrets.replace_all_with(text, &mut shown, |_, _, shown| {
                shown.push_str(REDACTED);
                true
            }),
            None => shown.push_str(text),
        }
        let mut shown = gate_secrets::redact_prose(&shown).into_owned();
        for (token, _) in credentials::vendor_tokens(text) {
            shown = shown.replace(token, REDACTED);
        }
        match shown.char_indices().nth(MAX_SHOWN_CHARACTERS) {
            Some((end, _)) => format!("{}...", &shown[..end]),
            None => shown,
        }
    }
}

/// A hash under a key that no report holds, so that a report's reader elsewhere cannot test guesses.
pub fn fingerprint(content: &[u8]) -> String {
    static KEY: LazyLock<[u8; 32]> = LazyLock::new(|| {
        // A scan stores nothing, so the key comes from what lasts as long as the system does.
        let id = std::fs::read("/etc/machine-id").unwrap_or_default();
        let made = std::fs::metadata("/etc").ok().map(|it| (it.ino(), it.created().ok()));
        let material = if id.len() < 32 { format!("{made:?}").into_bytes() } else { id };
        blake3::derive_key("gate scan 2026-12 fingerprint", &material)
    });
    blake3::keyed_hash(&KEY, content).to_hex()[..12].into()
}
