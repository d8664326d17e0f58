//! The typed methods: one for each state and event that have a transition.

use heck::ToSnakeCase;
use proc_macro2::Ident;
use syn::{Error, Result};

use super::{Choice, Edge, Method, Returns};
use crate::declaration::Declaration;
use crate::names::{self, plain};

/// The methods that every instance has.
const RESERVED: [&str; 7] = ["new", "with_id", "id", "version", "data", "state", "state_name"];

pub fn group<'a>(
    declaration: &Declaration,
    edges: &[Edge<'a>],
) -> Result<(Vec<Method<'a>>, Vec<Choice>)> {
    let mut methods = Vec::<Method<'a>>::new();
    for edge in edges {
        let (state, event) = (edge.from.index, edge.event);
        if methods.iter().any(|method| (method.state, method.event) == (state, event)) {
            continue;
        }
        let edges: Vec<_> = edges.iter().filter(|it| it.is_of(state, event)).copied().collect();
        let ident = name(&declaration.event(event).record.ident, &edges)?;
        if let Some(rival) = methods.iter().find(|it| it.state == state && it.ident == ident) {
            let message = format!(
                "`{}` already has a method `{ident}`, for `{}`; choose another with `method = ..`",
                edge.from.ident,
                declaration.event(rival.event).record.ident,
            );
            return Err(Error::new(ident.span(), message));
        }
        methods.push(Method { ident, state, event, edges, returns: Returns::State(edge.target()) });
    }
    let choices = choices(declaration, &mut methods)?;
    Ok((methods, choices))
}

fn name(event: &Ident, edges: &[Edge<'_>]) -> Result<Ident> {
    let mut given = edges.iter().filter_map(|edge| Some((edge, edge.transition.method.as_ref()?)));
    let first = given.next().map(|(_, name)| name);
    if let Some(first) = first
        && let Some((edge, second)) = given.find(|(_, name)| *name != first)
    {
        let state = &edge.from.ident;
        let message = format!("`{event}` has one method from `{state}`, already named `{first}`");
        return Err(Error::new(second.span(), message));
    }
    let text = first.map_or_else(|| plain(event).to_snake_case(), plain);
    let span = first.unwrap_or(event).span();
    let why = match names::identifier(&text, span) {
        Some(ident) if !RESERVED.contains(&text.as_str()) => return Ok(ident),
        Some(_) => "every instance has one of that name",
        None => "Rust does not allow it",
    };
    let message = format!(
        "the method of `{event}` cannot be named `{text}`: {why}; choose another with `method = ..`"
    );
    Err(Error::new(span, message))
}

/// Gives an enum to each method with several targets: `AfterReview`, or `AfterReviewFromApplied`
/// where `review` chooses among other targets from another state.
fn choices(declaration: &Declaration, methods: &mut [Method<'_>]) -> Result<Vec<Choice>> {
    let choosing = methods.iter().map(|method| (method.ident.clone(), targets(method)));
    let choosing: Vec<_> = choosing.filter(|(_, states)| states.len() > 1).collect();
    let mut choices = Vec::<Choice>::new();
    for method in methods {
        let states = targets(method);
        if states.len() == 1 {
            continue;
        }
        let mut ident = names::type_name("After", &method.ident)?;
        if choosing.iter().any(|(name, others)| *name == method.ident && *others != states) {
            let source = &declaration.state(method.state).record.ident;
            ident = names::type_name(&format!("{ident}From"), source)?;
        }
        let shared = choices.iter().position(|it| it.ident == ident && it.states == states);
        method.returns = Returns::Choice(shared.unwrap_or(choices.len()));
        if shared.is_none() {
            choices.push(Choice { ident, method: method.ident.clone(), states });
        }
    }
    Ok(choices)
}

fn targets(method: &Method<'_>) -> Vec<usize> {
    let mut states: Vec<_> = method.edges.iter().map(Edge::target).collect();
    states.sort_unstable();
    states.dedup();
    states
}
