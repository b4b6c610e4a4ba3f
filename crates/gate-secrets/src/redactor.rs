//! Redaction that knows particular values, and remembers where it is in a stream.

use std::{borrow::Cow, ffi::OsStr, ops::Range};

use crate::{
    env_file, find,
    pem::{self, OpenKey},
    prefilter::Prefilter,
    ranges, replace,
    scan::{Mode, scan},
    value,
};

const SHORTEST_VALUE: usize = 8;
/// A run of small letters or of digits is hidden only from this length, or `postgres` would vanish from every log.
const SHORTEST_PLAIN_VALUE: usize = 12;
/// From this length, a random value in a `.env` file is hidden whatever its name.
const SHORTEST_UNNAMED_VALUE: usize = 16;
const CREDENTIAL_WORDS: [&str; 11] = [
    "TOKEN",
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "PASS",
    "KEY",
    "PAT",
    "AUTH",
    "CREDENTIALS",
    "SALT",
];

/// [`redact`](crate::redact), and exact values besides. Clone one for each stream that is read line by line.
#[derive(Clone)]
pub struct Redactor {
    values: Vec<String>,
    starts: Box<Prefilter>,
    open_key: Option<OpenKey>,
}

impl Default for Redactor {
    fn default() -> Self {
        Self { values: Vec::new(), starts: Box::new(Prefilter::EMPTY), open_key: None }
    }
}

impl Redactor {
    pub fn new() -> Self {
        Self::default()
    }

    /// Hides the values of variables that are named like credentials, and secrets inside the others.
    #[must_use]
    pub fn with_env(
        mut self,
        variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) -> Self {
        for (name, value) in variables {
            self.hide_variable(&name.as_ref().to_string_lossy(), &value.as_ref().to_string_lossy());
        }
        self
    }

    /// As [`with_env`](Self::with_env) for a `.env` file, where a value that looks random is hidden under any name.
    #[must_use]
    pub fn with_env_file(mut self, bytes: &[u8]) -> Self {
        for (name, written) in env_file::entries(&String::from_utf8_lossy(bytes)) {
            let unescaped =
                written.replace("\\n", "\n").replace("\\\"", "\"").replace("\\\\", "\\");
            for value in [written, &unescaped] {
                self.hide_variable(name, value);
                if value.len() >= SHORTEST_UNNAMED_VALUE && value::is_random(value) {
                    self.hide(value);
                }
            }
        }
        self
    }

    /// Redacts a text that stands alone.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        replace(text, |text| [ranges(find(text)), self.known_values_in(text)].concat())
    }

    /// Redacts the next line of a stream, which may be in the middle of a private key.
    pub fn redact_line<'a>(&mut self, line: &'a str) -> Cow<'a, str> {
        let mut key = pem::continuation(line, &mut self.open_key);
        replace(line, |text| {
            let scan = scan(text, Mode::Output);
            self.open_key = scan.open_key.or(self.open_key);
            let mut found = ranges(scan.findings);
            found.extend(key.take());
            found.append(&mut self.known_values_in(text));
            found
        })
    }

    fn hide_variable(&mut self, name: &str, value: &str) {
        let name = name.to_ascii_uppercase();
        let has_word = name.split(['_', '-', '.']).any(|word| CREDENTIAL_WORDS.contains(&word));
        if has_word
            || ["TOKEN", "SECRET", "PASSWORD", "APIKEY"].iter().any(|word| name.ends_with(word))
        {
            let is_address = value.contains("://") && !value::is_random(value);
            if !is_address {
                self.hide(value);
            }
        }
        for finding in find(value) {
            self.hide(&value[finding.range]);
        }
    }

    /// Output comes in lines, and often as JSON, so each line of a value is hidden in both spellings.
    fn hide(&mut self, value: &str) {
        for line in value.lines().map(str::trim).filter(|line| is_worth_hiding(line)) {
            for spelling in [line.to_owned(), line.replace('\\', "\\\\").replace('"', "\\\"")] {
                if !self.values.contains(&spelling) {
                    self.starts.add(self.values.len() % Prefilter::SLOTS, spelling.as_bytes());
                    self.values.push(spelling);
                }
            }
        }
    }

    fn known_values_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let mut from = 0;
        while !self.values.is_empty()
            && let Some((at, slots)) = self.starts.next(text.as_bytes(), from)
        {
            let candidates =
                slots.flat_map(|slot| self.values[slot..].iter().step_by(Prefilter::SLOTS));
            let present =
                candidates.filter(|value| text.as_bytes()[at..].starts_with(value.as_bytes()));
            found.extend(present.map(|value| at..at + value.len()));
            from = at + 1;
        }
        found
    }
}

fn is_worth_hiding(value: &str) -> bool {
    let is_plain = value.bytes().all(|byte| byte.is_ascii_lowercase())
        || value.bytes().all(|byte| byte.is_ascii_digit());
    value.len() >= if is_plain { SHORTEST_PLAIN_VALUE } else { SHORTEST_VALUE }
        && !(value::is_path(value) || value::is_reference(value) || value::is_placeholder(value))
        && !crate::REDACTED.contains(value)
}
