//! Gate's git notes, which hold one attestation a line.

use gate_schema::ObjectId;

use crate::{Repository, Result};

pub const NOTES_REF: &str = "refs/notes/gate";
/// Larger notes are not read.
const MAX_NOTE_BYTES: u64 = 16 << 20;

impl Repository {
    /// Every note, including those on commits that this clone lacks.
    pub fn notes(&self) -> Result<Vec<Vec<u8>>> {
        let Some(tip) = self.commit_named(NOTES_REF)? else { return Ok(Vec::new()) };
        let mut reader = self.blob_reader()?;
        let files = self.files(tip)?.into_iter().filter(|file| file.size <= MAX_NOTE_BYTES);
        files.map(|file| reader.read(file.blob)).collect()
    }

    /// Adds a line to a commit's note, unless it is there.
    pub fn add_note(&self, commit: ObjectId, line: &str) -> Result<()> {
        let git = (self.git.clone())
            .env("GIT_AUTHOR_NAME", "Gate")
            .env("GIT_AUTHOR_EMAIL", "gate@localhost")
            .env("GIT_COMMITTER_NAME", "Gate")
            .env("GIT_COMMITTER_EMAIL", "gate@localhost");
        let (notes, commit) = (|| git.call(["notes", "--ref", NOTES_REF]), commit.to_string());
        let note = notes().args(["show", &commit]).optional()?.unwrap_or_default();
        if !note.split(|byte| *byte == b'\n').any(|each| each == line.as_bytes()) {
            notes().args(["append", "--file=-", &commit]).input(line).run()?;
        }
        Ok(())
    }
}
