//! Why an event causes no transition.

use std::fmt;

/// Why an instance does not take an event.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The state has no transition for the event.
    #[error("{event} is not allowed in {state}")]
    NoTransition {
        /// The name of the event.
        event: &'static str,
        /// The name of the state.
        state: &'static str,
    },
    /// A guard said no. Where several were tried, their reasons are joined by semicolons.
    #[error("{reason}")]
    Guard {
        /// What the guard returned.
        reason: String,
    },
    /// The sender meant the event for another version of the instance.
    #[error("the event was meant for version {expected}, but the instance is at version {actual}")]
    Stale {
        /// The version that the sender saw.
        expected: u64,
        /// The version that the instance has.
        actual: u64,
    },
}

/// A transition that did not happen: the reason, and the instance as it was.
pub struct Refused<I>(Box<(I, Refusal)>);

impl<I> Refused<I> {
    #[cold]
    pub(crate) fn new(instance: I, refusal: Refusal) -> Self {
        Self(Box::new((instance, refusal)))
    }

    /// Why the transition did not happen.
    #[must_use]
    pub fn reason(&self) -> &Refusal {
        &self.0.1
    }

    /// The untouched instance.
    #[must_use]
    pub fn into_instance(self) -> I {
        self.0.0
    }

    /// The untouched instance and the reason.
    #[must_use]
    pub fn into_parts(self) -> (I, Refusal) {
        *self.0
    }
}

// The instance is left out: errors get logged, and its data may be private.
impl<I> fmt::Debug for Refused<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Refused").field(self.reason()).finish()
    }
}

impl<I> fmt::Display for Refused<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reason().fmt(f)
    }
}

impl<I> std::error::Error for Refused<I> {}
