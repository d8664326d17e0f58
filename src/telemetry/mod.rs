#![doc = include_str!("../../docs/telemetry.md")]

mod context;
pub(crate) mod meters;

pub use context::TraceContext;
pub use meters::{ATTEMPT_BUCKETS, STATE_BUCKETS};

pub(crate) use context::traced;
pub(crate) use meters::Meters;

/// The target of every span and event, whichever module it comes from.
pub(crate) const TARGET: &str = "statewise";
