//! The store and the worker, under one suite that is mounted on both databases.

#[macro_use]
mod checks;
#[macro_use]
mod database;
mod orders;
mod post;
mod tickets;

mod deferral;
mod dropping;
mod files;
mod format;
mod guesses;
mod holds;
mod kit;
mod lifecycle;
mod lost_replies;
mod model;
mod operators;
mod outcomes;
mod questions;
mod races;
mod references;
mod saving;
mod setup;
mod sharing;
mod timeouts;
mod transactions;
mod values;

// The worker.
mod dead_letters;
mod deadlines;
mod late_claims;
mod leases;
mod maintenance;
mod outbox;
mod reconciliation;
mod reminders;
mod retries;
mod sagas;
mod withdrawal;
