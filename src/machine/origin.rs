//! Where a value came from, which decides what saving it must prove.

use jiff::Timestamp;

use super::FieldValue;
use super::graph::Graph;

pub(crate) enum Origin {
    /// From `new` or `with_id`.
    New,
    /// From a row that the caller supplied, which proves nothing about what is stored.
    Detached,
    /// From the store.
    Stored(Box<Base>),
}

/// What was stored when a value was loaded or last saved.
pub(crate) struct Base {
    pub proof: Proof,
    pub revision: u32,
    /// The index of the state, after any upgrade.
    pub state: usize,
    pub scope: Option<String>,
    pub created_at: Timestamp,
    pub timing: Timing,
    /// The references that are known to find the instance, sorted.
    pub registered: Vec<FieldValue>,
}

/// Identifies the write that made a row.
///
/// The version alone does not: a value from a rolled-back transaction carries a version that
/// someone else may since have written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Proof {
    pub version: u64,
    pub token: i64,
    /// The name of the state, as stored.
    pub state: String,
}

/// The times that belong to one entry of one state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Timing {
    pub entered_at: Timestamp,
    pub deadline: Option<Timestamp>,
    /// The deadline that has already fired its event.
    pub fired: Option<Timestamp>,
}

impl Origin {
    pub fn base(&self) -> Option<&Base> {
        match self {
            Self::Stored(base) => Some(base),
            Self::New | Self::Detached => None,
        }
    }
}

impl Base {
    /// Whether the row is of an earlier revision, or has a former name of its state.
    pub fn is_outdated(&self, graph: &Graph) -> bool {
        self.revision != graph.revision || self.proof.state != graph.states[self.state].variant.name
    }
}
