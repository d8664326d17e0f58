//! A clock that tests move by hand.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use jiff::Timestamp;

use crate::decision::later;

/// A clock that stands still until it is moved, for [`Store::with_clock`](crate::Store::with_clock).
///
/// It sets the times of entries, deadlines and retries. Leases and timeouts stay in real time.
/// Clones are the same clock.
#[derive(Debug, Clone)]
pub struct ManualClock {
    micros: Arc<AtomicI64>,
}

impl ManualClock {
    /// A clock that shows this time.
    #[must_use]
    pub fn at(time: Timestamp) -> Self {
        Self { micros: Arc::new(AtomicI64::new(time.as_microsecond())) }
    }

    /// The time that it shows.
    #[must_use]
    pub fn now(&self) -> Timestamp {
        Timestamp::from_microsecond(self.micros.load(Ordering::SeqCst)).unwrap_or(Timestamp::MAX)
    }

    /// Jumps forward, as if the application had been down meanwhile.
    ///
    /// [`Worker::advance`](crate::Worker::advance) instead stops wherever something is due.
    pub fn jump(&self, by: Duration) {
        self.jump_to(later(self.now(), by));
    }

    pub(crate) fn jump_to(&self, time: Timestamp) {
        self.micros.fetch_max(time.as_microsecond(), Ordering::SeqCst);
    }
}

/// A clock that starts at the real time.
impl Default for ManualClock {
    fn default() -> Self {
        Self::at(Timestamp::now())
    }
}
