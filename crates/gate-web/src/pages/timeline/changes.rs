//! What one graph changes in another.

use std::collections::{BTreeSet, HashMap};

use gate_app::views::TimelineView;
use gate_schema::{Gate, Node, NodeId};
use maud::Markup;

use crate::ui::{self, Tone};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Added,
    Changed,
    Removed,
}

pub struct Change<'a> {
    pub kind: Kind,
    pub node: &'a Node,
    /// The facts that it gains and loses, such as "After M1.2".
    pub gained: Vec<String>,
    pub lost: Vec<String>,
}

impl Change<'_> {
    pub fn badge(&self) -> Markup {
        match self.kind {
            Kind::Added => ui::badge(Tone::Good, "New"),
            Kind::Changed => ui::badge(Tone::Warning, "Changed"),
            Kind::Removed => ui::badge(Tone::Bad, "Removed"),
        }
    }
}

/// Nodes are matched by id. What is removed comes first, and the rest in the new graph's order.
pub fn between<'a>(old: &'a TimelineView, new: &'a TimelineView) -> Vec<Change<'a>> {
    let (before, after) = (facts(old), facts(new));
    let removed = old.nodes.iter().filter(|view| !after.contains_key(&view.node.id));
    let removed = removed.map(|view| Change {
        kind: Kind::Removed,
        node: &view.node,
        gained: Vec::new(),
        lost: Vec::new(),
    });
    let kept_or_added = new.nodes.iter().filter_map(|view| {
        let (node, now) = (&view.node, after.get(&view.node.id)?);
        let Some(was) = before.get(&node.id) else {
            let gained = now.links.iter().cloned().collect();
            return Some(Change { kind: Kind::Added, node, gained, lost: Vec::new() });
        };
        let (gained, lost) = (now.beyond(was), was.beyond(now));
        let differs = !gained.is_empty() || !lost.is_empty();
        differs.then_some(Change { kind: Kind::Changed, node, gained, lost })
    });
    removed.chain(kept_or_added).collect()
}

/// All that a graph says of one node, as lines to compare.
struct Facts {
    own: BTreeSet<String>,
    /// Its prerequisites and gates.
    links: BTreeSet<String>,
}

impl Facts {
    fn beyond(&self, other: &Self) -> Vec<String> {
        self.own
            .difference(&other.own)
            .chain(self.links.difference(&other.links))
            .cloned()
            .collect()
    }
}

fn facts(graph: &TimelineView) -> HashMap<&NodeId, Facts> {
    let keys: HashMap<_, _> = graph.nodes.iter().map(|it| (&it.node.id, &it.node.key)).collect();
    let of_node = |node: &Node| {
        let fields = [
            ("Key", Some(&node.key)),
            ("Title", Some(&node.title)),
            ("Description", Some(&node.description).filter(|text| !text.is_empty())),
            ("Milestone", node.parent_id.as_ref().and_then(|id| keys.get(id).copied())),
            ("Provider", node.provider_kind.as_ref()),
            ("Model", node.model.as_ref()),
        ];
        let own = fields.into_iter().filter_map(|(name, text)| Some(format!("{name}: {}", text?)));
        Facts { own: own.collect(), links: BTreeSet::new() }
    };
    let mut facts: HashMap<_, _> =
        graph.nodes.iter().map(|it| (&it.node.id, of_node(&it.node))).collect();
    let edges = graph.edges.iter().filter_map(|view| {
        Some((&view.edge.to_node_id, format!("After {}", keys.get(&view.edge.from_node_id)?)))
    });
    let gates = graph.gates.iter().filter(|view| !view.gate.is_derived());
    for (id, line) in edges.chain(gates.map(|view| (&view.gate.node_id, gate_line(&view.gate)))) {
        facts.entry(id).and_modify(|facts| _ = facts.links.insert(line));
    }
    facts
}

fn gate_line(gate: &Gate) -> String {
    format!("Gate: {} ({})", gate.title, gate_terms(gate))
}

/// Its type, and whatever else about it is not the default.
pub fn gate_terms(gate: &Gate) -> String {
    let terms = [
        Some(gate.r#type.to_string()),
        gate.check.as_ref().map(|check| format!("check {check}")),
        (!gate.blocking).then(|| "does not block".to_owned()),
        gate.inherited_from.as_ref().map(|_| "from its milestone".to_owned()),
    ];
    let evidence = gate.required_evidence.iter().map(|kind| format!("needs {kind}"));
    terms.into_iter().flatten().chain(evidence).collect::<Vec<_>>().join(", ")
}
