//! One node, drawn between what points at it and what it points at.

use gate_app::memory::{
    explain::Explanation,
    structure::Neighborhood,
    views::{MemoryEdge, MemoryNode},
};
use gate_schema::{ProjectId, Result};
use maud::{Markup, html};
use serde_json::json;

use super::{answer, frame, icon, impact_href, node_href, prompt};
use crate::{
    Reply, Visit, href,
    ui::{self, records::pager},
};

/// On one page. More would not be read.
const EDGES: usize = 40;
const BOX_WIDTH: usize = 250;
const BOX_HEIGHT: usize = 46;
const ROW: usize = BOX_HEIGHT + 8;
const COLUMN: usize = BOX_WIDTH + 110;

const EDGE_TYPES: [(&str, &str); 4] =
    [("All", ""), ("Imports", "IMPORTS"), ("References", "REFERENCES"), ("Contains", "CONTAINS")];

/// With no `?node=`, the repository's root.
pub fn show(visit: &Visit) -> Result<Reply> {
    let (node, edge_type) = (visit.query("node").unwrap_or("."), visit.query("edges"));
    let asked = json!({
        "nodeId": node,
        "edgeTypes": edge_type.map(|only| [only]),
        "cursor": visit.query("cursor"),
        "limit": EDGES,
    });
    let tabs = EDGE_TYPES.map(|(label, name)| {
        (
            label,
            visit.href_with(&[("edges", name), ("cursor", "")]),
            edge_type.unwrap_or("") == name,
        )
    });
    frame(visit, |project| {
        html! {
            (prompt(visit, "node", "A file, a folder or a symbol", "Go"))
            (answer(visit, "memory_neighbors", asked, |found: Neighborhood| html! {
                section.card aria-label="Neighbourhood" {
                    header.card-head {
                        h2.truncate { (found.node.name) }
                        @if !found.node.path.is_empty() {
                            a.button.quiet.small href=(impact_href(project, &found.node.path)) { "Impact" }
                            a.button.quiet.small href={ (href::section(project, "memory/path")) "?from=" (href::encode(&found.node.path)) } { "Path from here" }
                        }
                        (ui::tabs("Edges", tabs))
                    }
                    (drawing(project, &found))
                    (answer(visit, "memory_explain", json!({ "nodeId": node, "limit": 1 }), |told: Explanation| html! {
                        p.left-out { (told.summary) }
                    }))
                }
                (pager(visit, "cursor", found.next_cursor.as_ref()))
            }))
        }
    })
}

type Side<'a> = Vec<(&'a MemoryEdge, &'a MemoryNode)>;

/// What points at the node, and what it points at.
fn sides(found: &Neighborhood) -> [Side<'_>; 2] {
    let mut sides = [Side::new(), Side::new()];
    for edge in &found.edges {
        let is_outgoing = edge.source_node_id == found.node.id;
        let other = if is_outgoing { &edge.target_node_id } else { &edge.source_node_id };
        let other = found.nodes.iter().find(|node| node.id == *other);
        sides[usize::from(is_outgoing)].extend(other.map(|node| (edge, node)));
    }
    sides.iter_mut().for_each(|side| side.sort_by_key(|(edge, _)| edge.edge_type));
    sides
}

fn drawing(project: ProjectId, found: &Neighborhood) -> Markup {
    let [incoming, outgoing] = sides(found);
    let rows = incoming.len().max(outgoing.len()).max(1);
    // In a tall drawing the node stays near the top, where it is seen without scrolling.
    let middle = (rows.min(9) - 1) * ROW / 2;
    let top =
        |side: &Side, index: usize| middle.saturating_sub((side.len() - 1) * ROW / 2) + index * ROW;
    html! {
        div.canvas tabindex="0" {
            svg #neighbourhood width=(2 * COLUMN + BOX_WIDTH) height=(rows * ROW - (ROW - BOX_HEIGHT)) {
                @for (side, x) in [(&incoming, 0), (&outgoing, 2 * COLUMN)] {
                    @for (index, (edge, node)) in side.iter().enumerate() {
                        @let (y, is_incoming) = (top(side, index), x == 0);
                        g data-edge=(edge.edge_type) {
                            path d=(if is_incoming { curve(x, y, middle) } else { curve(COLUMN, middle, y) }) {}
                            (node_box(node, (x, y), Some(node_href(project, &node.path)), relation(edge, is_incoming)))
                        }
                    }
                }
                (node_box(&found.node, (COLUMN, middle), None, found.node.node_type.as_str()))
            }
        }
    }
}

/// From the box at `x` and `from` to the one in the next column at `to`. It ends in an arrowhead.
fn curve(x: usize, from: usize, to: usize) -> String {
    let (start, end) = (x + BOX_WIDTH, x + COLUMN - 2);
    let (bend, from, to) = (start.midpoint(end), from + BOX_HEIGHT / 2, to + BOX_HEIGHT / 2);
    format!("M{start} {from}C{bend} {from} {bend} {to} {end} {to}m-4-3.5 4 3.5-4 3.5")
}

/// What the other end is to the node in the middle.
fn relation(edge: &MemoryEdge, is_incoming: bool) -> &'static str {
    match (edge.edge_type.as_str(), is_incoming) {
        ("CONTAINS", true) => "holds it",
        ("CONTAINS", false) => "inside",
        ("IMPORTS", true) => "imports it",
        ("IMPORTS", false) => "imported",
        (_, true) => "refers to it",
        (_, false) => "referred to",
    }
}

fn node_box(node: &MemoryNode, (x, y): (usize, usize), link: Option<String>, role: &str) -> Markup {
    html! {
        foreignObject x=(x) y=(y) width=(BOX_WIDTH) height=(BOX_HEIGHT) {
            a.node.centre[link.is_none()] href=[&link] data-swap[link.is_some()] title=(node.source_location) {
                (icon(node))
                span.grow {
                    span.row { b.grow.truncate { (node.name) } span.role { (role) } }
                    span.truncate.muted.small { @if node.path.is_empty() { "The root" } @else { (node.source_location) } }
                }
            }
        }
    }
}
