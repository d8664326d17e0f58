//! The frame around every page.

use axum::response::{IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};
use statewise::graph::Graph;

use super::icons::Icon;
use crate::problem::Problem;
use crate::visit::Visit;
use crate::words::label;

/// Which part of the navigation a page belongs to.
#[derive(Clone, Copy)]
pub enum Section<'a> {
    Overview,
    Workflow(&'a Graph),
    /// The results for this text.
    Search(&'a str),
    None,
}

pub fn page(visit: &Visit, section: Section<'_>, title: &str, body: &Markup) -> Markup {
    let links = &visit.links;
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · statewise" }
                link rel="icon" href=(links.asset("icon.svg"));
                link rel="stylesheet" href=(links.asset("console.css"));
                script defer src=(links.asset("console.js")) {}
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header.top { (top(visit, section)) }
                main #main { (body) }
                footer { "Times are in " span #zone { "UTC" } "." }
            }
        }
    }
}

pub fn problem(visit: &Visit, problem: Problem) -> Response {
    let (status, headline, advice) = problem.explain();
    let body = html! {
        .empty.alone {
            @if matches!(problem, Problem::MayNotLook | Problem::MayNotAct) { (Icon::Lock) }
            @else { (Icon::Alert) }
            h1 { (headline) }
            p { (advice) }
            @if problem != Problem::MayNotLook {
                a.button href=(visit.links.overview()) { "Go to the overview" }
            }
        }
    };
    (status, page(visit, Section::None, headline, &body)).into_response()
}

fn top(visit: &Visit, section: Section<'_>) -> Markup {
    let Visit { links, access, .. } = visit;
    let is_here = |graph: &Graph| matches!(section, Section::Workflow(it) if it.name == graph.name);
    let searched = if let Section::Search(text) = section { text } else { "" };
    html! {
        a.brand href=(links.overview()) { img src=(links.asset("icon.svg")) alt=""; "statewise" }
        @if !access.looks.is_empty() {
            nav aria-label="Workflows" {
                a href=(links.overview())
                    aria-current=[matches!(section, Section::Overview).then_some("page")]
                { "Overview" }
                @for graph in visit.workflows().map(|it| it.graph) {
                    a href=(links.list(graph, &[])) aria-current=[is_here(graph).then_some("true")] {
                        (label(graph.name))
                    }
                }
            }
            form.search role="search" action=(links.search()) {
                (Icon::Search)
                input #search type="search" name="q" value=(searched) required autocomplete="off"
                    placeholder="Find by reference or id" aria-label="Find by reference or id";
                kbd aria-hidden="true" { "/" }
            }
        }
        .who {
            bdi { (access.name) }
            @if access.acts.is_empty() && !access.looks.is_empty() { span.badge { "Read-only" } }
        }
    }
}
