//! Stored JSON on its way to a page.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::value::RawValue;
use statewise::graph::{Field, Graph};
use statewise::{Entry, Letter, Workflow};

use super::fields::{has_sensitive, is_named};

/// JSON that is masked and cut to size. Only a [`Mask`](super::Mask) makes one.
#[derive(Debug)]
pub enum Value {
    Masked,
    Text(String),
    /// A number, `true`, `false` or `null`, as it is stored.
    Literal(String),
    /// Some items, and how many more were left out.
    List(Vec<Value>, usize),
    Object(Vec<(String, Value)>, usize),
}

/// JSON before it is masked.
pub struct Payload {
    pub(super) json: String,
    pub(super) trust: Trust,
}

/// Which fields of a payload are known to mean what today's declaration says.
#[derive(Clone, Copy)]
pub(super) enum Trust {
    All,
    Only(&'static [Field]),
}

/// The top level of some JSON. Unlike `serde_json::Value`, it keeps order and every digit.
pub(super) enum Level<'a> {
    Text(String),
    Literal(&'a str),
    List(Vec<&'a RawValue>),
    Object(IndexMap<String, &'a RawValue>),
    Damaged,
}

impl Payload {
    /// JSON that today's code has written.
    pub fn current(json: impl Into<String>) -> Self {
        Self { json: json.into(), trust: Trust::All }
    }

    /// JSON that does not load, though it should have these fields.
    pub fn doubtful(graph: &Graph, revision: u32, fields: &'static [Field], json: &str) -> Self {
        // Under another revision, a name that is harmless today may hold what is sensitive.
        let renamed = revision < graph.revision && has_sensitive(graph);
        let fields = if renamed || revision > graph.revision { &[] } else { fields };
        Self { json: json.to_owned(), trust: Trust::Only(fields) }
    }

    pub fn of_entry<W: Workflow>(entry: &Entry) -> Option<Self> {
        let (graph, json) = (W::GRAPH, entry.payload.as_ref()?.get());
        let variant = match (&entry.event, &entry.message) {
            (Some(name), _) => graph.event_index(name).map(|index| &graph.events[index].variant),
            (_, Some(name)) => graph.message_index(name).map(|it| &graph.messages[it].variant),
            _ => return Some(Self::doubtful(graph, entry.revision, graph.data, json)),
        };
        let fields = variant.map_or(&[][..], |variant| variant.fields);
        let loaded = entry.event::<W>().ok().flatten().and_then(|event| Self::loaded(&event));
        Some(loaded.unwrap_or_else(|| Self::doubtful(graph, entry.revision, fields, json)))
    }

    pub fn of_letter<W: Workflow>(letter: &Letter<W>) -> Self {
        let loaded = letter.message().ok().and_then(|message| Self::loaded(&message));
        loaded
            .unwrap_or_else(|| Self { json: letter.payload.get().into(), trust: Trust::Only(&[]) })
    }

    fn loaded(value: &impl Serialize) -> Option<Self> {
        serde_json::to_string(value).ok().map(Self::current)
    }
}

impl Trust {
    pub(super) fn covers(self, name: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(fields) => fields.iter().any(|field| is_named(field, name)),
        }
    }
}

impl<'a> Level<'a> {
    pub(super) fn of(json: &'a str) -> Self {
        let json = json.trim();
        let parsed = match json.as_bytes().first() {
            Some(b'"') => serde_json::from_str(json).map(Self::Text),
            Some(b'[') => serde_json::from_str(json).map(Self::List),
            Some(b'{') => serde_json::from_str(json).map(Self::Object),
            _ => serde_json::from_str::<&RawValue>(json).map(|_| Self::Literal(json)),
        };
        parsed.unwrap_or(Self::Damaged)
    }
}

impl Value {
    pub fn is_empty(&self) -> bool {
        matches!(self, Self::Object(fields, 0) if fields.is_empty())
    }

    /// The text or number that an object has in a field, unless it is masked.
    pub fn text_of(&self, field: &Field) -> Option<&str> {
        let Self::Object(fields, _) = self else { return None };
        match fields.iter().find(|(name, _)| is_named(field, name))? {
            (_, Self::Text(text) | Self::Literal(text)) if text != "null" => Some(text),
            _ => None,
        }
    }

    /// An event or a message without the field that holds its name.
    pub fn untagged(mut self) -> Self {
        if let Self::Object(fields, _) = &mut self {
            fields.retain(|(name, _)| name != "type");
        }
        self
    }
}
