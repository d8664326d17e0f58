//! Finding the values that an instance keeps in sensitive fields.

use std::collections::BTreeSet;

use statewise::graph::Graph;
use statewise::limits::JSON_DEPTH;
use statewise::{Error, Id, Store, Workflow};

use super::fields::{any_sensitive, has_sensitive, is_sensitive};
use super::finder::Finder;
use super::value::Level;
use super::{Mask, Payload};

/// Masking every "1" on a page would hide much, and show that the secret is 1.
const SHORTEST: usize = 3;

/// How many entries of a timeline are in memory at a time.
const BATCH: usize = 500;

pub struct Secrets {
    graph: &'static Graph,
    values: BTreeSet<String>,
}

impl Secrets {
    pub fn new(graph: &'static Graph) -> Self {
        Self { graph, values: BTreeSet::new() }
    }

    /// Those of an instance's timeline and outbox. It reads only where the declaration has any.
    pub async fn recalled<W: Workflow>(store: &Store, id: Id<W>) -> Result<Self, Error> {
        let (graph, mut secrets) = (W::GRAPH, Self::new(W::GRAPH));
        let in_events = graph.events.iter().any(|it| any_sensitive(it.variant.fields));
        let in_messages = graph.messages.iter().any(|it| any_sensitive(it.variant.fields));
        if in_messages {
            for letter in store.outbox(id).await? {
                secrets.add(&Payload::of_letter(&letter));
            }
        }
        // The first entry has the data as it was at the start.
        let first = any_sensitive(graph.data).then_some(2);
        let mut end = if in_events || in_messages { Some(u64::MAX) } else { first };
        while let Some(before) = end {
            let entries = store.timeline(id).before(before).latest(BATCH).await?;
            entries.iter().filter_map(Payload::of_entry::<W>).for_each(|it| secrets.add(&it));
            end = entries.first().map(|entry| entry.sequence).filter(|&sequence| sequence > 1);
        }
        Ok(secrets)
    }

    pub fn add(&mut self, payload: &Payload) {
        if has_sensitive(self.graph) {
            self.gather(&payload.json, false, 0);
        }
    }

    pub fn into_mask(self) -> Mask {
        Mask { graph: self.graph, secrets: Finder::new(&self.values) }
    }

    fn gather(&mut self, json: &str, is_secret: bool, depth: usize) {
        match Level::of(json) {
            _ if depth > JSON_DEPTH => {}
            Level::Text(text) if is_secret => {
                // Errors quote text with `{:?}`, as JSON, or in a URL.
                let in_url: String = form_urlencoded::byte_serialize(text.as_bytes()).collect();
                self.keep(&in_url.replace('+', "%20"));
                self.keep(format!("{text:?}").trim_matches('"'));
                self.keep(json.trim_matches('"'));
                self.keep(text.trim());
            }
            Level::Literal(text) if is_secret && !matches!(text, "true" | "false" | "null") => {
                self.keep(text);
            }
            Level::List(items) => {
                for item in items {
                    self.gather(item.get(), is_secret, depth + 1);
                }
            }
            Level::Object(fields) => {
                for (name, value) in fields {
                    let is_secret = is_secret || is_sensitive(self.graph, &name);
                    self.gather(value.get(), is_secret, depth + 1);
                }
            }
            _ => {}
        }
    }

    fn keep(&mut self, secret: &str) {
        if secret.len() >= SHORTEST {
            self.values.insert(secret.to_owned());
        }
    }
}
