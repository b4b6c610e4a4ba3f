//! Secrets known by their place: after a telling name and `:` or `=`, or as the password in a URL.
//!
//! The text may be a line of JSON, with its quotes and newlines escaped. A value stops short of that structure, so
//! that the line still parses afterwards.

use std::ops::Range;

use crate::{
    REDACTED,
    SecretKind::{self, ApiKey, Authorization, Password, Secret, Token, UrlPassword},
    scan::{Candidate, Mode, run_end},
    value, vendor,
};

/// How a name ends, without its case, `-` and `_`.
const NAMES: [(&str, SecretKind); 14] = [
    ("token", Token),
    ("secret", Secret),
    ("password", Password),
    ("passwd", Password),
    ("passphrase", Password),
    ("apikey", ApiKey),
    ("accesskey", ApiKey),
    ("accountkey", ApiKey),
    ("secretkey", Secret),
    ("secretkeybase", Secret),
    ("privatekey", Secret),
    ("signingkey", Secret),
    ("encryptionkey", Secret),
    ("authorization", Authorization),
];
const LONGEST_NAME: usize = 16;
const SCHEMES: [&str; 7] =
    ["bearer ", "basic ", "token ", "apikey ", "bot ", "negotiate ", "ntlm "];
/// Bounds each look at the spaces and quotes around a separator.
const MAX_PADDING: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    None,
    Json,
    JsonInString,
}

/// `at` is a `:` or an `=`.
pub fn value_after(text: &str, at: usize, mode: Mode) -> Option<Candidate> {
    let rest = &text[at..];
    if rest.starts_with("://") {
        return url_password(text, at + 3, mode);
    }
    let (named, quoting) = name_before(&text.as_bytes()[..at])?;
    if rest.starts_with("::") || rest.starts_with("==") {
        return None;
    }
    let separator_end = at + if rest.starts_with(":=") || rest.starts_with("=>") { 2 } else { 1 };
    let range = value_at(text, run_end(text, separator_end, is_space), quoting)?;
    let value = &text[range.clone()];
    let is_secret = is_literal(value)
        && match mode {
            Mode::Output => {
                !matches!(value, "true" | "false" | "null" | "None" | "undefined" | "Bearer")
            }
            // After a colon a sentence may simply go on, as in "password: argon2id".
            Mode::Prose
                if rest.starts_with(':') && quoting == Quoting::None && named != Authorization =>
            {
                value::is_random(value) && !value.contains(' ')
            }
            Mode::Prose => looks_secret(value),
        };
    Some(Candidate { range, kind: is_secret.then(|| vendor::kind_of(value).unwrap_or(named)) })
}

fn is_literal(value: &str) -> bool {
    !value.starts_with(REDACTED) && !value::is_reference(value) && !value::is_placeholder(value)
}

fn looks_secret(value: &str) -> bool {
    let is_opaque =
        (value.len() >= 6 && value::mixes_letters_and_digits(value)) || value::is_random(value);
    is_opaque && !value::is_path(value) && !value.starts_with('$') && !value.contains([' ', '('])
}

