//! A draft, set against the timeline that it would replace.

use std::collections::{BTreeMap, BTreeSet};

use gate_app::views::{DraftView, TimelineView};
use gate_schema::{Node, NodeId, NodeKind};

use super::{agent_edit, listed, paragraphs, usage};
use crate::out::{Line, bold, count, dim, green, red, spans, table, yellow};

/// `in_full` adds the descriptions.
pub fn lines(draft: &DraftView, present: &TimelineView, in_full: bool) -> Vec<Line> {
    let (old, new) = (Outline::of(present), Outline::of(&draft.graph));
    let second_try = if draft.repaired { "repaired once" } else { "" };
    let about =
        listed([format!("by {}", draft.provider_kind), usage(draft.usage), second_try.to_owned()]);
    let mut lines = vec![spans![
        bold("Draft for: "),
        draft.goal.lines().next().unwrap_or_default(),
        dim(format!("  ({about})"))
    ]];
    let (mut added, mut changed, mut kept) = (0, 0, 0);
    let mut mark = |entry: &Entry| {
        let step = usize::from(entry.node.kind == NodeKind::Step);
        let (tally, mark) = match old.0.get(&entry.node.id) {
            None => (&mut added, green("+ ")),
            Some(before) if before.says_the_same(entry) => (&mut kept, "  ".into()),
            Some(_) => (&mut changed, yellow("~ ")),
        };
        *tally += step;
        mark
    };
    for milestone in new.children(&draft.graph, None) {
        lines.push(Line::default());
        lines.push(spans![mark(milestone), milestone.heading()]);
        let steps: Vec<_> = new.children(&draft.graph, Some(&milestone.node.id)).collect();
        let rows = steps.iter().map(|step| {
            vec![
                spans![mark(step), "  ", bold(&step.node.key)],
                step.node.title.as_str().into(),
                step.conditions(),
            ]
        });
        for (step, row) in steps.iter().zip(table("", rows)) {
            lines.push(row);
            lines.extend(
                paragraphs("        ", &step.node.description).into_iter().filter(|_| in_full),
            );
        }
    }
    let dropped: Vec<_> = present
        .nodes
        .iter()
        .map(|view| &view.node)
        .filter(|node| !new.0.contains_key(&node.id))
        .collect();
    lines.extend(dropped.first().map(|_| Line::default()));
    lines.extend(dropped.iter().map(|node| red(format!("- {}  {}", node.key, node.title))));
    let dropped = dropped.iter().filter(|node| node.kind == NodeKind::Step).count();
    let effects = [("adds", added), ("changes", changed), ("drops", dropped), ("keeps", kept)];
    let effects = effects.into_iter().filter(|(_, steps)| *steps > 0);
    let effects = listed(effects.map(|(verb, steps)| format!("{verb} {}", count(steps, "step"))));
    lines.extend([Line::default(), format!("Accepting it {effects}.").into()]);
    lines
}

/// The nodes that agents added or changed since a person last accepted them.
pub fn agent_edits(timeline: &TimelineView) -> Vec<Line> {
    let (outline, mut lines) = (Outline::of(timeline), Vec::new());
    for entry in timeline.nodes.iter().filter_map(|view| outline.0.get(&view.node.id)) {
        let Some(edit) = entry.node.agent_edit else { continue };
        lines.push(entry.heading());
        lines.push(spans!["    ", yellow(agent_edit(edit))]);
        lines.extend(paragraphs("    ", &entry.node.description));
    }
    lines
}

struct Outline<'a>(BTreeMap<&'a NodeId, Entry<'a>>);

struct Entry<'a> {
    node: &'a Node,
    /// The keys of its prerequisites.
    after: BTreeSet<&'a str>,
    gates: Vec<String>,
}

impl<'a> Outline<'a> {
    fn of(timeline: &'a TimelineView) -> Self {
        let entry =
            |node: &'a Node| (&node.id, Entry { node, after: BTreeSet::new(), gates: Vec::new() });
        let mut entries: BTreeMap<_, _> =
            timeline.nodes.iter().map(|view| entry(&view.node)).collect();
        for edge in timeline.edges.iter().map(|view| &view.edge) {
            let from = entries.get(&edge.from_node_id).map(|from| from.node.key.as_str());
            entries.entry(&edge.to_node_id).and_modify(|to| to.after.extend(from));
        }
        for gate in timeline.gates.iter().map(|view| &view.gate) {
            let advisory = if gate.blocking { "" } else { " (advisory)" };
            entries
                .entry(&gate.node_id)
                .and_modify(|of| of.gates.push(format!("{}{advisory}", gate.check_name())));
        }
        entries.values_mut().for_each(|entry| entry.gates.sort());
        Self(entries)
    }

    fn children(
        &self,
        timeline: &TimelineView,
        parent: Option<&NodeId>,
    ) -> impl Iterator<Item = &Entry<'a>> {
        let nodes = timeline.nodes.iter().filter(|view| view.node.parent_id.as_ref() == parent);
        let mut entries: Vec<_> = nodes.filter_map(|view| self.0.get(&view.node.id)).collect();
        entries.sort_by_key(|entry| entry.node.ordinal);
        entries.into_iter()
    }
}

impl Entry<'_> {
    fn says_the_same(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.node, other.node);
        (&ours.key, &ours.title, &ours.description, &ours.parent_id, &self.after, &self.gates)
            == (
                &theirs.key,
                &theirs.title,
                &theirs.description,
                &theirs.parent_id,
                &other.after,
                &other.gates,
            )
    }

    fn heading(&self) -> Line {
        let cells = vec![bold(&self.node.key), bold(&self.node.title), self.conditions()];
        table("", [cells]).remove(0)
    }

    fn conditions(&self) -> Line {
        let after = self.after.iter().copied().collect::<Vec<_>>().join(", ");
        let provider =
            listed([&self.node.provider_kind, &self.node.model].into_iter().flatten().cloned());
        let parts = [("after", after), ("gates:", self.gates.join(", ")), ("with", provider)];
        let parts = parts
            .iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(label, list)| format!("{label} {list}"));
        dim(parts.collect::<Vec<_>>().join("; "))
    }
}
