//! Questions about the graph's shape: neighbours, paths, hubs and communities.

use std::collections::{BTreeMap, HashSet, VecDeque};

use gate_projection_memory::{Community, Edge, EdgeType, Node, NodeKey};
use gate_schema::{Error, ErrorCode, Int, List, ProjectId, Result, Text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Memory,
    views::{MemoryEdge, MemoryNode},
};
use crate::{
    Explain,
    catalogue::{Access, Both, Call, Method, Operation},
    views::{Cursor, Paging},
};

const MAX_DIRECTORIES: usize = 10;

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::read(
            "memory_neighbors",
            "List what a file, folder or symbol is connected to, nearest first.",
            neighbors,
        )
        .tool_for(Access::Run)
        .route(Method::Get, "/projects/{projectId}/memory/nodes/{nodeId}/neighbors", 200),
        Operation::read(
            "memory_path",
            "Find a shortest path between two files, folders or symbols.",
            path,
        )
        .tool_for(Access::Run)
        .route(Method::Get, "/projects/{projectId}/memory/path", 200)
        .parameters_are(&[("fromNodeId", "from"), ("toNodeId", "to")]),
        Operation::read(
            "memory_god_nodes",
            "List the most connected files and symbols.",
            god_nodes,
        )
        .tool_for(Access::Run)
        .route(Method::Get, "/projects/{projectId}/memory/god-nodes", 200),
        Operation::read(
            "memory_communities",
            "List the groups of files that depend mostly on each other.",
            communities,
        )
        .tool_for(Access::Run)
        .route(Method::Get, "/projects/{projectId}/memory/communities", 200),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Along {
    /// The types of edge to follow.
    edge_types: Option<List<EdgeType, 3>>,
}

