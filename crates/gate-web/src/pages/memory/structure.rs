//! The graph's shape: god nodes, communities, and the path between two nodes.

use gate_app::memory::structure::{Communities, CommunityView, GodNodes, MemoryPath};
use gate_schema::{ProjectId, Result};
use maud::{Markup, html};
use serde_json::json;

use super::{answer, frame, node_href, node_row};
use crate::{
    Reply, Visit,
    ui::{
        self, Icon,
        records::{left_out, rows},
    },
};

/// Folders would otherwise be the best connected, and join any two files.
const DEPENDENCIES: [&str; 2] = ["IMPORTS", "REFERENCES"];

pub fn show(visit: &Visit) -> Result<Reply> {
    frame(visit, |project| {
        html! {
            div.halves.uneven {
                (answer(visit, "memory_god_nodes", json!({ "edgeTypes": DEPENDENCIES }), |found| god_nodes(project, &found)))
                (answer(visit, "memory_communities", json!({}), |found: Communities| {
                    let listed = found.items.iter().map(|each| community(project, each));
                    ui::card("Communities", html! { span.muted.small { "Files that depend mostly on each other" } }, html! {
                        (rows(listed, "No files depend on each other."))
                        (left_out(found.count, found.items.len()))
                    })
                }))
            }
        }
    })
}

fn god_nodes(project: ProjectId, found: &GodNodes) -> Markup {
    let most = found.items.first().map_or(1, |hub| hub.degree.max(1));
    let listed = found.items.iter().map(|hub| {
        node_row(
            project,
            &hub.node,
            html! {
                span.count.nowrap { (hub.in_degree) " in, " (hub.out_degree) " out" }
                progress.wide-only value=(hub.degree) max=(most) aria-hidden="true" {}
            },
        )
    });
    let about = html! { span.muted.small { "The most connected" } };
    ui::card("God nodes", about, rows(listed, "Nothing imports or refers to anything."))
}

fn community(project: ProjectId, community: &CommunityView) -> Markup {
    html! {
        div.statement {
            div.row { b.grow.truncate { (community.label) } span.count.nowrap { (ui::count(community.size, "file")) } }
            div.row.wrap {
                @for member in &community.members {
                    a.badge href=(node_href(project, &member.node.path)) title=(member.node.path) { span.truncate { (member.node.name) } }
                }
            }
        }
    }
}

pub fn path(visit: &Visit) -> Result<Reply> {
    let (from, to) = (visit.query("from"), visit.query("to"));
    let through_folders = visit.query("folders").is_some();
    let asked = json!({ "fromNodeId": from, "toNodeId": to, "edgeTypes": (!through_folders).then_some(DEPENDENCIES) });
    frame(visit, |project| {
        html! {
            form.row.wrap.between role="search" {
                @for (name, label, value) in [("from", "From", from), ("to", "To", to)] {
                    input name=(name) value=[value] aria-label=(label) placeholder={ (label) " a file or a symbol" }
                        required autocomplete="off" spellcheck="false";
                }
                label.row { input type="checkbox" name="folders" checked[through_folders]; "Through folders too" }
                button.button { "Find a path" }
            }
            @if from.and(to).is_some() {
                (answer(visit, "memory_path", asked, |found| hops(project, &found)))
            } @else {
                (ui::empty(Icon::Branch, "See how two things are connected", "Name both, to get the shortest chain of imports and references between them.", html! {}))
            }
        }
    })
}

fn hops(project: ProjectId, found: &MemoryPath) -> Markup {
    let body = html! {
        div #hops {
            @for (index, node) in found.nodes.iter().enumerate() {
                (node_row(project, node, html! {}))
                @if let Some(reason) = found.reasons.get(index) { p.hop.muted.small { (reason) } }
            }
        }
    };
    ui::card("The shortest path", html! { span.count { (ui::count(found.hops, "hop")) } }, body)
}
