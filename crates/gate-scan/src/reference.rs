//! Finds references to values that are kept elsewhere, in any client's syntax.

use std::ops::Range;

use gate_clients::Reference::{self, *};

pub struct Found<'a> {
    pub range: Range<usize>,
    /// None for what no client expands: `$(command)`, and the templates of other tools.
    pub syntax: Option<Reference>,
    /// Of a variable, an input or a file.
    pub name: &'a str,
    pub default: Option<&'a str>,
}

pub fn find(text: &str) -> Vec<Found<'_>> {
    let (mut found, mut at) = (Vec::new(), 0);
    // Once one bracket has no end, seeking the end of each later one would take quadratic time.
    let mut unclosed = 0;
    while let Some(start) = text[at..].find(['$', '{', '%']).map(|offset| at + offset) {
        let rest = &text[start..];
        let starts_word = !text[..start].ends_with(char::is_alphanumeric);
        let bracketed = ["${", "$(", "{env:", "{file:", "{{"].iter().any(|it| rest.starts_with(it));
        let one = match bracketed {
            true if unclosed < 8 => in_brackets(rest),
            false if starts_word => bare(rest),
            _ => None,
        };
        unclosed += usize::from(bracketed && one.is_none());
        at = start + one.as_ref().map_or(1, |one| one.range.end);
        found.extend(one.map(|one| Found { range: start..at, ..one }));
    }
    found
}

/// The text at the same length, with each reference blanked so that its punctuation divides nothing.
pub fn mask(text: &str) -> String {
    let mut masked = text.to_owned();
    for Found { range, .. } in find(text) {
        masked.replace_range(range.clone(), &"_".repeat(range.len()));
    }
    masked
}

/// Splits at the separators that lie outside references.
pub fn split<'a>(text: &'a str, separators: &[char]) -> Vec<&'a str> {
    let mut start = 0;
    let piece = |masked: &str| {
        start += masked.len() + 1;
        &text[start - masked.len() - 1..start - 1]
    };
    mask(text).split(separators).map(piece).collect()
}

fn in_brackets(text: &str) -> Option<Found<'_>> {
    let (open, close) = if text.starts_with("$(") { (b'(', b')') } else { (b'{', b'}') };
    let (start, mut depth) = (usize::from(text.starts_with('$')), 0);
    let end = (start..text.len()).find(|at| {
        let byte = text.as_bytes()[*at];
        depth += i32::from(byte == open) - i32::from(byte == close);
        depth == 0
    })?;
    let inside = &text[start + 1..end];
    let found = |syntax, name, default| Some(Found { range: 0..end + 1, syntax, name, default });
    if open == b'(' || inside.starts_with('{') {
        return found(None, "", None);
    }
    let with_default = inside.split_once(":-").or(inside.split_once(":="));
    let (head, default) = with_default.map_or((inside, None), |(head, it)| (head, Some(it)));
    let (syntax, name) = match (start, head.split_once(':')) {
        (0, Some(("env", name))) => (Env, name),
        (0, Some((_, name))) => (File, name),
        (_, Some(("env" | "localEnv" | "containerEnv", name))) => (DollarEnv, name),
        (_, Some(("file", name))) => (DollarFile, name),
        (_, Some(("input", name))) => (Input, name),
        _ => (if default.is_some() { BracedWithDefault } else { Braced }, head),
    };
    found(Some(syntax), name, default)
}

/// `$NAME`, `$env:NAME` or `%NAME%`. A password may start with `$` too, so a name keeps to one case.
fn bare(text: &str) -> Option<Found<'_>> {
    let (sign, rest) = text.split_at(if text.starts_with("$env:") { 5 } else { 1 });
    let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
    let is_name = name.starts_with(|first: char| !first.is_ascii_digit());
    let has = |test: fn(&u8) -> bool| name.as_bytes().iter().any(test);
    let in_one_case =
        !has(u8::is_ascii_lowercase) || !has(|it| it.is_ascii_uppercase() || it.is_ascii_digit());
    let (syntax, length) = match sign {
        "$" if is_name && in_one_case => (Some(Bare), 1 + name.len()),
        "$env:" if is_name => (None, 5 + name.len()),
        "%" if is_name && name.len() > 2 && rest[name.len()..].starts_with('%') => {
            (Some(Percent), 2 + name.len())
        }
        _ => return None,
    };
    Some(Found { range: 0..length, syntax, name, default: None })
}
