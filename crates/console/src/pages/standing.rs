//! The top of an instance's page: one sentence, a few facts, and what is wrong.

use maud::{Markup, html};
use statewise::Workflow;

use super::icons::Icon;
use super::parts::{self, Tone, banner, time};
use crate::case::Case;
use crate::visit::Visit;
use crate::words;

pub fn heading<W: Workflow>(visit: &Visit, case: &Case<W>) -> Markup {
    let (graph, status) = (W::GRAPH, &case.status);
    html! {
        header.standing {
            nav.crumbs aria-label="Breadcrumb" {
                a href=(visit.links.list(graph, &[])) { (words::label(graph.name)) }
                code.id { (status.id) }
            }
            h1 { (sentence(case)) }
            dl.facts {
                @if let Some(scope) = &case.scope {
                    div { dt { "Scope" } dd { (words::shortened(scope, 80)) } }
                }
                div { dt { "Created" } dd { (time(status.created_at)) } }
                div { dt { "In this state" } dd { (words::between(status.entered_at, status.as_of)) } }
                @if let Some(deadline) = status.deadline {
                    div {
                        dt { "Deadline" }
                        dd {
                            (time(deadline))
                            @if !status.overdue { ", in " (words::between(deadline, status.as_of)) }
                            @if let Some(event) = deadline_event(case) { ", then " (event) }
                        }
                    }
                }
                @if !status.deferred.is_empty() {
                    div {
                        dt { "Deferred" }
                        dd { (words::count(status.deferred.len() as u64, "event")) }
                    }
                }
            }
        }
    }
}

pub fn warnings<W: Workflow>(case: &Case<W>) -> Markup {
    let status = &case.status;
    let needs_newer_code = status.instance.as_ref().is_err_and(|it| it.fault.needs_newer_code());
    html! {
        @if let Some(fault) = &case.fault {
            (banner(Tone::Bad, Icon::Alert, &html! {
                strong { "This row does not load" }
                p.fault { (fault) }
                p {
                    @if needs_newer_code { "A newer release of the application may know it. " }
                    "This code gives it no event until it loads."
                }
            }))
        }
        @if let Some(hold) = &status.hold {
            (banner(Tone::Held, Icon::Pause, &html! {
                strong { "Held for review since " (time(hold.since)) }
                p { (case.mask.text(&hold.cause)) }
            }))
        }
        @if let Some(deadline) = status.deadline.filter(|_| status.overdue) {
            (banner(Tone::Late, Icon::Clock, &html! {
                strong { "Overdue by " (words::between(deadline, status.as_of)) }
                p { "Its time in this state ran out at " (time(deadline)) "." }
            }))
        }
    }
}

/// "INV-1234 has been in Enriched since 10:32; next: Route"
fn sentence<W: Workflow>(case: &Case<W>) -> Markup {
    let (graph, status) = (W::GRAPH, &case.status);
    let (state, since) = (parts::state(graph, &status.state), time(status.entered_at));
    let has_ended = case.state_index().is_some_and(|index| graph.states[index].terminal);
    let next = next_events(case);
    html! {
        bdi.title { (case.title) }
        @if has_ended { " ended in " (state) " at " (since) }
        @else { " has been in " (state) " since " (since) }
        @if status.hold.is_some() { ", and is held" }
        @else if !next.is_empty() { span.muted { "; next: " (words::either(&next)) } }
    }
}

/// The events that lead out of the state. Those that stay in it say nothing of what comes next.
fn next_events<W: Workflow>(case: &Case<W>) -> Vec<String> {
    let (graph, state) = (W::GRAPH, case.state_index());
    let leaves = |name: &&&str| {
        let pair = state.zip(graph.event_index(name));
        pair.is_some_and(|(state, event)| {
            graph.transitions_of(state, event).any(|it| it.to.is_some())
        })
    };
    case.status.allowed.iter().filter(leaves).map(|name| words::label(name)).collect()
}

/// What the deadline will send. It sends nothing during a hold.
fn deadline_event<W: Workflow>(case: &Case<W>) -> Option<String> {
    let state = case.state_index().filter(|_| case.status.hold.is_none())?;
    let event = W::GRAPH.states[state].deadline?.event?;
    Some(words::label(W::GRAPH.events[event].variant.name))
}
