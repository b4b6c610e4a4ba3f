//! The mirror's entry in the checkout's `.gitignore`.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::Path,
};

use gate_git::Repository;
use rustix::fs::{Mode, OFlags};

pub(super) const NAME: &str = ".gitignore";
const LINES: [&str; 2] = ["# Gate's mirror of its timeline, issues and notes", ".gate/"];
const MAX_BYTES: u64 = 1 << 20;

/// Appends, so whatever happens the user's own lines stay as they are.
pub(super) fn add_entry(checkout: &Path) -> io::Result<()> {
    let (mut file, present) = open(checkout, OFlags::RDWR | OFlags::CREATE | OFlags::APPEND)?;
    if present.contains(&0) {
        return Err(io::Error::other("it is not UTF-8, so git cannot read it either"));
    }
    // Listed, and then un-ignored by a later line: that is the user's wish.
    let is_entry = |line: &&[u8]| {
        matches!(
            line.strip_suffix(b"/").unwrap_or(line),
            b".gate" | b"/.gate" | b"!.gate" | b"!/.gate"
        )
    };
    if lines(&present).iter().any(is_entry) {
        return Ok(());
    }
    let end = if present.windows(2).any(|pair| pair == b"\r\n") { "\r\n" } else { "\n" };
    let is_open = !present.is_empty() && !present.ends_with(b"\n");
    file.write_all(format!("{}{}{end}", if is_open { end } else { "" }, LINES.join(end)).as_bytes())
}

/// Whether the file differs from HEAD's by Gate's lines alone.
pub(super) fn has_only_our_change(repository: &Repository) -> bool {
    let Ok((_, present)) = open(repository.root(), OFlags::RDONLY) else { return false };
    let mut present = lines(&present);
    let Some(ours) = present.windows(LINES.len()).position(|run| run == LINES.map(str::as_bytes))
    else {
        return false;
    };
    present.drain(ours..ours + LINES.len());
    repository
        .committed(NAME)
        .is_ok_and(|committed| lines(&committed.unwrap_or_default()) == present)
}

fn open(checkout: &Path, flags: OFlags) -> io::Result<(File, Vec<u8>)> {
    let flags = flags | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let mut file =
        File::from(rustix::fs::open(checkout.join(NAME), flags, Mode::from_raw_mode(0o666))?);
    if !file.metadata().is_ok_and(|found| found.is_file() && found.len() <= MAX_BYTES) {
        return Err(io::Error::other("it is not a plain file of at most 1 MiB"));
    }
    let mut content = Vec::new();
    file.read_to_end(&mut content)?;
    Ok((file, content))
}

/// Those that are not blank, without a byte order mark or their ends.
fn lines(content: &[u8]) -> Vec<&[u8]> {
    let content = content.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(content);
    content
        .split(|byte| *byte == b'\n')
        .map(<[u8]>::trim_ascii_end)
        .filter(|line| !line.is_empty())
        .collect()
}
