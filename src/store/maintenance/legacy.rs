//! A record of the application's own table, and its checks on the way to being an instance.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use uuid::Uuid;

use super::Unadoptable;
use crate::machine::{Row, Unstorable, Workflow, json};

/// A record to be [adopted](crate::Store::adopt). Building one cannot fail: whatever is wrong
/// with it is reported beside the others.
#[derive(Debug, Clone)]
#[must_use]
pub struct Legacy {
    id: Uuid,
    status: String,
    data: Result<String, Unstorable>,
    fields: BTreeMap<String, Result<String, Unstorable>>,
    created_at: Option<Timestamp>,
    entered_at: Option<Timestamp>,
}

impl Legacy {
    /// A record with its id, the value of its status column and its data.
    ///
    /// The status names a state or an alias, apart from letter case, spaces and separators. The
    /// data is the workflow's `Data`, or anything that is written as the same JSON. For an integer
    /// key, [`Uuid::from_u128`] gives the same id on every run.
    pub fn new(id: impl Into<Uuid>, status: impl Into<String>, data: impl Serialize) -> Self {
        Self {
            id: id.into(),
            status: status.into(),
            data: json::encode("data", &data),
            fields: BTreeMap::new(),
            created_at: None,
            entered_at: None,
        }
    }

    /// Sets a field of the state.
    ///
    /// `None` is passed over in a state without such a field, so a nullable column can be given
    /// for every record. Any other value there is reported, since it would be lost.
    pub fn field(mut self, name: &str, value: impl Serialize) -> Self {
        self.fields.insert(name.to_owned(), json::encode(&format!("state.{name}"), &value));
        self
    }

    /// When the record was created. Unless set, that is when it entered its state.
    pub fn created_at(self, time: impl Into<Option<Timestamp>>) -> Self {
        Self { created_at: time.into(), ..self }
    }

    /// When it entered its state, from which its deadline counts. Unless set, that is now.
    pub fn entered_at(self, time: impl Into<Option<Timestamp>>) -> Self {
        Self { entered_at: time.into(), ..self }
    }

    /// The id.
    #[must_use]
    pub fn id(&self) -> Uuid {
        self.id
    }

    /// The status, as it was given.
    #[must_use]
    pub fn status(&self) -> &str {
        &self.status
    }

    pub(super) fn rehydrate<W: Workflow>(&self) -> Result<W, Unadoptable> {
        let graph = W::GRAPH;
        let variants = || graph.states.iter().map(|state| &state.variant);
        let Some(state) = variants().find(|it| it.answers_to(&self.status)) else {
            return Err(Unadoptable::UnknownState {
                known: variants().map(|it| it.name).collect(),
            });
        };
        let fields = self.fields.iter().map(|(name, value)| Ok((&**name, value.clone()?)));
        let row = Row {
            workflow: graph.name.to_owned(),
            id: self.id,
            version: 0,
            revision: graph.revision,
            state: state.name.to_owned(),
            state_data: json::object(fields.collect::<Result<Vec<_>, Unstorable>>()?.into_iter()),
            data: self.data.clone()?,
        };
        W::from_row(&row).map_err(|error| error.fault.into())
    }

    /// When it was created, and when it entered its state.
    pub(super) fn times(&self, now: Timestamp) -> Result<(Timestamp, Timestamp), Unstorable> {
        let entered_at = self.entered_at.unwrap_or(now.max(self.created_at.unwrap_or(now)));
        match self.created_at.unwrap_or(entered_at) {
            created_at if created_at <= entered_at => Ok((created_at, entered_at)),
            _ => Err(Unstorable::new("entered_at", "it is earlier than `created_at`")),
        }
    }
}