impl Along {
    fn or(&self, default: &[EdgeType]) -> Vec<EdgeType> {
        let given = self.edge_types.as_deref().filter(|types| !types.is_empty()).unwrap_or(default);
        EdgeType::ALL.iter().copied().filter(|each| given.contains(each)).collect()
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Around {
    /// A node's id, a path, or a symbol's name.
    node_id: Text<1, 5000>,
    /// 1 by default.
    depth: Option<Int<1, 4>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Neighborhood {
    pub project_id: ProjectId,
    pub node: MemoryNode,
    /// The node itself, and the ends of this page's edges.
    pub nodes: Vec<MemoryNode>,
    pub edges: Vec<MemoryEdge>,
    pub edge_types: Vec<EdgeType>,
    pub next_cursor: Option<Cursor>,
}

fn neighbors(
    call: &Call,
    Both(around, Both(along, paging)): Both<Around, Both<Along, Paging<5000>>>,
) -> Result<Neighborhood> {
    let (memory, edge_types) = (call.memory()?, along.or(EdgeType::ALL));
    let node = memory.find("nodeId", &around.node_id)?;
    let start = paging.place(0).unwrap_or(0) as usize;
    let end = start.saturating_add(paging.limit_or(100));
    let depth = around.depth.map_or(1, Int::as_usize);
    let found = memory.edges_within(node.key(), depth, &edge_types, end.saturating_add(1))?;
    let edges = found.get(start..end.min(found.len())).unwrap_or_default();
    let mut seen = HashSet::new();
    let ends = edges.iter().flat_map(|edge| [edge.source.clone(), edge.target.clone()]);
    let keys = [node.key()].into_iter().chain(ends).filter(|key| seen.insert(key.clone()));
    Ok(Neighborhood {
        project_id: memory.project,
        node: memory.show(&node),
        nodes: keys.map(|key| memory.show_key(&key)).collect::<Result<_>>()?,
        edges: memory.show_edges(edges)?,
        edge_types,
        next_cursor: Cursor::at(&[if found.len() > end { end as u64 } else { 0 }]),
    })
}

impl Memory<'_> {
    pub fn show_key(&self, key: &NodeKey) -> Result<MemoryNode> {
        Ok(self.show(&self.node(key)?))
    }

    /// Breadth first, whichever way edges point, until there are `enough`.
    fn edges_within(
        &self,
        start: NodeKey,
        depth: usize,
        types: &[EdgeType],
        enough: usize,
    ) -> Result<Vec<Edge>> {
        let (mut found, mut expanded) = (Vec::new(), HashSet::new());
        let mut queue = VecDeque::from([(start, 1)]);
        while let Some((node, hops)) = queue.pop_front().filter(|_| found.len() < enough) {
            if !expanded.insert(node.clone()) {
                continue;
            }
            let mut edges = self.graph.edges(&node, types).explain()?;
            edges.retain(|edge| !expanded.contains(edge.other_end(&node)));
            if hops < depth {
                queue.extend(edges.iter().map(|edge| (edge.other_end(&node).clone(), hops + 1)));
            }
            found.extend(edges);
        }
        Ok(found)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Between {
    /// A node's id, a path, or a symbol's name.
    from_node_id: Text<1, 5000>,
    to_node_id: Text<1, 5000>,
    /// 6 by default.
    max_hops: Option<Int<1, 6>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemoryPath {
    pub project_id: ProjectId,
    pub from: MemoryNode,
    pub to: MemoryNode,
    pub hops: usize,
    pub edge_types: Vec<EdgeType>,
    pub nodes: Vec<MemoryNode>,
    /// In order. Each may point either way.
    pub edges: Vec<MemoryEdge>,
    /// Each edge in words, with its location.
    pub reasons: Vec<String>,
}

fn path(call: &Call, Both(between, along): Both<Between, Along>) -> Result<MemoryPath> {
    let (memory, edge_types) = (call.memory()?, along.or(EdgeType::ALL));
    let start = memory.find("fromNodeId", &between.from_node_id)?;
    let end = memory.find("toNodeId", &between.to_node_id)?;
    let (from, to, max_hops) =
        (memory.show(&start), memory.show(&end), between.max_hops.map_or(6, Int::as_usize));
    let found =
        memory.topology()?.path(&memory.graph, [&start.key(), &end.key()], &edge_types, max_hops);
    let Some(edges) = found.explain()? else {
        let message =
            format!("No path of up to {max_hops} hops joins {} and {}.", from.name, to.name);
        let details = json!({ "fromNodeId": from.id, "toNodeId": to.id, "maxHops": max_hops, "edgeTypes": edge_types });
        return Err(Error::new(ErrorCode::MemoryPathNotFound, message).details(details));
    };
    let (mut nodes, mut at) = (vec![from.clone()], &start.key());
    for edge in &edges {
        at = edge.other_end(at);
        nodes.push(memory.show_key(at)?);
    }
    let reasons = edges.iter().map(|edge| memory.describe(edge)).collect::<Result<_>>()?;
    let (project_id, hops, edges) = (memory.project, edges.len(), memory.show_edges(&edges)?);
    Ok(MemoryPath { project_id, from, to, hops, edge_types, nodes, edges, reasons })
}

/// The whole graph is always analysed.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Analysis {
    pub project_id: ProjectId,
    pub edge_types: Vec<EdgeType>,
    pub analyzed_nodes: u64,
    pub total_nodes: u64,
    pub truncated: bool,
}

impl Analysis {
    fn of(memory: &Memory, edge_types: Vec<EdgeType>) -> Self {
        let nodes = memory.graph.revision().counts.nodes;
        Self {
            project_id: memory.project,
            edge_types,
            analyzed_nodes: nodes,
            total_nodes: nodes,
            truncated: false,
        }
    }
}

#[derive(Deserialize, JsonSchema)]
struct Top<const MAX: u64> {
    /// 20 by default.
    limit: Option<Int<1, MAX>>,
}

impl<const MAX: u64> Top<MAX> {
    fn count(&self) -> usize {
        self.limit.map_or(20, Int::as_usize)
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GodNodes {
    #[serde(flatten)]
    pub analysis: Analysis,
    pub items: Vec<GodNode>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GodNode {
    #[serde(flatten)]
    pub node: MemoryNode,
    pub in_degree: u32,
    pub out_degree: u32,
    pub degree: u32,
}

fn god_nodes(call: &Call, Both(top, along): Both<Top<100>, Along>) -> Result<GodNodes> {
    let (memory, edge_types) = (call.memory()?, along.or(EdgeType::ALL));
    let items =
        memory.topology()?.most_connected(&edge_types, top.count()).into_iter().map(|hub| {
            let (in_degree, out_degree) = (hub.incoming, hub.outgoing);
            Ok(GodNode {
                node: memory.show_key(&hub.node)?,
                in_degree,
                out_degree,
                degree: in_degree + out_degree,
            })
        });
    Ok(GodNodes {
        items: items.collect::<Result<_>>()?,
        analysis: Analysis::of(&memory, edge_types),
    })
}

#[derive(Deserialize, JsonSchema)]
struct Members {
    /// How many to show of each community, 10 by default.
    members: Option<Int<1, 100>>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Communities {
    #[serde(flatten)]
    pub analysis: Analysis,
    pub count: usize,
    /// The files and directories in no community. A symbol is counted with its file.
    pub isolated_nodes: usize,
    pub items: Vec<CommunityView>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct CommunityView {
    pub id: String,
    pub size: usize,
    /// The directory that holds all of it, or else its most connected member.
    pub label: String,
    /// Those with the most members first.
    pub directories: Vec<String>,
    pub members: Vec<Member>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "CommunityMember")]
pub struct Member {
    #[serde(flatten)]
    pub node: MemoryNode,
    /// How many other files it is tied to.
    pub degree: usize,
}

fn communities(
    call: &Call,
    Both(top, Both(shown, along)): Both<Top<50>, Both<Members, Along>>,
) -> Result<Communities> {
    let (memory, edge_types) =
        (call.memory()?, along.or(&[EdgeType::Imports, EdgeType::References]));
    let found = memory.topology()?.communities(&edge_types);
    let shown = shown.members.map_or(10, Int::as_usize);
    let items = (1..)
        .zip(&found.all)
        .take(top.count())
        .map(|(number, it)| community(&memory, number, it, shown));
    Ok(Communities {
        items: items.collect::<Result<_>>()?,
        analysis: Analysis::of(&memory, edge_types),
        count: found.all.len(),
        isolated_nodes: found.isolated,
    })
}

fn community(
    memory: &Memory,
    number: usize,
    community: &Community,
    shown: usize,
) -> Result<CommunityView> {
    let nodes =
        community.members.iter().map(|(key, _)| memory.node(key)).collect::<Result<Vec<_>>>()?;
    let mut sizes = BTreeMap::<&str, usize>::new();
    for node in &nodes {
        let directory = match node {
            Node::Directory(path) => path,
            _ => node.source_path().rsplit_once('/').map_or("", |(directory, _)| directory),
        };
        *sizes.entry(directory).or_default() += 1;
    }
    let shared =
        sizes.keys().map(|directory| directory.split('/').collect::<Vec<_>>()).reduce(|a, b| {
            a.into_iter().zip(b).take_while(|(a, b)| a == b).map(|(segment, _)| segment).collect()
        });
    let mut directories: Vec<_> =
        sizes.into_iter().filter(|(directory, _)| !directory.is_empty()).collect();
    directories.sort_by_key(|&(_, size)| std::cmp::Reverse(size));
    let members = nodes.iter().zip(&community.members).take(shown);
    let labels =
        shared.map(|segments| segments.join("/")).into_iter().chain(nodes.iter().map(Node::path));
    Ok(CommunityView {
        id: format!("community-{number}"),
        size: nodes.len(),
        label: labels.into_iter().find(|label| !label.is_empty()).unwrap_or_default(),
        directories: directories
            .iter()
            .take(MAX_DIRECTORIES)
            .map(|&(directory, _)| directory.to_owned())
            .collect(),
        members: members
            .map(|(node, &(_, degree))| Member { node: memory.show(node), degree })
            .collect(),
    })
}
