//! What can be reached from where.

use std::collections::{BTreeMap, VecDeque};

use syn::{Error, Result};

use super::Edge;
use crate::declaration::{Declaration, State, Undo};

pub fn check(declaration: &Declaration, initial: usize, edges: &[Edge<'_>]) -> Result<()> {
    let states = &declaration.states.variants;
    let refuse = |state: &State, fault: &str| {
        let name = &state.record.ident;
        Err(Error::new(name.span(), format!("`{name}` {fault}")))
    };

    let reachable = Search::from(initial, edges, |_| true);
    let unreachable: Vec<_> = (0..states.len()).filter(|&it| !reachable.found(it)).collect();
    // A state that nothing enters is the cause; those behind it are only effects.
    let is_entered = |state| edges.iter().any(|it| it.target() == state && it.from.index != state);
    if let Some(&state) = unreachable.iter().find(|&&it| !is_entered(it)).or(unreachable.first()) {
        let start = &states[initial].record.ident;
        let fault = format!("is unreachable: no path of transitions leads there from `{start}`");
        return refuse(&states[state], &fault);
    }

    for (index, state) in states.iter().enumerate().filter(|(_, state)| !state.terminal) {
        let goes_on = |edge: &Edge<'_>| edge.target() != index || states.len() == 1;
        if !edges.iter().any(|edge| edge.from.index == index && goes_on(edge)) {
            let fault = "is a dead end; mark it `#[terminal]`, or add a transition out of it";
            return refuse(state, fault);
        }
    }

    let has_end = states.iter().any(|state| state.terminal);
    for (index, state) in states.iter().enumerate() {
        if has_end
            && !Search::from(index, edges, |_| true).order.iter().any(|&it| states[it].terminal)
        {
            return refuse(state, "cannot reach a terminal state, so an instance there never ends");
        }
        if let Some(undo) = &state.undo {
            saga(declaration, index, undo, edges)?;
        }
    }
    Ok(())
}

/// Proves that every way from a step to an aborted end passes through its undo.
fn saga(declaration: &Declaration, step: usize, undo: &Undo, edges: &[Edge<'_>]) -> Result<()> {
    let (name, undoer) = (&declaration.state(step).record.ident, &undo.state.ident);
    let refuse = |message| Err(Error::new(undoer.span(), message));
    if undo.state.index == step {
        return refuse(format!("`{name}` cannot undo itself"));
    }
    if !declaration.states.variants.iter().any(|state| state.aborted) {
        let advice = "mark the ends at which the saga is given up `#[terminal(aborted)]`";
        return refuse(format!("no end is aborted, so nothing requires this undo; {advice}"));
    }
    let leaves_step_done = |edge: &Edge<'_>| {
        edge.target() != undo.state.index && undo.unless.iter().all(|it| it.index != edge.event)
    };
    let search = Search::from(step, edges, leaves_step_done);
    let Some(&end) = search.order.iter().find(|&&it| declaration.state(it).aborted) else {
        return Ok(());
    };
    let hop = |edge: &Edge<'_>| {
        let event = &declaration.event(edge.event).record.ident;
        format!(" --{event}--> {}", declaration.state(edge.target()).record.ident)
    };
    let path: String = search.path_to(end).iter().map(hop).collect();
    refuse(format!(
        "`{name}` is undone by `{undoer}`, but this path to an aborted end skips it:\n\n    \
         {name}{path}\n\nlead it through `{undoer}`, or, if one of its events proves that the step \
         had no effect, list that event in `unless = [..]`"
    ))
}

/// A breadth-first search, so that the paths which it reports are the shortest.
struct Search<'a> {
    order: Vec<usize>,
    entered_by: BTreeMap<usize, Option<Edge<'a>>>,
}

impl<'a> Search<'a> {
    fn from(start: usize, edges: &[Edge<'a>], may_take: impl Fn(&Edge<'a>) -> bool) -> Self {
        let mut search = Self { order: Vec::new(), entered_by: BTreeMap::from([(start, None)]) };
        let mut waiting = VecDeque::from([start]);
        while let Some(state) = waiting.pop_front() {
            search.order.push(state);
            for edge in edges {
                if edge.from.index == state && may_take(edge) && !search.found(edge.target()) {
                    search.entered_by.insert(edge.target(), Some(*edge));
                    waiting.push_back(edge.target());
                }
            }
        }
        search
    }

    fn found(&self, state: usize) -> bool {
        self.entered_by.contains_key(&state)
    }

    fn path_to(&self, end: usize) -> Vec<Edge<'a>> {
        let entering = |state| self.entered_by.get(&state).copied().flatten();
        let mut path: Vec<_> =
            std::iter::successors(entering(end), |edge| entering(edge.from.index)).collect();
        path.reverse();
        path
    }
}
