//! Puts Gate's entry into a config's text, or takes it out, and leaves every other byte alone.
//!
//! Each result is parsed again, and is refused unless the entry is all that changed.

mod braces;
mod json;
mod outline;
mod splice;
mod toml;
mod yaml;

use gate_clients::{Format, Location};
use outline::{Member, Node};
use serde_json::{Value, json};
pub use splice::{Splice, apply, inverse};

/// Why a text cannot be read or changed. It never quotes the text.
pub type Cause = String;

const UNUSUAL: &str = "its layout is one that Gate cannot change without touching other settings";

pub struct Document<'a> {
    text: &'a str,
    location: &'static Location,
    root: Node,
    /// The key of the map of servers, unless the whole file is that map.
    key: Option<&'static str>,
    /// The server that the entry is of.
    name: &'static str,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str, location: &'static Location) -> Result<Self, Cause> {
        let root = match location.format {
            Format::Json => json::outline(text),
            Format::Toml => toml::outline(text),
            Format::Yaml => yaml::outline(text),
        }?;
        let key = location.keys[0][0];
        let is_server = |node: &Node| node.get("command").or(node.get("url")).is_some();
        let is_bare = location.bare
            && root.get(key).is_none()
            && root.members().iter().any(|member| is_server(&member.node));
        if !root.may_hold_members() {
            return Err("it is not a map of settings".to_owned());
        }
        if root.get(key).is_some_and(|servers| !servers.node.may_hold_members()) {
            return Err(format!("its `{key}` is not a map of servers"));
        }
        Ok(Self { text, location, root, key: (!is_bare).then_some(key), name: crate::NAME })
    }

    /// For an entry that has another name than Gate's usual one.
    #[must_use]
    pub fn of_server(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    fn servers(&self) -> Option<&Node> {
        self.key.map_or(Some(&self.root), |key| self.root.get(key).map(|member| &member.node))
    }

    pub fn has_servers_key(&self) -> bool {
        self.servers().is_some()
    }

    pub fn entry(&self) -> Option<Value> {
        Some(self.servers()?.get(self.name)?.node.value())
    }

    /// There must be no entry yet.
    pub fn insert(&self, entry: &Value) -> Result<Vec<Splice>, Cause> {
        // A new key would hide the servers that a merge brings in.
        if matches!(self.location.format, Format::Yaml)
            && !self.has_servers_key()
            && self.root.get("<<").is_some()
        {
            return Err(UNUSUAL.to_owned());
        }
        let whole = json!({ self.name: entry });
        let (map, name, value) = match (self.servers(), self.key) {
            (None, Some(key)) => (&self.root, key, &whole),
            (servers, _) => (servers.unwrap_or(&self.root), self.name, entry),
        };
        let key = self.key.and_then(|key| self.root.get(key));
        let mut splices = match self.location.format {
            Format::Json => json::insert(self.text, map, name, value),
            Format::Toml => {
                toml::insert(self.text, map, self.key, self.name, entry).ok_or(UNUSUAL)?
            }
            Format::Yaml => yaml::insert(self.text, map, key, name, value),
        };
        if self.text.contains("\r\n") {
            splices.iter_mut().for_each(|splice| splice.text = splice.text.replace('\n', "\r\n"));
        }
        self.checked(splices, Some(entry))
    }

    /// With `and_key`, the map of servers goes too if it holds nothing else.
    pub fn remove(&self, and_key: bool) -> Result<Vec<Splice>, Cause> {
        let Some(servers) = self.servers() else { return Ok(Vec::new()) };
        let key = self.key.and_then(|key| self.root.get(key));
        let (map, name) = match key {
            Some(key) if and_key && self.holds_only_gate(key) => (&self.root, &*key.name),
            _ => (servers, self.name),
        };
        let member = map.get(name).ok_or(UNUSUAL)?;
        let splices = match self.location.format {
            _ if map.is_braced(self.text) => braces::remove(self.text, map, member),
            Format::Toml => toml::remove(self.text, member),
            Format::Json | Format::Yaml => {
                let emptied = key.filter(|_| name == self.name && map.members().len() == 1);
                yaml::remove(self.text, member, emptied)
            }
        };
        self.checked(splices, None)
    }

    /// No other server, and no comment.
    fn holds_only_gate(&self, servers: &Member) -> bool {
        let [entry] = servers.node.members() else { return false };
        let above = servers.key.end..entry.key.start;
        let below =
            servers.node.is_braced(self.text).then_some(entry.node.span.end..servers.node.span.end);
        let mut gaps = [above].into_iter().chain(below).filter_map(|gap| self.text.get(gap));
        !gaps.any(|gap| gap.contains(['#', '/']))
    }

    fn checked(&self, splices: Vec<Splice>, entry: Option<&Value>) -> Result<Vec<Splice>, Cause> {
        let text = apply(self.text, &splices).ok_or(UNUSUAL)?;
        let after =
            Document::parse(&text, self.location).map_err(|_| UNUSUAL)?.of_server(self.name);
        let is_exact = after.entry().as_ref() == entry && after.rest() == self.rest();
        is_exact.then_some(splices).ok_or_else(|| UNUSUAL.to_owned())
    }

    /// The other servers, and the other settings.
    fn rest(&self) -> [Vec<(&str, Value)>; 2] {
        fn all_but<'n>(node: Option<&'n Node>, name: &str) -> Vec<(&'n str, Value)> {
            let members = node.into_iter().flat_map(Node::members).filter(|it| it.name != name);
            members.map(|member| (&*member.name, member.node.value())).collect()
        }
        let settings = self.key.map(|key| all_but(Some(&self.root), key));
        [all_but(self.servers(), self.name), settings.unwrap_or_default()]
    }
}
