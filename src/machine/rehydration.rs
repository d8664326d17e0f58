//! The checks between a row and an instance.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Body, Fault, Origin, Row, RowError, StateFields, Workflow, json, upgrade};

/// A row on its way to being an instance. Only this crate can make one, so only this crate can
/// make a declaration assemble an instance in a state that no transition led to.
pub struct Restoring<'a, W: Workflow> {
    body: Body<W>,
    state: usize,
    fields: &'a str,
}

#[doc(hidden)]
impl<W: Workflow> Restoring<'_, W> {
    /// The index of the state that the row names.
    #[must_use]
    pub fn state(&self) -> usize {
        self.state
    }

    /// Reads the state's fields.
    pub fn open<S: Serialize + DeserializeOwned>(self) -> Result<(Body<W>, S), Fault> {
        Ok((self.body, json::decode_whole("state", self.fields)?))
    }
}

pub(crate) fn rehydrate<W: Workflow>(row: &Row, origin: Origin) -> Result<W, RowError> {
    restore(row, origin).map_err(|fault| row.error(fault))
}

pub(crate) fn check_invariants<W: Workflow>(
    data: &W::Data,
    state: &dyn StateFields<W>,
) -> Result<(), Fault> {
    W::invariant(data)?;
    state.invariant(data)
}

fn restore<W: Workflow>(row: &Row, origin: Origin) -> Result<W, Fault> {
    if row.workflow != W::GRAPH.name {
        return Err(Fault::OtherWorkflow { expected: W::GRAPH.name });
    }
    if i64::try_from(row.version).is_err() {
        let reason = "no instance has had so many transitions".to_owned();
        return Err(Fault::Malformed { path: "version".to_owned(), reason });
    }
    let row = upgrade::row::<W>(row)?;
    let unknown = || Fault::UnknownName { kind: "state", name: row.state.clone() };
    let state = W::GRAPH.state_index(&row.state).ok_or_else(unknown)?;
    let data = json::decode_whole("data", &row.data)?;
    let body = Body::at(row.id.into(), row.version, data, origin);
    let any = W::restore(Restoring { body, state, fields: &row.state_data })?;
    let (body, state) = any.view();
    check_invariants(body.data(), state)?;
    Ok(any)
}
