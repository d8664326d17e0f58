//! The first page: each workflow's diagram, with how many instances are where.

use axum::Extension;
use futures_util::future::try_join_all;
use maud::{Markup, html};
use statewise::graph::Graph;
use statewise::{Counts, Diagram, Workflow};

use super::icons::Icon;
use super::layout::{self, Section};
use super::parts::{self, Tone};
use super::tabs::Tab;
use crate::problem::Problem;
use crate::visit::{Admitted, Summary, Visit};
use crate::words;

pub async fn show(Extension(visit): Admitted) -> Result<Markup, Problem> {
    let summaries = try_join_all(visit.workflows().map(|it| (it.summary)(&visit))).await?;
    let body = html! {
        header.heading {
            h1 { "Overview" }
            @if !summaries.is_empty() {
                label.live hidden { input #live type="checkbox" checked; "Keep up to date" }
            }
        }
        @if summaries.is_empty() {
            .card {
                (parts::empty(Icon::Dash, "No workflows to show", &html! {
                    "The application has added none to this console, or none is in your scopes."
                }))
            }
        }
        // All totals come first, since one tall diagram would push the next off the screen.
        .workflows data-live {
            @for summary in &summaries { (summary.totals) }
            .diagrams { @for summary in &summaries { (summary.diagram) } }
        }
    };
    Ok(layout::page(&visit, Section::Overview, "Overview", &body))
}

pub async fn summary<W: Workflow>(visit: &Visit) -> Result<Summary, Problem> {
    let (graph, title) = (W::GRAPH, words::label(W::GRAPH.name));
    let tally = visit.site.tallies.fresh::<W>(visit.store(), &visit.access.looks).await?;
    let counts = tally.as_ref().map(|tally| &tally.counts);
    let totals = html! {
        section.card data-workflow=(graph.name) {
            .totals {
                header {
                    h2 { a href=(Tab::All.link(visit, graph)) { (title) } }
                    p.muted {
                        @match &tally {
                            None => "Counting…",
                            Some(tally) if tally.counts.total() == 0 => "No instances yet",
                            Some(tally) => {
                                (words::number(tally.counts.total())) " in all, as of "
                                (parts::exact_time(tally.at))
                            },
                        }
                    }
                }
                (totals(visit, graph, counts))
            }
            @if let Some(counts) = counts { (undeclared(visit, graph, counts)) }
        }
    };
    let diagram = html! {
        section.card {
            header { h2 { (title) " by state" } p.muted { "Each state leads to its list" } }
            (parts::diagram(&diagram(visit, graph, counts)))
        }
    };
    Ok(Summary { totals, diagram })
}

fn totals(visit: &Visit, graph: &Graph, counts: Option<&Counts>) -> Markup {
    let finished = |counts: &Counts| -> u64 {
        graph.states.iter().filter(|it| it.terminal).map(|it| counts.of(it.variant.name)).sum()
    };
    let totals = [
        (Tab::Unfinished, Tone::Quiet, counts.map(|it| it.total() - finished(it))),
        (Tab::Overdue, Tone::Late, counts.map(|it| it.overdue)),
        (Tab::Held, Tone::Held, counts.map(|it| it.held)),
        (Tab::DeadLetters, Tone::Bad, counts.map(|it| it.dead_letters)),
    ];
    html! {
        @for (tab, tone, total) in totals {
            @let tone = if total.unwrap_or(0) == 0 { Tone::Quiet } else { tone };
            a.(tone) href=(tab.link(visit, graph)) {
                span { (tab.title()) }
                strong { (total.map_or_else(|| "–".to_owned(), words::number)) }
            }
        }
    }
}

/// The diagram has no place for these, and they must not vanish.
fn undeclared(visit: &Visit, graph: &Graph, counts: &Counts) -> Markup {
    html! {
        @for (name, count) in counts.states.iter().skip(graph.states.len()) {
            (parts::banner(Tone::Bad, Icon::Alert, &html! {
                a href=(in_state(visit, graph, name)) { (words::count(*count, "instance")) }
                " in “" bdi { (words::state(graph, name)) } "”, a state that this code does not know"
            }))
        }
    }
}

fn diagram(visit: &Visit, graph: &'static Graph, counts: Option<&Counts>) -> Diagram {
    graph.states.iter().map(|state| state.variant.name).fold(
        Diagram::new(graph),
        |diagram, name| {
            let diagram = diagram.link(name, in_state(visit, graph, name));
            match counts.map_or(0, |counts| counts.of(name)) {
                0 => diagram,
                count => diagram.badge(name, words::number(count)),
            }
        },
    )
}

fn in_state(visit: &Visit, graph: &Graph, state: &str) -> String {
    visit.links.list(graph, &[("show", Tab::All.name()), ("state", state)])
}
