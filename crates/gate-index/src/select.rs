//! Which files are indexed.

use gate_facts::Language;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::paths::{self, has_word};

/// At the root of the repository.
pub const IGNORE_FILE: &str = ".gateignore";
pub const MAX_FILE_BYTES: u64 = 1_000_000;
/// As in git, a NUL this early makes a file binary.
const SNIFFED_BYTES: usize = 8000;

/// Why a file is not indexed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Skip {
    Ignored,
    Secret,
    Vendored,
    Generated,
    Oversized,
    Binary,
}

impl Skip {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Ignored => "ignored",
            Self::Secret => "secret",
            Self::Vendored => "vendored",
            Self::Generated => "generated",
            Self::Oversized => "oversized",
            Self::Binary => "binary",
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum IgnoreError {
    #[error("{IGNORE_FILE}, line {line}: {cause}. Correct the pattern or remove it.")]
    Pattern { line: usize, cause: ignore::Error },
    #[error("{IGNORE_FILE} cannot be compiled: {0}. Use fewer or simpler patterns.")]
    TooComplex(ignore::Error),
    #[error("{IGNORE_FILE} is not UTF-8 text. Save it as UTF-8.")]
    Encoding,
}

#[derive(Debug)]
pub struct Selector {
    ignore: Gitignore,
}

impl Selector {
    /// Takes the content of [`IGNORE_FILE`], empty if there is none. A bad line is an error, since
    /// passing over it would store files that the user meant to keep out.
    pub fn new(gateignore: &[u8]) -> Result<Self, IgnoreError> {
        if gateignore.contains(&0) {
            return Err(IgnoreError::Encoding);
        }
        let text = String::from_utf8_lossy(gateignore);
        let mut builder = GitignoreBuilder::new(".");
        for (line, pattern) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            builder
                .add_line(None, pattern)
                .map_err(|cause| IgnoreError::Pattern { line, cause })?;
        }
        Ok(Self { ignore: builder.build().map_err(IgnoreError::TooComplex)? })
    }

    /// Judges a file by its path. A `!` pattern brings back vendored and generated files, but never
    /// a secret.
    pub fn skip_path(&self, path: &str) -> Option<Skip> {
        let folders = paths::ancestors(path).filter(|folder| !folder.is_empty());
        let mut wanted = false;
        for (path, is_folder) in folders.map(|folder| (folder, true)).chain([(path, false)]) {
            let verdict = self.ignore.matched(path, is_folder);
            if verdict.is_ignore() {
                return Some(Skip::Ignored);
            }
            wanted |= verdict.is_whitelist();
        }
        if is_secret(path) {
            Some(Skip::Secret)
        } else if wanted {
            None
        } else if is_vendored(path) {
            Some(Skip::Vendored)
        } else {
            is_generated(path).then_some(Skip::Generated)
        }
    }

    /// Judges a file by its size, so that a large one need not be read.
    pub fn skip_size(bytes: u64) -> Option<Skip> {
        (bytes > MAX_FILE_BYTES).then_some(Skip::Oversized)
    }

    pub fn skip_content(content: &[u8]) -> Option<Skip> {
        let is_binary = content[..content.len().min(SNIFFED_BYTES)].contains(&0);
        Self::skip_size(content.len() as u64).or(is_binary.then_some(Skip::Binary))
    }
}

fn is_secret(path: &str) -> bool {
    const NAMES: &str = ".env .envrc .netrc _netrc .npmrc .pypirc .pgpass .htpasswd .dockercfg \
        .git-credentials id_rsa id_dsa id_ecdsa id_ed25519 kubeconfig terraform.tfstate.backup";
    const KEYS: &str = "pem key p8 p12 pfx ppk jks keystore kdbx env tfstate tfvars";
    const DATA: &str = "json yaml yml toml ini cfg conf xml properties txt csv enc";
    let path = path.to_ascii_lowercase();
    let (name, extension) = (paths::file_name(&path), paths::extension(&path));
    let is_data = extension.is_empty() || has_word(DATA, extension);
    let names_secrets = |name: &str| {
        let first = name.split(['.', '-', '_']).find(|word| !word.is_empty()).unwrap_or_default();
        has_word("credentials secret secrets", first) || name.starts_with("client_secret")
    };
    has_word(NAMES, name)
        || name.starts_with(".env.")
        || has_word(KEYS, extension)
        || (is_data && names_secrets(name))
        || (is_data && paths::parent(&path).split('/').any(|it| has_word("secrets .secrets", it)))
        || paths::parent(&path).split('/').any(|folder| has_word(".ssh .aws .gnupg", folder))
}

fn is_vendored(path: &str) -> bool {
    const INSTALLED: &str = "node_modules bower_components site-packages .venv .yarn Pods";
    // Among a project's own modules, such a folder is imported like any other, or is a package
    // about vendors.
    let is_module = has_word("py java kt scala cs", paths::extension(path));
    let mut in_src = false;
    paths::parent(path).split('/').enumerate().any(|(depth, folder)| {
        in_src |= folder == "src";
        let is_own = depth > 0 && (is_module || in_src);
        has_word(INSTALLED, folder) || (!is_own && has_word("vendor third_party", folder))
    })
}

fn is_generated(path: &str) -> bool {
    const FOLDERS: &str = ".git .gate .next .nuxt .svelte-kit .tox __pycache__";
    const LOCKS: &str = "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum";
    const SUFFIXES: [&str; 5] = [".min.js", ".min.css", ".js.map", ".css.map", ".lock"];
    // These folders hold real source too: a package named `build`, or a project's build scripts.
    let is_output = |folder| match (folder, Language::of_path(path)) {
        ("dist", Some(Language::JavaScript)) => true,
        ("dist", Some(Language::TypeScript)) => path.ends_with(".d.ts"),
        ("dist" | "build" | "coverage", None) => {
            has_word("html css map info", paths::extension(path))
        }
        _ => false,
    };
    paths::parent(path).split('/').any(|folder| has_word(FOLDERS, folder) || is_output(folder))
        || has_word(LOCKS, paths::file_name(path))
        || SUFFIXES.iter().any(|suffix| path.ends_with(suffix))
}
