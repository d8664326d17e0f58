//! Deciding on what this process last wrote, in place of a read.
//!
//! A guess may be stale, and knows neither the time nor which keys are used. So only a plain
//! transition is taken from it, and the write checks all that the read would have shown.

use std::panic::{AssertUnwindSafe, catch_unwind};

use jiff::Timestamp;

use super::{Change, EntryKind, Expect, Recalled, Snapshot, Undecided};
use crate::machine::graph::{Graph, Role};

/// An instance as a write left it.
#[derive(Debug)]
pub(crate) struct Guess(Snapshot);

/// What a change took from a guess, beyond what every change proves.
///
/// The row is compared as well as its token, or a repair in plain SQL would be overwritten.
#[derive(Debug)]
pub(crate) struct Assumed {
    pub unused_key: Option<String>,
    pub state_data: String,
    pub data: String,
    pub deadline: Option<Timestamp>,
}

impl Guess {
    /// The instance after a change that was written at `now`, if a guess can be of use.
    ///
    /// `before` is the instance as it was last seen. Entries that others have added since make
    /// the sequence number too low, so that the next write loses.
    pub fn after(before: Option<Snapshot>, change: &Change, now: Timestamp) -> Option<Self> {
        let new = change.row.as_ref()?;
        let mut snapshot = match &change.expect {
            Expect::Absent => Snapshot::blank(now),
            Expect::Version(proof) | Expect::Sequence(proof, _) => {
                before.filter(|before| before.token == proof.token)?
            }
            Expect::Present => return None,
        };
        snapshot.apply(change, now);
        let ended = change.graph.states[change.graph.state_index(&new.row.state)?].terminal;
        (!ended && snapshot.hold.is_none() && snapshot.deferred.is_empty())
            .then_some(Self(snapshot))
    }

    /// The decision, if a read could only have led to the same one or the write will lose.
    pub fn decide<T>(
        &self,
        key: Option<&str>,
        decide: impl FnOnce(&Snapshot, &Recalled) -> Result<(T, Change), Undecided>,
    ) -> Option<(T, Change)> {
        // After a read the hooks might not have run at all, as for a duplicate.
        let decided = catch_unwind(AssertUnwindSafe(|| decide(&self.0, &Recalled::default())));
        let (value, mut change) = decided.ok()?.ok().filter(|(_, change)| is_plain(change))?;
        change.assumed = Some(Assumed {
            unused_key: key.map(str::to_owned),
            state_data: self.0.row.state_data.clone(),
            data: self.0.row.data.clone(),
            deadline: self.0.timing.deadline,
        });
        Some((value, change))
    }

    pub fn written_at(&self) -> Timestamp {
        self.0.now
    }

    pub fn into_snapshot(self) -> Snapshot {
        self.0
    }

    /// Roughly the memory that this takes.
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + 128 + self.0.row.state_data.len() + self.0.row.data.len()
    }
}

/// Whether a change is one transition, decided without the clock. Work under a lease is not: it
/// was claimed because of the time.
fn is_plain(change: &Change) -> bool {
    let [entry] = &change.entries[..] else { return false };
    let timeless = entry.event.as_deref().is_some_and(|name| !reads_clock(change.graph, name));
    entry.kind == EntryKind::Applied && timeless && change.lease.is_none()
}

fn reads_clock(graph: &Graph, event: &str) -> bool {
    let fields = graph.event_index(event).map_or(&[][..], |it| graph.events[it].variant.fields);
    fields.iter().any(|field| field.role == Role::Now)
}
