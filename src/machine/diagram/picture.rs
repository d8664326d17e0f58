//! What a picture shows, whatever its format: a node per state, and an arrow per pair of states.

use std::collections::VecDeque;

use heck::ToSnakeCase;

use crate::machine::graph::{Deadline, Graph, Transition};

pub struct Picture {
    pub title: String,
    /// In the order of the graph's states.
    pub nodes: Vec<Node>,
    pub initial: usize,
    pub arrows: Vec<Arrow>,
}

pub struct Node {
    pub name: &'static str,
    pub title: String,
    pub kind: Kind,
    /// The deadline, and the transitions that lead nowhere else: as loops they would bury the rest.
    pub notes: Vec<Line>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Passing,
    Terminal,
    Aborted,
}

pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub lines: Vec<Line>,
    /// Whether it is on the main line, which a reader's eye should follow first.
    pub main: bool,
}

pub struct Line {
    pub text: String,
    #[cfg_attr(not(feature = "svg"), allow(dead_code, reason = "only the SVG colours lines"))]
    pub topic: Topic,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    /// The event with this index.
    Event(usize),
    Guard,
    Deadline,
}

impl Picture {
    pub fn of(graph: &Graph) -> Self {
        let mut nodes: Vec<_> = (0..graph.states.len()).map(|state| node(graph, state)).collect();
        let mut arrows: Vec<Arrow> = Vec::new();
        for transition in graph.transitions {
            let (from, to) = (transition.from, transition.target());
            let mut lines = lines(graph, transition);
            if from == to {
                lines[0].text.insert_str(0, "↻ ");
                nodes[from].notes.extend(lines);
            } else if let Some(arrow) = arrows.iter_mut().find(|it| (it.from, it.to) == (from, to))
            {
                arrow.lines.extend(lines);
            } else {
                arrows.push(Arrow { from, to, lines, main: false });
            }
        }
        arrows.sort_by_key(|arrow| (arrow.from, arrow.to));
        let mut picture =
            Self { title: sentence(graph.name), nodes, initial: graph.initial, arrows };
        picture.mark_main_line();
        picture
    }

    /// The main line is the shortest way to the farthest end that is not aborted. Giving up tends
    /// to take fewer steps than succeeding.
    fn mark_main_line(&mut self) {
        let mut reached_by = vec![None; self.nodes.len()];
        let mut queue = VecDeque::from([self.initial]);
        let mut farthest = (0, self.initial);
        let mut distances = vec![0; self.nodes.len()];
        while let Some(state) = queue.pop_front() {
            if self.nodes[state].kind == Kind::Terminal && distances[state] > farthest.0 {
                farthest = (distances[state], state);
            }
            for (index, arrow) in self.arrows.iter().enumerate() {
                if arrow.from == state && arrow.to != self.initial && reached_by[arrow.to].is_none()
                {
                    reached_by[arrow.to] = Some(index);
                    distances[arrow.to] = distances[state] + 1;
                    queue.push_back(arrow.to);
                }
            }
        }
        let mut state = farthest.1;
        while let Some(arrow) = reached_by[state] {
            self.arrows[arrow].main = true;
            state = self.arrows[arrow].from;
        }
    }
}

/// The texts of some lines, with a format's line break between them.
pub fn joined(lines: &[Line], line_break: &str) -> String {
    lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join(line_break)
}

fn node(graph: &Graph, index: usize) -> Node {
    let state = &graph.states[index];
    let kind = match (state.terminal, state.aborted) {
        (_, true) => Kind::Aborted,
        (true, _) => Kind::Terminal,
        _ => Kind::Passing,
    };
    // A deadline that fires an event is shown with that event.
    let overdue = state.deadline.filter(|deadline| deadline.event.is_none());
    let note = |it| Line { text: format!("overdue {}", when(it)), topic: Topic::Deadline };
    let name = state.variant.name;
    Node { name, title: sentence(name), kind, notes: overdue.map(note).into_iter().collect() }
}

fn lines(graph: &Graph, transition: &Transition) -> Vec<Line> {
    let Transition { event, from, guard, .. } = *transition;
    let name = sentence(graph.events[event].variant.name);
    let mut lines = vec![Line { text: name, topic: Topic::Event(event) }];
    if let Some(deadline) = graph.states[from].deadline.filter(|it| it.event == Some(event)) {
        lines.push(Line { text: format!("or {}", when(deadline)), topic: Topic::Deadline });
    }
    let condition = match guard {
        Some(guard) => Some(format!("if {}", words(guard))),
        None => (graph.transitions_of(from, event).count() > 1).then(|| "otherwise".to_owned()),
    };
    lines.extend(condition.map(|text| Line { text, topic: Topic::Guard }));
    lines
}

fn when(deadline: Deadline) -> String {
    match deadline.after {
        Some(_) => format!("after {}", deadline.label),
        None => format!("at {}", words(deadline.label)),
    }
}

/// Only letters, digits and spaces come out, so no format has to escape them.
fn words(name: &str) -> String {
    name.to_snake_case().replace('_', " ")
}

fn sentence(name: &str) -> String {
    let words = words(name);
    let mut letters = words.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
