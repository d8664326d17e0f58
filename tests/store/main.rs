//! The store and the worker, under one suite that is mounted on both databases.

#[macro_use]
mod database;
mod orders;
mod post;

mod lifecycle;
mod operators;

// The worker.
mod dead_letters;
mod deadlines;
mod leases;
mod outbox;
mod reconciliation;
mod retries;
mod sagas;
mod withdrawal;
