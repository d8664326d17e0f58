//! How often a job may search all of its pending work.
//!
//! That is nearly free, until a snapshot that stays open keeps PostgreSQL from removing dead rows.
//! A search from the start then wades through all the work that was finished since. So sweeps get
//! a fixed share of the time, and in between messages are claimed from where the last claim ended.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

/// A sweep is followed by a rest this many times as long.
const REST: u32 = 32;

/// A write may commit this long after a later one, and still be found without a sweep.
const OVERLAP: Duration = Duration::from_millis(250);

pub(super) struct Sweeps {
    /// When the next may start.
    pub next: Instant,
    longest_rest: Duration,
    last_cost: Duration,
    reached: Option<Timestamp>,
}

impl Sweeps {
    pub fn new(longest_rest: Duration) -> Self {
        Self { next: Instant::now(), longest_rest, last_cost: Duration::ZERO, reached: None }
    }

    /// The due time from which to search now, or `None` for a sweep.
    pub fn start(&self) -> Option<Timestamp> {
        self.reached.filter(|_| Instant::now() < self.next)?.checked_sub(OVERLAP).ok()
    }

    /// Notes the latest due time among the messages of a claim.
    pub fn reach(&mut self, due: Option<Timestamp>) {
        self.reached = due.or(self.reached);
    }

    pub fn swept(&mut self, started: Instant) {
        // One slow sweep has met a lock or an outage. Dead rows slow every one.
        let cost = started.elapsed();
        let usual = cost.min(std::mem::replace(&mut self.last_cost, cost));
        self.next = Instant::now() + usual.saturating_mul(REST).min(self.longest_rest);
    }
}
