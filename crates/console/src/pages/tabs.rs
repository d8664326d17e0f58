//! The lists that each workflow has.

use maud::{Markup, html};
use serde::Deserialize;
use statewise::graph::Graph;

use super::layout::{self, Section};
use crate::visit::Visit;
use crate::words::label;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tab {
    #[default]
    Unfinished,
    All,
    Overdue,
    Held,
    /// It has an address of its own, since it lists messages.
    #[serde(skip)]
    DeadLetters,
}

impl Tab {
    pub fn name(self) -> &'static str {
        match self {
            Self::Unfinished => "unfinished",
            Self::All => "all",
            Self::Overdue => "overdue",
            Self::Held => "held",
            Self::DeadLetters => "dead_letters",
        }
    }

    pub fn title(self) -> String {
        label(self.name())
    }

    pub fn link(self, visit: &Visit, graph: &Graph) -> String {
        match self {
            Self::Unfinished => visit.links.list(graph, &[]),
            Self::DeadLetters => visit.links.dead_letters(graph),
            _ => visit.links.list(graph, &[("show", self.name())]),
        }
    }

    pub fn page(self, visit: &Visit, graph: &Graph, content: &Markup) -> Markup {
        let tabs = [Self::Unfinished, Self::All, Self::Overdue, Self::Held, Self::DeadLetters];
        let body = html! {
            header.heading { h1 { (label(graph.name)) } }
            nav.tabs aria-label="Lists" {
                @for tab in tabs {
                    a href=(tab.link(visit, graph)) aria-current=[(tab == self).then_some("page")] {
                        (tab.title())
                    }
                }
            }
            (content)
        };
        let title = format!("{} · {}", self.title(), label(graph.name));
        layout::page(visit, Section::Workflow(graph), &title, &body)
    }
}
