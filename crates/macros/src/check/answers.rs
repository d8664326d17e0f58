//! The answers to events that cause no transition, one per state.

use syn::{Error, Result};

use super::{Edge, Reply};
use crate::declaration::{Answer, AnswerRule, Declaration};

pub fn resolve<'a>(declaration: &'a Declaration, edges: &[Edge<'_>]) -> Result<Vec<Reply<'a>>> {
    let mut replies = Vec::new();
    for (event, declared) in declaration.events.variants.iter().enumerate() {
        let named_for_good = |state| {
            let unconditional = declared.answers.iter().filter(|rule| rule.when.is_none());
            unconditional.flat_map(|rule| &rule.states).any(|it| it.index == state)
        };
        for rule in &declared.answers {
            for state in &rule.states {
                let reply = Reply { event, state: state.index, rule };
                if let Some(message) = objection(declaration, edges, &replies, &reply) {
                    return Err(Error::new(state.ident.span(), message));
                }
                replies.push(reply);
            }
            let Some(span) = rule.rest else { continue };
            let rest = (0..declaration.states.variants.len())
                .filter(|&state| !named_for_good(state))
                .map(|state| Reply { event, state, rule })
                .filter(|reply| objection(declaration, edges, &replies, reply).is_none());
            let rest: Vec<_> = rest.collect();
            if rest.is_empty() {
                let message = "`_` matches no state: each already has a transition with no guard \
                               or an answer with no `when`, or is terminal and cannot defer";
                return Err(Error::new(span, message));
            }
            replies.extend(rest);
        }
    }
    Ok(replies)
}

/// Why a state could never give an answer, or must not.
fn objection(
    declaration: &Declaration,
    edges: &[Edge<'_>],
    earlier: &[Reply<'_>],
    reply: &Reply<'_>,
) -> Option<String> {
    let state = declaration.state(reply.state);
    let (name, event) = (&state.record.ident, &declaration.event(reply.event).record.ident);
    let mut transitions = edges.iter().filter(|edge| edge.is_of(reply.state, reply.event));
    let rivals = earlier.iter().filter(|it| (it.state, it.event) == (reply.state, reply.event));
    let mut rivals = rivals.map(|it| it.rule);
    if transitions.any(|edge| edge.transition.guard.is_none()) {
        Some(format!(
            "this answer is never given: `{event}` has a transition from `{name}` with no guard"
        ))
    } else if rivals.clone().any(|rule| std::ptr::eq(rule, reply.rule)) {
        Some(format!("`{name}` is listed twice"))
    } else if let Some(first) = rivals.find(|rule| rule.when.is_none()) {
        Some(format!(
            "this answer is never given: `{name}` already {} `{event}`; answers are tried in order, \
             so only the last can go without `when = ..`",
            verb(first)
        ))
    } else if reply.rule.answer == Answer::Defer && state.terminal {
        Some(format!("`{name}` is terminal, so `{event}` would be deferred there for ever"))
    } else {
        None
    }
}

fn verb(rule: &AnswerRule) -> &'static str {
    match rule.answer {
        Answer::Ignore => "ignores",
        Answer::Defer => "defers",
        Answer::Escalate | Answer::EscalateWithoutHold => "escalates",
        Answer::Reject => "rejects",
    }
}
