//! What became of a delivered event.

use std::fmt;

use jiff::Timestamp;

use super::{Entry, EntryKind};
use crate::machine::{Refusal, Workflow};

/// What became of a delivered event. Whichever it is, it is durable.
///
/// Each variant carries the instance as the call left it, after any deferred events that the
/// call set free.
#[derive(Debug)]
pub enum Outcome<W> {
    /// It caused a transition.
    #[non_exhaustive]
    Applied {
        /// The instance.
        instance: W,
        /// The state that the event found.
        from: &'static str,
        /// The state that the event led to.
        to: &'static str,
    },
    /// It had come before: under the same key, or as the event that led into this state.
    #[non_exhaustive]
    Duplicate {
        /// The instance.
        instance: W,
        /// What became of the first.
        first: First,
    },
    /// It was late but harmless.
    #[non_exhaustive]
    Ignored {
        /// The instance.
        instance: W,
    },
    /// It was early, or the instance is held. It is stored and will be offered again.
    #[non_exhaustive]
    Deferred {
        /// The instance.
        instance: W,
    },
    /// It contradicts the state, and is recorded for a person to look at.
    #[non_exhaustive]
    Escalated {
        /// The instance.
        instance: W,
        /// Whether the instance is now held.
        held: bool,
    },
    /// It was refused. Its key is not used up.
    #[non_exhaustive]
    Rejected {
        /// The instance.
        instance: W,
        /// Why.
        reason: Refusal,
        /// The events that have a transition from the instance's state.
        allowed: Vec<&'static str>,
    },
}

/// What became of the event that a duplicate repeats.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct First {
    /// Its latest outcome: an event that was deferred may have been applied since.
    pub kind: EntryKind,
    /// The version of the instance afterwards.
    pub version: u64,
    /// The state of the instance afterwards.
    pub state: String,
    /// When that was.
    pub at: Timestamp,
}

/// An outcome before it is durable, and so without its instance.
#[derive(Debug)]
pub(crate) enum Verdict {
    Applied { from: &'static str, to: &'static str },
    Duplicate(First),
    Ignored,
    Deferred,
    Escalated { held: bool },
    Rejected(Refusal),
}

/// A macro, because a function could not serve both a value and a reference.
macro_rules! instance_of {
    ($outcome:expr) => {
        match $outcome {
            Outcome::Applied { instance, .. }
            | Outcome::Duplicate { instance, .. }
            | Outcome::Ignored { instance }
            | Outcome::Deferred { instance }
            | Outcome::Escalated { instance, .. }
            | Outcome::Rejected { instance, .. } => instance,
        }
    };
}

impl<W> Outcome<W> {
    /// The instance as the call left it.
    #[must_use]
    pub fn instance(&self) -> &W {
        instance_of!(self)
    }

    /// The instance as the call left it, ready for a typed transition and `save`.
    #[must_use]
    pub fn into_instance(self) -> W {
        instance_of!(self)
    }

    /// Which outcome this is, without its contents.
    #[must_use]
    pub fn kind(&self) -> EntryKind {
        match self {
            Self::Applied { .. } => EntryKind::Applied,
            Self::Duplicate { .. } => EntryKind::Duplicate,
            Self::Ignored { .. } => EntryKind::Ignored,
            Self::Deferred { .. } => EntryKind::Deferred,
            Self::Escalated { .. } => EntryKind::Escalated,
            Self::Rejected { .. } => EntryKind::Rejected,
        }
    }
}

impl<W: Workflow> fmt::Display for Outcome<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, state) = (self.kind(), self.instance().state_name());
        match self {
            Self::Applied { from, to, .. } if *to != state => {
                write!(f, "{kind}: {from} -> {to}, then on to {state}")
            }
            Self::Applied { from, to, .. } if from == to => write!(f, "{kind}: stays in {to}"),
            Self::Applied { from, to, .. } => write!(f, "{kind}: {from} -> {to}"),
            Self::Duplicate { first, .. } => write!(f, "{kind}: the first was {}", first.kind),
            Self::Escalated { held: true, .. } => write!(f, "{kind} in {state}, and held"),
            // After a guard's refusal the list would name the very event that was refused.
            Self::Rejected { reason, allowed, .. }
                if allowed.is_empty() || matches!(reason, Refusal::Guard { .. }) =>
            {
                write!(f, "{kind}: {reason}")
            }
            Self::Rejected { reason, allowed, .. } => {
                write!(f, "{kind}: {reason} (allowed now: {})", allowed.join(", "))
            }
            _ => write!(f, "{kind} in {state}"),
        }
    }
}

impl From<&Entry> for First {
    fn from(entry: &Entry) -> Self {
        Self { kind: entry.kind, version: entry.version, state: entry.to.clone(), at: entry.at }
    }
}

impl Verdict {
    pub fn with<W: Workflow>(self, instance: W) -> Outcome<W> {
        match self {
            Self::Applied { from, to } => Outcome::Applied { instance, from, to },
            Self::Duplicate(first) => Outcome::Duplicate { instance, first },
            Self::Ignored => Outcome::Ignored { instance },
            Self::Deferred => Outcome::Deferred { instance },
            Self::Escalated { held } => Outcome::Escalated { instance, held },
            Self::Rejected(reason) => {
                Outcome::Rejected { allowed: instance.allowed_events(), instance, reason }
            }
        }
    }
}
