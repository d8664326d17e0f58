//! Finding an instance by its id or by a reference, however it was pasted.

use std::collections::BTreeSet;

use axum::Extension;
use axum::extract::Query;
use axum::extract::rejection::QueryRejection;
use axum::response::{IntoResponse, Redirect, Response};
use futures_util::future::try_join_all;
use maud::html;
use serde::Deserialize;
use statewise::limits::NAME_BYTES;
use statewise::{Id, Reference, Workflow};

use super::icons::Icon;
use super::layout::{self, Section};
use super::{PAGE, parts, rows};
use crate::case::Case;
use crate::problem::Problem;
use crate::visit::{Admitted, Match, Visit};
use crate::words;

#[derive(Deserialize)]
pub struct Search {
    #[serde(default)]
    q: String,
}

pub async fn show(
    Extension(visit): Admitted,
    search: Result<Query<Search>, QueryRejection>,
) -> Result<Response, Problem> {
    let Query(Search { q: text }) = search?;
    let found = try_join_all(visit.workflows().map(|it| (it.search)(&visit, &text))).await?;
    if let [only] = found.iter().flatten().collect::<Vec<_>>()[..] {
        return Ok(Redirect::to(&only.link).into_response());
    }
    let body = html! {
        header.heading { h1 { "Results for “" bdi { (words::shortened(text.trim(), 80)) } "”" } }
        @if found.iter().all(Vec::is_empty) {
            .card {
                (parts::empty(Icon::Search, "Nothing has this reference or id", &html! {
                    "Enter the whole of it: a part is not enough. Stray spaces do not matter."
                }))
            }
        }
        @for (workflow, matches) in visit.workflows().zip(found).filter(|it| !it.1.is_empty()) {
            section.card {
                header {
                    h2 { (words::label(workflow.graph.name)) }
                    @if matches.len() == PAGE { p.muted { "The first " (PAGE) } }
                }
                (rows::table(matches.into_iter().map(|it| it.row)))
            }
        }
    };
    Ok(layout::page(&visit, Section::Search(&text), "Search", &body).into_response())
}

pub async fn matches<W: Workflow>(visit: &Visit, text: &str) -> Result<Vec<Match>, Problem> {
    let (mut ids, mut references) = (BTreeSet::new(), Vec::new());
    for spelling in spellings(text) {
        ids.extend(spelling.parse::<Id<W>>());
        let reference = Reference::<W>::any_field(spelling);
        match visit.access.looks.names() {
            None => references.push(reference),
            Some(scopes) => {
                references.extend(scopes.iter().map(|it| reference.clone().in_scope(it)));
            }
        }
    }
    let searches = references.into_iter().map(|it| visit.store().search(it).into_future());
    ids.extend(try_join_all(searches).await?.into_iter().flatten());

    let statuses = try_join_all(ids.into_iter().take(PAGE).map(|id| visit.status(id))).await?;
    let cases = Case::open_all(visit.store(), statuses.into_iter().flatten().collect()).await?;
    let link = |case: &Case<W>| visit.links.instance(W::GRAPH, case.status.id);
    Ok(cases.iter().map(|case| Match { link: link(case), row: rows::row(visit, case) }).collect())
}

/// What the text may have been before it was copied out of an email or a spreadsheet.
fn spellings(text: &str) -> BTreeSet<String> {
    let is_invisible =
        |c| matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    let visible = text.replace(is_invisible, "");
    let words: Vec<_> = visible.split_whitespace().collect();
    [text.to_owned(), text.trim().to_owned(), words.join(" "), words.concat()]
        .into_iter()
        .flat_map(|text| [text.to_uppercase(), text.to_lowercase(), text])
        .filter(|text| (1..=NAME_BYTES).contains(&text.len()) && !text.contains('\0'))
        .collect()
}
