//! All that has happened to an instance, newest first.

use maud::{Markup, html};
use statewise::graph::Graph;
use statewise::{Entry, EntryKind, Workflow};

use super::icons::Icon;
use super::parts::{self, Tone};
use crate::case::Case;
use crate::links::with_query;
use crate::masking::{Mask, Payload, Value};
use crate::words;

/// `page` is the instance's address, and `entries` are oldest first, as the store has them.
pub fn card<W: Workflow>(case: &Case<W>, page: &str, entries: &[Entry], is_latest: bool) -> Markup {
    let earlier = entries.first().map(|entry| entry.sequence).filter(|&sequence| sequence > 1);
    html! {
        section.card #timeline {
            header { h2 { "Timeline" } p.muted { "Newest first" } }
            ol.timeline {
                @for entry in entries.iter().rev() {
                    @let payload = Payload::of_entry::<W>(entry).map(|it| case.mask.value(&it));
                    @let waits = case.status.deferred.contains(&entry.sequence);
                    (item(W::GRAPH, &case.mask, entry, payload, waits))
                }
            }
            @if earlier.is_some() || !is_latest {
                nav.pager aria-label="Timeline" {
                    @if !is_latest { a.button href={ (page) "#timeline" } { "Latest" } }
                    @if let Some(sequence) = earlier {
                        @let link = with_query(page.into(), &[("before", &sequence.to_string())]);
                        a.button rel="next" href={ (link) "#timeline" } {
                            (words::number(sequence - 1)) " earlier" (Icon::Arrow)
                        }
                    }
                }
            }
        }
    }
}

fn item(graph: &Graph, mask: &Mask, entry: &Entry, payload: Option<Value>, waits: bool) -> Markup {
    let (tone, icon, outcome) = look(entry.kind);
    let subject = entry.event.as_ref().or(entry.message.as_ref()).map(|name| words::label(name));
    let payload = payload.map(|it| if subject.is_some() { it.untagged() } else { it });
    let payload = payload.filter(|payload| !payload.is_empty());
    let metadata = entry.metadata.as_ref().map(|json| mask.value(&Payload::current(json.get())));
    html! {
        li.(tone) data-kind=(entry.kind.as_str()) {
            span.dot { (icon) }
            div {
                header {
                    strong { (subject.as_ref().unwrap_or(&outcome)) }
                    @if subject.is_some() && entry.kind != EntryKind::Applied {
                        (parts::badge(tone, if waits { "Still deferred" } else { &outcome }))
                    }
                    (movement(graph, entry))
                    span.stamp {
                        @if let Some(actor) = &entry.actor { bdi { (mask.text(actor)) } " · " }
                        (parts::exact_time(entry.at))
                    }
                }
                @if let Some(reason) = &entry.reason { blockquote { (mask.text(reason)) } }
                @if let Some(detail) = &entry.detail { p.detail.(tone) { (mask.text(detail)) } }
                @if payload.is_some() || metadata.is_some() || entry.key.is_some() {
                    details.payload {
                        summary { "Details" }
                        @if let Some(payload) = payload { (payload) }
                        @if let Some(key) = &entry.key { h3 { "Key" } code { (mask.text(key)) } }
                        @if let Some(metadata) = metadata { h3 { "Metadata" } (metadata) }
                    }
                }
            }
        }
    }
}

fn movement(graph: &Graph, entry: &Entry) -> Markup {
    let to = words::state(graph, &entry.to);
    html! {
        span.movement {
            @match entry.from.as_ref().filter(|&from| *from != entry.to) {
                Some(from) => { bdi { (words::state(graph, from)) } " → " bdi { (to) } },
                None => { "in " bdi { (to) } },
            }
        }
    }
}

fn look(kind: EntryKind) -> (Tone, Icon, String) {
    let (tone, icon) = match kind {
        EntryKind::Created | EntryKind::Adopted => (Tone::Active, Icon::Plus),
        EntryKind::Applied => (Tone::Active, Icon::Arrow),
        EntryKind::Deferred => (Tone::Late, Icon::Clock),
        EntryKind::AttemptFailed => (Tone::Late, Icon::Alert),
        EntryKind::Escalated => (Tone::Held, Icon::Alert),
        EntryKind::Held => (Tone::Held, Icon::Pause),
        EntryKind::Released => (Tone::Good, Icon::Play),
        EntryKind::Retried => (Tone::Good, Icon::Repeat),
        EntryKind::Rejected => (Tone::Bad, Icon::Cross),
        EntryKind::DeadLetter => (Tone::Bad, Icon::Letter),
        _ => (Tone::Quiet, Icon::Dash),
    };
    (tone, icon, words::label(kind.as_str()))
}
