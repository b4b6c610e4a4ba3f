//! Groups of files that are more tied to each other than to the rest, by Louvain's method.

use std::{cmp::Reverse, collections::BTreeMap};

use petgraph::{
    graph::{NodeIndex, UnGraph},
    visit::EdgeRef,
};

use crate::{EdgeType, NodeKey, Topology};

/// Moves settle in a few rounds. This bounds the rare graph where they trickle on.
const MAX_ROUNDS: usize = 32;

/// Each edge's weight is how many pairs of files it stands for.
type Ties = UnGraph<(), i64>;

pub struct Communities {
    /// Largest first.
    pub all: Vec<Community>,
    /// Files and directories that belong to none.
    pub isolated: usize,
}

pub struct Community {
    /// Each with the number of other files and directories that it is tied to, most first.
    pub members: Vec<(NodeKey, usize)>,
}

impl Topology {
    /// A symbol's edges count as its file's.
    pub fn communities(&self, types: &[EdgeType]) -> Communities {
        let (mut keys, mut owners) = (Vec::new(), Vec::new());
        for key in self.graph.node_weights() {
            if !matches!(key, NodeKey::Symbol(..)) {
                keys.push(key);
            }
            owners.push(keys.len() - 1);
        }
        let edges = self.graph.edge_references().filter(|edge| types.contains(edge.weight()));
        let pairs =
            edges.map(|edge| (owners[edge.source().index()], owners[edge.target().index()]));
        let mut ties = tie(keys.len(), pairs.filter(|(a, b)| a != b).map(|(a, b)| (a, b, 1)));
        // Else one file that uses a helper a thousand times would outweigh the structure.
        ties.edge_weights_mut().for_each(|weight| *weight = 1);

        let mut groups = BTreeMap::<usize, Vec<_>>::new();
        for (node, group) in louvain(&ties).into_iter().enumerate() {
            groups
                .entry(group)
                .or_default()
                .push((keys[node].clone(), ties.edges(NodeIndex::new(node)).count()));
        }
        let groups = groups.into_values().filter(|members| members.len() > 1);
        let mut all: Vec<_> = groups.map(|members| Community { members }).collect();
        all.iter_mut().for_each(|it| it.members.sort_by_key(|&(_, degree)| Reverse(degree)));
        all.sort_by_key(|community| Reverse(community.members.len()));
        let grouped: usize = all.iter().map(|community| community.members.len()).sum();
        Communities { all, isolated: keys.len() - grouped }
    }
}

/// Sums the weights between each pair.
fn tie(nodes: usize, edges: impl Iterator<Item = (usize, usize, i64)>) -> Ties {
    let mut edges: Vec<_> = edges.map(|(a, b, weight)| (a.min(b), a.max(b), weight)).collect();
    edges.sort_unstable();
    let mut ties = Ties::with_capacity(nodes, 0);
    (0..nodes).for_each(|_| _ = ties.add_node(()));
    for same in edges.chunk_by(|x, y| (x.0, x.1) == (y.0, y.1)) {
        let weight = same.iter().map(|edge| edge.2).sum();
        ties.add_edge(NodeIndex::new(same[0].0), NodeIndex::new(same[0].1), weight);
    }
    ties
}

/// Each node's group. Integers and a fixed order make it the same on every machine.
fn louvain(ties: &Ties) -> Vec<usize> {
    let mut groups: Vec<_> = (0..ties.node_count()).collect();
    let mut level = ties.clone();
    loop {
        let (merged, count) = renumber(settle(&level));
        if count == level.node_count() {
            return groups;
        }
        groups.iter_mut().for_each(|group| *group = merged[*group]);
        let edges = level.edge_references();
        level = tie(
            count,
            edges
                .map(|it| (merged[it.source().index()], merged[it.target().index()], *it.weight())),
        );
    }
}

/// Moves each node to the neighbouring group that most raises modularity, until none moves.
fn settle(ties: &Ties) -> Vec<usize> {
    let mut strengths = vec![0; ties.node_count()];
    for edge in ties.edge_references() {
        strengths[edge.source().index()] += edge.weight();
        strengths[edge.target().index()] += edge.weight();
    }
    let whole: i64 = strengths.iter().sum();
    let (mut groups, mut totals): (Vec<_>, _) =
        ((0..ties.node_count()).collect(), strengths.clone());
    for _ in 0..MAX_ROUNDS {
        let mut moved = false;
        for node in ties.node_indices() {
            let (own, strength) = (groups[node.index()], strengths[node.index()]);
            let mut shared = BTreeMap::from([(own, 0)]);
            for edge in ties.edges(node).filter(|edge| edge.target() != node) {
                *shared.entry(groups[edge.target().index()]).or_default() += edge.weight();
            }
            totals[own] -= strength;
            let gain = |&(group, weight): &(usize, i64)| {
                (weight * whole - totals[group] * strength, group == own, Reverse(group))
            };
            let best = shared.into_iter().max_by_key(gain).map_or(own, |(group, _)| group);
            totals[best] += strength;
            groups[node.index()] = best;
            moved |= best != own;
        }
        if !moved {
            break;
        }
    }
    groups
}

/// Numbers groups from 0 in the order of their first members, and counts them.
fn renumber(mut groups: Vec<usize>) -> (Vec<usize>, usize) {
    let mut numbers = BTreeMap::new();
    for group in &mut groups {
        let next = numbers.len();
        *group = *numbers.entry(*group).or_insert(next);
    }
    (groups, numbers.len())
}
