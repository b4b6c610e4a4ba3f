//! One server, in the same form whichever client wrote it. It still holds its secrets.
//!
//! A field is read under every client's name for it, since people paste entries from one client into another.

use gate_clients::{CLIENTS, Client, Shape, Switch};

use crate::{
    document::{Field, Node},
    entries::Section,
    report::Transport,
    shell::{self, Word},
    text::{assignment, matches_pattern, strip_prefix_in_any_case},
};

pub struct Entry<'a> {
    pub section: Section<'a>,
    pub name: &'a str,
    pub line: u32,
    pub node: &'a Node,
    /// The command and its arguments, with the scripts of shells taken apart.
    pub argv: Vec<Word>,
    pub env: Vec<Pair<'a>>,
    pub headers: Vec<Pair<'a>>,
    pub urls: Vec<Pair<'a>>,
    /// The variables that it names, where its client expands nothing. Each name is a value here.
    pub variables: Vec<Pair<'a>>,
    /// The fields that none of the above came from.
    pub others: Vec<&'a Field>,
}

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub name: &'a str,
    pub value: &'a str,
    pub line: u32,
}

fn is_named<N: IntoIterator<Item = &'static str>>(
    key: &str,
    names: impl Fn(&'static Shape) -> N,
) -> bool {
    let top = |name: &'static str| name.split('.').next().unwrap_or(name);
    CLIENTS.iter().flat_map(|client| names(&client.shape)).any(|name| top(name) == key)
}

impl<'a> Entry<'a> {
    pub fn read(section: Section<'a>, field: &'a Field) -> Self {
        let Field { key: name, line, node } = field;
        let (argv, env, headers, urls, variables, others) = Default::default();
        let mut entry =
            Self { section, name, line: *line, node, argv, env, headers, urls, variables, others };
        let (mut command, mut args) = (Vec::new(), Vec::new());
        entry.take(node, &mut command, &mut args);
        command.append(&mut args);
        entry.argv = shell::open_scripts(command);
        entry
    }

    fn take(&mut self, node: &'a Node, command: &mut Vec<Word>, args: &mut Vec<Word>) {
        for field in node.fields() {
            let (key, node) = (&*field.key, &field.node);
            let own = node.text().map(|value| Pair { name: key, value, line: node.line });
            let is_command = is_named(key, |it| [it.command]);
            if is_command && !node.fields().is_empty() {
                // Zed's older form.
                command.extend(
                    node.get("path")
                        .map(|path| words(path, shell::split_command))
                        .unwrap_or_default(),
                );
                self.take(node, command, args);
            } else if key == "transport" && !node.fields().is_empty() {
                // Cline's newer form.
                self.take(node, command, args);
            } else if is_command {
                command.extend(words(node, shell::split_command));
            } else if is_named(key, |it| it.args) {
                args.extend(words(node, shell::split));
            } else if is_named(key, |it| [it.env]) {
                self.env.extend(pairs(field, &mut self.others));
            } else if is_named(key, |it| [it.headers]) {
                self.headers.extend(pairs(field, &mut self.others));
            } else if own.is_some() && is_named(key, |it| it.url.iter().copied()) {
                self.urls.extend(own);
            } else if is_named(key, |it| it.bearer_variable) {
                self.variables.extend(own.map(|pair| Pair { name: "Authorization", ..pair }));
            } else if is_named(key, |it| it.header_variables) {
                self.variables.extend(pairs(field, &mut self.others));
            } else if is_named(key, |it| it.inherited_env) {
                self.variables.extend(node.items().iter().filter_map(|item| {
                    let name = item.get("name").unwrap_or(item).text()?;
                    Some(Pair { name, value: name, line: item.line })
                }));
            } else if !is_named(key, |it| it.allowed_tools.into_iter().chain(it.denied_tools)) {
                self.others.push(field);
            }
        }
    }

    /// The client's own field, or any client's where the table knows of none.
    fn setting<T>(&self, read: impl Fn(&Shape) -> Option<Option<T>>) -> Option<T> {
        read(&self.section.client.shape)
            .unwrap_or_else(|| CLIENTS.iter().find_map(|client| read(&client.shape)?))
    }

