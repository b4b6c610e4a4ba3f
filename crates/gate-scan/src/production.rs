//! Signs that a server points at production.

use crate::{
    credentials::Held,
    entry::Entry,
    text::{is_one_of, words},
};

const WORDS: &[&str] = &["prod", "production", "prd", "live"];

pub struct Indicator {
    /// What has it, as the subject of a sentence.
    pub place: String,
    /// None if it is part of a secret.
    pub word: Option<&'static str>,
    pub line: u32,
}

pub fn find(entry: &Entry, held: &[Held]) -> Option<Indicator> {
    let check = |text: &str, place: &dyn Fn() -> String, line| {
        let word = word_in(text)?;
        let mut secrets = held.iter().filter_map(Held::secret);
        let is_secret =
            secrets.any(|secret| word_in(secret) == Some(word) && text.contains(secret));
        Some(Indicator { place: place(), word: (!is_secret).then_some(word), line })
    };
    let in_env = entry.env.iter().chain(&entry.variables).find_map(|pair| {
        let place = || format!("env {}", pair.name);
        check(pair.name, &place, pair.line).or_else(|| check(pair.value, &place, pair.line))
    });
    // A Zed extension has these in place of variables.
    let mut settings = entry.node.get("settings").into_iter().flat_map(|it| it.fields());
    check(entry.name, &|| "its name".into(), entry.line)
        .or_else(|| entry.urls.iter().find_map(|it| check(it.value, &|| "its URL".into(), it.line)))
        .or_else(|| {
            entry.argv.iter().find_map(|it| check(&it.text, &|| "its command line".into(), it.line))
        })
        .or(in_env)
        .or_else(|| {
            entry
                .headers
                .iter()
                .find_map(|it| check(it.value, &|| format!("header {}", it.name), it.line))
        })
        .or_else(|| {
            settings.find_map(|it| check(it.node.text()?, &|| format!("field {}", it.key), it.line))
        })
}

/// A payment key in live mode, such as `sk_live_`, has the word too.
fn word_in(text: &str) -> Option<&'static str> {
    let before = std::iter::once("").chain(words(text));
    let mut candidates =
        words(text).zip(before).filter(|(_, before)| !is_one_of(before, &["non", "pre"]));
    candidates.find_map(|(word, _)| WORDS.iter().copied().find(|it| it.eq_ignore_ascii_case(word)))
}
