//! An instance as one read saw it.

use jiff::Timestamp;
use serde::Serialize;

use super::transitions::current_references;
use super::{Timing, Token};
use crate::machine::rehydration::rehydrate;
use crate::machine::{Base, Fault, Origin, Proof, Row, RowError, Seal, Workflow};

/// Why an instance is stopped for review.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Hold {
    /// The sequence number of the timeline entry that placed the hold.
    pub sequence: u64,
    /// When it was placed.
    pub since: Timestamp,
    /// The operator's reason, or what the library found.
    pub cause: String,
}

#[derive(Debug, Clone)]
pub(crate) struct Snapshot {
    pub row: Row,
    pub token: Token,
    /// The sequence number of the latest entry.
    pub sequence: u64,
    /// The sequence number of the entry that entered the current state.
    pub entered_by: u64,
    pub scope: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub timing: Timing,
    pub hold: Option<Hold>,
    pub deferred: Vec<u64>,
    pub deferred_due: bool,
    pub wake_queue: String,
    /// The latest entry under the key that the read asked about, unless it is a rejection.
    pub keyed: Option<u64>,
    /// The store's clock.
    pub now: Timestamp,
}

impl Snapshot {
    pub fn proof(&self) -> Proof {
        Proof { version: self.row.version, token: self.token, state: self.row.state.clone() }
    }

    /// The instance, carrying the proof that lets it be saved.
    pub fn open<W: Workflow>(&self) -> Result<W, RowError> {
        if self.deferred.iter().any(|entry| !(1..=self.sequence).contains(entry)) {
            let reason = "it is not a list of this instance's entries".to_owned();
            return Err(self.row.error(Fault::Malformed { path: "deferred".to_owned(), reason }));
        }
        let mut any = rehydrate::<W>(&self.row, Origin::Detached)?;
        // An upgrade may bring reference fields that were never registered.
        let registered = if self.row.revision == W::GRAPH.revision {
            current_references(&any).found
        } else {
            Vec::new()
        };
        let base = Base {
            proof: self.proof(),
            revision: self.row.revision,
            state: any.view().1.index(),
            scope: self.scope.clone(),
            created_at: self.created_at,
            timing: self.timing,
            registered,
        };
        any.body_mut(Seal(())).0.origin = Origin::Stored(Box::new(base));
        Ok(any)
    }

    pub fn is_overdue(&self) -> bool {
        self.timing.deadline.is_some_and(|deadline| deadline <= self.now)
    }
}