fn is_space(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// The kind that the name at the end of `before` implies, and how the name is quoted.
fn name_before(before: &[u8]) -> Option<(SecretKind, Quoting)> {
    let is_padding = |byte: &&u8| matches!(byte, b' ' | b'\t' | b'"' | b'\'' | b'\\' | b']');
    let (name, padding) = before.split_at(
        before.len() - before.iter().rev().take(MAX_PADDING).take_while(is_padding).count(),
    );
    let last = name.last()?.to_ascii_lowercase();
    let (_, kind) = NAMES.iter().find(|(ending, _)| {
        ending.as_bytes()[ending.len() - 1] == last && {
            let letters =
                name.iter().rev().take(LONGEST_NAME).filter(|byte| !matches!(byte, b'-' | b'_'));
            letters.map(u8::to_ascii_lowercase).take(ending.len()).eq(ending.bytes().rev())
        }
    })?;
    let quoting = match padding {
        [b'"', ..] => Quoting::Json,
        [b'\\', ..] => Quoting::JsonInString,
        _ => Quoting::None,
    };
    Some((*kind, quoting))
}

fn value_at(text: &str, at: usize, quoting: Quoting) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let quote_at = run_end(text, at, |byte| byte == b'\\');
    // An even number of backslashes escape one another, and leave the quote to close the string around them.
    let opens = quote_at == at || (quote_at - at) % 2 == 1;
    if opens && matches!(bytes.get(quote_at), Some(b'"' | b'\'' | b'`')) {
        if quoting != Quoting::Json && ends_json_string(&bytes[at..]) {
            return None;
        }
        let start = after_scheme(text, quote_at + 1);
        return Some(start..quoted_end(bytes, start, &bytes[at..=quote_at]));
    }
    // An object, a list or a YAML block, unless it reads as a password that happens to start like one.
    let opens_structure = matches!(bytes[at..], [b'{' | b'[' | b'(' | b'|' | b'>', ..])
        && (quoting != Quoting::None || !bytes.get(at + 1).is_some_and(u8::is_ascii_alphanumeric));
    let is_json_number =
        quoting != Quoting::None && matches!(bytes[at..], [b'0'..=b'9' | b'-', ..]);
    let is_json_word = quoting != Quoting::None
        && ["true", "false", "null"].iter().any(|word| text[at..].starts_with(word));
    if opens_structure || is_json_number || is_json_word {
        return None;
    }
    let start = after_scheme(text, at);
    let end =
        (start..bytes.len()).find(|&index| ends_bare_value(&bytes[index..])).unwrap_or(bytes.len());
    Some(start..start + text[start..end].trim_end_matches([',', ';', ')', '}']).len())
}

fn after_scheme(text: &str, at: usize) -> usize {
    let starts = |scheme: &&str| {
        text.get(at..at + scheme.len()).is_some_and(|head| head.eq_ignore_ascii_case(scheme))
    };
    SCHEMES.into_iter().find(starts).map_or(at, |scheme| run_end(text, at + scheme.len(), is_space))
}

fn ends_json_string(rest: &[u8]) -> bool {
    matches!(rest, [b'"'] | [b'"', b',' | b'}' | b']' | b':', ..])
}

/// A value whose quote is never closed ends with its line.
fn quoted_end(bytes: &[u8], mut at: usize, quote: &[u8]) -> usize {
    while at < bytes.len() {
        let rest = &bytes[at..];
        if rest.starts_with(quote) || ends_json_string(rest) || matches!(rest[0], b'\n' | b'\r') {
            break;
        }
        at += match rest {
            // Within escaped quotes, an escape is itself escaped.
            [b'\\', b'\\', b'\\', b'\\' | b'"', ..] if quote.len() > 1 => 4,
            [b'\\', b'\\' | b'"' | b'\'', ..] => 2,
            _ => 1,
        };
    }
    at
}

fn ends_bare_value(rest: &[u8]) -> bool {
    match rest {
        [b'\\', b'n' | b'r' | b't' | b'u' | b'"' | b'\\', ..]
        | [b'"' | b'\'' | b'`' | b'\0'..=b' ', ..] => true,
        // These can be in a password, so they end it only when another `name=` follows.
        [b'&' | b';' | b',', next @ ..] => {
            let is_name =
                |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b' ');
            next.get(next.iter().take(MAX_PADDING).take_while(is_name).count()) == Some(&b'=')
        }
        _ => false,
    }
}

fn url_password(text: &str, start: usize, mode: Mode) -> Option<Candidate> {
    let end = run_end(text, start, |byte| byte > b' ' && !b"/?\"'`\\<>".contains(&byte));
    let (user_info, _) = text[start..end].rsplit_once('@')?;
    let (user, password) = user_info.split_once(':')?;
    if let Some(kind) = vendor::kind_of(user) {
        return Some(Candidate { range: start..start + user_info.len(), kind: Some(kind) });
    }
    let range = start + user.len() + 1..start + user_info.len();
    let is_secret = is_literal(password) && (mode == Mode::Output || !is_throwaway(user, password));
    Some(Candidate {
        range,
        kind: is_secret.then(|| vendor::kind_of(password).unwrap_or(UrlPassword)),
    })
}

/// The logins that examples and local test databases use.
fn is_throwaway(user: &str, password: &str) -> bool {
    password == user
        || password.starts_with('$')
        || matches!(password, "password" | "pass" | "test")
}
