//! Memory's replies, for people.

use std::collections::HashMap;

use gate_app::{
    memory::{
        capsule::Capsule,
        explain::Explanation,
        impact::{Affected, Impact},
        query::Answer,
        search::{SearchItem, SearchResults},
        status::{IndexState, MemoryCounts, MemoryRefresh, MemoryStatus},
        structure::{Communities, GodNodes, MemoryPath, Neighborhood},
        views::{MemoryNode, Metadata},
    },
    views::Cursor,
};
use gate_schema::events::SkipCount;
use serde_json::json;

use crate::out::{self, Line, bold, count, cyan, dim, green, red, say, spans, table, yellow};

pub fn status(status: &MemoryStatus) {
    match status.indexed_sha {
        None => say!["Nothing is indexed yet."],
        Some(commit) => {
            let currency = if status.stale { yellow("not HEAD") } else { green("HEAD") };
            say!["Indexed ", bold(commit.short()), ", which is ", currency, "."];
            contents(&status.counts, &status.skipped);
        }
    }
    if let Some(error) = &status.last_error {
        say![red("The last refresh failed: "), error];
    }
    if status.refreshing {
        say!["A refresh is under way."];
    } else if status.stale || status.state == IndexState::Failed {
        out::next("gate memory refresh", "index HEAD");
    }
}

pub fn refresh(refresh: &MemoryRefresh) {
    let commit = bold(refresh.repository_sha.short());
    match &refresh.counts {
        None => say![commit, " is already indexed."],
        Some(counts) => {
            say![
                green("Indexed "),
                commit,
                format!(": {} changed.", count(counts.indexed_paths, "path"))
            ];
            contents(&counts.index, &refresh.skipped);
        }
    }
    out::next("gate memory search WORDS", "find what to read");
}

fn contents(MemoryCounts { graph, .. }: &MemoryCounts, skipped: &[SkipCount]) {
    say![format!(
        "{}, {}, {}.",
        count(graph.files, "file"),
        count(graph.symbols, "symbol"),
        count(graph.edges, "edge")
    )];
    let reasons: Vec<_> = skipped.iter().map(|it| format!("{} {}", it.files, it.reason)).collect();
    if !reasons.is_empty() {
        say![dim(format!("Skipped: {}.", reasons.join(", ")))];
    }
}

pub fn neighbors(found: &Neighborhood) {
    say![label(&found.node)];
    let nodes: HashMap<_, _> = found.nodes.iter().map(|node| (&node.id, node)).collect();
    let end = |id| match nodes.get(id) {
        Some(node) if node.id != found.node.id => label(node),
        _ => dim("it"),
    };
    let rows = found.edges.iter().map(|edge| {
        let place = edge.provenance.source_path.as_ref().zip(edge.provenance.line);
        let place = place.map_or_else(String::new, |(path, line)| format!("at {path}:{line}"));
        let verb = cyan(edge.edge_type.as_str().to_lowercase());
        vec![end(&edge.source_node_id), verb, end(&edge.target_node_id), dim(place)]
    });
    out::print(&table("  ", rows));
    more(found.next_cursor.as_ref());
}

pub fn impact(impact: &Impact) {
    if impact.totals.declaring_files == 0 && impact.unindexed.is_empty() {
        return say![if impact.run_id.is_some() {
            "The run has committed no change."
        } else {
            "Nothing matches."
        }];
    }
    let row = |node: &MemoryNode| {
        let reasons = impact.reasons.get(&node.id).map(|reasons| reasons.join("; "));
        vec![label(node), dim(reasons.unwrap_or_default())]
    };
    let unindexed = impact.unindexed.iter();
    let unindexed = unindexed.map(|it| {
        vec![
            it.path.as_str().into(),
            dim(if it.is_test { "a test, not indexed" } else { "not indexed" }),
        ]
    });
    section(
        "Changed".into(),
        impact.direct_matches.iter().map(|it| row(&it.node)).chain(unindexed),
    );
    let affected = |it: &Affected| row(&it.node);
    section(count(impact.totals.dependents, "dependent"), impact.dependents.iter().map(affected));
    section(
        format!("{} to run", count(impact.totals.tests, "test file")),
        impact.tests.iter().map(affected),
    );
    say!["Risk: ", bold(impact.risk)];
    more(impact.next_cursor.as_ref());
}

