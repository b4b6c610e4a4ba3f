//! Files that are changed in memory, and then on disk all together.

use std::{
    fs::{self, DirBuilder},
    io,
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::{Path, PathBuf},
};

use gate_files::{Draft, Mode};
use gate_schema::{Error, Result};

/// Claude Code keeps its history in its config.
const MAX_BYTES: u64 = 64 << 20;
const BOM: &str = "\u{feff}";
pub const OWNER_ONLY: u32 = 0o600;
pub const SHARED: u32 = 0o644;

#[derive(Clone, PartialEq)]
pub struct Content {
    /// Without its byte order mark.
    pub text: String,
    pub mode: u32,
    has_bom: bool,
}

impl Content {
    pub fn new(text: impl Into<String>, mode: u32) -> Self {
        Self { text: text.into(), mode, has_bom: false }
    }
}

struct Staged {
    path: PathBuf,
    before: Option<Content>,
    after: Option<Content>,
}

/// Its paths are those that [`resolve`] gives.
#[derive(Default)]
pub struct Files(Vec<Staged>);

impl Files {
    pub fn get(&mut self, path: &Path) -> Result<&mut Option<Content>> {
        let known = self.0.iter().position(|file| file.path == path);
        if known.is_none() {
            let before = read(path)?;
            self.0.push(Staged { path: path.to_owned(), after: before.clone(), before });
        }
        let index = known.unwrap_or(self.0.len() - 1);
        Ok(&mut self.0[index].after)
    }

    fn changed(&self) -> impl Iterator<Item = &Staged> {
        self.0.iter().filter(|file| file.before != file.after)
    }

    /// The folders that writing will make.
    pub fn new_folders(&self) -> impl Iterator<Item = &Path> {
        let above = self.changed().flat_map(|file| file.path.ancestors().skip(1));
        above.filter(|folder| !folder.exists())
    }

    /// After a failure, the files already written are put back.
    pub fn write(&self) -> Result<()> {
        for (done, file) in self.changed().enumerate() {
            if let Err(error) = file.write() {
                for file in self.changed().take(done) {
                    // The first failure is the one to report.
                    let _ = write(&file.path, file.before.as_ref());
                }
                return Err(error);
            }
        }
        Ok(())
    }
}

impl Staged {
    fn write(&self) -> Result<()> {
        if read(&self.path)? != self.before {
            return Err(refusal(&self.path, "another program has just changed it")
                .hint("Run the command again."));
        }
        if self.before.as_ref().is_some_and(|before| before.mode & 0o200 == 0) {
            return Err(refusal(&self.path, "it is read-only")
                .hint("Make it writable, or make by hand the change that `--dry-run` shows."));
        }
        write(&self.path, self.after.as_ref())
    }
}

pub fn refusal(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::invalid("", format!("Cannot use {}: {cause}.", path.display()))
        .hint("Mend the file, and run the command again. Nothing was changed.")
}

/// Follows links as far as the path exists, so that a linked config stays a link.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    match (path.canonicalize(), path.parent().zip(path.file_name())) {
        (Ok(real), _) => Ok(real),
        (Err(_), _) if path.is_symlink() => Err(refusal(path, "it is a link to nothing")),
        (Err(error), Some((folder, name))) if error.kind() == io::ErrorKind::NotFound => {
            Ok(resolve(folder)?.join(name))
        }
        (Err(error), _) => Err(refusal(path, error)),
    }
}

pub fn read(path: &Path) -> Result<Option<Content>> {
    let metadata = match path.metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        metadata => metadata.map_err(|error| refusal(path, error))?,
    };
    if !metadata.is_file() {
        return Err(refusal(path, "it is not a plain file"));
    }
    if metadata.len() > MAX_BYTES {
        return Err(refusal(path, format!("it is over {} MiB", MAX_BYTES >> 20)));
    }
    let bytes = fs::read(path).map_err(|error| refusal(path, error))?;
    let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    let text = text.ok_or_else(|| {
        refusal(path, "it is not UTF-8 text").hint("Save it as UTF-8, which is what agents read.")
    })?;
    Ok(Some(Content {
        has_bom: text.starts_with(BOM),
        text: text.strip_prefix(BOM).unwrap_or(&text).to_owned(),
        mode: metadata.permissions().mode() & 0o777,
    }))
}

/// A reader sees the old file or the new one, and never a part of either. None deletes it.
pub fn write(path: &Path, content: Option<&Content>) -> Result<()> {
    let replace = |content: &Content| {
        let folder = path.parent().unwrap_or(path);
        let mode = if content.mode == OWNER_ONLY { 0o700 } else { 0o777 };
        DirBuilder::new().recursive(true).mode(mode).create(folder)?;
        let bom = if content.has_bom { BOM } else { "" };
        Draft::of(path, [bom, &content.text].concat(), Mode::Exactly(content.mode))?.replace()
    };
    content.map_or_else(|| fs::remove_file(path), replace).map_err(|error| refusal(path, error))
}
