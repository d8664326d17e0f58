//! A workflow's dead letters, to retry or discard in bulk.

use axum::Extension;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Form, Query};
use axum::response::{IntoResponse, Redirect, Response};
use futures_util::future::try_join_all;
use maud::{Markup, html};
use serde::Deserialize;
use statewise::{Letter, Timestamp, Workflow};

use super::icons::Icon;
use super::notices::Notice;
use super::tabs::Tab;
use super::{PAGE, forms, list, outbox, parts, rows};
use crate::access::confined;
use crate::actions::{Action, Input, Report, SeenLetter, settle};
use crate::case::Case;
use crate::links::with_query;
use crate::masking::Secrets;
use crate::problem::Problem;
use crate::visit::{Admitted, Visit};
use crate::words;

#[derive(Deserialize)]
pub struct Place {
    #[serde(default)]
    after: String,
}

pub async fn show<W: Workflow>(
    Extension(visit): Admitted,
    place: Result<Query<Place>, QueryRejection>,
    report: Result<Query<Report>, QueryRejection>,
) -> Result<Response, Problem> {
    visit.may_list(W::GRAPH)?;
    draw::<W>(&visit, &place?.after, &Notice::Report(report?.0)).await
}

pub async fn act<W: Workflow>(
    Extension(visit): Admitted,
    place: Result<Query<Place>, QueryRejection>,
    Form(input): Form<Input>,
) -> Result<Response, Problem> {
    let (graph, place) = (W::GRAPH, place?);
    visit.may_list(graph)?;
    if !visit.access.acts.reach(graph) {
        return Err(Problem::MayNotAct);
    }
    let Action::Settle(settlement) = Action::of(graph, &input)? else {
        return Err(Problem::Malformed);
    };
    match settle::<W>(&visit, settlement, &input).await {
        Ok(report) => Ok(Redirect::to(&report.on(visit.links.dead_letters(graph))).into_response()),
        Err(refusal) => draw::<W>(&visit, &place.after, &Notice::Refused(input, refusal)).await,
    }
}

async fn draw<W: Workflow>(
    visit: &Visit,
    after: &str,
    notice: &Notice,
) -> Result<Response, Problem> {
    let (graph, store) = (W::GRAPH, visit.store());
    let call = confined!(store.dead_letters::<W>(), visit.access.looks);
    let page = call.after(list::cursor(after)?).limit(PAGE).await?;
    let statuses = try_join_all(page.items.iter().map(|it| visit.status(it.instance))).await?;
    let cases = Case::open_all(store, statuses.into_iter().flatten().collect()).await?;
    let case_of = |letter: &Letter<W>| cases.iter().find(|case| case.status.id == letter.instance);
    let letters: Vec<_> = page.items.iter().filter_map(|it| Some((case_of(it)?, it))).collect();

    // The form needs the store's clock, which a status has read.
    let drawn = cases.first().map(|it| it.status.as_of).filter(|_| visit.access.acts.reach(graph));
    let link = |after: &str| with_query(visit.links.dead_letters(graph), &[("after", after)]);
    let content = html! {
        (notice.show(&Secrets::new(graph).into_mask(), drawn.is_some()))
        @if letters.is_empty() {
            .card {
                (parts::empty(Icon::Check, "No dead letters", &html! {
                    "A message is listed here when it has run out of attempts."
                }))
            }
        } @else {
            form.card method="post" {
                @if let Some(drawn) = drawn { (toolbar(drawn, notice.input())) }
                (table(visit, &letters, drawn.is_some(), notice.input()))
            }
        }
        (parts::pager((!after.is_empty()).then(|| link("")), page.next.map(|it| link(&it.to_string()))))
    };
    Ok((notice.status(), Tab::DeadLetters.page(visit, graph, &content)).into_response())
}

fn toolbar(drawn: Timestamp, refused: Option<&Input>) -> Markup {
    let is_all = refused.is_some_and(|input| input.get("which") == "all");
    html! {
        .toolbar {
            input type="hidden" name="drawn" value=(drawn);
            label {
                span { "Which" }
                select name="which" {
                    option value="ticked" { "Those ticked" }
                    option value="all" selected[is_all] { "All, on every page" }
                }
            }
            (forms::reason(refused))
            (outbox::buttons(true))
        }
    }
}

fn table<W: Workflow>(
    visit: &Visit,
    letters: &[(&Case<W>, &Letter<W>)],
    has_ticks: bool,
    refused: Option<&Input>,
) -> Markup {
    html! {
        table.letters {
            thead {
                tr {
                    @if has_ticks {
                        th.tick { input #tick-all type="checkbox" hidden aria-label="Tick this page"; }
                    }
                    th { "Instance" } th { "Message" } th { "Dead since" } th { "Last error" }
                }
            }
            tbody {
                @for &(case, letter) in letters {
                    @let seen = SeenLetter::of(&case.status, letter);
                    tr {
                        @if has_ticks {
                            td.tick {
                                @if let Some(seen) = seen.filter(|_| visit.may_act_on(&case.status)) {
                                    input type="checkbox" name="letter" value=(seen)
                                        checked[refused.is_some_and(|it| outbox::is_ticked(it, letter))]
                                        aria-label={ (words::label(&letter.name)) " of " (case.title) };
                                }
                            }
                        }
                        td { (rows::name(visit, case)) }
                        td {
                            (words::label(&letter.name))
                            small { (words::count(letter.attempts.into(), "attempt")) }
                        }
                        td.when {
                            @if let Some(at) = letter.dead_at {
                                (parts::time(at))
                                small { (words::between(at, case.status.as_of)) " ago" }
                            }
                        }
                        td.remarks { (outbox::contents(case, letter)) }
                    }
                }
            }
        }
    }
}
