//! Each declaration that writes leaves its transitions in the database, so that an audit can judge
//! an entry by the revision that wrote it, long after that code is gone.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{PoisonError, RwLock};

use super::backend::{Value, sql};
use super::{Error, Session};
use crate::machine::graph::Graph;

/// What this process knows about each graph, by its address.
#[derive(Default)]
pub(crate) struct Declarations {
    known: RwLock<HashMap<usize, Knowledge>>,
    /// Keeps a burst of first calls from all inserting.
    inserting: tokio::sync::Mutex<()>,
}

#[derive(Clone, Copy, PartialEq)]
enum Knowledge {
    Committed,
    /// It was inserted in a caller's transaction, which may yet be rolled back.
    Inserted,
}

impl Session<'_> {
    pub async fn declare(&mut self, graph: &'static Graph) -> Result<(), Error> {
        if self.store.shared.declarations.get(graph) == Some(Knowledge::Committed) {
            return Ok(());
        }
        let shared = self.store.shared.clone();
        let declarations = &shared.declarations;
        let _inserting = if self.is_within() {
            None
        } else {
            let lock = tokio::time::timeout_at(self.deadline, declarations.inserting.lock()).await;
            Some(lock.map_err(|_| self.timeout(None))?)
        };
        let before = declarations.get(graph);
        if before == Some(Knowledge::Committed) {
            return Ok(());
        }
        let (fingerprint, transitions) =
            (fingerprint(graph), Value::Json(transitions(graph).into()));
        let values = [graph.name.into(), graph.revision.into(), fingerprint.into(), transitions];
        let inserted = !self.query(&sql!(shared "declare"), &values).await?.is_empty();
        let unsure = self.is_within() && (inserted || before.is_some());
        let knowledge = if unsure { Knowledge::Inserted } else { Knowledge::Committed };
        let mut known = declarations.known.write().unwrap_or_else(PoisonError::into_inner);
        known.insert(std::ptr::from_ref(graph).addr(), knowledge);
        Ok(())
    }
}

impl Declarations {
    fn get(&self, graph: &Graph) -> Option<Knowledge> {
        let known = self.known.read().unwrap_or_else(PoisonError::into_inner);
        known.get(&std::ptr::from_ref(graph).addr()).copied()
    }
}

/// Tells declarations apart. Another compiler may give the same one another number, which costs
/// a row and nothing else.
pub(crate) fn fingerprint(graph: &Graph) -> i64 {
    let mut hasher = DefaultHasher::new();
    format!("{graph:?}").hash(&mut hasher);
    hasher.finish().cast_signed()
}

/// A JSON array of `[from, event, to]`. A creation is `[null, null, initial]`.
fn transitions(graph: &Graph) -> String {
    let state = |index: usize| graph.states[index].variant.name;
    let steps = graph.transitions.iter().map(|it| {
        serde_json::json!([state(it.from), graph.events[it.event].variant.name, state(it.target())])
    });
    let creation = serde_json::json!([null, null, state(graph.initial)]);
    std::iter::once(creation).chain(steps).collect::<serde_json::Value>().to_string()
}
