//! What a confined command may touch.

use std::{
    ffi::OsString,
    fs,
    path::{Component, Path, PathBuf},
};

use serde::{Deserialize, Serialize};

/// As many as the kernel follows.
const MAX_SYMLINKS: u32 = 40;

/// Holds terminals and raw disks, so it is closed but for the devices below and what a sandbox grants.
pub(crate) const DEVICE_FOLDER: &str = "/dev";
/// `/dev/tty` is among them because a command has no controlling terminal for it to name.
pub(crate) const HARMLESS_DEVICES: [&str; 6] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];

/// Every file is readable and executable except under `hide`, and nothing is writable except under `write`.
/// Paths are absolute. A grant of a path that does not exist at the start grants nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sandbox {
    /// Folders or single files. They may lie under a hidden path.
    pub write: Vec<PathBuf>,
    /// Readable although hidden, or under a hidden path.
    pub read: Vec<PathBuf>,
    /// Files here cannot be opened, though their names can be listed. These need not exist yet.
    pub hide: Vec<PathBuf>,
    /// Unix sockets, or folders of them, that can be reached besides those under `write`.
    pub sockets: Vec<PathBuf>,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum SandboxError {
    #[error(
        "{} cannot be granted, because it contains {}, which runs must not reach; grant a narrower path",
        grant.display(), hidden.display()
    )]
    ContainsHidden { grant: PathBuf, hidden: PathBuf },
    #[error("{} is a relative path; confinement needs absolute ones", .0.display())]
    Relative(PathBuf),
    #[error(
        "this system cannot confine programs, which takes Linux 5.13 or later with Landlock enabled; \
         set the policy's `allowUnconfined` to run them without"
    )]
    Unavailable,
    #[error(
        "the kernel refused the confinement rules: {0}; the policy's `confine: false` runs without them"
    )]
    Kernel(String),
}

/// A checked [`Sandbox`] with its symlinks resolved. `OsString`, because serde refuses paths that are not UTF-8.
#[derive(Serialize, Deserialize)]
pub(crate) struct Grants {
    pub write: Vec<OsString>,
    pub read: Vec<OsString>,
    pub hide: Vec<OsString>,
    pub sockets: Vec<OsString>,
}

impl Sandbox {
    /// Finds what is wrong with the paths, without running anything.
    pub fn validate(&self) -> Result<(), SandboxError> {
        self.resolve().map(drop)
    }

    pub(crate) fn resolve(&self) -> Result<Grants, SandboxError> {
        let mut all = [&self.write, &self.read, &self.hide, &self.sockets].into_iter().flatten();
        if let Some(relative) = all.find(|path| path.is_relative()) {
            return Err(SandboxError::Relative(relative.clone()));
        }
        let hide: Vec<_> = self.hide.iter().map(|path| real_path(path)).collect();
        let writable: Vec<_> = self.write.iter().map(|path| real_path(path)).collect();
        // A grant inside a writable folder adds nothing, unless an earlier command left a symlink there to widen it.
        let is_redundant = |grant: &Path| {
            !grant.components().any(|part| part == Component::ParentDir)
                && grant.ancestors().skip(1).any(|ancestor| writable.contains(&real_path(ancestor)))
        };
        let resolve = |grants: &[PathBuf], exposes: fn(&Path, &Path) -> bool| {
            let checked = grants.iter().filter(|grant| !is_redundant(grant)).map(|grant| {
                let real = real_path(grant);
                match hide.iter().zip(&self.hide).find(|(hidden, _)| exposes(&real, hidden)) {
                    Some((_, hidden)) => Err(SandboxError::ContainsHidden {
                        grant: grant.clone(),
                        hidden: hidden.clone(),
                    }),
                    None => Ok(real.into_os_string()),
                }
            });
            checked.collect::<Result<Vec<_>, _>>()
        };
        Ok(Grants {
            write: resolve(&self.write, |grant, hidden| hidden.starts_with(grant))?,
            read: resolve(&self.read, |grant, hidden| {
                hidden.starts_with(grant) && hidden != grant
            })?,
            sockets: resolve(&self.sockets, |_, _| false)?,
            hide: hide.into_iter().map(Into::into).collect(),
        })
    }
}

/// Like `canonicalize`, but also for a path, or the target of a symlink, that does not exist yet.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    follow(&mut real, path, &mut 0);
    real
}

fn follow(real: &mut PathBuf, path: &Path, symlinks: &mut u32) {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            _ => {
                real.push(part);
                if *symlinks < MAX_SYMLINKS
                    && let Ok(target) = fs::read_link(&real)
                {
                    *symlinks += 1;
                    real.pop();
                    follow(real, &target, symlinks);
                }
            }
        }
    }
}

/// Where a user's keys, logins and browser profiles are kept, whether or not they exist.
pub fn credential_paths(home: impl AsRef<Path>) -> Vec<PathBuf> {
    let groups = [
        // SSH and GPG
        ".ssh .gnupg",
        // Clouds
        ".aws .azure .oci .config/gcloud .config/doctl .config/hcloud .config/rclone .config/.wrangler .fly .boto \
         .s3cfg .vault-token .terraform.d/credentials.tfrc.json .pulumi/credentials.json",
        // Containers
        ".docker .kube .config/containers/auth.json .config/helm/registry",
        // Git hosts, databases and package publishing
        ".git-credentials .git-credential-cache .config/git/credentials .config/gh .config/glab-cli .config/hub \
         .netrc .pgpass .my.cnf .pypirc .gem/credentials .cargo/credentials .cargo/credentials.toml",
        // Keyrings
        ".local/share/keyrings .local/share/kwalletd .pki",
        // Password managers
        ".password-store .local/share/gopass .config/op .config/1Password .1password .config/Bitwarden \
         .config/keepassxc .config/sops",
        // Browsers and mail
        ".mozilla .config/mozilla .librewolf .thunderbird .config/google-chrome .config/google-chrome-beta \
         .config/chromium .config/BraveSoftware .config/microsoft-edge .config/vivaldi .config/opera \
         snap/firefox snap/chromium .var/app",
    ];
    let paths = groups.into_iter().flat_map(str::split_whitespace).chain([".config/Bitwarden CLI"]);
    paths.map(|path| home.as_ref().join(path)).collect()
}
