//! How a handler or a reconciler says that it failed, and what follows from that.

use std::fmt;
use std::time::Duration;

/// Why a handler or a reconciler did not get its work done.
///
/// `?` turns any error into a transient failure, which is the safe guess.
///
/// ```
/// use statewise::Failure;
///
/// fn judge(status: &str) -> Result<(), Failure> {
///     match status.parse::<u16>()? {
///         200..300 => Ok(()),
///         400..500 => Err(Failure::permanent(status)),
///         _ => Err(Failure::transient(status)),
///     }
/// }
///
/// assert_eq!(judge("422"), Err(Failure::permanent("422")));
/// assert_eq!(judge("soon"), Err(Failure::transient("invalid digit found in string")));
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    pub(crate) error: String,
    pub(crate) kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Transient,
    After(Duration),
    Permanent,
}

/// When a message is tried again, and when it runs out of attempts.
///
/// By default the pause doubles from a second to ten minutes, give or take a quarter, and a
/// message becomes a dead letter when it has been failing for 36 hours.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Retry {
    first: Duration,
    longest: Duration,
    patience: Duration,
    attempts: u32,
}

impl Failure {
    /// It may work later, and is tried again as the [`Retry`] policy says.
    pub fn transient(error: impl fmt::Display) -> Self {
        Self { error: error.to_string(), kind: Kind::Transient }
    }

    /// It may work after this delay, such as that of a `Retry-After` header.
    ///
    /// A message is tried sooner if the [`Retry`] policy would give up before then.
    pub fn retry_after(delay: Duration, error: impl fmt::Display) -> Self {
        Self { error: error.to_string(), kind: Kind::After(delay) }
    }

    /// It will never work. A message becomes a dead letter, and a reconciler's instance is held.
    pub fn permanent(error: impl fmt::Display) -> Self {
        Self { error: error.to_string(), kind: Kind::Permanent }
    }

    /// A failure to record an answer, which lasts unless the store says otherwise.
    pub(crate) fn of_store(error: &crate::Error) -> Self {
        if error.is_retryable() { Self::transient(error) } else { Self::permanent(error) }
    }

    pub(crate) fn of_panic(panic: &(dyn std::any::Any + Send)) -> Self {
        Self::transient(crate::decision::Note::of_panic(panic))
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        let causes = std::iter::successors(error.source(), |cause| cause.source());
        Self::transient(causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}")))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.error)
    }
}

impl Retry {
    /// The pause after the first failure, and the longest that it doubles to.
    pub fn back_off(self, first: Duration, longest: Duration) -> Self {
        Self { first, longest, ..self }
    }

    /// Gives up on a message that has been failing for this long.
    pub fn give_up_after(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Also gives up after this many attempts.
    pub fn attempts(self, attempts: u32) -> Self {
        Self { attempts, ..self }
    }

    /// The pause before the next attempt, if there is to be one.
    pub(crate) fn pause(
        self,
        kind: Kind,
        attempts: u32,
        failing_for: Duration,
    ) -> Option<Duration> {
        match kind {
            _ if attempts >= self.attempts || failing_for >= self.patience => None,
            Kind::Permanent => None,
            // Nobody can retry or discard a message that waits, so it must not wait for ever.
            Kind::After(delay) => Some(delay.min(self.patience.saturating_sub(failing_for))),
            Kind::Transient => {
                let doubled =
                    self.first.saturating_mul(2u32.saturating_pow(attempts.saturating_sub(1)));
                // Jitter keeps the messages of one outage from all coming back together.
                Some((doubled.min(self.longest) / 1000).saturating_mul(fastrand::u32(750..=1250)))
            }
        }
    }
}

impl Default for Retry {
    fn default() -> Self {
        Self {
            first: Duration::from_secs(1),
            longest: Duration::from_mins(10),
            patience: Duration::from_hours(36),
            attempts: u32::MAX,
        }
    }
}
