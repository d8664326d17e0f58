//! Declared workflows, without a database.

mod answers;
mod events;
mod graph;
mod names;
#[cfg(feature = "order")]
mod order;
mod references;
mod rows;
mod transitions;
mod upgrades;
