//! What a scan found. This is the JSON format, and what the log stores: add to it only with defaults.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rules::Rule;

/// Declares an enum of plain words.
macro_rules! words {
    ($($(#[$meta:meta])* pub enum $name:ident { $($(#[$about:meta])* $variant:ident = $word:literal,)+ })+) => {$(
        #[derive(
            Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash,
            serde::Serialize, serde::Deserialize, schemars::JsonSchema,
        )]
        #[schemars(inline)]
        $(#[$meta])*
        pub enum $name {
            $($(#[$about])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }
    )+};
}

/// Declares a part of the report, with the name that it has among Gate's other schemas.
macro_rules! parts {
    ($($(#[$meta:meta])* pub struct $name:ident as $schema:literal $body:tt)+) => {$(
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase")]
        #[schemars(rename = $schema)]
        $(#[$meta])*
        pub struct $name $body
    )+};
}

pub(crate) use {parts, words};

words! {
    pub enum Severity {
        Info = "info",
        Low = "low",
        Medium = "medium",
        High = "high",
        Critical = "critical",
    }

    pub enum Capability {
        Read = "read",
        Search = "search",
        Write = "write",
        Delete = "delete",
        Communicate = "communicate",
        Execute = "execute",
        Network = "network",
        Deploy = "deploy",
        Payment = "payment",
        Admin = "admin",
        Secrets = "secrets",
    }

    pub enum Transport {
        Stdio = "stdio",
        Http = "http",
        Sse = "sse",
        Ws = "ws",
        Unknown = "unknown",
    }

    pub enum Match {
        /// Its tools are listed as fact.
        Exact = "exact",
        /// It has the capabilities that are usual for its kind, and adds no tool to any count.
        Category = "category",
        Unknown = "unknown",
    }

    pub enum Status {
        Leaked = "leaked",
        Referenced = "referenced",
    }

    pub enum Scope {
        Project = "project",
        Outside = "outside",
        Home = "home",
        System = "system",
        Root = "root",
    }
}

parts! {
    pub struct Report as "ScanReport" {
        pub version: u32,
        pub summary: Summary,
        /// Every config that was found.
        pub files: Vec<String>,
        /// By file, then by line.
        pub servers: Vec<Server>,
        /// The most severe first.
        pub findings: Vec<Finding>,
        pub suppressed: Vec<Finding>,
    }

    pub struct Summary as "ScanSummary" {
        pub servers: usize,
        /// Those of enabled servers with an exact match.
        pub tools: usize,
        pub findings: usize,
        pub worst: Option<Severity>,
        /// False if a config could not be read.
        pub complete: bool,
    }

    pub struct Server as "ScanServer" {
        pub name: String,
        /// The ids of the clients that read its file.
        pub clients: Vec<String>,
        /// Relative to the project, or starting with `~` or `/`.
        pub file: String,
        pub line: u32,
        /// The folder for which a user's config defines it.
        pub project: Option<String>,
        pub enabled: bool,
        pub transport: Transport,
        /// The package, image, host or program behind its launchers.
        pub target: Option<String>,
        pub r#match: Match,
        /// The label of the known server that it matches.
        pub class: Option<String>,
        pub tools: Vec<String>,
        pub capabilities: BTreeSet<Capability>,
        pub production: bool,
        pub credentials: Vec<Credential>,
        pub grants: Vec<Grant>,
        /// A keyed hash of its whole entry.
        pub fingerprint: String,
    }

    pub struct Credential as "ScanCredential" {
        pub status: Status,
        pub r#type: String,
        /// Such as `env GITHUB_TOKEN` or `argument --api-key`.
        pub place: String,
        pub line: u32,
        /// A keyed hash of a leaked value, equal wherever that value is on this machine.
        pub fingerprint: Option<String>,
    }

    pub struct Grant as "ScanGrant" {
        pub path: String,
        pub scope: Scope,
        pub read_only: bool,
        /// The credential folders, or the Docker socket, that it holds or lies in.
        pub reaches: Vec<String>,
        pub line: u32,
    }

    pub struct Finding as "ScanFinding" {
        pub rule: Rule,
        pub severity: Severity,
        pub server: Option<String>,
        pub file: String,
        pub line: u32,
        pub message: String,
        pub fix: String,
        /// Why it is suppressed.
        pub reason: Option<String>,
    }
}

impl Report {
    pub const VERSION: u32 = 1;

    pub fn fails_at(&self, level: Severity) -> bool {
        self.summary.worst >= Some(level)
    }
}

impl Capability {
    pub(crate) fn changes_things(self) -> bool {
        !matches!(self, Self::Read | Self::Search | Self::Network | Self::Secrets)
    }
}
