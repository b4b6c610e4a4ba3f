//! Recognises output that the sandbox caused, and names the setting that would have allowed it.

use std::{
    ffi::OsString,
    fmt, fs,
    os::unix::fs::FileTypeExt,
    path::{Path, PathBuf},
};

use crate::{
    Sandbox,
    sandbox::{DEVICE_FOLDER, HARMLESS_DEVICES, real_path},
};

const SIGNS: [&str; 4] = ["Permission denied", "permission denied", "Permission Denied", "EACCES"];
/// How much text on each side of a sign is searched for a path.
const REACH: usize = 1024;
const QUOTES: [(char, char); 5] = [('\'', '\''), ('"', '"'), ('`', '`'), ('`', '\''), ('‘', '’')];
const WRITE_WORDS: [&str; 9] =
    ["write", "creat", "mkdir", "touch", "remove", "unlink", "rename", "move", "truncat"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
    Connect,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Denial {
    pub path: PathBuf,
    pub access: Access,
}

/// Finds a "Permission denied" about a path that `sandbox` does not grant. The line may be JSON that quotes one.
/// This reads other programs' words, so it is a good guess and no proof.
pub fn explain_denial(line: &str, sandbox: &Sandbox, cwd: &Path) -> Option<Denial> {
    let at = SIGNS.iter().find_map(|sign| line.find(sign))?;
    let near = &line
        [line.floor_char_boundary(at.saturating_sub(REACH))..line.floor_char_boundary(at + REACH)];
    let near = if line.starts_with('{') { unquote(near) } else { near.to_owned() };
    let message = near.lines().find(|line| SIGNS.iter().any(|sign| line.contains(sign)))?;
    let grants = sandbox.resolve().ok()?;
    let writes = message.split_whitespace().filter(|word| !word.contains('/')).any(|word| {
        let word = word.to_lowercase();
        WRITE_WORDS.iter().any(|verb| word.starts_with(verb))
    });

    paths_in(message).into_iter().find_map(|named| {
        let path = real_path(&cwd.join(named));
        let under = |paths: &[OsString]| paths.iter().any(|granted| path.starts_with(granted));
        if under(&grants.write) || HARMLESS_DEVICES.iter().any(|device| path == Path::new(device)) {
            return None;
        }
        let access = if fs::metadata(&path).is_ok_and(|metadata| metadata.file_type().is_socket()) {
            (!under(&grants.sockets)).then_some(Access::Connect)?
        } else if under(&grants.hide) && !under(&grants.read) && !writes {
            Access::Read
        } else if writes || path.starts_with(DEVICE_FOLDER) || !is_program(&path) {
            Access::Write
        } else {
            return None;
        };
        Some(Denial { path, access })
    })
}

/// The paths that a message may be about, likeliest first: quoted ones, then later ones, since a message starts
/// with the name of the program or script that prints it.
fn paths_in(message: &str) -> Vec<&str> {
    let is_path =
        |text: &&str| text.starts_with('/') || text.starts_with("../") || text.starts_with("./");
    let quoted = QUOTES.iter().flat_map(|&(open, close)| {
        let inside = message
            .match_indices(open)
            .filter_map(move |(at, quote)| message[at + quote.len()..].split_once(close));
        inside.map(|(text, _)| text).filter(|text| !text.contains(": "))
    });
    let quoted: Vec<_> = quoted.filter(is_path).collect();
    if !quoted.is_empty() {
        return quoted.into_iter().rev().collect();
    }
    // Unquoted, a path runs to the next colon, and may have spaces in it.
    let unquoted = message.rsplit(':').find_map(|field| {
        let starts = [0].into_iter().chain(field.match_indices(' ').map(|(at, _)| at + 1));
        // `unix:///run/x` names a path, and `https://host/x` does not.
        starts.map(|at| field[at..].strip_prefix("//").unwrap_or(&field[at..])).find(is_path)
    });
    unquoted.and_then(|path| path.split(" (").next()).map(str::trim_end).into_iter().collect()
}

/// Puts each string in a piece of JSON, and each line within one, on a line of its own.
fn unquote(json: &str) -> String {
    let pieces: Vec<_> =
        json.split("\\\"").map(|piece| piece.replace('"', "\n").replace("\\n", "\n")).collect();
    pieces.join("\"")
}

/// A program's path in such a message is usually the speaker, not the subject.
fn is_program(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}

impl Access {
    /// The policy setting that grants it.
    pub fn setting(self) -> &'static str {
        match self {
            Self::Read => "allowRead",
            Self::Write => "allowWrite",
            Self::Connect => "allowSockets",
        }
    }
}

impl fmt::Display for Denial {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let action = match self.access {
            Access::Read => "reading",
            Access::Write => "writing to",
            Access::Connect => "connecting to",
        };
        // Only what exists can be granted.
        let remedy = if self.path.exists() {
            "add it"
        } else {
            "create it and add it, or add a folder above it,"
        };
        let (path, setting) = (&self.path, self.access.setting());
        write!(
            f,
            "Confinement does not allow {action} {path:?}. To allow it, {remedy} to the policy's `{setting}`."
        )
    }
}
