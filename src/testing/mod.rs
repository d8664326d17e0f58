//! A kit for testing your own workflows. [The manual](crate::manual::testing) has a guide.
//!
//! | to | use |
//! | --- | --- |
//! | check what an event does in a state | [`given`] |
//! | get an instance in some state | [`Samples::reach`] |
//! | try every state and event pair | [`Samples::walk`] |
//! | look for an order of events that breaks a rule | [`Samples::random_runs`] |
//! | test handlers, retries and queries | [`TestStore`] |
//!
//! Only the last has a database. The others make the store's own decisions on a row in memory,
//! so duplicates, deferral, holds and deadlines come out as they do in production.
//!
//! Where the rest of the library returns an error, the kit panics, which fails the test.

mod expectations;
mod memory;
mod random;
mod samples;
mod scenario;
mod store;
mod walk;

use jiff::Timestamp;

pub use random::RandomRuns;
pub use samples::Samples;
pub use scenario::{Scenario, given};
pub use store::TestStore;
pub use walk::{Untaken, Walk};

/// The time at which every clock of the kit starts: the first instant of 2030, in UTC.
pub const START: Timestamp = Timestamp::constant(1_893_456_000, 0);
