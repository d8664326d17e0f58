//! A workflow's instances, filtered, oldest first.

use std::time::Duration;

use axum::Extension;
use axum::extract::Query;
use axum::extract::rejection::QueryRejection;
use maud::{Markup, html};
use serde::Deserialize;
use statewise::graph::Graph;
use statewise::{Cursor, Page, Status, Workflow};

use super::icons::Icon;
use super::tabs::Tab;
use super::{PAGE, parts, rows};
use crate::access::{confined, is_scoped};
use crate::case::Case;
use crate::problem::Problem;
use crate::visit::{Admitted, Visit};
use crate::words;

/// The choices of how long an instance has not moved: in the address, in words and in hours.
const AGES: [(&str, &str, u64); 4] =
    [("1h", "an hour", 1), ("1d", "a day", 24), ("7d", "a week", 168), ("30d", "30 days", 720)];

/// An empty text stands for no filter, as a form sends it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filter {
    show: Tab,
    state: String,
    age: String,
    scope: String,
    after: String,
}

pub async fn show<W: Workflow>(
    Extension(visit): Admitted,
    filter: Result<Query<Filter>, QueryRejection>,
) -> Result<Markup, Problem> {
    let (graph, Query(filter)) = (W::GRAPH, filter?);
    visit.may_list(graph)?;
    let Page { items, next, .. } = filter.read::<W>(&visit).await?;
    let cases = Case::open_all(visit.store(), items).await?;
    let first = (!filter.after.is_empty()).then(|| filter.link(&visit, graph, ""));
    let next = next.map(|cursor| filter.link(&visit, graph, &cursor.to_string()));
    let content = html! {
        (filter.form(&visit, graph))
        .card {
            @if cases.is_empty() { (filter.nothing(&visit, graph)) }
            @else { (rows::table(cases.iter().map(|case| rows::row(&visit, case)))) }
        }
        (parts::pager(first, next))
    };
    Ok(filter.show.page(&visit, graph, &content))
}

/// The cursor in an address, if there is one.
pub(super) fn cursor(text: &str) -> Result<Option<Cursor>, Problem> {
    (!text.is_empty()).then(|| text.parse().map_err(|_| Problem::Malformed)).transpose()
}

impl Filter {
    async fn read<W: Workflow>(&self, visit: &Visit) -> Result<Page<Status<W>>, Problem> {
        let (graph, looks) = (W::GRAPH, &visit.access.looks);
        let scopes = match self.scope.trim() {
            "" => looks.clone(),
            scope => looks.narrowed_to(scope),
        };
        let mut list = confined!(visit.store().list::<W>(), scopes);
        if !self.age.is_empty() {
            let &(.., hours) = AGES.iter().find(|it| it.0 == self.age).ok_or(Problem::Malformed)?;
            list = list.unchanged_for(Duration::from_hours(hours));
        }
        let states = match self.show {
            _ if !self.state.is_empty() => vec![self.state.clone()],
            Tab::Overdue | Tab::Held => Vec::new(),
            // Naming the states orders the list by time in them, and lets each use an index.
            // Only a count knows of states that the declaration lacks.
            _ => {
                let tally = visit.site.tallies.known::<W>(visit.store(), looks).await?;
                let counted = tally.into_iter().flat_map(|it| it.counts.states).map(|it| it.0);
                graph.states.iter().map(|it| it.variant.name.to_owned()).chain(counted).collect()
            }
        };
        for state in states {
            let is_declared = graph.state_index(&state).is_some();
            list = if is_declared { list.state(state) } else { list.stored_as(state) };
        }
        let list = match self.show {
            Tab::Unfinished => list.unfinished(),
            Tab::Overdue => list.overdue(),
            Tab::Held => list.held(),
            _ => list,
        };
        Ok(list.after(cursor(&self.after)?).limit(PAGE).await?)
    }

    fn link(&self, visit: &Visit, graph: &Graph, after: &str) -> String {
        let Self { show, state, age, scope, .. } = self;
        let query = [("state", &**state), ("age", age), ("scope", scope), ("after", after)];
        visit.links.list(graph, &[&[("show", show.name())], &query[..]].concat())
    }

    fn is_set(&self) -> bool {
        [&self.state, &self.age, &self.scope].iter().any(|it| !it.is_empty())
    }

    fn form(&self, visit: &Visit, graph: &Graph) -> Markup {
        let declared =
            graph.states.iter().filter(|it| self.show != Tab::Unfinished || !it.terminal);
        let mut states: Vec<&str> = declared.map(|state| state.variant.name).collect();
        if !self.state.is_empty() && !states.contains(&&*self.state) {
            states.push(&self.state);
        }
        let has_choice = visit.access.looks.names().is_none_or(|names| names.len() > 1);
        html! {
            form.filters action=(visit.links.list(graph, &[])) {
                input type="hidden" name="show" value=(self.show.name());
                label {
                    "State"
                    select name="state" {
                        option value="" { "Any" }
                        @for name in states {
                            option value=(name) selected[name == self.state] {
                                (words::state(graph, name))
                            }
                        }
                    }
                }
                label {
                    "Unchanged for"
                    select name="age" {
                        option value="" { "Any time" }
                        @for (name, words, _) in AGES {
                            option value=(name) selected[name == self.age] { "Over " (words) }
                        }
                    }
                }
                @if is_scoped(graph) && has_choice {
                    label { "Scope" input name="scope" value=(self.scope) placeholder="Any"; }
                }
                button { "Filter" }
                @if self.is_set() { a.clear href=(self.show.link(visit, graph)) { "Clear" } }
                span.muted { "Oldest first" }
            }
        }
    }

    fn nothing(&self, visit: &Visit, graph: &Graph) -> Markup {
        if self.is_set() || !self.after.is_empty() {
            let advice = html! { a href=(self.show.link(visit, graph)) { "Show the whole list" } };
            return parts::empty(Icon::Search, "Nothing matches", &advice);
        }
        let (icon, headline, advice) = match self.show {
            Tab::Overdue => {
                (Icon::Check, "Nothing is overdue", "when it stays in a state past its deadline")
            }
            Tab::Held => (
                Icon::Check,
                "Nothing is held",
                "when an operator stops it, or an event contradicts its state",
            ),
            Tab::Unfinished => (Icon::Check, "Nothing is under way", "until it reaches an end"),
            _ => (Icon::Plus, "No instances yet", "once the application has saved it"),
        };
        parts::empty(icon, headline, &html! { "An instance is listed here " (advice) "." })
    }
}
