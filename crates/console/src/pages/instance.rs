//! One instance: where it is, how it got there, and what can be done about it.

use axum::Extension;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Form, Path, Query};
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use serde::Deserialize;
use statewise::{Diagram, Entry, Id, Letter, Status, Uuid, Workflow};

use super::layout::{self, Section};
use super::notices::Notice;
use super::{PAGE, forms, outbox, parts, standing, timeline};
use crate::actions::{Action, Input, Report, perform};
use crate::case::Case;
use crate::problem::Problem;
use crate::visit::{Admitted, Visit};
use crate::words;

/// How many of the latest transitions are drawn on the diagram.
const PATH: usize = 500;

/// A struct, so that parameters of the path at which the console is mounted are passed over.
#[derive(Deserialize)]
pub struct Address {
    statewise_instance: Uuid,
}

#[derive(Deserialize)]
pub struct Place {
    before: Option<u64>,
}

struct View<'a, W: Workflow> {
    visit: &'a Visit,
    notice: &'a Notice,
    case: Case<W>,
    letters: Vec<Letter<W>>,
    actions: Vec<Action>,
}

pub async fn show<W: Workflow>(
    Extension(visit): Admitted,
    address: Result<Path<Address>, PathRejection>,
    place: Result<Query<Place>, QueryRejection>,
    report: Result<Query<Report>, QueryRejection>,
) -> Result<Response, Problem> {
    let status = find::<W>(&visit, address?.statewise_instance.into()).await?;
    draw(&visit, status, place?.before, &Notice::Report(report?.0)).await
}

pub async fn act<W: Workflow>(
    Extension(visit): Admitted,
    address: Result<Path<Address>, PathRejection>,
    Form(input): Form<Input>,
) -> Result<Response, Problem> {
    let id = address?.statewise_instance.into();
    let status = find::<W>(&visit, id).await?;
    if !visit.may_act_on(&status) {
        return Err(Problem::MayNotAct);
    }
    match perform(&visit, &status, Action::of(W::GRAPH, &input)?, &input).await {
        Ok(done) => Ok(Redirect::to(&done.on(visit.links.instance(W::GRAPH, id))).into_response()),
        Err(refusal) => {
            let notice = Notice::Refused(input, refusal);
            let redrawn = async { draw(&visit, find(&visit, id).await?, None, &notice).await };
            // An outage must not hide that the action may have been done.
            redrawn.await.map_err(|problem| notice.problem().unwrap_or(problem))
        }
    }
}

async fn find<W: Workflow>(visit: &Visit, id: Id<W>) -> Result<Status<W>, Problem> {
    visit.status(id).await?.ok_or(Problem::NotFound)
}

async fn draw<W: Workflow>(
    visit: &Visit,
    status: Status<W>,
    before: Option<u64>,
    notice: &Notice,
) -> Result<Response, Problem> {
    let (graph, store, id) = (W::GRAPH, visit.store(), status.id);
    let entries = store.timeline(id).before(before.unwrap_or(u64::MAX)).latest(PAGE).await?;
    let history = store.history(id).latest(PATH).await?;
    let letters = store.outbox(id).await?;
    // Last, so that the mask knows the secrets of all that has been read.
    let case = Case::open(store, status).await?;
    let actions = if visit.may_act_on(&case.status) { forms::offered(&case) } else { Vec::new() };
    let view = View { visit, notice, case, letters, actions };

    let case = &view.case;
    let body = html! {
        (standing::heading(visit, case))
        (notice.show(&case.mask, view.keeps_input()))
        (standing::warnings(case))
        .columns {
            .side {
                @if !view.actions.is_empty() { (view.actions()) }
                (view.messages())
                (view.data())
            }
            .wide {
                (view.path(&history))
                (timeline::card(case, &visit.links.instance(graph, id), &entries, before.is_none()))
            }
        }
    };
    let page = layout::page(visit, Section::Workflow(graph), &case.title, &body);
    Ok((notice.status(), page).into_response())
}

impl<W: Workflow> View<'_, W> {
    fn refused(&self, action: Action) -> Option<&Input> {
        self.notice.input().filter(|input| input.get("action") == action.name())
    }

    fn keeps_input(&self) -> bool {
        let mut dead = self.letters.iter().take(outbox::SHOWN).filter(|it| it.dead_at.is_some());
        self.actions.iter().any(|&action| self.refused(action).is_some())
            || self.notice.input().is_some_and(|input| dead.any(|it| outbox::is_ticked(input, it)))
    }

    fn path(&self, history: &[Entry]) -> Markup {
        let start = Diagram::of::<W>().current(&self.case.status.state);
        let diagram =
            history.iter().fold(start, |diagram, entry| match (&entry.from, &entry.event) {
                (Some(from), Some(event)) => diagram.taken(from, event, &entry.to),
                _ => diagram,
            });
        let version = self.case.status.row.version;
        html! {
            section.card.path {
                header {
                    h2 { "Path" }
                    p.muted {
                        @if version > PATH as u64 { "The latest " (PATH) " of " }
                        (words::count(version, "transition")) " · " a href="#timeline" { "Timeline" }
                    }
                }
                (parts::diagram(&diagram))
            }
        }
    }

    fn actions(&self) -> Markup {
        html! {
            section.card.actions {
                header { h2 { "Actions" } }
                @for &action in &self.actions {
                    (forms::action(&self.case, action, self.refused(action)))
                }
            }
        }
    }

    fn messages(&self) -> Markup {
        let may_act = self.visit.may_act_on(&self.case.status);
        html! {
            section.card.messages {
                header {
                    h2 { "Waiting messages" }
                    p.muted {
                        @match self.letters.len() {
                            0 => "None",
                            all @ ..=outbox::SHOWN => (all),
                            all => { "The first " (outbox::SHOWN) " of " (words::number(all as u64)) },
                        }
                    }
                }
                ul {
                    @for letter in self.letters.iter().take(outbox::SHOWN) {
                        (outbox::letter(&self.case, letter, may_act, self.notice.input()))
                    }
                }
            }
        }
    }

    fn data(&self) -> Markup {
        let Case { status, data, state, .. } = &self.case;
        html! {
            section.card.data {
                header { h2 { "Data" } }
                .body {
                    (data)
                    @if !state.is_empty() {
                        h3 { "In " bdi { (words::state(W::GRAPH, &status.state)) } }
                        (state)
                    }
                }
            }
        }
    }
}
