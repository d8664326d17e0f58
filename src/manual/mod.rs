//! The manual, a topic to a page. Read the first four in order, and the rest when you need them.
//!
//! | page | about |
//! | --- | --- |
//! | [`declaring`] | states, events, guards, hooks, and what does not compile |
//! | [`storing`] | saving, loading, transactions, listings, errors and limits |
//! | [`events`] | outcomes, keys, deferred events, holds and references |
//! | [`worker`] | the outbox, retries, deadlines and reconciliation |
//! | [`sagas`] | steps that are undone in reverse |
//! | [`changing`] | aliases, revisions, rolling deploys and the checks before one |
//! | [`adopting`] | importing existing records, or keeping your own table |
//! | [`testing`] | the test kit |
//! | [`operating`], [`telemetry`] | what to watch, and what to do when something is stuck |
//! | [`audit_and_retention`] | proving the history, exporting it, and purging |
//! | [`storage`] | the tables and their format |
//!
//! # Elsewhere
//!
//! These pages are the files in the package's `docs/` directory. It also has those on diagrams,
//! Kafka, the console, guarantees, performance, growing, other tools and the architecture.
//!
#![cfg_attr(feature = "store", doc = "[`telemetry`]: crate::telemetry")]
#![cfg_attr(not(feature = "store"), doc = "[`telemetry`]: crate#features")]

// A page links to another by a label, which it defines at its end as a file name. The first
// definition of a label wins, so `links.md` redirects it to a module.
macro_rules! pages {
    ($($name:ident: $file:literal,)*) => {$(
        #[cfg_attr(not(feature = "store"), doc = "[telemetry]: crate#features")]
        #[doc = concat!(include_str!("links.md"), include_str!(concat!("../../docs/", $file)))]
        pub mod $name {}
    )*};
}

pages! {
    adopting: "adopting.md",
    audit_and_retention: "audit-and-retention.md",
    changing: "changing.md",
    declaring: "declaring.md",
    events: "events.md",
    operating: "operating.md",
    sagas: "sagas.md",
    storage: "storage.md",
    storing: "storing.md",
    testing: "testing.md",
    worker: "worker.md",
}

// These show images, which rustdoc cannot, so they are only compiled.
#[cfg(doctest)]
#[doc = include_str!("../../docs/diagrams.md")]
mod diagrams {}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
mod readme {}
