//! Where each box and label goes. dagre puts them in rows, and keeps a lane free for each arrow.

use dagre::graph::{Graph, GraphOptions};
use dagre::layout::types::LabelPos;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel};

use super::super::picture::{Arrow, Node, Picture};
use super::route::{Route, routes};
use super::{Marks, text};

const MARGIN: f64 = 16.0;
/// The height of a box without notes.
pub const NAME_HEIGHT: f64 = 36.0;
/// The room above the first row, for the dot at the start.
pub const START_HEIGHT: f64 = 30.0;

pub struct Layout {
    pub width: f64,
    pub height: f64,
    /// In the order of the picture's nodes.
    pub boxes: Vec<Area>,
    /// In the order of the picture's arrows, as are the routes.
    pub labels: Vec<Area>,
    pub routes: Vec<Route>,
}

/// A rectangle around a centre.
#[derive(Clone, Copy, Default)]
pub struct Area {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Layout {
    pub fn of(picture: &Picture, marks: &Marks) -> Self {
        let options = GraphOptions { directed: true, multigraph: true, compound: true };
        let mut graph = Graph::with_options(options);
        let others = (0..picture.nodes.len()).filter(|&state| state != picture.initial);
        // Cycles are broken from the first node on, which puts the initial state at the top.
        for state in std::iter::once(picture.initial).chain(others) {
            let node = node(&picture.nodes[state], marks.badges.get(&state));
            graph.set_node(state.to_string(), Some(node));
        }
        for arrow in &picture.arrows {
            graph.set_edge(arrow.from.to_string(), arrow.to.to_string(), Some(edge(arrow)), None);
        }
        let options = LayoutOptions {
            nodesep: 32.0,
            edgesep: 14.0,
            ranksep: 60.0,
            marginx: MARGIN,
            marginy: MARGIN + START_HEIGHT,
            ..LayoutOptions::default()
        };
        dagre::layout(&mut graph, Some(options));

        let boxes: Vec<_> = (0..picture.nodes.len())
            .map(|state| graph.node(&state.to_string()).cloned().unwrap_or_default())
            .map(|it| Area::new(it.x, it.y, it.width, it.height))
            .collect();
        let edges: Vec<_> = (picture.arrows.iter())
            .map(|it| graph.edge(&it.from.to_string(), &it.to.to_string(), None))
            .map(|edge| edge.cloned().unwrap_or_default())
            .collect();
        let labels: Vec<_> =
            edges.iter().map(|it| Area::new(it.x, it.y, it.width, it.height)).collect();
        let lanes: Vec<Vec<_>> = (edges.iter())
            .map(|it| it.points.get(1..it.points.len().saturating_sub(1)).unwrap_or_default())
            .map(|points| points.iter().map(|it| (it.x, it.y)).collect())
            .collect();
        let areas = || boxes.iter().chain(&labels);
        let right = areas().map(Area::right).chain(lanes.iter().flatten().map(|it| it.0));
        Self {
            width: right.fold(0.0, f64::max) + MARGIN,
            height: areas().map(Area::bottom).fold(0.0, f64::max) + MARGIN,
            routes: routes(&picture.arrows, &boxes, &labels, &lanes),
            boxes,
            labels,
        }
    }
}

impl Area {
    fn new(x: Option<f64>, y: Option<f64>, width: f64, height: f64) -> Self {
        Self { x: x.unwrap_or_default(), y: y.unwrap_or_default(), width, height }
    }

    pub fn left(&self) -> f64 {
        self.x - self.width / 2.0
    }

    pub fn right(&self) -> f64 {
        self.x + self.width / 2.0
    }

    pub fn top(&self) -> f64 {
        self.y - self.height / 2.0
    }

    pub fn bottom(&self) -> f64 {
        self.y + self.height / 2.0
    }
}

fn node(node: &Node, badge: Option<&String>) -> NodeLabel {
    let badge = badge.map_or(0.0, |badge| text::BADGE_GAP + text::badge_width(badge));
    let (width, height) = text::block(&node.notes);
    NodeLabel {
        width: width.max(text::name_width(&node.title) + badge).max(84.0) + 28.0,
        height: NAME_HEIGHT + height,
        ..NodeLabel::default()
    }
}

fn edge(arrow: &Arrow) -> EdgeLabel {
    let (width, height) = text::block(&arrow.lines);
    let weight = if arrow.main { 4 } else { 1 };
    EdgeLabel {
        width: width + 6.0,
        height,
        weight,
        labelpos: LabelPos::Center,
        ..EdgeLabel::default()
    }
}
