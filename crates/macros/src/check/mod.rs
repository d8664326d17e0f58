//! From a [`Declaration`] to its [`Table`], refusing a graph that cannot be what its author meant.

mod answers;
mod clashes;
mod methods;
mod paths;
mod upgrades;

use proc_macro2::Ident;
use syn::{Error, Result};

use crate::declaration::{AnswerRule, Declaration, Mention, Transition};
use crate::names;
pub use clashes::type_declared_by;

/// The declaration with one row per state and event, in the order of the runtime's graph.
pub struct Table<'a> {
    pub initial: usize,
    pub oldest_revision: u32,
    pub methods: Vec<Method<'a>>,
    pub choices: Vec<Choice>,
    pub answers: Vec<Reply<'a>>,
}

/// A transition from one of its sources.
#[derive(Clone, Copy)]
pub struct Edge<'a> {
    /// The position among the graph's transitions.
    pub index: usize,
    pub event: usize,
    pub from: &'a Mention,
    pub transition: &'a Transition,
}

/// All that one event does in one state.
pub struct Method<'a> {
    pub ident: Ident,
    pub state: usize,
    pub event: usize,
    /// In the order in which their guards are tried. There is at least one.
    pub edges: Vec<Edge<'a>>,
    pub returns: Returns,
}

pub enum Returns {
    State(usize),
    /// An index into the table's choices.
    Choice(usize),
}

/// The enum of the targets among which a method's guards choose.
pub struct Choice {
    pub ident: Ident,
    pub method: Ident,
    pub states: Vec<usize>,
}

/// An answer in one of its states.
pub struct Reply<'a> {
    pub event: usize,
    pub state: usize,
    pub rule: &'a AnswerRule,
}

pub fn table(declaration: &Declaration) -> Result<Table<'_>> {
    clashes::among_variants(declaration)?;
    let initial = initial(declaration)?;
    let edges = edges(declaration)?;
    let (methods, choices) = methods::group(declaration, &edges)?;
    clashes::among_types(declaration, &choices)?;
    paths::check(declaration, initial, &edges)?;
    deadlines(declaration, &edges)?;
    let answers = answers::resolve(declaration, &edges)?;
    let oldest_revision = upgrades::oldest_revision(declaration)?;
    Ok(Table { initial, oldest_revision, methods, choices, answers })
}

impl<'a> Table<'a> {
    pub fn methods_from(&self, state: usize) -> impl Iterator<Item = &Method<'a>> {
        self.methods.iter().filter(move |method| method.state == state)
    }
}

impl Edge<'_> {
    /// The state entered, or `None` if the instance stays.
    pub fn to(&self) -> Option<usize> {
        self.transition.to.as_ref().map(|to| to.variant.index)
    }

    pub fn target(&self) -> usize {
        self.to().unwrap_or(self.from.index)
    }

    pub fn is_of(&self, state: usize, event: usize) -> bool {
        (self.from.index, self.event) == (state, event)
    }
}

impl Method<'_> {
    /// Whether every one of its transitions has a guard.
    pub fn can_refuse(&self) -> bool {
        self.edges.iter().all(|edge| edge.transition.guard.is_some())
    }
}

fn initial(declaration: &Declaration) -> Result<usize> {
    let states = declaration.states.variants.iter().enumerate();
    let mut marked = states.filter_map(|(index, state)| Some((index, state, state.initial?)));
    let Some((index, state, _)) = marked.next() else {
        let message = "no state is marked `#[initial]`, so an instance has nowhere to start";
        return Err(Error::new(declaration.states.ident.span(), message));
    };
    let name = &state.record.ident;
    if let Some((.., span)) = marked.next() {
        let message = format!("a workflow has one initial state, and `{name}` is already it");
        return Err(Error::new(span, message));
    }
    if let Some(field) = state.record.fields.first() {
        let message = format!(
            "nothing fills `{}` when an instance starts in `{name}`; move it to `Data`",
            field.ident
        );
        return Err(Error::new(field.ident.span(), message));
    }
    Ok(index)
}

fn edges(declaration: &Declaration) -> Result<Vec<Edge<'_>>> {
    let mut edges = Vec::<Edge<'_>>::new();
    for (event, declared) in declaration.events.variants.iter().enumerate() {
        let name = &declared.record.ident;
        if declared.transitions.is_empty() && declared.answers.is_empty() {
            let message = format!(
                "nothing handles `{name}`; give it a `#[transition(..)]`, or an answer such as \
                 `#[ignore_in(_)]`"
            );
            return Err(Error::new(name.span(), message));
        }
        for transition in &declared.transitions {
            for from in &transition.from {
                let edge = Edge { index: edges.len(), event, from, transition };
                refuse_dead_edge(declaration, &edges, &edge)?;
                edges.push(edge);
            }
        }
    }
    Ok(edges)
}

fn refuse_dead_edge(
    declaration: &Declaration,
    earlier: &[Edge<'_>],
    edge: &Edge<'_>,
) -> Result<()> {
    let (event, state) = (&declaration.event(edge.event).record.ident, &edge.from.ident);
    let mut rivals = earlier.iter().filter(|it| it.is_of(edge.from.index, edge.event));
    let message = if rivals.clone().any(|it| std::ptr::eq(it.transition, edge.transition)) {
        format!("`{state}` is listed twice")
    } else if rivals.any(|it| it.transition.guard.is_none()) {
        format!(
            "this transition is never taken: an earlier one takes `{event}` from `{state}` with no \
             guard; guard that one, or put it last"
        )
    } else if declaration.state(edge.from.index).terminal && edge.to().is_some() {
        format!(
            "`{state}` is terminal, so `{event}` cannot lead out of it; drop its `#[terminal]`, or \
             leave out `to` to stay there"
        )
    } else {
        return Ok(());
    };
    Err(Error::new(state.span(), message))
}

fn deadlines(declaration: &Declaration, edges: &[Edge<'_>]) -> Result<()> {
    for (index, state) in declaration.states.variants.iter().enumerate() {
        let Some(deadline) = &state.deadline else { continue };
        let name = &state.record.ident;
        match deadline.event.as_ref().map(|event| &event.variant) {
            None if state.terminal => {
                let message = format!("`{name}` is terminal, so it would be overdue for ever");
                return Err(Error::new(deadline.span, message));
            }
            Some(event) if !edges.iter().any(|edge| edge.is_of(index, event.index)) => {
                let from_here = edges.iter().filter(|edge| edge.from.index == index);
                let mut taken: Vec<_> =
                    from_here.map(|edge| declaration.event(edge.event).record.name()).collect();
                taken.dedup();
                let taken =
                    if taken.is_empty() { "none".into() } else { names::list(taken, "and") };
                let message = format!(
                    "the deadline would fire `{}`, which has no transition from `{name}`; the \
                     events that have one: {taken}",
                    event.ident
                );
                return Err(Error::new(event.ident.span(), message));
            }
            _ => {}
        }
    }
    Ok(())
}
