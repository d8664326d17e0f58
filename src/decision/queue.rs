//! The queues in which instances wait for a worker.
//!
//! A worker claims only from queues where it can help. So an overdue instance that nobody
//! reconciles costs nothing, and is still there when a reconciler is deployed.

use std::fmt;

use jiff::Timestamp;

use super::Wake;

/// Why an instance waits, and in which state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Queue<'a> {
    /// Its deadline, deferred events or hold have not been looked at.
    Unseen,
    /// It is overdue, and the code that looked had no event to fire.
    Overdue(&'a str),
    /// It is overdue, and a guard refused the deadline's event.
    Refused(&'a str),
    Held(&'a str),
    /// It is held, and a reconciler has left it to a person.
    Escalated,
}

impl<'a> Queue<'a> {
    pub fn parse(name: &'a str) -> Self {
        match name.split_once(':') {
            Some(("overdue", state)) => Self::Overdue(state),
            Some(("refused", state)) => Self::Refused(state),
            Some(("held", state)) => Self::Held(state),
            _ if name.is_empty() => Self::Unseen,
            _ => Self::Escalated,
        }
    }

    pub fn state(self) -> Option<&'a str> {
        match self {
            Self::Overdue(state) | Self::Refused(state) | Self::Held(state) => Some(state),
            Self::Unseen | Self::Escalated => None,
        }
    }

    pub fn at(self, time: Timestamp) -> Wake {
        Wake { queue: self.to_string(), at: Some(time) }
    }
}

impl fmt::Display for Queue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unseen => Ok(()),
            Self::Overdue(state) => write!(f, "overdue:{state}"),
            Self::Refused(state) => write!(f, "refused:{state}"),
            Self::Held(state) => write!(f, "held:{state}"),
            Self::Escalated => f.write_str("escalated"),
        }
    }
}
