//! Spans, logs and metrics, as the usual exporters see them.
//!
//! Each test has a runtime of one thread, and a recorder and a subscriber of that thread's own.

#[allow(dead_code, unused_macros, reason = "the store's suite uses the rest")]
#[path = "../store/database.rs"]
mod database;
#[allow(dead_code, reason = "the store's suite uses the rest")]
#[path = "../store/orders.rs"]
mod orders;

mod metrics;
#[cfg(feature = "opentelemetry")]
mod traces;
