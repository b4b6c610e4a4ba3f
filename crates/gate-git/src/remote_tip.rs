//! Reading files from another repository's default branch, with no checkout.

use std::path::Path;

use gate_schema::ObjectId;

use crate::{FileMode, GitProgram, Result, parse, partial, process::Git};

pub struct RemoteTip(Git);

pub struct RemoteFile {
    pub path: String,
    blob: ObjectId,
}

impl RemoteTip {
    /// Clones the newest commit into an empty folder, with the user's own credentials.
    pub fn fetch(url: &str, folder: &Path) -> Result<Self> {
        let git = Git::new(&GitProgram::default(), folder);
        let options =
            ["clone", "--quiet", "--bare", "--no-local", "--no-tags", "--depth=1", "--template="];
        git.call(options).args(["--", url, "."]).slow().run()?;
        Ok(Self(git.env("GIT_DIR", folder)))
    }

    /// Without links and submodules.
    pub fn files(&self) -> Result<Vec<RemoteFile>> {
        let Some(tip) = self.0.resolve("HEAD")? else { return Ok(Vec::new()) };
        let file = |entry: parse::TreeEntry| {
            FileMode::from_bits(entry.mode).filter(|mode| *mode != FileMode::Symlink)?;
            Some(RemoteFile { path: String::from_utf8(entry.path.0).ok()?, blob: entry.id })
        };
        Ok(partial::tree_entries(&self.0, tip)?.into_iter().filter_map(file).collect())
    }

    /// Its first `limit` bytes.
    pub fn read(&self, file: &RemoteFile, limit: usize) -> Result<Vec<u8>> {
        self.0.call(["cat-file", "blob", &file.blob.to_string()]).prefix(limit)
    }
}
