//! Business workflows as types, stored in PostgreSQL or SQLite.

// The order workflow is declared as a user would, so its expansion says `statewise::`.
extern crate self as statewise;

mod machine;

#[cfg(feature = "store")]
mod decision;
#[cfg(feature = "store")]
pub mod store;
#[cfg(feature = "store")]
pub mod telemetry;
#[cfg(feature = "testing")]
pub mod testing;
#[cfg(feature = "store")]
mod worker;

#[cfg(all(feature = "store", not(any(feature = "postgres", feature = "sqlite"))))]
compile_error!("the feature `store` needs a database: enable `postgres` or `sqlite` instead");

#[doc(hidden)]
#[path = "expansion/mod.rs"]
#[allow(clippy::missing_errors_doc)]
pub mod __private;

#[cfg(feature = "order")]
#[path = "order/mod.rs"]
mod order_domain;

#[cfg(feature = "order")]
pub use order_domain::order;

/// Declares a workflow on an inline module that holds `struct Data`, `enum State`, `enum Event`
/// and, if it sends any, `enum Message`.
///
/// For a module `order` it adds `Order<S>`, a struct for each state, `AnyOrder` and `Id`. Each
/// transition becomes a method of the states that it starts from, so an illegal jump does not
/// compile. Nor does a graph with an unreachable state, a dead end or a field that nothing fills.
///
/// ```
/// #[statewise::workflow(name = "door")]
/// mod door {
///     pub struct Data {
///         pub code: u32,
///     }
///
///     pub enum State {
///         #[initial]
///         Locked,
///         #[terminal]
///         Open,
///     }
///
///     pub enum Event {
///         #[transition(from = Locked, to = Open, guard = fits(data.code, event.code))]
///         Unlock { code: u32 },
///     }
///
///     fn fits(ours: &u32, theirs: &u32) -> Result<(), &'static str> {
///         if ours == theirs { Ok(()) } else { Err("wrong code") }
///     }
/// }
///
/// let refused = door::Door::new(door::Data { code: 7 }).unlock(8).unwrap_err();
/// assert_eq!(refused.to_string(), "wrong code");
/// assert_eq!(refused.into_instance().unlock(7).unwrap().state_name(), "Open");
/// ```
pub use statewise_macros::workflow;

/// Makes a struct or an enum fit to be a field of a workflow's data, states, events or messages.
///
/// It derives `Debug` and serde's traits, with no need for serde among your dependencies, and
/// leaves an absent `Option` out of the JSON. serde's attributes work, apart from those that lose
/// data, such as `skip`.
///
/// ```
/// #[statewise::data]
/// #[derive(Clone, PartialEq)]
/// struct Address {
///     city: String,
///     floor: Option<u8>,
/// }
///
/// let address = Address { city: "Oslo".into(), floor: None };
/// assert_eq!(serde_json::to_string(&address).unwrap(), r#"{"city":"Oslo"}"#);
/// ```
pub use statewise_macros::data;

pub use jiff::Timestamp;
pub use uuid::Uuid;

pub use machine::{
    Diagram, Draft, EventOf, Fault, Fields, Id, Instance, InstanceDraft, MessageOf, Outbox,
    ParseError, Reference, Refusal, Refused, Row, RowError, Tagged, Unstorable, Workflow,
    assert_compatible, graph, limits,
};

#[cfg(feature = "store")]
pub use {
    decision::{Entry, EntryKind, First, Hold, Outcome},
    sqlx,
    store::{
        Address, Call, Connection, Counts, Creation, Cursor, Dialect, Error, Legacy, Letter,
        ManualClock, Page, Purge, Report, Resolution, Status, Store,
    },
    worker::{Envelope, Failure, Finding, Handled, Retry, RunningWorker, Worker},
};
#[cfg(doctest)]
#[doc = include_str!("../docs/declaring.md")]
struct Declaring;
#[cfg(all(doctest, feature = "order", feature = "sqlite"))]
#[doc = include_str!("../docs/worker.md")]
struct WorkerGuide;
#[cfg(all(doctest, feature = "sqlite"))]
#[doc = include_str!("../docs/sagas.md")]
struct Sagas;
#[cfg(all(doctest, feature = "order", feature = "sqlite"))]
#[doc = include_str!("../docs/storing.md")]
struct Storing;
#[cfg(all(doctest, feature = "order", feature = "sqlite"))]
#[doc = include_str!("../docs/events.md")]
struct Events;
#[cfg(all(doctest, feature = "order"))]
#[doc = include_str!("../docs/diagrams.md")]
struct Diagrams;
#[cfg(all(doctest, feature = "order"))]
#[doc = include_str!("../docs/testing.md")]
struct Testing;
#[cfg(all(doctest, feature = "order", feature = "sqlite"))]
#[doc = include_str!("../docs/changing.md")]
struct Changing;
#[cfg(all(doctest, feature = "order", feature = "sqlite"))]
#[doc = include_str!("../docs/adopting.md")]
struct Adopting;
#[cfg(all(doctest, feature = "order", feature = "sqlite"))]
#[doc = include_str!("../docs/audit-and-retention.md")]
struct AuditAndRetention;
#[cfg(all(doctest, feature = "order", feature = "sqlite"))]
#[doc = include_str!("../docs/operating.md")]
struct Operating;
#[cfg(all(doctest, feature = "sqlite"))]
#[doc = include_str!("../README.md")]
struct Readme;
