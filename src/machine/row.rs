//! An instance as plain data, and the ways in which such data can fail to be an instance.

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::json::{self, Unstorable};
use super::rehydration::check_invariants;
use super::{Instance, Workflow};

/// An instance as plain data. [`Instance::to_row`] makes one, and [`Instance::from_row`] checks one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    /// The name of the workflow.
    pub workflow: String,
    /// The id of the instance.
    pub id: Uuid,
    /// How many transitions the instance has had.
    pub version: u64,
    /// Which edition of the declaration wrote the row.
    pub revision: u32,
    /// The name of the state.
    pub state: String,
    /// The state's fields, as the text of a JSON object.
    pub state_data: String,
    /// What the instance carries in every state, as the text of a JSON object.
    pub data: String,
}

/// A row, or an event or message stored with it, that this code cannot load.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{workflow} {id} in state {state:?} does not load: {fault}")]
#[non_exhaustive]
pub struct RowError {
    /// The name of the workflow, as stored.
    pub workflow: String,
    /// The id of the instance.
    pub id: Uuid,
    /// The name of the state, as stored.
    pub state: String,
    /// What is wrong.
    pub fault: Fault,
}

/// What is wrong with stored data. A path starts with `data`, `state`, `event` or `message`.
#[derive(Debug, Clone, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The row belongs to another workflow.
    #[error("it is not a row of workflow {expected}")]
    OtherWorkflow {
        /// The workflow asked for.
        expected: &'static str,
    },
    /// The row is sound, but in another state than the one asked for.
    #[error("it is not in state {expected}")]
    OtherState {
        /// The state asked for.
        expected: &'static str,
    },
    /// The declaration has no state, event or message of this name.
    #[error("this code knows no {kind} named {name:?}")]
    UnknownName {
        /// `state`, `event` or `message`.
        kind: &'static str,
        /// The name, as stored.
        name: String,
    },
    /// There is a field, or a variant of a nested enum, that this code would erase by saving.
    #[error("this code does not know what is stored at `{path}`")]
    UnknownField {
        /// Where it is.
        path: String,
    },
    /// A later edition of the declaration wrote it.
    #[error("revision {stored} wrote it, and this code has revision {ours}")]
    NewerRevision {
        /// The revision that wrote it.
        stored: u32,
        /// The revision of this code.
        ours: u32,
    },
    /// An earlier edition wrote it, and no chain of upgrade functions leads from there.
    #[error("revision {stored} wrote it, and this code upgrades nothing before revision {oldest}")]
    OlderRevision {
        /// The revision that wrote it.
        stored: u32,
        /// The oldest revision that this code loads.
        oldest: u32,
    },
    /// An upgrade function returned an error.
    #[error("the upgrade from revision {from} failed: {reason}")]
    Upgrade {
        /// The revision that the function upgrades from.
        from: u32,
        /// What it returned.
        reason: String,
    },
    /// A field is missing, has the wrong type, or is refused by its type.
    #[error("`{path}`: {reason}")]
    Malformed {
        /// The field.
        path: String,
        /// What is wrong with it.
        reason: String,
    },
    /// The data breaks an invariant that the workflow declares.
    #[error("`{path}` breaks an invariant: {reason}")]
    Invariant {
        /// What the invariant looks at.
        path: String,
        /// What it returned.
        reason: String,
    },
}

impl Row {
    pub(crate) fn of<I: Instance>(instance: &I) -> Result<Self, Unstorable> {
        let graph = I::Workflow::GRAPH;
        let (body, state) = instance.view();
        check_invariants(body.data(), state)?;
        Ok(Self {
            workflow: graph.name.to_owned(),
            id: body.id().uuid(),
            version: body.version(),
            revision: graph.revision,
            state: state.name().to_owned(),
            state_data: state.encode()?,
            data: json::encode_checked("data", body.data())?,
        })
    }

    pub(crate) fn error(&self, fault: Fault) -> RowError {
        RowError { workflow: self.workflow.clone(), id: self.id, state: self.state.clone(), fault }
    }
}

impl Fault {
    /// Whether a later edition of the declaration may be able to load what this one cannot.
    #[must_use]
    pub fn needs_newer_code(&self) -> bool {
        matches!(
            self,
            Self::UnknownName { .. } | Self::UnknownField { .. } | Self::NewerRevision { .. }
        )
    }

    pub(crate) fn other_state<I: Instance>() -> Self {
        let states = I::Workflow::GRAPH.states;
        Self::OtherState { expected: I::STATE.map_or("", |index| states[index].variant.name) }
    }
}
