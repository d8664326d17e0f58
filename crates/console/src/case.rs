//! One instance, ready to be shown.

use futures_util::{StreamExt, TryStreamExt, stream};
use statewise::graph::Role;
use statewise::{Status, Store, Workflow};

use crate::masking::{MASK, Mask, Payload, Secrets, Value, is_sensitive};
use crate::problem::Problem;
use crate::words;

/// How many instances of a list are read at a time. The pool is the application's too.
pub const AT_ONCE: usize = 4;

pub struct Case<W: Workflow> {
    /// Its text is as stored, so it goes through the mask on its way to a page.
    pub status: Status<W>,
    pub mask: Mask,
    /// What people call it: its first reference that may be shown, or else the end of its id.
    pub title: String,
    pub scope: Option<String>,
    pub data: Value,
    pub state: Value,
    /// Why its row does not load.
    pub fault: Option<String>,
}

impl<W: Workflow> Case<W> {
    pub async fn open(store: &Store, status: Status<W>) -> Result<Self, Problem> {
        let secrets = Secrets::recalled(store, status.id).await?;
        Ok(Self::new(status, secrets))
    }

    pub async fn open_all(store: &Store, statuses: Vec<Status<W>>) -> Result<Vec<Self>, Problem> {
        let opening: Vec<_> = statuses.into_iter().map(|it| Self::open(store, it)).collect();
        stream::iter(opening).buffered(AT_ONCE).try_collect().await
    }

    pub fn new(status: Status<W>, mut secrets: Secrets) -> Self {
        let graph = W::GRAPH;
        let (data, state) = payloads(&status);
        secrets.add(&data);
        secrets.add(&state);
        let mask = secrets.into_mask();
        let fault = status.instance.as_ref().err().map(|it| mask.fault(&it.fault, &data, &state));
        let (data, state) = (mask.value(&data), mask.value(&state));

        let with_role = |role| graph.data.iter().filter(move |field| field.role == role);
        let mut references = with_role(Role::Reference).filter_map(|field| data.text_of(field));
        let title = if let Some(reference) = references.find(|it| !it.trim().is_empty()) {
            words::shortened(reference, 80).into_owned()
        } else {
            // The start of a generated id is its time, which its neighbours share.
            format!("{} {:08x}", words::label(graph.name), status.id.uuid().as_u128() & 0xffff_ffff)
        };
        let hides_scope = with_role(Role::Scope).any(|field| is_sensitive(graph, field.name));
        let scope = (status.scope.as_deref())
            .map(|scope| if hides_scope { MASK.to_owned() } else { mask.text(scope) });
        Self { status, mask, title, scope, data, state, fault }
    }

    /// The index of its state, if the declaration has it.
    pub fn state_index(&self) -> Option<usize> {
        W::GRAPH.state_index(&self.status.state)
    }
}

/// The data and the state's fields, upgraded to today's names if the row loads.
fn payloads<W: Workflow>(status: &Status<W>) -> (Payload, Payload) {
    if let Some(row) = status.instance.as_ref().ok().and_then(|it| it.to_row().ok()) {
        return (Payload::current(row.data), Payload::current(row.state_data));
    }
    let (graph, row) = (W::GRAPH, &status.row);
    let state = graph.state_index(&row.state).map(|index| graph.states[index].variant.fields);
    (
        Payload::doubtful(graph, row.revision, graph.data, &row.data),
        Payload::doubtful(graph, row.revision, state.unwrap_or_default(), &row.state_data),
    )
}
