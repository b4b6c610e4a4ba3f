//! The table of known servers, `data/servers.toml`, which describes its own fields.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Deserialize;

use crate::{
    report::{Capability, Match},
    target::{Kind, Target},
    text::words,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct KnownServer {
    pub id: String,
    pub label: String,
    pub category: String,
    pub r#match: Vec<String>,
    pub fuzzy_match: Vec<String>,
    pub default_capabilities: Vec<Capability>,
    #[serde(default)]
    pub archived: Vec<String>,
    pub successor: Option<String>,
    #[serde(default)]
    pub untrusted_input: bool,
    #[serde(default)]
    pub private_data: bool,
    pub note: Option<String>,
    pub source: Option<ToolSource>,
    #[serde(default)]
    pub tools: BTreeMap<String, Vec<Capability>>,
}

/// Where a list of tools was read.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolSource {
    pub package: String,
    pub version: String,
    pub place: String,
}

/// Parsed when the first server is met.
pub fn known_servers() -> &'static [KnownServer] {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Table {
        server: Vec<KnownServer>,
    }
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        toml::from_str(include_str!("../data/servers.toml")).expect("a test loads this table")
    });
    &TABLE.server
}

/// An exact name, else a whole fuzzy name, else the earliest fuzzy word.
pub fn identify(target: &Target) -> Option<(&'static KnownServer, Match)> {
    let is_target = |name: &String| is_same(name, target);
    let servers = || known_servers().iter();
    if let Some(known) = servers().find(|known| known.r#match.iter().any(is_target)) {
        let is_proved = !matches!(target.kind, Kind::Script | Kind::Source);
        return Some((known, if is_proved { Match::Exact } else { Match::Category }));
    }
    let by_word = || {
        let name = target.name.to_lowercase();
        // A forge in a name says where the server is kept, and not what it does.
        let forges = [
            "ghcr.io/github/",
            "registry.gitlab.com/",
            "docker.pkg.github.com/",
            "public.ecr.aws/",
        ];
        let name = forges.iter().find_map(|forge| name.strip_prefix(forge)).unwrap_or(&name);
        let name = format!("-{}-", Vec::from_iter(words(name)).join("-"));
        let place = |known: &KnownServer| {
            let plain = known
                .fuzzy_match
                .iter()
                .filter(|it| name.contains(&***it) && !it.contains(['/', '.', '@']));
            plain.filter_map(|word| name.find(&format!("-{word}-"))).min()
        };
        servers()
            .filter_map(|known| Some((place(known)?, known)))
            .min_by_key(|it| it.0)
            .map(|it| it.1)
    };
    let known = servers().find(|known| known.fuzzy_match.iter().any(is_target)).or_else(by_word)?;
    Some((known, Match::Category))
}

impl KnownServer {
    pub(crate) fn has_archived(&self, target: &Target) -> bool {
        self.archived.iter().any(|name| is_same(name, target))
    }
}

/// PyPI makes no difference between `.`, `_` and `-`.
fn is_same(name: &str, target: &Target) -> bool {
    let is_python = matches!(target.kind, Kind::PyPi | Kind::Program);
    let plain = |c: char| if is_python && "._".contains(c) { '-' } else { c.to_ascii_lowercase() };
    name.len() == target.name.len() && name.chars().map(plain).eq(target.name.chars().map(plain))
}
