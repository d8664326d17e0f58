//! Carrying what an earlier revision stored over to this one.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::graph::Graph;
use super::json::{self, Unstorable};
use super::{Fault, Row, Workflow};

/// An instance of the previous revision, for an `#[upgrade]` function to rewrite.
///
/// The result is checked like any other row, so a field left behind is an error, not a loss.
#[derive(Debug)]
#[non_exhaustive]
pub struct InstanceDraft {
    /// The state.
    pub state: Draft,
    /// What the instance carries in every state.
    pub data: Fields,
}

/// A state, event or message of the previous revision.
#[derive(Debug)]
#[non_exhaustive]
pub struct Draft {
    /// The name, as stored or as the upgrade before this one left it.
    pub name: String,
    /// The fields.
    pub fields: Fields,
}

/// The fields of a stored JSON object. Those that are not touched keep their exact text.
#[derive(Debug)]
pub struct Fields(BTreeMap<String, Box<RawValue>>);

impl Fields {
    /// Reads a field. An absent one reads as `null`, so it can be read as an `Option`.
    ///
    /// # Errors
    ///
    /// Fails if the field does not hold a `T`.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<T, Fault> {
        json::decode(name, self.0.get(name).map_or("null", |value| value.get()))
    }

    /// Adds or replaces a field.
    ///
    /// # Errors
    ///
    /// Fails if JSON cannot hold the value.
    pub fn set(&mut self, name: &str, value: impl Serialize) -> Result<(), Fault> {
        let text = json::encode(name, &value)
            .map_err(|Unstorable { path, reason }| Fault::Malformed { path, reason })?;
        self.0.insert(name.to_owned(), json::decode(name, &text)?);
        Ok(())
    }

    /// Removes a field, if it is there.
    pub fn remove(&mut self, name: &str) {
        self.0.remove(name);
    }

    /// Gives a field another name, if it is there.
    pub fn rename(&mut self, from: &str, to: &str) {
        if let Some(value) = self.0.remove(from) {
            self.0.insert(to.to_owned(), value);
        }
    }

    fn parse(root: &str, text: &str) -> Result<Self, Fault> {
        json::decode(root, text).map(Self)
    }

    fn render(&self) -> String {
        json::object(self.0.iter().map(|(name, value)| (name.as_str(), value.get())))
    }
}

/// The row as the current revision would have written it.
pub(crate) fn row<W: Workflow>(row: &Row) -> Result<Cow<'_, Row>, Fault> {
    let revisions = pending(W::GRAPH, row.revision)?;
    if revisions.is_empty() {
        return Ok(Cow::Borrowed(row));
    }
    let state = Draft { name: row.state.clone(), fields: Fields::parse("state", &row.state_data)? };
    let mut draft = InstanceDraft { state, data: Fields::parse("data", &row.data)? };
    run(revisions, &mut draft, W::upgrade)?;
    Ok(Cow::Owned(Row {
        workflow: row.workflow.clone(),
        revision: W::GRAPH.revision,
        state: draft.state.name,
        state_data: draft.state.fields.render(),
        data: draft.data.render(),
        ..*row
    }))
}

/// The name and JSON of a stored event or message, as the current revision would have written them.
///
/// A missing upgrade function is no fault here. Whether an instance is ours is decided by its
/// row, and its history may reach back to revisions that no code upgrades any more.
pub(crate) fn variant<'a>(
    graph: &Graph,
    kind: &str,
    (revision, name, text): (u32, &'a str, &'a str),
    upgrade: fn(u32, &mut Draft) -> Result<(), String>,
) -> Result<(Cow<'a, str>, Cow<'a, str>), Fault> {
    if revision > graph.revision {
        return Err(Fault::NewerRevision { stored: revision, ours: graph.revision });
    }
    if revision == graph.revision {
        return Ok((name.into(), text.into()));
    }
    let mut draft = Draft { name: name.to_owned(), fields: Fields::parse(kind, text)? };
    run(revision..graph.revision, &mut draft, upgrade)?;
    Ok((draft.name.into(), draft.fields.render().into()))
}

/// The revisions whose upgrade functions a row of this revision needs.
pub(crate) fn pending(graph: &Graph, stored: u32) -> Result<Range<u32>, Fault> {
    if stored > graph.revision {
        Err(Fault::NewerRevision { stored, ours: graph.revision })
    } else if stored < graph.oldest_revision {
        Err(Fault::OlderRevision { stored, oldest: graph.oldest_revision })
    } else {
        Ok(stored..graph.revision)
    }
}

fn run<D>(
    mut revisions: Range<u32>,
    draft: &mut D,
    upgrade: fn(u32, &mut D) -> Result<(), String>,
) -> Result<(), Fault> {
    revisions
        .try_for_each(|from| upgrade(from, draft).map_err(|reason| Fault::Upgrade { from, reason }))
}
