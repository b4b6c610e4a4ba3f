//! Reading objects with the git program.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    process::ChildStdout,
};

use gate_schema::{ChangeKind, FileChange, ObjectId};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::{FileMode, MAX_RENAME_CANDIDATES, MAX_TEXT_BYTES, TreeFile, TreeName};
use crate::{
    GitError, Result, parse, partial,
    process::{Call, Git, Running, SLOW},
};

pub fn files(git: &Git, commit: ObjectId) -> Result<Vec<TreeFile>> {
    partial::fetch_missing(git, commit, |_| true)?;
    let list = git.call(["ls-tree", "-r", "-z", "--long", &commit.to_string()]).slow().run()?;
    let file = |entry: parse::TreeEntry| {
        let mode = FileMode::from_bits(entry.mode)?;
        let size = entry.size.ok_or(GitError::NoSuchObject { id: entry.id });
        Some(size.map(|size| TreeFile { path: entry.path, blob: entry.id, size, mode }))
    };
    parse::tree_entries(&list)?.into_iter().filter_map(file).collect()
}

pub fn names(git: &Git, commit: ObjectId) -> Result<Vec<TreeName>> {
    let name = |entry: parse::TreeEntry| {
        Some(TreeName { mode: FileMode::from_bits(entry.mode)?, path: entry.path, blob: entry.id })
    };
    Ok(partial::tree_entries(git, commit)?.into_iter().filter_map(name).collect())
}

pub fn size(git: &Git, blob: ObjectId) -> Result<u64> {
    parse::value(git.call(["cat-file", "-s", &blob.to_string()]).run()?.trim_ascii())
}

pub fn changes(git: &Git, from: ObjectId, to: ObjectId) -> Result<Vec<FileChange>> {
    let raw = parse::raw_changes(&diff(git, from, to, &["--raw", "-z"]).run()?)?;
    let counts = diff(git, from, to, &["--numstat", "-z"]).run()?;
    let mut counts = parse::fields(&counts);
    let change = |raw: parse::RawChange| {
        let field = counts.next().unwrap_or_default();
        let [added, deleted, ..] = parse::words(field)[..] else {
            return Err(parse::unexpected(field));
        };
        if raw.renamed_from.is_some() {
            // A rename's two paths follow as fields of their own.
            counts.nth(1);
        }
        let binary = added == b"-";
        let count = |lines| if binary { Ok(0) } else { parse::value(lines) };
        Ok(FileChange {
            path: raw.path,
            renamed_from: raw.renamed_from,
            kind: match raw.status {
                b'A' => ChangeKind::Added,
                b'D' => ChangeKind::Deleted,
                b'R' => ChangeKind::Renamed,
                _ => ChangeKind::Modified,
            },
            binary,
            additions: count(added)?,
            deletions: count(deleted)?,
        })
    };
    raw.into_iter().map(change).collect()
}

pub fn patch(git: &Git, from: ObjectId, to: ObjectId, enough: usize) -> Result<Vec<u8>> {
    diff(git, from, to, &["--patch"]).prefix(enough)
}

fn diff(git: &Git, from: ObjectId, to: ObjectId, format: &[&str]) -> Call {
    git.clone()
        .config("core.bigFileThreshold", MAX_TEXT_BYTES.to_string())
        .config("core.quotePath", "true")
        .call(["diff-tree", "-r", "-M", "--no-ext-diff", "--no-textconv"])
        .args(["--ignore-submodules=none", &format!("-l{MAX_RENAME_CANDIDATES}")])
        .args(format)
        .args([from.to_string(), to.to_string(), "--".into()])
        .slow()
}

/// A running `git cat-file --batch`.
pub struct CatFile {
    running: Running,
    replies: BufReader<Patient>,
}

impl CatFile {
    pub fn start(git: &Git) -> Result<Self> {
        let mut running = git.call(["cat-file", "--batch"]).converse()?;
        let pipe = running.child.stdout.take();
        let pipe = pipe.ok_or_else(|| running.failed(&io::ErrorKind::BrokenPipe.into()))?;
        Ok(Self { running, replies: BufReader::with_capacity(64 << 10, Patient(pipe)) })
    }

    pub fn blob(&mut self, id: ObjectId) -> Result<Vec<u8>> {
        match self.ask(id) {
            Ok(found) => found.ok_or(GitError::NoSuchObject { id }),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => {
                Err(self.running.timed_out(SLOW))
            }
            Err(error) => Err(self.running.failed(&error)),
        }
    }

    fn ask(&mut self, id: ObjectId) -> io::Result<Option<Vec<u8>>> {
        let requests = self.running.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        requests.write_all(format!("{id}\n").as_bytes())?;
        let mut header = Vec::new();
        self.replies.read_until(b'\n', &mut header)?;
        let size: usize = match parse::words(&header)[..] {
            [_, b"blob", size] => parse::value(size).map_err(io::Error::other)?,
            [] => return Err(io::ErrorKind::UnexpectedEof.into()),
            _ => return Ok(None),
        };
        // The content ends with a newline of git's.
        let mut bytes = vec![0; size + 1];
        self.replies.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(Some(bytes))
    }
}

/// A pipe whose reads time out.
struct Patient(ChildStdout);

impl Read for Patient {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let timeout = Timespec { tv_sec: SLOW.as_secs().cast_signed(), tv_nsec: 0 };
        if poll(&mut [PollFd::new(&self.0, PollFlags::IN)], Some(&timeout))? == 0 {
            return Err(io::ErrorKind::TimedOut.into());
        }
        self.0.read(buffer)
    }
}
