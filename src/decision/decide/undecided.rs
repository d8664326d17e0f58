//! What a decision asks of the store, and why there may be no decision.

use std::collections::HashMap;

use crate::decision::Entry;
use crate::machine::{Refusal, RowError, Unstorable};

/// What the store has found out because a decision asked.
#[derive(Debug, Default)]
pub(crate) struct Recalled {
    /// Entries, by sequence number. One that is missing has been deleted by hand.
    pub entries: HashMap<u64, Option<Entry>>,
    /// Deferred events that cannot be applied, and why.
    pub spoiled: HashMap<u64, String>,
}

/// Why there is no decision.
#[derive(Debug)]
pub(crate) enum Undecided {
    /// Decide again with these entries recalled. Most decisions need none.
    Recall(Vec<u64>),
    /// Decide again with this deferred event spoiled. Its sender is long gone, and failing
    /// would fail every later caller too.
    Spoil(u64, String),
    Unloadable(RowError),
    Unstorable(Unstorable),
    KeyReused(String),
    TooManyDeferred,
    /// A step that only makes sense as a transition was refused.
    Refused(Refusal),
    /// The instance is held already, for this cause.
    Held(String),
    NotHeld,
    /// The instance is no longer as the one who asked saw it.
    Moved,
}

impl From<Unstorable> for Undecided {
    fn from(error: Unstorable) -> Self {
        Self::Unstorable(error)
    }
}
