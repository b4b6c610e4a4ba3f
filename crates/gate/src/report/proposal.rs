//! A plan for a feature, an issue or a milestone.

use gate_app::planning::{PlanChanges, PlanStatus, PlanSummary, PlanView, Staleness};
use gate_schema::{Node, NodeId, NodeKind, events::Drift, some_of};

use super::{listed, paragraphs, short, status_word, usage, warning};
use crate::out::{self, Line, bold, count, dim, green, red, spans, table, yellow};

pub fn row(plan: &PlanSummary) -> Vec<Line> {
    let status = match plan.status {
        PlanStatus::Proposed => yellow(plan.status),
        PlanStatus::Accepted => green(plan.status),
        PlanStatus::Declined | PlanStatus::Superseded => dim(plan.status),
    };
    let size = format!("{}, {} risk", count(plan.step_count, "step"), plan.risk);
    vec![bold(short(plan.id)), status, dim(plan.source_type), dim(size)]
}

pub fn lines(plan: &PlanView, staleness: Option<&Staleness>) -> Vec<Line> {
    let (summary, provenance, totals) = (&plan.summary, &plan.provenance, &plan.impact.totals);
    let files = match &provenance.grounding_files[..] {
        [] => "no file: Memory found nothing for the goal".to_owned(),
        files => some_of(files),
    };
    let impact = format!(
        "{} risk: {}, and {} to run",
        summary.risk,
        count(totals.dependents, "dependent file"),
        count(totals.tests, "test file")
    );
    let made = listed([
        format!("by {} at {}", plan.draft.provider_kind, provenance.repository_sha.short()),
        usage(plan.draft.usage),
    ]);
    let facts = [
        (
            "Status",
            Some(listed([
                summary.status.to_string(),
                summary.decline_reason.clone().unwrap_or_default(),
            ])),
        ),
        ("Made", Some(made)),
        ("Rests on", Some(files)),
        ("Impact", Some(impact)),
        ("Regrounds", summary.supersedes_id.map(short)),
    ];
    let mut lines = vec![spans![
        bold(format!("Plan {} for the {}: ", short(summary.id), summary.source_type)),
        &summary.title
    ]];
    lines.extend(table(
        "  ",
        facts.into_iter().filter_map(|(name, fact)| Some(vec![dim(name), fact?.into()])),
    ));
    lines.extend(staleness.filter(|it| it.status != Drift::Current).map(drifted));
    lines.push(Line::default());
    match &plan.changes {
        Some(PlanChanges { problem: Some(problem), .. }) => lines.extend(out::problem(problem)),
        Some(changes) => lines.extend(changed(changes)),
        None => lines.extend(table(
            "  ",
            plan.nodes.iter().map(|node| {
                vec![bold(&node.key), status_word(node.status), node.title.as_str().into()]
            }),
        )),
    }
    lines
}

pub fn drifted(staleness: &Staleness) -> Line {
    warning(&format!(
        "Plan {} is {}. {}",
        short(staleness.planning_request_id),
        staleness.status,
        staleness.reason
    ))
}

fn changed(PlanChanges { added, removed, keys, .. }: &PlanChanges) -> Vec<Line> {
    let key = |id: &NodeId| {
        let own = added.nodes.iter().chain(&removed.nodes).find(|node| node.id == *id);
        own.map(|node| &node.key).or(keys.get(id)).cloned().unwrap_or_else(|| id.to_string())
    };
    let conditions = |node: &Node| {
        let after = added
            .edges
            .iter()
            .filter(|edge| edge.to_node_id == node.id)
            .map(|edge| key(&edge.from_node_id));
        let gates = added
            .gates
            .iter()
            .filter(|gate| gate.node_id == node.id)
            .map(|gate| gate.check_name().to_owned());
        let parts = [("after", listed(after)), ("gates:", listed(gates))]
            .into_iter()
            .filter(|(_, list)| !list.is_empty());
        dim(parts.map(|(label, list)| format!("  {label} {list}")).collect::<String>())
    };
    let mut lines = Vec::new();
    for node in &added.nodes {
        let indent = if node.kind == NodeKind::Step { "  " } else { "" };
        lines.push(spans![
            green("+ "),
            indent,
            bold(&node.key),
            "  ",
            &node.title,
            conditions(node)
        ]);
        lines.extend(paragraphs("        ", &node.description));
    }
    lines.extend(removed.nodes.iter().map(|node| red(format!("- {}  {}", node.key, node.title))));
    let freed = removed
        .edges
        .iter()
        .filter(|edge| !removed.nodes.iter().any(|node| node.id == edge.to_node_id));
    lines.extend(freed.map(|edge| {
        yellow(format!(
            "~ {} no longer waits for {}",
            key(&edge.to_node_id),
            key(&edge.from_node_id)
        ))
    }));
    let bound = added
        .edges
        .iter()
        .filter(|edge| !added.nodes.iter().any(|node| node.id == edge.to_node_id));
    lines.extend(bound.map(|edge| {
        yellow(format!("~ {} waits for {}", key(&edge.to_node_id), key(&edge.from_node_id)))
    }));
    let steps = |nodes: &[Node]| nodes.iter().filter(|node| node.kind == NodeKind::Step).count();
    let dropped = match steps(&removed.nodes) {
        0 => String::new(),
        dropped => format!(", in place of {} of the plan before", count(dropped, "unstarted step")),
    };
    lines.extend([
        Line::default(),
        format!(
            "Accepting it adds {}{dropped}. The rest of the timeline stays.",
            count(steps(&added.nodes), "step")
        )
        .into(),
    ]);
    lines
}
