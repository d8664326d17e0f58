//! From a stored row and what arrives, to a plain-data change. No I/O and no async.
//!
//! Every rule about what is written lives here, once. The backends write [`Change`]s and know
//! neither these rules nor any user type.

mod arrival;
mod change;
mod deadline;
mod decide;
mod entry;
mod guess;
mod outcome;
mod queue;
mod snapshot;
mod transitions;

pub(crate) use arrival::{Arrival, Note};
pub(crate) use change::{
    Change, Expect, Fate, NewEntry, NewMessage, NewReference, Settlement, Token, Wake,
};
pub(crate) use deadline::{Deadline, Timing, later};
pub(crate) use decide::{Decision, Recalled, Undecided};
pub use entry::{Entry, EntryKind};
pub(crate) use guess::{Assumed, Guess};
pub(crate) use outcome::Verdict;
pub use outcome::{First, Outcome};
pub(crate) use queue::Queue;
pub use snapshot::Hold;
pub(crate) use snapshot::Snapshot;
pub(crate) use transitions::{Recorder, saved};
