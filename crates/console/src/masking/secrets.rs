//! Finding the values that an instance keeps in sensitive fields.

use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;
use statewise::graph::{Field, Graph};
use statewise::limits::JSON_DEPTH;
use statewise::{Error, Id, Store, Workflow};

use super::value::{Level, is_named};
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
        let finder = AhoCorasick::builder().ascii_case_insensitive(true).build(&self.values);
        Mask { graph: self.graph, secrets: finder.ok() }
    }

    fn gather(&mut self, json: &str, is_secret: bool, depth: usize) {
        match Level::of(json) {
            _ if depth > JSON_DEPTH => {}
            Level::Text(text) if is_secret => {
                // Errors quote text with `{:?}`, or as JSON.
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

/// Whether any sensitive field of a workflow has or had this name. A state's fields are filled by
/// name from events, so the name carries the mark along.
pub fn is_sensitive(graph: &Graph, name: &str) -> bool {
    all_fields(graph).any(|field| field.sensitive && is_named(field, name))
}

pub(super) fn has_sensitive(graph: &Graph) -> bool {
    all_fields(graph).any(|field| field.sensitive)
}

fn any_sensitive(fields: &[Field]) -> bool {
    fields.iter().any(|field| field.sensitive)
}

fn all_fields(graph: &Graph) -> impl Iterator<Item = &Field> {
    let variants = (graph.states.iter().map(|it| &it.variant))
        .chain(graph.events.iter().map(|it| &it.variant))
        .chain(graph.messages.iter().map(|it| &it.variant));
    variants.flat_map(|variant| variant.fields).chain(graph.data)
}
