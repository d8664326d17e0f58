//! Instances as the rows of a table.

use maud::{Markup, html};
use statewise::Workflow;

use super::parts::{self, Tone};
use crate::case::Case;
use crate::visit::Visit;
use crate::words;

pub fn table(rows: impl IntoIterator<Item = Markup>) -> Markup {
    html! {
        table.instances {
            thead { tr { th { "Instance" } th { "State" } th { "Since" } th { "Needs attention" } } }
            tbody { @for row in rows { (row) } }
        }
    }
}

pub fn row<W: Workflow>(visit: &Visit, case: &Case<W>) -> Markup {
    let status = &case.status;
    html! {
        tr {
            td { (name(visit, case)) }
            td { (parts::state(W::GRAPH, &status.state)) }
            td.when {
                (parts::time(status.entered_at))
                small { (words::between(status.entered_at, status.as_of)) " ago" }
            }
            td.remarks {
                @if case.fault.is_some() { (parts::badge(Tone::Bad, "Does not load")) }
                @if let Some(deadline) = status.deadline.filter(|_| status.overdue) {
                    @let late = words::between(deadline, status.as_of);
                    (parts::badge(Tone::Late, &format!("Overdue by {late}")))
                }
                @if let Some(hold) = &status.hold {
                    (parts::badge(Tone::Held, "Held"))
                    small { (words::shortened(&case.mask.text(&hold.cause), 140)) }
                }
            }
        }
    }
}

/// A link to an instance, above what tells it from another of the same title.
pub fn name<W: Workflow>(visit: &Visit, case: &Case<W>) -> Markup {
    html! {
        a.title href=(visit.links.instance(W::GRAPH, case.status.id)) { bdi { (case.title) } }
        @if let Some(scope) = &case.scope { small { (words::shortened(scope, 80)) } }
    }
}