    fn tools(&self, field: impl Fn(&Shape) -> Option<&'static str>) -> Option<Vec<&'a str>> {
        self.setting(|shape| Some(self.node.at(field(shape)?).and_then(Node::texts)))
    }

    pub fn is_enabled(&self) -> bool {
        let flags = match self.section.client.shape.switch {
            Some(Switch::Enabled) => [Switch::Enabled, Switch::Disabled],
            _ => [Switch::Disabled, Switch::Enabled],
        };
        let lists = [Switch::FileLists, Switch::ProjectList].map(|switch| self.is_on_by(switch));
        flags.into_iter().find_map(|switch| self.is_on_by(switch)) != Some(false)
            && !lists.contains(&Some(false))
    }

    /// Whether it is switched off in a way that this client is known to obey.
    pub fn is_off_for(&self, client: &Client) -> bool {
        let is_obeyed = |it: &Switch| *it != Switch::ProjectList || self.section.project.is_some();
        client.shape.switch.filter(is_obeyed).and_then(|it| self.is_on_by(it)) == Some(false)
    }

    /// None if that switch is not set.
    fn is_on_by(&self, switch: Switch) -> Option<bool> {
        let flag = |name| self.node.get(name).and_then(Node::flag);
        let lists = |node: &Node, path| Some(node.at(path)?.texts()?.contains(&self.name));
        let Section { root, parent, .. } = self.section;
        match switch {
            Switch::Enabled => flag("enabled"),
            Switch::Disabled => flag("disabled").map(|off| !off),
            Switch::FileLists if lists(root, "mcp.excluded") == Some(true) => Some(false),
            Switch::FileLists => lists(root, "mcp.allowed"),
            Switch::ProjectList => lists(parent, "disabledMcpServers").map(|off| !off),
        }
    }

    /// Whether this client knows every list of tools that the entry has.
    pub fn tool_lists_bind(&self, client: &Client) -> bool {
        let lists =
            |it: &Client| [it.shape.allowed_tools, it.shape.denied_tools].into_iter().flatten();
        let is_there = |name: &&str| self.node.at(name).and_then(Node::texts).is_some();
        CLIENTS
            .iter()
            .flat_map(lists)
            .filter(is_there)
            .all(|name| lists(client).any(|it| it == name))
    }

    /// The folder in which the server starts, if the entry names one.
    pub fn working_directory(&self) -> Option<&'a str> {
        ["cwd", "transport.cwd", "workingDirectory"]
            .iter()
            .find_map(|key| self.node.at(key)?.text())
    }

    /// Whether the config's allow and deny lists let the agent have this tool.
    pub fn tool_filter(&self) -> impl Fn(&str) -> bool {
        let (allowed, denied) =
            (self.tools(|it| it.allowed_tools), self.tools(|it| it.denied_tools));
        // OpenCode and Kilo switch tools for the whole file, by `SERVER_TOOL`, and the last word wins.
        let switches =
            self.section.root.get("tools").filter(|_| self.section.client.shape.args.is_none());
        move |tool| {
            let lists = |list: &Vec<&str>| list.iter().any(|it| matches_pattern(it, tool));
            let full = format!("{}_{tool}", self.name);
            let switch = switches
                .and_then(|it| it.fields().iter().rfind(|it| matches_pattern(&it.key, &full)));
            allowed.as_ref().is_none_or(lists)
                && !denied.as_ref().is_some_and(lists)
                && switch.and_then(|field| field.node.flag()) != Some(false)
        }
    }

    /// The field that lets tools run without approval, with its line and their names or `*`.
    pub fn approved_tools(&self) -> Option<(&'static str, u32, Vec<&'a str>)> {
        CLIENTS.iter().flat_map(|client| client.shape.approved_tools).find_map(|name| {
            let node = self.node.get(name)?;
            let tools = if node.flag() == Some(true) { vec!["*"] } else { node.texts()? };
            (!tools.is_empty()).then_some((*name, node.line, tools))
        })
    }

    pub fn transport(&self) -> Transport {
        let said = ["type", "transport", "transport.type", "transportType"]
            .iter()
            .find_map(|key| self.node.at(key)?.text());
        let said = said.unwrap_or_default().to_ascii_lowercase();
        let Some(url) = self.urls.first().filter(|_| self.argv.is_empty()) else {
            return if self.argv.is_empty() { Transport::Unknown } else { Transport::Stdio };
        };
        let has_scheme = |scheme| strip_prefix_in_any_case(url.value, scheme).is_some();
        match &*said {
            "sse" => Transport::Sse,
            "ws" | "websocket" => Transport::Ws,
            _ if said.contains("http") => Transport::Http,
            _ if has_scheme("ws://") || has_scheme("wss://") => Transport::Ws,
            _ if url.name == "url" && self.section.client.shape.url_is_sse => Transport::Sse,
            _ if url.value.trim_end_matches('/').ends_with("/sse") => Transport::Sse,
            _ => Transport::Http,
        }
    }

    /// VS Code's declaration of an input.
    pub fn input(&self, id: &str) -> Option<&'a Node> {
        let lists =
            ["inputs", "mcp.inputs"].into_iter().filter_map(|key| self.section.parent.get(key));
        lists.flat_map(Node::items).find(|input| input.get("id").and_then(Node::text) == Some(id))
    }
}

/// The items of a list, or a single text as `split` takes it apart.
fn words(node: &Node, split: fn(&str, u32) -> Vec<Word>) -> Vec<Word> {
    let item = |item: &Node| {
        let text = item.text().map(Into::into).or(item.flag().map(|flag| flag.to_string()));
        Some(Word::new(text?, item.line))
    };
    node.text().map_or_else(
        || node.items().iter().filter_map(item).collect(),
        |text| split(text, node.line),
    )
}

/// Of a map, or of a list of `NAME=value` or `{name, value}`. What is none of those goes to `others`.
fn pairs<'a>(field: &'a Field, others: &mut Vec<&'a Field>) -> Vec<Pair<'a>> {
    let in_list = |item: &'a Node| {
        let (name, value) = match item.text() {
            Some(text) => assignment(text).or(text.split_once(':')).unwrap_or(("", text)),
            None => (item.get("name")?.text()?, item.get("value")?.text()?),
        };
        Some(Pair { name, value, line: item.line })
    };
    let mut pairs: Vec<_> = field.node.items().iter().filter_map(in_list).collect();
    others.extend(field.node.text().map(|_| field));
    for inner in field.node.fields() {
        match inner.node.text() {
            Some(value) => pairs.push(Pair { name: &inner.key, value, line: inner.node.line }),
            None => others.push(inner),
        }
    }
    pairs
}
