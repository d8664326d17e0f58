//! Declared workflows, without a database.

mod answers;
mod choices;
mod damage;
#[cfg(feature = "order")]
mod diagrams;
mod events;
mod fields;
mod graph;
mod kit;
mod large_maps;
mod manual;
mod names;
#[cfg(feature = "order")]
mod order;
mod references;
mod rows;
mod short_order;
#[cfg(feature = "order")]
mod svg;
mod transitions;
mod upgrades;