pub fn god_nodes(hubs: &GodNodes) {
    let rows = hubs.items.iter().map(|hub| {
        vec![
            bold(hub.degree),
            dim(format!("{} in, {} out", hub.in_degree, hub.out_degree)),
            label(&hub.node),
        ]
    });
    out::print(&table("", rows));
}

pub fn communities(found: &Communities) {
    for community in &found.items {
        let rows =
            community.members.iter().map(|it| vec![label(&it.node), dim(count(it.degree, "tie"))]);
        section(format!("{} ({})", community.label, count(community.size, "member")), rows);
    }
    say![dim(format!("Showing {} of {}.", found.items.len(), found.count))];
}

pub fn path(path: &MemoryPath) {
    say![label(&path.from), " to ", label(&path.to), format!(": {}", count(path.hops, "hop"))];
    path.reasons.iter().for_each(|reason| say!["  ", reason]);
}

pub fn search(found: &SearchResults) {
    if found.items.is_empty() {
        say!["Nothing matches."];
    }
    for SearchItem { node, matched, symbols } in &found.items {
        say![
            dim(format!("{:.2}  ", matched.score)),
            label(node),
            "  ",
            dim(matched.match_reasons.join("; "))
        ];
        symbols.iter().for_each(|it| say!["        ", bold(&it.name), " ", &it.source_location]);
    }
}

pub fn explain(explained: &Explanation) {
    say![&explained.summary];
    explained.match_reasons.iter().for_each(|reason| say!["  ", green(reason)]);
    out::print(&table(
        "  ",
        explained.relationships.iter().map(|it| vec![cyan(it.direction), it.label.as_str().into()]),
    ));
    if explained.next_cursor.is_some() {
        out::next(
            &format!("gate memory neighbors {}", out::quoted(&explained.node.path)),
            "page through all of its edges",
        );
    }
}

pub fn answer(answer: &Answer) {
    answer.answer.lines().for_each(|line| say![line]);
    if answer.truncated {
        say![dim("Some was left out: raise --budget.")];
    }
}

pub fn capsule(capsule: &Capsule) {
    let payload = &capsule.content.payload;
    for rule in payload.project_rules.iter().filter(|rule| !rule.user_content.is_empty()) {
        section(
            rule.file_name.to_string(),
            rule.user_content.lines().map(|line| vec![line.into()]),
        );
    }
    for file in payload.files.iter().chain(&payload.tests) {
        say![bold(&file.path), "  ", dim(file.reasons.join("; "))];
        file.excerpt.lines().for_each(|line| say!["  ", line]);
    }
    say![dim(format!(
        "Capsule {}: about {} of {} tokens.",
        capsule.id, capsule.estimated_tokens, capsule.token_budget
    ))];
}

fn label(node: &MemoryNode) -> Line {
    match &node.metadata {
        Metadata::Symbol { qualified_name, .. } => {
            spans![bold(qualified_name), " ", &node.source_location]
        }
        Metadata::File { .. } => node.path.as_str().into(),
        Metadata::Directory {} if node.path.is_empty() => "./".into(),
        Metadata::Directory {} => format!("{}/", node.path).into(),
    }
}

fn section(title: String, rows: impl Iterator<Item = Vec<Line>>) {
    say![bold(title)];
    out::print(&table("  ", rows));
}

fn more(cursor: Option<&Cursor>) {
    if let Some(cursor) = json!(cursor).as_str() {
        say![dim(format!("There is more: add --cursor {cursor}, or raise --limit."))];
    }
}
