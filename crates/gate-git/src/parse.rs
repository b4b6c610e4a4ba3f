//! Git's machine-readable formats.

use std::{ffi::OsStr, os::unix::ffi::OsStrExt, path::PathBuf, str::FromStr};

use gate_schema::{BytePath, ObjectId};

use crate::{GitError, Result};

pub const GITLINK: u32 = 0o160000;

pub fn unexpected(output: &[u8]) -> GitError {
    let shown = String::from_utf8_lossy(&output[..output.len().min(200)]);
    GitError::CommandFailed {
        command: "git".into(),
        stderr: format!("unexpected output {shown:?}"),
    }
}

fn line(output: &[u8]) -> &[u8] {
    output.strip_suffix(b"\n").unwrap_or(output)
}

pub fn text(output: &[u8]) -> String {
    String::from_utf8_lossy(line(output)).into_owned()
}

pub fn path(output: &[u8]) -> PathBuf {
    OsStr::from_bytes(line(output)).into()
}

pub fn value<T: FromStr>(output: &[u8]) -> Result<T> {
    text(output).parse().map_err(|_| unexpected(output))
}

pub fn id(output: &[u8]) -> Result<ObjectId> {
    value(output)
}

/// The fields of `-z` output.
pub fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

pub fn paths(output: &[u8]) -> Vec<BytePath> {
    fields(output).map(|field| BytePath(field.into())).collect()
}

pub fn split_once(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = bytes.iter().position(|byte| *byte == separator)?;
    Some((&bytes[..at], &bytes[at + 1..]))
}

pub fn words(bytes: &[u8]) -> Vec<&[u8]> {
    bytes.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect()
}

fn mode(octal: &[u8]) -> Result<u32> {
    u32::from_str_radix(&text(octal), 8).map_err(|_| unexpected(octal))
}

pub struct Setting {
    pub key: Vec<u8>,
    pub value: Vec<u8>,
}

/// The output of `config -z`.
pub fn settings(output: &[u8]) -> Vec<Setting> {
    let pairs = fields(output).map(|field| split_once(field, b'\n').unwrap_or((field, b"true")));
    pairs.map(|(key, value)| Setting { key: key.into(), value: value.into() }).collect()
}

pub struct TreeEntry {
    pub mode: u32,
    pub id: ObjectId,
    /// Of a blob, under `--long`.
    pub size: Option<u64>,
    pub path: BytePath,
}

/// The output of `ls-tree -z`.
pub fn tree_entries(output: &[u8]) -> Result<Vec<TreeEntry>> {
    let entry = |field| {
        let (head, path) = split_once(field, b'\t').ok_or_else(|| unexpected(field))?;
        let [octal, _, object, ref size @ ..] = words(head)[..] else {
            return Err(unexpected(field));
        };
        let size = size.first().and_then(|size| value(size).ok());
        Ok(TreeEntry { mode: mode(octal)?, id: id(object)?, size, path: BytePath(path.into()) })
    };
    fields(output).map(entry).collect()
}

pub struct RawChange {
    /// The commit that made the change, under `diff-tree --stdin`.
    pub commit: Option<ObjectId>,
    pub old_mode: u32,
    pub new_mode: u32,
    pub old_id: ObjectId,
    pub status: u8,
    pub renamed_from: Option<BytePath>,
    pub path: BytePath,
}

/// The output of a diff with `--raw -z`.
pub fn raw_changes(output: &[u8]) -> Result<Vec<RawChange>> {
    let (mut fields, mut changes, mut commit) = (fields(output), Vec::new(), None);
    while let Some(field) = fields.next() {
        let Some(head) = field.strip_prefix(b":") else {
            commit = Some(id(field)?);
            continue;
        };
        let [old_mode, new_mode, old_id, _, &[status, ..]] = words(head)[..] else {
            return Err(unexpected(field));
        };
        let mut path = || fields.next().map(|path| BytePath(path.into()));
        changes.push(RawChange {
            commit,
            old_mode: mode(old_mode)?,
            new_mode: mode(new_mode)?,
            old_id: id(old_id)?,
            status,
            renamed_from: if status == b'R' { path() } else { None },
            path: path().ok_or_else(|| unexpected(field))?,
        });
    }
    Ok(changes)
}

pub const STATUS: [&str; 5] =
    ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"];

/// The sorted paths in the output of [`STATUS`].
pub fn status_paths(output: &[u8]) -> Vec<BytePath> {
    let names = fields(output).filter_map(|field| field.get(3..));
    sorted(names.map(|name| BytePath(name.strip_suffix(b"/").unwrap_or(name).into())))
}

pub fn sorted(paths: impl IntoIterator<Item = BytePath>) -> Vec<BytePath> {
    paths.into_iter().collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// Drops a URL's user and password. The user of an SSH URL is no secret, and stays.
pub fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.into() };
    let authority = rest.split('/').next().unwrap_or(rest);
    let Some(at) = authority.rfind('@') else { return url.into() };
    match authority[..at].split(':').next() {
        Some(user) if scheme.ends_with("ssh") => format!("{scheme}://{user}{}", &rest[at..]),
        _ => format!("{scheme}://{}", &rest[at + 1..]),
    }
}
