//! Small pieces that several pages use.

use maud::{Markup, Render, html};
use statewise::graph::Graph;
use statewise::{Diagram, Timestamp};

use super::icons::Icon;
use crate::masking::{MASK, Value};
use crate::words;

/// What a colour means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Quiet,
    Active,
    Good,
    Late,
    Held,
    Bad,
}

/// The class that sets the colours.
impl Render for Tone {
    fn render_to(&self, buffer: &mut String) {
        buffer.push_str(match self {
            Self::Quiet => "quiet",
            Self::Active => "active",
            Self::Good => "good",
            Self::Late => "late",
            Self::Held => "held",
            Self::Bad => "bad",
        });
    }
}

/// A time to the minute. The script rewrites it in the reader's zone.
pub fn time(at: Timestamp) -> Markup {
    html! { time datetime=(format!("{at:.3}")) { (at.strftime("%-d %b %Y, %H:%M UTC")) } }
}

/// A time to the second.
pub fn exact_time(at: Timestamp) -> Markup {
    html! { time.exact datetime=(format!("{at:.3}")) { (at.strftime("%-d %b %Y, %T UTC")) } }
}

pub fn badge(tone: Tone, text: &str) -> Markup {
    html! { span.badge.(tone) { (text) } }
}

pub fn state(graph: &Graph, name: &str) -> Markup {
    let tone = match graph.state_index(name).map(|index| &graph.states[index]) {
        None => Tone::Bad,
        Some(state) if state.aborted => Tone::Bad,
        Some(state) if state.terminal => Tone::Quiet,
        Some(_) => Tone::Active,
    };
    html! { bdi.state.(tone) { (words::state(graph, name)) } }
}

/// A region that the keyboard can scroll, since a diagram may be wider than the screen.
pub fn diagram(diagram: &Diagram) -> Markup {
    html! {
        .diagram tabindex="0" role="group" aria-label="Diagram" { (maud::PreEscaped(diagram.svg())) }
    }
}

pub fn empty(icon: Icon, headline: &str, advice: &Markup) -> Markup {
    html! { .empty { (icon) h2 { (headline) } p { (advice) } } }
}

pub fn banner(tone: Tone, icon: Icon, content: &Markup) -> Markup {
    html! { .banner.(tone) { (icon) div { (content) } } }
}

/// The links between the pages of a list. A cursor only leads forward.
pub fn pager(first: Option<String>, next: Option<String>) -> Markup {
    html! {
        @if first.is_some() || next.is_some() {
            nav.pager aria-label="Pages" {
                @if let Some(first) = first { a.button href=(first) { "First page" } }
                @if let Some(next) = next { a.button rel="next" href=(next) { "Next page" (Icon::Arrow) } }
            }
        }
    }
}

impl Render for Value {
    fn render(&self) -> Markup {
        let rest = |more: usize| {
            html! { @if more > 0 { p.muted { "and " (words::number(more as u64)) " more, not shown" } } }
        };
        html! {
            @match self {
                Self::Masked => span.masked role="img" aria-label="masked" title="Masked" { (MASK) },
                Self::Text(text) if text.is_empty() => span.muted { "empty" },
                Self::Text(text) => bdi.text { (text) },
                Self::Literal(text) => code { (text) },
                Self::List(items, 0) if items.is_empty() => span.muted { "none" },
                Self::Object(fields, 0) if fields.is_empty() => span.muted { "none" },
                Self::List(items, more) => {
                    ol.items { @for item in items { li { (item) } } }
                    (rest(*more))
                },
                Self::Object(fields, more) => {
                    dl.fields { @for (name, value) in fields { div { dt { (name) } dd { (value) } } } }
                    (rest(*more))
                },
            }
        }
    }
}
