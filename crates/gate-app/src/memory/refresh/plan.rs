//! What differs between a commit and what the log has recorded.

use std::collections::BTreeMap;

use gate_git::{FileMode, TreeFile};
use gate_index::{EXTRACTOR_VERSION, IGNORE_FILE, MAX_FILE_BYTES, Selector, Skip};
use gate_projection_manifest::{Content, Entry, Status};
use gate_schema::{
    BytePath, Error, ErrorCode, ObjectId, Result,
    events::{IndexMode, SkipReason, SkippedFile},
};

use super::{
    Refresh,
    read::{Finding, ToRead},
};
use crate::Explain;

/// In one commit, skipped ones included.
const MAX_FILES: usize = 2_000_000;

pub struct Plan {
    pub mode: IndexMode,
    /// The paths to read or to take out of the index, in order.
    pub changed: Vec<String>,
    /// What needs no reading.
    pub known: Vec<Finding>,
    pub to_read: Vec<ToRead>,
}

/// A path as it was last recorded, and as it is in the commit.
#[derive(Default)]
struct Pair {
    before: Option<Entry>,
    now: Option<TreeFile>,
}

type Pairs = BTreeMap<String, Pair>;

impl Plan {
    pub fn new(refresh: &Refresh, status: &Status, force: bool) -> Result<Self> {
        let base =
            status.completed.as_ref().filter(|last| !force && last.extractor == EXTRACTOR_VERSION);
        // After a refresh that died, the entries are those of no commit.
        let diff =
            base.filter(|_| !status.has_unpublished).map(|last| changed(refresh, last.commit));
        let pairs = match diff.transpose()?.flatten() {
            Some(pairs) if !pairs.contains_key(IGNORE_FILE) => pairs,
            _ => all(refresh)?,
        };
        let rules_before = refresh.manifest(|manifest| Ok(manifest.entry(IGNORE_FILE)?))?;
        let rules_before = rules_before.map(|entry| entry.git_blob);
        let rules = pairs.get(IGNORE_FILE).map_or(Ok(rules_before), rules_in)?;
        let selector = selector(refresh, rules)?;
        let mode = if base.is_some() && rules == rules_before {
            IndexMode::Incremental
        } else {
            IndexMode::Full
        };
        let mut plan = Self { mode, changed: Vec::new(), known: Vec::new(), to_read: Vec::new() };
        for (path, pair) in pairs {
            plan.add(path, pair, &selector, force);
        }
        Ok(plan)
    }

    fn add(&mut self, path: String, Pair { before, now }: Pair, selector: &Selector, force: bool) {
        let was_indexed =
            before.as_ref().is_some_and(|it| matches!(it.content, Content::Indexed { .. }));
        let Some(file) = now else {
            self.changed.extend(was_indexed.then(|| path.clone()));
            return self.known.extend(before.map(|_| Finding::Removed(path)));
        };
        let same =
            before.filter(|it| (it.git_blob, it.extractor) == (file.blob, EXTRACTOR_VERSION));
        let recorded = same.map(|entry| entry.content);
        if let Some(reason) = skip(&path, &file, selector) {
            if recorded != Some(Content::Skipped(reason)) {
                self.changed.extend(was_indexed.then(|| path.clone()));
                self.known.push(Finding::Skipped(SkippedFile {
                    path,
                    git_blob: file.blob,
                    reason,
                }));
            }
        } else if force
            || !matches!(
                recorded,
                Some(Content::Indexed { .. } | Content::Skipped(SkipReason::Binary))
            )
        {
            self.changed.push(path.clone());
            self.to_read.push(ToRead { path, git_blob: file.blob, recorded });
        }
    }
}

/// `None` if git cannot compare the two commits cheaply.
fn changed(refresh: &Refresh, base: ObjectId) -> Result<Option<Pairs>> {
    let Some(files) = refresh.repository.changed_files(base, refresh.commit) else {
        return Ok(None);
    };
    check_count(files.len())?;
    refresh.manifest(|manifest| {
        let pair = |(path, now)| {
            let path = name(&path);
            let before = manifest.entry(&path)?;
            Ok((path, Pair { before, now }))
        };
        files.into_iter().map(pair).collect::<Result<_>>().map(Some)
    })
}

fn all(refresh: &Refresh) -> Result<Pairs> {
    let (files, mut pairs) = (refresh.repository.files(refresh.commit).explain()?, Pairs::new());
    check_count(files.len())?;
    for entry in refresh.manifest(|manifest| Ok(manifest.entries()?))? {
        pairs.insert(entry.path.clone(), Pair { before: Some(entry), now: None });
    }
    for file in files {
        let pair = pairs.entry(name(&file.path)).or_default();
        pair.now = Some(file);
    }
    Ok(pairs)
}

fn check_count(files: usize) -> Result<()> {
    if files <= MAX_FILES {
        return Ok(());
    }
    let message = format!("The commit has {files} files, and Memory indexes up to {MAX_FILES}.");
    Err(Error::new(ErrorCode::PayloadTooLarge, message).hint("Connect a smaller repository."))
}

/// Bytes that are not UTF-8 are escaped, so that two such paths stay apart.
fn name(path: &BytePath) -> String {
    str::from_utf8(&path.0).map_or_else(|_| path.0.escape_ascii().to_string(), str::to_owned)
}

fn rules_in(pair: &Pair) -> Result<Option<ObjectId>> {
    match &pair.now {
        Some(file) if file.mode == FileMode::Symlink => {
            Err(bad_rules(format!("{IGNORE_FILE} is a symbolic link.")))
        }
        Some(file) if file.size > MAX_FILE_BYTES => {
            Err(bad_rules(format!("{IGNORE_FILE} is larger than {MAX_FILE_BYTES} bytes.")))
        }
        file => Ok(file.as_ref().map(|file| file.blob)),
    }
}

fn selector(refresh: &Refresh, rules: Option<ObjectId>) -> Result<Selector> {
    let text =
        rules.map(|blob| refresh.repository.blob_reader()?.read(blob)).transpose().explain()?;
    Selector::new(&text.unwrap_or_default()).map_err(|error| bad_rules(error.to_string()))
}

fn bad_rules(message: String) -> Error {
    Error::new(ErrorCode::ValidationFailed, gate_secrets::redact_prose(&message))
        .hint(format!("Mend {IGNORE_FILE}, commit it, and refresh again."))
}

fn skip(path: &str, file: &TreeFile, selector: &Selector) -> Option<SkipReason> {
    if file.mode == FileMode::Symlink {
        return Some(SkipReason::Symlink);
    }
    if path.as_bytes() != file.path.0 {
        return Some(SkipReason::Unnameable);
    }
    selector.skip_path(path).or(Selector::skip_size(file.size)).map(reason)
}

pub fn reason(skip: Skip) -> SkipReason {
    match skip {
        Skip::Ignored => SkipReason::Ignored,
        Skip::Secret => SkipReason::Secret,
        Skip::Vendored => SkipReason::Vendored,
        Skip::Generated => SkipReason::Generated,
        Skip::Oversized => SkipReason::Oversized,
        Skip::Binary => SkipReason::Binary,
    }
}
