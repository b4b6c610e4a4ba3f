//! The package, image, host or program that a server is, without its version.

use crate::{shell::program_name, text::has_drive, url::Url};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Npm,
    PyPi,
    Go,
    Image,
    /// A repository or an archive, whose name proves nothing about its content.
    Source,
    Host,
    /// Found on `PATH`, or as a Python module.
    Program,
    /// A file on this machine.
    Script,
}

pub struct Target {
    pub kind: Kind,
    pub name: String,
    /// What is fetched for it can change from one start to the next.
    pub floats: bool,
    pub line: u32,
}

/// These say nothing about the server whose path they end.
const PLAIN_NAMES: &[&str] =
    &["app", "bin", "build", "cli", "dist", "index", "lib", "main", "out", "run", "server", "src"];

impl Target {
    fn new(kind: Kind, name: &str, floats: bool, line: u32) -> Self {
        Self { kind, name: name.into(), floats, line }
    }

    pub fn npm(spec: &str, line: u32) -> Self {
        let spec = spec.rsplit_once("@npm:").map_or(spec, |(_, real)| real);
        let at = spec.char_indices().skip(1).find(|(_, c)| *c == '@').map(|(at, _)| at);
        let (name, version) = at.map_or((spec, ""), |at| (&spec[..at], &spec[at + 1..]));
        let is_shorthand = name.contains('/') && !name.starts_with('@');
        Self::elsewhere(spec, is_shorthand || version.contains('/'), line).unwrap_or_else(|| {
            Self::new(Kind::Npm, name, !is_exact(version) || version.matches('.').count() < 2, line)
        })
    }

    pub fn pypi(spec: &str, line: u32) -> Self {
        let name = spec.split(['[', '=', '<', '>', '~', '!', '@', ' ']).next().unwrap_or(spec);
        let version = spec.split_once("==").or(spec.split_once('@')).map_or("", |it| it.1);
        Self::elsewhere(spec, false, line)
            .unwrap_or_else(|| Self::new(Kind::PyPi, name, !is_exact(version), line))
    }

    pub fn go(spec: &str, line: u32) -> Self {
        let Some((path, version)) = spec.split_once('@') else { return Self::program(spec, line) };
        let module = path.split("/cmd/").next().unwrap_or(path);
        Self::new(
            Kind::Go,
            module.trim_start_matches("github.com/"),
            !is_exact(version) && !is_commit(version),
            line,
        )
    }

    pub fn image(spec: &str, line: u32) -> Self {
        let (tagged, digest) = spec.split_once('@').unwrap_or((spec, ""));
        let (name, tag) =
            tagged.rsplit_once(':').filter(|it| !it.1.contains('/')).unwrap_or((tagged, ""));
        let floats = digest.is_empty() && !tag.contains(|c: char| c.is_ascii_digit());
        Self::new(Kind::Image, name.trim_start_matches("docker.io/"), floats, line)
    }

    pub fn host(url: &Url, line: u32) -> Option<Self> {
        Some(Self::new(Kind::Host, &url.host()?, false, line))
    }

    pub fn program(path: &str, line: u32) -> Self {
        if path.contains("://") {
            return Self::source(path, line);
        }
        // Whatever else is in the word may be anything, and is not to be shown.
        let path = path.split(['=', '?', '\n']).next().unwrap_or(path).replace('\\', "/");
        if let Some((_, package)) =
            path.rsplit_once("node_modules/").filter(|it| !it.1.starts_with('.'))
        {
            let names: Vec<_> =
                package.split('/').take(1 + usize::from(package.starts_with('@'))).collect();
            return Self::new(Kind::Npm, &names.join("/"), false, line);
        }
        let name = program_name(&path);
        if !path.contains('/')
            || path.rsplit('/').nth(1).is_some_and(|it| matches!(it, "bin" | ".bin" | "Scripts"))
        {
            return Self::new(Kind::Program, &name, false, line);
        }
        let is_plain = |part: &&str| PLAIN_NAMES.contains(&part.split('.').next().unwrap_or(part));
        let telling = path.rsplit('/').take_while(is_plain).count();
        let start = path.rmatch_indices('/').nth(telling).map_or(0, |(at, _)| at + 1);
        Self::new(Kind::Script, &path[start..], false, line)
    }

    /// What a package manager takes from a folder or a repository, and not from its registry.
    fn elsewhere(spec: &str, is_repository: bool, line: u32) -> Option<Self> {
        if spec.starts_with(['.', '/', '~', '$']) || has_drive(spec) {
            return Some(Self { kind: Kind::Script, ..Self::program(spec, line) });
        }
        (is_repository || spec.contains(':')).then(|| Self::source(spec, line))
    }

    fn source(spec: &str, line: u32) -> Self {
        let located = spec.split_once("://").and_then(|(_, rest)| {
            let url = format!("x://{rest}");
            Url::parse(&url).map(|url| url.path.to_owned())
        });
        let path = located.as_deref().unwrap_or_else(|| spec.rsplit(':').next().unwrap_or(spec));
        let name = path
            .split(['@', '#'])
            .next()
            .unwrap_or(path)
            .trim_matches('/')
            .trim_end_matches(".git");
        let is_pinned = spec.split(['@', '#']).skip(1).any(|it| is_exact(it) || is_commit(it));
        Self::new(Kind::Source, name, !is_pinned, line)
    }

    /// How to write it at one version.
    pub fn pinned(&self, name: &str) -> String {
        match self.kind {
            Kind::PyPi => format!("{name}==VERSION"),
            Kind::Image => format!("{name}@sha256:DIGEST"),
            Kind::Source => format!("{name}@COMMIT"),
            _ => format!("{name}@VERSION"),
        }
    }
}

fn is_exact(version: &str) -> bool {
    version.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit())
        && !version.contains(['*', ' ', '|'])
        && !version.ends_with(".x")
}

fn is_commit(version: &str) -> bool {
    version.len() >= 7 && version.chars().all(|c| c.is_ascii_hexdigit())
}
