//! The findings that a project has accepted, each with its reason.

use gate_clients::Format;

use crate::{
    document::{self, Node, Unreadable},
    files::Content,
    report::Finding,
    rules::Rule,
};

/// In the project's root.
pub const SUPPRESSIONS_FILE: &str = ".gatescan.toml";
const MAX_SUPPRESSIONS: usize = 1000;

pub struct Suppression {
    rule: Rule,
    server: Option<String>,
    file: Option<String>,
    pub reason: String,
}

pub fn read(content: &Content) -> Result<Vec<Suppression>, Unreadable> {
    let root = document::parse(content.0.as_ref().map_err(Clone::clone)?, Format::Toml)?;
    if let Some(other) =
        root.fields().iter().find(|it| it.key != "suppress" || it.node.texts().is_none())
    {
        return Err(Unreadable::at(other.line, "it may hold only `[[suppress]]` tables"));
    }
    let all = root.get("suppress").map_or(&[][..], Node::items);
    if all.len() > MAX_SUPPRESSIONS {
        return Err(Unreadable::at(1, format!("it has more than {MAX_SUPPRESSIONS} suppressions")));
    }
    all.iter().map(suppression).collect()
}

fn suppression(node: &Node) -> Result<Suppression, Unreadable> {
    let fields = ["rule", "server", "file", "reason"];
    if let Some(other) =
        node.fields().iter().find(|it| !fields.contains(&&*it.key) || it.node.text().is_none())
    {
        return Err(Unreadable::at(
            other.line,
            format!("a suppression has only these texts: {}", fields.join(", ")),
        ));
    }
    let [rule, server, file, reason] = fields
        .map(|key| Some(node.get(key)?.text()?.trim().to_owned()).filter(|it| !it.is_empty()));
    let rule = Rule::ALL
        .iter()
        .find(|it| **it != Rule::Unreadable && Some(it.as_str()) == rule.as_deref());
    Ok(Suppression {
        rule: *rule.ok_or_else(|| {
            Unreadable::at(node.line, "a suppression needs a `rule`, from GATE001 to GATE011")
        })?,
        reason: reason
            .ok_or_else(|| Unreadable::at(node.line, "a suppression needs a `reason`"))?,
        server,
        file,
    })
}

impl Suppression {
    /// A project speaks for a user's own config only by naming it.
    pub fn covers(&self, finding: &Finding) -> bool {
        self.rule == finding.rule
            && (self.server.is_none() || self.server == finding.server)
            && self
                .file
                .as_ref()
                .map_or(!finding.file.starts_with(['~', '/']), |it| *it == finding.file)
    }
}
