//! Places boxes from left to right so that their edges cross little. dagre does the work.

use dagre::{
    EdgeLabel, LayoutOptions, NodeLabel, RankDir,
    graph::{Graph, GraphOptions},
};

const COLUMN_GAP: f64 = 44.0;
const ROW_GAP: f64 = 12.0;

#[derive(Clone, Copy, Default)]
pub struct Rectangle {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

pub struct Layout {
    pub width: f64,
    pub height: f64,
    /// In the order of the sizes.
    pub boxes: Vec<Rectangle>,
    /// The data of an SVG path, in the order of the edges.
    pub paths: Vec<String>,
}

/// An edge holds the indexes of two sizes.
pub fn lay_out(sizes: &[(f64, f64)], edges: &[(usize, usize)]) -> Layout {
    let options = GraphOptions { directed: true, multigraph: true, compound: true };
    let mut graph = Graph::with_options(options);
    let name = |index: usize| format!("n{index:03}");
    for (index, &(width, height)) in sizes.iter().enumerate() {
        graph.set_node(name(index), Some(NodeLabel { width, height, ..NodeLabel::default() }));
    }
    for &(from, to) in edges {
        graph.set_edge(name(from), name(to), Some(EdgeLabel::default()), None);
    }
    let options = LayoutOptions {
        rankdir: RankDir::LR,
        nodesep: ROW_GAP,
        edgesep: ROW_GAP,
        ranksep: COLUMN_GAP,
        // The first of equally good orders is the timeline's own.
        tie_keep_first: true,
        ..LayoutOptions::default()
    };
    dagre::layout(&mut graph, Some(options));

    let place = |(index, &(width, height)): (usize, &(f64, f64))| {
        let (x, y) = graph.node(&name(index)).and_then(|it| it.x.zip(it.y)).unwrap_or_default();
        Rectangle { x: (x - width / 2.0).round(), y: (y - height / 2.0).round(), width, height }
    };
    let boxes: Vec<_> = sizes.iter().enumerate().map(place).collect();
    let bends = |&(from, to): &(usize, usize)| -> Vec<_> {
        let points = graph.edge(&name(from), &name(to), None).into_iter().flat_map(|it| &it.points);
        points.map(|point| (point.x.round(), point.y.round())).collect()
    };
    let routes: Vec<_> = edges.iter().map(bends).collect();
    let lowest_bend = routes.iter().flatten().map(|bend| bend.1 + 1.0).fold(0.0, f64::max);
    let paths =
        edges.iter().zip(&routes).map(|(edge, bends)| path(boxes[edge.0], boxes[edge.1], bends));
    Layout {
        width: boxes.iter().map(|it| it.x + it.width).fold(0.0, f64::max),
        height: boxes.iter().map(|it| it.y + it.height).fold(lowest_bend, f64::max),
        paths: paths.collect(),
        boxes,
    }
}

/// dagre gives a point in each column and in each gap, by turns. The path is level through a
/// column and curves only in a gap, so it never cuts a box. It ends in an arrowhead.
fn path(from: Rectangle, to: Rectangle, points: &[(f64, f64)]) -> String {
    let (mut y, end_y) = (from.y + from.height / 2.0, to.y + to.height / 2.0);
    let mut data = format!("M{} {y}", from.x + from.width);
    for pair in points.get(1..).unwrap_or_default().chunks_exact(2) {
        let (gap, column) = (pair[0], pair[1]);
        let next_y = if points.last() == Some(&column) { end_y } else { column.1 };
        let (x, left, right) = (gap.0, gap.0 - COLUMN_GAP / 2.0, gap.0 + COLUMN_GAP / 2.0 - 6.0);
        data += &format!("H{left}C{x} {y} {} {next_y} {right} {next_y}", x - 6.0);
        y = next_y;
    }
    data + &format!("L{} {end_y}m-4-3.5 4 3.5-4 3.5", to.x - 1.0)
}
