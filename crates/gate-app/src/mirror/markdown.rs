//! The mirror's Markdown files. Whatever people and agents wrote stays plain text in them.

use std::collections::{BTreeMap, BTreeSet};

use gate_schema::{NodeId, NodeKind, NodeStatus, Result, events::IssueStatus, is_unsafe};

use crate::views::{NodeView, TimelineView, View};

const NOTICE: &str = "Written by Gate, and never read back: an edit here is lost.";
/// Mermaid itself refuses more than 500 edges, and 50,000 characters.
const MAX_DRAWN_NODES: usize = 150;
const MAX_DRAWN_EDGES: usize = 500;
const LABEL_CHARACTERS: usize = 40;

pub(super) fn milestones(view: View) -> Result<String> {
    let timeline = view.timeline()?;
    let mut lines =
        vec!["# Milestones".to_owned(), String::new(), NOTICE.to_owned(), String::new()];
    let (mut steps, mut gates) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for step in &timeline.nodes {
        steps.entry(step.node.parent_id.clone()).or_default().push(step);
    }
    for each in &timeline.gates {
        gates
            .entry(&each.gate.node_id)
            .or_default()
            .push(format!(" `{}:{}`", each.gate.r#type, each.status));
    }
    let milestones = steps.remove(&None).unwrap_or_default();
    let steps_of = |milestone: &NodeView| {
        steps.get(&Some(milestone.node.id.clone())).map_or(&[][..], Vec::as_slice)
    };
    lines.extend(graph(
        &timeline,
        &Vec::from_iter(milestones.iter().map(|each| (*each, steps_of(each)))),
    ));
    for milestone in milestones {
        let own = steps_of(milestone);
        let done = own.iter().filter(|step| step.status.is_done()).count();
        lines.extend([
            String::new(),
            format!("## {} ({done}/{})", name(milestone), own.len()),
            String::new(),
        ]);
        for step in own {
            let mark = if step.status.is_done() { 'x' } else { ' ' };
            let gates = gates.get(&step.node.id).map(|own| own.concat()).unwrap_or_default();
            lines.push(format!("- [{mark}] {} ({}){gates}", name(step), step.status));
        }
    }
    Ok(lines.join("\n").trim_end().to_owned() + "\n")
}

fn name(view: &NodeView) -> String {
    format!("{} {}", plain(&view.node.key), plain(&view.node.title))
}

/// With too many steps to draw, it shows the milestones and what they wait for.
fn graph(timeline: &TimelineView, milestones: &[(&NodeView, &[&NodeView])]) -> Vec<String> {
    if milestones.is_empty() {
        return vec!["There is no timeline yet.".to_owned()];
    }
    let whole = timeline.nodes.len() <= MAX_DRAWN_NODES && timeline.edges.len() <= MAX_DRAWN_EDGES;
    let mut names: BTreeMap<&NodeId, String> = BTreeMap::new();
    let mut lines = vec!["```mermaid".to_owned(), "flowchart LR".to_owned()];
    for (place, (milestone, steps)) in milestones.iter().enumerate() {
        let own = format!("m{place}");
        let is_group = whole && !steps.is_empty();
        lines.push(format!(
            "  {}{own}[\"{}\"]",
            if is_group { "subgraph " } else { "" },
            label(milestone)
        ));
        for (number, step) in steps.iter().enumerate() {
            let name = if whole { format!("{own}s{number}") } else { own.clone() };
            lines.extend(
                whole.then(|| format!("    {name}[\"{}\"]{}", label(step), class(step.status))),
            );
            names.insert(&step.node.id, name);
        }
        lines.extend(is_group.then(|| "  end".to_owned()));
        names.insert(&milestone.node.id, own);
    }
    let ends = timeline.edges.iter().filter_map(|each| {
        names.get(&each.edge.from_node_id).zip(names.get(&each.edge.to_node_id))
    });
    let ends: BTreeSet<_> = ends.filter(|(from, to)| from != to).collect();
    if milestones.len() > MAX_DRAWN_NODES || ends.len() > MAX_DRAWN_EDGES {
        return vec!["The timeline is too large to draw here. `gate open` shows it.".to_owned()];
    }
    lines.extend(ends.into_iter().map(|(from, to)| format!("  {from} --> {to}")));
    lines.extend(
        CLASSES
            .map(|(class, colour)| format!("  classDef {class} stroke:{colour},stroke-width:2px")),
    );
    lines.push("```".to_owned());
    if !whole {
        let steps = timeline.nodes.iter().filter(|each| each.node.kind == NodeKind::Step).count();
        lines.extend([String::new(), format!("The graph leaves out the {steps} steps.")]);
    }
    lines
}

const CLASSES: [(&str, &str); 3] =
    [("done", "#1a7f37"), ("active", "#0969da"), ("stuck", "#cf222e")];

fn class(status: NodeStatus) -> &'static str {
    use NodeStatus::*;
    match status {
        Planned | Ready | Cancelled => "",
        Approved | Complete => ":::done",
        Running | Review => ":::active",
        Blocked | Rejected | Failed => ":::stuck",
    }
}

/// Anything but a letter, a digit or the mildest punctuation goes in as one of Mermaid's entities.
fn label(view: &NodeView) -> String {
    let text = format!("{} {}", view.node.key, view.node.title);
    let mut characters =
        text.chars().map(|character| if is_unsafe(character) { ' ' } else { character });
    let mut label = String::new();
    for character in characters.by_ref().take(LABEL_CHARACTERS) {
        match character {
            ' ' | ',' | '.' | '-' | '/' => label.push(character),
            _ if character.is_alphanumeric() => label.push(character),
            _ => label += &format!("#{};", u32::from(character)),
        }
    }
    label + if characters.next().is_some() { "…" } else { "" }
}

pub(super) fn issues(view: View) -> Result<String> {
    let mut text = format!("# Issues\n\n{NOTICE}\n");
    let all = view.state.issues().newest(None, None, usize::MAX)?;
    let groups = [
        (IssueStatus::Open, "Open"),
        (IssueStatus::InProgress, "In progress"),
        (IssueStatus::Closed, "Closed"),
    ];
    for (status, heading) in groups {
        let own: Vec<_> =
            all.iter().filter(|issue| issue.status == status).map(|issue| &issue.created).collect();
        text +=
            &format!("\n## {heading} ({})\n{}", own.len(), if own.is_empty() { "" } else { "\n" });
        for issue in own {
            let kind = issue.kind.map(|kind| format!(" `{kind}`")).unwrap_or_default();
            let branch = issue
                .branch
                .as_ref()
                .map(|branch| format!(" (branch {})", plain(branch)))
                .unwrap_or_default();
            text += &format!("- **{}** {}{kind}{branch}\n", issue.issue_id, plain(&issue.title));
        }
    }
    let notes = view.state.issues().notes(None, None, usize::MAX)?;
    text += &format!("\n## Notes ({})\n{}", notes.len(), if notes.is_empty() { "" } else { "\n" });
    for note in notes {
        let tags: String = note.tags.iter().map(|tag| format!(", {}", plain(&tag.name))).collect();
        text += &format!(
            "- **{}** ({:.10}{tags}) {}\n",
            note.id,
            note.created_at.to_string(),
            plain(&note.body)
        );
    }
    Ok(text)
}

/// On one line. It must not be put at the start of one, where digits and dashes have meanings.
fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '<' => plain += "&lt;",
            '>' => plain += "&gt;",
            '&' => plain += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '#' | '|' | '~' | '$' => {
                plain.extend(['\\', character])
            }
            // An address would become a link.
            ':' if characters.peek() == Some(&'/') => plain += "\\:",
            '.' if plain.ends_with("www") => plain += "\\.",
            _ if is_unsafe(character) => plain.push(' '),
            _ => plain.push(character),
        }
    }
    plain
}
