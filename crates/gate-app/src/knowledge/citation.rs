//! Whether the code that a memory rests on is still as it was.

use std::{
    fs::File,
    io::Read,
    path::{Component, Path},
};

use gate_facts::Language;
use gate_files::without_dots;
use gate_schema::{
    Hash,
    events::{CitedCode, CodePrint},
};
use rustix::fs::{Mode, OFlags, openat};

use super::{checkout::Checkout, views::Citation};

const MAX_FILE_BYTES: u64 = 2 << 20;

enum Part<'a> {
    Whole,
    Lines(usize, usize),
    Symbol(&'a str),
}

/// Fingerprints what a caller names, from the checkout's root or else from its own folder.
pub(super) fn take(checkout: &Checkout, source_ref: Option<&str>) -> Option<CitedCode> {
    let given = gate_domain::knowledge::line(source_ref?);
    let (path, part) = parse(&given);
    let found = [&checkout.root, &checkout.folder].into_iter().find_map(|base| {
        let relative =
            without_dots(&base.join(path)).strip_prefix(&checkout.root).ok()?.to_str()?.to_owned();
        let text = read(&checkout.root, &relative).ok()?;
        let print = print(&select(&relative, &text, &part)?)?;
        Some(CitedCode { source_ref: relative + &given[path.len()..], print: Some(print) })
    });
    found.or((!given.is_empty()).then_some(CitedCode { source_ref: given, print: None }))
}

pub(super) fn check(root: &Path, cited: &CitedCode) -> Citation {
    let Some(then) = cited.print.as_ref().filter(|_| root.is_dir()) else {
        return Citation::Unchecked;
    };
    let (path, part) = parse(&cited.source_ref);
    let text = match read(root, path) {
        Ok(text) => text,
        Err(verdict) => return verdict,
    };
    let is_same = match part {
        Part::Lines(..) => {
            let lines = significant(text.lines());
            let mut places = lines.windows((then.lines as usize).max(1));
            places.any(|it| {
                Hash::of(it[0].as_bytes()) == then.opening && print(it).as_ref() == Some(then)
            })
        }
        Part::Whole | Part::Symbol(_) => match select(path, &text, &part) {
            Some(lines) => print(&lines).as_ref() == Some(then),
            None => return Citation::Gone,
        },
    };
    if is_same { Citation::Same } else { Citation::Changed }
}

/// `PATH`, `PATH:12`, `PATH:12-30`, `PATH#L12-L30` or `PATH:SYMBOL`.
fn parse(source_ref: &str) -> (&str, Part<'_>) {
    let Some((path, rest)) = source_ref.split_once([':', '#']) else {
        return (source_ref, Part::Whole);
    };
    let rest = rest.trim_start_matches(':');
    let (first, last) = rest.split_once('-').unwrap_or((rest, rest));
    match [first, last].map(|line| line.trim_start_matches('L').parse()) {
        [Ok(first), Ok(last)] => (path, Part::Lines(first, last)),
        _ => (path, Part::Symbol(rest)),
    }
}

/// A name stands for every symbol that has it, such as each overload.
fn select<'a>(path: &str, text: &'a str, part: &Part) -> Option<Vec<&'a str>> {
    let between = |first: usize, last: usize| text.lines().take(last).skip(first.saturating_sub(1));
    match *part {
        Part::Whole => Some(significant(text.lines())),
        Part::Lines(first, last) => Some(significant(between(first, last))),
        Part::Symbol(name) => {
            let facts = gate_index::extract(Language::of_path(path)?, text.as_bytes());
            let ending = format!(".{}", name.trim_end_matches("()").replace("::", "."));
            let symbols = facts.symbols.iter().zip(facts.symbol_keys());
            let named =
                symbols.filter(|(_, key)| format!(".{}", key.qualified_name).ends_with(&ending));
            let lines = named.flat_map(|(it, _)| {
                between(it.span.first_line as usize, it.span.last_line as usize)
            });
            Some(significant(lines)).filter(|lines| !lines.is_empty())
        }
    }
}

fn significant<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    lines.map(str::trim).filter(|line| !line.is_empty()).collect()
}

fn print(lines: &[&str]) -> Option<CodePrint> {
    Some(CodePrint {
        lines: u32::try_from(lines.len()).ok()?,
        opening: Hash::of(lines.first()?.as_bytes()),
        whole: Hash::of(lines.join("\n").as_bytes()),
    })
}

/// Follows no link, since an agent may have made one to a file that it must not read.
fn read(root: &Path, relative: &str) -> Result<String, Citation> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let mut file = File::open(root).map_err(|_| Citation::Unchecked)?;
    for component in Path::new(relative).components() {
        let Component::Normal(name) = component else { return Err(Citation::Unchecked) };
        file = match openat(&file, name, flags, Mode::empty()) {
            Ok(opened) => opened.into(),
            Err(rustix::io::Errno::NOENT) => return Err(Citation::Gone),
            Err(_) => return Err(Citation::Unchecked),
        };
    }
    let mut bytes = Vec::new();
    if !file.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES)
        || file.take(MAX_FILE_BYTES).read_to_end(&mut bytes).is_err()
    {
        return Err(Citation::Unchecked);
    }
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}
