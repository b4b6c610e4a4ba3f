//! A file that appears whole or not at all, even after a crash or on a full disk.

use std::{
    fs::Permissions,
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

/// Who may use the file.
#[derive(Clone, Copy)]
pub enum Mode {
    Exactly(u32),
    /// That of the file which it replaces, or this if there is none.
    KeptOr(u32),
    /// Whoever the umask allows.
    Usual,
}

impl Mode {
    pub const PRIVATE: Self = Self::Exactly(0o600);
}

/// Content that is on disk beside its target. It is deleted if it is dropped.
#[must_use]
pub struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    pub fn of(target: &Path, content: impl AsRef<[u8]>, mode: Mode) -> io::Result<Self> {
        let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty());
        let exact = match mode {
            Mode::Exactly(mode) => Some(Permissions::from_mode(mode)),
            Mode::KeptOr(mode) => {
                Some(target.metadata().map_or(Permissions::from_mode(mode), |it| it.permissions()))
            }
            Mode::Usual => None,
        };
        let mut file = tempfile::Builder::new()
            .prefix(".gate-partial-")
            .permissions(Permissions::from_mode(if exact.is_some() { 0o600 } else { 0o666 }))
            .tempfile_in(folder.unwrap_or(Path::new(".")))?;
        file.write_all(content.as_ref())?;
        exact.into_iter().try_for_each(|exact| file.as_file().set_permissions(exact))?;
        file.as_file().sync_all()?;
        Ok(Self { file, target: target.to_owned() })
    }

    /// Takes the place of whatever is there. A link is replaced, not followed.
    pub fn replace(self) -> io::Result<()> {
        Ok(self.file.persist(self.target).map(drop)?)
    }

    /// Fails with `AlreadyExists` if something is there.
    pub fn create(self) -> io::Result<()> {
        Ok(self.file.persist_noclobber(self.target).map(drop)?)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_target_changes_only_when_the_draft_replaces_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let draft = |text, mode| Draft::of(&path, text, mode).unwrap();
        let state = || {
            let mode = path.metadata().unwrap().permissions().mode() & 0o777;
            (fs::read_to_string(&path).unwrap(), mode, folder.path().read_dir().unwrap().count())
        };
        draft("first", Mode::KeptOr(0o751)).create().unwrap();
        drop(draft("dropped", Mode::Usual));
        let refusal = draft("second", Mode::Usual).create().unwrap_err();
        assert_eq!(refusal.kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(state(), ("first".into(), 0o751, 1));

        draft("third", Mode::KeptOr(0o644)).replace().unwrap();
        assert_eq!(state(), ("third".into(), 0o751, 1));
        draft("fourth", Mode::PRIVATE).replace().unwrap();
        assert_eq!(state(), ("fourth".into(), 0o600, 1));
    }
}
