//! What one scan has that an earlier one had not.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    report::{Finding, Grant, Report, Server, Severity, Status, parts, words},
    rules::Rule,
    text::{count, listed},
};

words! {
    /// In the order in which changes are listed.
    pub enum ChangeKind {
        Leaked = "leaked",
        Added = "added",
        Widened = "widened",
        /// A finding is new, and is not a leak.
        Flagged = "flagged",
        Suppressed = "suppressed",
        /// Its entry differs, in no way that is known to be wider.
        Changed = "changed",
        Removed = "removed",
    }
}

parts! {
    pub struct Change as "ScanChange" {
        pub kind: ChangeKind,
        pub server: Option<String>,
        pub file: String,
        pub line: u32,
        pub message: String,
        /// Of the finding, if the change is one.
        pub rule: Option<Rule>,
        pub severity: Option<Severity>,
    }
}

pub fn changes(before: &Report, after: &Report) -> Vec<Change> {
    let mut found = new_findings(before, after);
    let (mut earlier, later) = (by_identity(before), by_identity(after));
    for (identity, server) in later {
        let Some(old) = earlier.remove(&identity) else {
            found.push(Change::of(
                ChangeKind::Added,
                server,
                format!("It is new: {}.", server.describe()),
            ));
            continue;
        };
        let wider = widenings(old, server);
        let is_told =
            |it: &Change| it.file == server.file && it.server.as_ref() == Some(&server.name);
        if !wider.is_empty() {
            found.push(Change::of(
                ChangeKind::Widened,
                server,
                format!("It now {}.", wider.join("; ")),
            ));
        } else if old.fingerprint != server.fingerprint && !found.iter().any(is_told) {
            found.push(Change::of(ChangeKind::Changed, server, "Its entry was edited.".into()));
        }
    }
    // What a file held before it became unreadable may still be there.
    let is_unread =
        |file| after.findings.iter().any(|it| it.rule == Rule::Unreadable && it.file == file);
    let gone = earlier.into_values().filter(|server| !is_unread(server.file.clone()));
    found.extend(gone.map(|server| Change::of(ChangeKind::Removed, server, "It is gone.".into())));
    found.sort_by_cached_key(|it| (it.kind, it.file.clone(), it.line));
    found
}

/// The last part tells apart the servers of one name in one file.
fn by_identity(report: &Report) -> BTreeMap<(&str, Option<&str>, &str, usize), &Server> {
    let (mut servers, mut seen) = (BTreeMap::new(), BTreeMap::new());
    for server in &report.servers {
        let (file, project, name) = (&*server.file, server.project.as_deref(), &*server.name);
        let repeat = *seen.entry((file, project, name)).and_modify(|it| *it += 1).or_insert(0);
        servers.insert((file, project, name, repeat), server);
    }
    servers
}

fn new_findings(before: &Report, after: &Report) -> Vec<Change> {
    let identity = |it: &Finding| (it.rule, it.file.clone(), it.server.clone(), it.message.clone());
    let [open, accepted] = [&before.findings, &before.suppressed]
        .map(|all| BTreeSet::from_iter(all.iter().map(identity)));
    let mut found = Vec::new();
    for finding in after.findings.iter().chain(&after.suppressed) {
        let (was_open, was_accepted) =
            (open.contains(&identity(finding)), accepted.contains(&identity(finding)));
        let mut tell = |kind, message| {
            let Finding { server, file, line, rule, severity, .. } = finding.clone();
            found.push(Change {
                kind,
                server,
                file,
                line,
                message,
                rule: Some(rule),
                severity: Some(severity),
            });
        };
        if !was_open && !was_accepted && finding.severity >= Severity::Medium {
            let is_leak = finding.rule == Rule::LiteralCredential;
            tell(
                if is_leak { ChangeKind::Leaked } else { ChangeKind::Flagged },
                finding.message.clone(),
            );
        }
        if let Some(reason) = finding.reason.as_ref().filter(|_| !was_accepted) {
            tell(ChangeKind::Suppressed, format!("{} is now suppressed: {reason}", finding.rule));
        }
    }
    found
}

/// Each completes "It now ...".
fn widenings(old: &Server, new: &Server) -> Vec<String> {
    let mut wider = Vec::new();
    let mut tell = |what: &str, items: Vec<String>| {
        wider.extend((!items.is_empty()).then(|| format!("{what} {}", listed(items, 5))));
    };
    tell("is", Vec::from_iter((new.enabled && !old.enabled).then(|| "enabled".into())));
    tell("runs", Vec::from_iter(new.target.clone().filter(|_| new.target != old.target)));
    let granted = new.grants.iter().filter(|it| !old.grants.iter().any(|had| covers(had, it)));
    tell("is granted", granted.map(Grant::describe).collect());
    tell("can", new.capabilities.difference(&old.capabilities).map(ToString::to_string).collect());
    tell("exposes", new.tools.iter().filter(|it| !old.tools.contains(it)).cloned().collect());
    let referenced = new.credentials.iter().filter(|it| it.status == Status::Referenced);
    let held = referenced.filter(|it| !old.credentials.iter().any(|had| had.place == it.place));
    tell("holds a credential in", held.map(|it| it.place.clone()).collect());
    wider
}

fn covers(old: &Grant, new: &Grant) -> bool {
    let below = new.path.strip_prefix(old.path.trim_end_matches(['/', '\\']));
    (new.read_only || !old.read_only)
        && below.is_some_and(|rest| {
            rest.is_empty() || rest.starts_with(['/', '\\']) && !rest.contains("..")
        })
}

impl Change {
    fn of(kind: ChangeKind, server: &Server, message: String) -> Self {
        let Server { name, file, line, .. } = server;
        Self {
            kind,
            server: Some(name.clone()),
            file: file.clone(),
            line: *line,
            message,
            rule: None,
            severity: None,
        }
    }
}

impl Grant {
    pub(crate) fn describe(&self) -> String {
        format!("{} ({}{})", self.path, self.scope, if self.read_only { ", read-only" } else { "" })
    }
}

impl Server {
    fn describe(&self) -> String {
        let mut parts =
            vec![self.target.clone().unwrap_or_else(|| format!("transport {}", self.transport))];
        parts.extend((!self.enabled).then(|| "disabled".into()));
        parts.extend((!self.tools.is_empty()).then(|| count(self.tools.len(), "tool")));
        parts.extend(
            (!self.capabilities.is_empty())
                .then(|| format!("can {}", listed(&self.capabilities, usize::MAX))),
        );
        parts.extend(
            (!self.grants.is_empty()).then(|| {
                format!("is granted {}", listed(self.grants.iter().map(Grant::describe), 5))
            }),
        );
        parts.extend(
            (!self.credentials.is_empty())
                .then(|| format!("holds {}", count(self.credentials.len(), "credential"))),
        );
        parts.join("; ")
    }
}
