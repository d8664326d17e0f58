#![doc = include_str!("../../docs/telemetry.md")]

mod context;
mod gauges;
mod meters;
mod runs;
mod spans;
mod writes;

pub use context::TraceContext;
pub use meters::{ATTEMPT_BUCKETS, STATE_BUCKETS};

pub(crate) use context::traced;
pub(crate) use gauges::{Gauging, gauging};
pub(crate) use meters::Meters;
pub(crate) use runs::Run;
pub(crate) use spans::Watch;
pub(crate) use writes::Observer;

/// The target of every span and event here, whichever module it comes from.
const TARGET: &str = "statewise";
