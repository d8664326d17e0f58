//! The worker: it carries out what transitions have committed, and notices when nothing comes back.
//!
//! Work is claimed by lease and acknowledged under the lease's token, so there is no leader, and no
//! transaction is open while the application's code runs.

mod builder;
mod running;

mod deadlines;
mod gauges;
mod outbox;
mod reconciliation;

mod claim;
mod failure;
mod job;
mod queues;
mod runs;
mod sending;
mod sweeps;

pub use builder::Worker;
pub use failure::{Failure, Retry};
pub use outbox::{Envelope, Handled};
pub use reconciliation::Finding;
pub use running::RunningWorker;

#[cfg(feature = "testing")]
pub(crate) use deadlines::decide as attend_to_deadline;

/// The actor of the entries that the worker writes.
const ACTOR: &str = "worker";
