//! Changes to the checkout's files, each remembered so that it can be undone to the byte.

use std::{
    io,
    path::{Path, PathBuf},
};

use gate_schema::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::{Change, Done, files};

const RECORD: &str = "gate-hook-edits.json";

#[derive(Serialize, Deserialize)]
struct Edit {
    file: String,
    before: Option<String>,
    after: String,
}

pub struct Edits<'a> {
    root: &'a Path,
    record: PathBuf,
    edits: Vec<Edit>,
}

impl<'a> Edits<'a> {
    /// Without its record, as in another clone, an edit is still undone, by taking Gate's lines out.
    pub fn of(root: &'a Path, git_dir: &Path) -> Self {
        let record = git_dir.join(RECORD);
        let edits = serde_json::from_str(&files::peek(&record)).unwrap_or_default();
        Self { root, record, edits }
    }

    pub fn read(&self, file: &str) -> Result<Option<String>> {
        let path = self.root.join(file);
        if gate_files::leads_out_of(self.root, &path) {
            return Err(files::at(&path)(io::Error::other("it leads out of the repository")));
        }
        files::text(&path)
    }

    pub fn write(&mut self, file: &str, after: String, mode: u32) -> Result<Option<Change>> {
        let (path, present) = (self.root.join(file), self.read(file)?);
        if present.as_ref() == Some(&after) {
            return Ok(None);
        }
        let before = self.take(file, present.as_deref()).map_or(present, |edit| edit.before);
        self.edits.push(Edit { file: file.to_owned(), before, after: after.clone() });
        let record = serde_json::to_string(&self.edits).map_err(Error::internal)?;
        files::write(&self.record, &record, 0o600)?;
        files::write(&path, &after, mode)?;
        Ok(Some(Change::new(Done::Wrote, &path)))
    }

    /// `without_gate` gives what is to stay of a text, if anything is.
    pub fn undo(
        &mut self,
        file: &str,
        without_gate: impl FnOnce(&str) -> Option<String>,
    ) -> Result<Option<Change>> {
        let (path, Ok(Some(present))) = (self.root.join(file), self.read(file)) else {
            return Ok(None);
        };
        let edit = self.take(file, Some(&present));
        // The earlier text has Gate's lines too, if `init` was repeated after a person's edit.
        let earlier = edit.map_or_else(|| Some(present.clone()), |edit| edit.before);
        let done = match earlier.as_deref().and_then(without_gate) {
            Some(before) if before == present => return Ok(None),
            Some(before) => files::write(&path, &before, files::PLAIN).map(|()| Done::Restored)?,
            None => {
                files::remove(&path)?;
                // This fails, as it should, unless the folder is now empty.
                let _ = path.parent().map(std::fs::remove_dir);
                Done::Removed
            }
        };
        Ok(Some(Change::new(done, &path)))
    }

    pub fn forget(self) -> Result<()> {
        if files::exists(&self.record) { files::remove(&self.record) } else { Ok(()) }
    }

    /// Drops the file's edit, and gives it if the file is as that left it.
    fn take(&mut self, file: &str, present: Option<&str>) -> Option<Edit> {
        let edit = self.edits.remove(self.edits.iter().position(|edit| edit.file == file)?);
        (present == Some(&edit.after)).then_some(edit)
    }
}
