//! The environment that a command gets: an allow-list over Gate's own.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    fs::DirBuilder,
    io,
    os::unix::{ffi::OsStrExt, fs::DirBuilderExt},
    path::{Path, PathBuf},
};

use rustix::{
    fs::{AtFlags, Mode, OFlags, mkdirat, open, openat, readlinkat, symlinkat, unlinkat},
    io::Errno,
};

/// Passed by default, unless the name has one of the [`CREDENTIAL_WORDS`].
const DEFAULT_NAMES: [&str; 6] = [
    // The user and their locale
    "PATH HOME USER LOGNAME SHELL TERM TZ TZDIR LANG LANGUAGE LC_* LOCALE_ARCHIVE NO_COLOR CI \
     XDG_CONFIG_HOME XDG_CONFIG_DIRS XDG_DATA_HOME XDG_DATA_DIRS XDG_STATE_HOME",
    // Proxies
    "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy",
    // Certificate authorities
    "SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE AWS_CA_BUNDLE \
     NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO GIT_SSL_CAPATH GRPC_DEFAULT_SSL_ROOTS_FILE_PATH DENO_CERT",
    // Toolchains
    "CARGO_HOME RUSTUP_* RUSTFLAGS RUSTDOCFLAGS RUST_BACKTRACE GOROOT GOTOOLCHAIN GOFLAGS GOENV CGO_* JAVA_HOME \
     ANDROID_HOME DOTNET_ROOT NVM_DIR VOLTA_HOME FNM_DIR PYENV_ROOT PYENV_VERSION PYTHONUNBUFFERED \
     PYTHONDONTWRITEBYTECODE CONDA_PREFIX RBENV_ROOT GEM_HOME GEM_PATH ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR \
     SDKMAN_DIR SDKROOT DEVELOPER_DIR",
    // C compilers and libraries
    "CC CXX AR CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH \
     NIX_CC NIX_CFLAGS_COMPILE NIX_LDFLAGS NIX_LD NIX_LD_LIBRARY_PATH",
    // Package registries
    "CARGO_REGISTRIES_* CARGO_REGISTRY_* CARGO_HTTP_* CARGO_NET_* CARGO_BUILD_JOBS npm_config_* NPM_CONFIG_* \
     YARN_* COREPACK_* PIP_* UV_* GOPROXY GOPRIVATE GONOPROXY GOSUMDB GONOSUMDB GOINSECURE",
];

const CREDENTIAL_WORDS: [&str; 8] =
    ["TOKEN", "AUTH", "AUTHTOKEN", "PASSWORD", "PASSPHRASE", "SECRET", "KEY", "OTP"];

/// Each tool's variable, and its folder within the private cache.
const CACHES: [(&str, &str); 15] = [
    ("XDG_CACHE_HOME", "xdg"),
    ("CARGO_HOME", "cargo"),
    ("npm_config_cache", "npm"),
    ("YARN_CACHE_FOLDER", "yarn-cache"),
    ("YARN_GLOBAL_FOLDER", "yarn"),
    ("PNPM_HOME", "pnpm"),
    ("COREPACK_HOME", "corepack"),
    ("BUN_INSTALL_CACHE_DIR", "bun"),
    ("DENO_DIR", "deno"),
    ("PIP_CACHE_DIR", "pip"),
    ("UV_CACHE_DIR", "uv"),
    ("GOPATH", "go"),
    ("GOMODCACHE", "go/pkg/mod"),
    ("GOCACHE", "go-build"),
    ("CCACHE_DIR", "ccache"),
];

/// Builds a command's environment. Gate's own tokens (`GATE_*TOKEN`) are never in it.
#[derive(Clone)]
pub struct Environment {
    parent: BTreeMap<OsString, OsString>,
    chosen: BTreeMap<OsString, OsString>,
}

impl Environment {
    /// Starts with what `parent` has of the variables that builds need and that carry no credential.
    pub fn new(
        parent: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        let parent: BTreeMap<_, _> =
            parent.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        let mut chosen = parent.clone();
        chosen.retain(|name: &OsString, _| {
            DEFAULT_NAMES
                .iter()
                .flat_map(|names| names.split_whitespace())
                .any(|pattern| matches(pattern, name))
                && !names_a_credential(name)
        });
        Self { parent, chosen }
    }

