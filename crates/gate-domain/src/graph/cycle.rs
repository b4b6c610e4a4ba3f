//! Finds edges that would make steps wait for each other for ever.

use std::collections::BTreeMap;

use gate_schema::{Edge, Error, ErrorCode, Node, NodeId, NodeKind, Result};
use petgraph::{
    algo::{astar, kosaraju_scc},
    graphmap::DiGraphMap,
};
use serde_json::json;

/// A milestone begins before its steps and ends after them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Moment {
    Begins,
    Ends,
}

type Waits<'a> = DiGraphMap<(&'a NodeId, Moment), ()>;

pub fn refuse(nodes: &[Node], edges: &[Edge]) -> Result<()> {
    let by_id: BTreeMap<_, _> = nodes.iter().map(|node| (&node.id, node)).collect();
    let as_drawn = edges
        .iter()
        .map(|edge| ((&edge.from_node_id, Moment::Ends), (&edge.to_node_id, Moment::Ends)));
    let Some(path) = find(&as_drawn.collect()).or_else(|| find(&through_milestones(&by_id, edges)))
    else {
        return Ok(());
    };
    let keys: Vec<_> = path.iter().flat_map(|id| by_id.get(id)).map(|node| &*node.key).collect();
    let message = format!("These wait for each other: {}.", keys.join(" > "));
    Err(Error::new(ErrorCode::TimelineCycle, message).details(json!({ "path": path })))
}

fn through_milestones<'a>(nodes: &BTreeMap<&'a NodeId, &'a Node>, edges: &'a [Edge]) -> Waits<'a> {
    let parent = |id: &NodeId| nodes.get(id).and_then(|node| node.parent_id.as_ref());
    let mut waits = Waits::new();
    for (&id, node) in nodes {
        waits.add_edge((id, Moment::Begins), (id, Moment::Ends), ());
        if let (NodeKind::Step, Some(parent)) = (node.kind, &node.parent_id) {
            waits.add_edge((parent, Moment::Begins), (id, Moment::Begins), ());
            waits.add_edge((id, Moment::Ends), (parent, Moment::Ends), ());
        }
    }
    for Edge { from_node_id: from, to_node_id: to, .. } in edges {
        if parent(from) != Some(to) && parent(to) != Some(from) {
            waits.add_edge((from, Moment::Ends), (to, Moment::Begins), ());
        }
    }
    waits
}

/// A cycle's nodes, with the first repeated last.
fn find<'a>(waits: &Waits<'a>) -> Option<Vec<&'a NodeId>> {
    kosaraju_scc(waits).into_iter().find_map(|component| {
        let start = *component.iter().min()?;
        let next = waits.neighbors(start).find(|next| component.contains(next))?;
        let (_, back) = astar(waits, next, |vertex| vertex == start, |_| 1, |_| 0)?;
        let mut path: Vec<_> = [start].into_iter().chain(back).map(|(id, _)| id).collect();
        path.dedup();
        if let [only] = path[..] {
            path.push(only);
        }
        Some(path)
    })
}
