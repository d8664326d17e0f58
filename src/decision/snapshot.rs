//! An instance as one read saw it.

use jiff::Timestamp;
use serde::Serialize;
use uuid::Uuid;

use super::transitions::current_references;
use super::{Change, Timing, Token};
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
    /// What the change that creates an instance at `now` is applied to.
    pub fn blank(now: Timestamp) -> Self {
        Self {
            row: Row {
                workflow: String::new(),
                id: Uuid::nil(),
                version: 0,
                revision: 0,
                state: String::new(),
                state_data: String::new(),
                data: String::new(),
            },
            token: 0,
            sequence: 0,
            entered_by: 0,
            scope: None,
            created_at: now,
            updated_at: now,
            timing: Timing { entered_at: now, deadline: None, fired: None },
            hold: None,
            deferred: Vec::new(),
            deferred_due: false,
            wake_queue: String::new(),
            keyed: None,
            now,
        }
    }

    /// Becomes what a read would see after the change was written at `now`.
    pub fn apply(&mut self, change: &Change, now: Timestamp) {
        if let Some(new) = &change.row {
            if new.row.version > self.row.version {
                self.updated_at = now;
            }
            if let Some(count) = new.entered_by {
                self.entered_by = self.sequence + count as u64;
                self.timing.entered_at = now;
            }
            if let Some((created_at, entered_at)) = new.backdated {
                (self.created_at, self.updated_at) = (created_at, entered_at);
                self.timing.entered_at = entered_at;
            }
            self.timing = new.deadline.written(self.timing.entered_at, now);
            (self.row, self.token) = (new.row.clone(), change.token);
            self.scope.clone_from(&new.scope);
        }
        if let Some(review) = change.review() {
            self.hold.clone_from(&review.hold);
            self.deferred.clone_from(&review.deferred);
            self.deferred_due = review.deferred_due;
        }
        if let Some(wake) = &change.wake {
            self.wake_queue.clone_from(&wake.queue);
        }
        self.sequence += change.entries.len() as u64;
        (self.keyed, self.now) = (None, now);
    }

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