    /// Also passes the parent's variables with these names, or `PREFIX_*` patterns. What is already set stays.
    #[must_use]
    pub fn allow(mut self, patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        for pattern in patterns {
            for (name, value) in
                self.parent.iter().filter(|(name, _)| matches(pattern.as_ref(), name))
            {
                self.chosen.entry(name.clone()).or_insert_with(|| value.clone());
            }
        }
        self
    }

    #[must_use]
    pub fn set(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.chosen.insert(name.into(), value.into());
        self
    }

    /// Creates both folders and points temporary files and build tools at them. The sandbox must let both be written.
    pub fn private_folders(
        mut self,
        tmp: impl AsRef<Path>,
        cache: impl AsRef<Path>,
    ) -> io::Result<Self> {
        let (tmp, cache) = (tmp.as_ref(), cache.as_ref());
        for folder in [tmp, cache] {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        }
        if let Some(user_home) = self.user_cargo_home().filter(|home| !home.starts_with(cache)) {
            link_cargo_settings(&user_home, cache)?;
        }
        // npm reads its variables in either case.
        self.parent.remove(OsStr::new("NPM_CONFIG_CACHE"));
        self.chosen.remove(OsStr::new("NPM_CONFIG_CACHE"));
        self.chosen.extend(["TMPDIR", "TMP", "TEMP"].map(|name| (name.into(), tmp.into())));
        self.chosen.extend(CACHES.map(|(name, folder)| (name.into(), cache.join(folder).into())));
        Ok(self)
    }

    pub fn build(self) -> Vec<(OsString, OsString)> {
        self.chosen.into_iter().filter(|(name, _)| !is_gate_token(name)).collect()
    }

    fn user_cargo_home(&self) -> Option<PathBuf> {
        let path = |name: &str| self.parent.get(OsStr::new(name)).map(PathBuf::from);
        path("CARGO_HOME")
            .or_else(|| Some(path("HOME")?.join(".cargo")))
            .filter(|home| home.is_absolute())
    }
}

fn matches(pattern: &str, name: &OsStr) -> bool {
    pattern
        .strip_suffix('*')
        .map_or(name == pattern, |prefix| name.as_bytes().starts_with(prefix.as_bytes()))
}

fn names_a_credential(name: &OsStr) -> bool {
    let mut words = name.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
    words.any(|word| {
        CREDENTIAL_WORDS.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
    })
}

fn is_gate_token(name: &OsStr) -> bool {
    name.as_bytes().starts_with(b"GATE_") && name.as_bytes().ends_with(b"TOKEN")
}

/// Cargo keeps its settings and its downloads in one folder, so the private one links to the user's settings.
/// Confined commands have written to `cache` before, so no symlink in it is followed.
fn link_cargo_settings(user_home: &Path, cache: &Path) -> io::Result<()> {
    let folder = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC;
    let unless = |harmless: Errno, result| if result == Err(harmless) { Ok(()) } else { result };
    let cache = open(cache, folder, Mode::empty())?;
    // This removes a symlink or a file, and fails on the real folder.
    let _ = unlinkat(&cache, "cargo", AtFlags::empty());
    unless(Errno::EXIST, mkdirat(&cache, "cargo", Mode::RWXU))?;
    let home = openat(&cache, "cargo", folder | OFlags::NOFOLLOW, Mode::empty())?;
    for name in ["config", "config.toml", "credentials", "credentials.toml"] {
        let target = user_home.join(name);
        if readlinkat(&home, name, [])
            .is_ok_and(|link| link.as_bytes() == target.as_os_str().as_bytes())
        {
            continue;
        }
        unless(Errno::NOENT, unlinkat(&home, name, AtFlags::empty()))?;
        if target.exists() {
            unless(Errno::EXIST, symlinkat(&target, &home, name))?;
        }
    }
    Ok(())
}
