//! Business workflows as Rust types, stored in PostgreSQL or SQLite.
//!
//! Declare an order, a loan or a saga once. The compiler then rejects illegal jumps in your code,
//! and the store rejects them in your database, whatever races, retries or crashes.
//!
//! ```
//! #[statewise::workflow(name = "ticket")]
//! mod ticket {
//!     pub struct Data {
//!         #[reference]
//!         pub number: u32,
//!     }
//!
//!     pub enum State {
//!         #[initial]
//!         Open,
//!         Assigned { agent: String },
//!         #[terminal]
//!         Closed,
//!     }
//!
//!     pub enum Event {
//!         #[transition(from = Open, to = Assigned)]
//!         Assign { agent: String },
//!         #[transition(from = Assigned, to = Closed)]
//!         Close,
//!     }
//! }
//!
//! #[tokio::main]
//! async fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let store = statewise::Store::connect("sqlite::memory:").await?;
//!     store.migrate().await?;
//!
//!     // Each transition is a method of its source state, so `open.close()` does not compile.
//!     let open = ticket::Ticket::new(ticket::Data { number: 7 });
//!     let assigned = store.save(open.assign("support".into())).await?;
//!     assert_eq!(assigned.state().agent, "support");
//!
//!     // An event from outside is checked against the same table, and applied once.
//!     let event = ticket::Event::from_json(r#"{"type": "close"}"#)?;
//!     let outcome = store.deliver(ticket::by_number(7), event).key("evt-1").await?;
//!     assert_eq!(outcome.to_string(), "applied: Assigned -> Closed");
//!     Ok(())
//! }
//! ```
//!
//! # Where to go next
//!
//! | to | read | and use |
//! | --- | --- | --- |
//! | declare states, events, guards and deadlines | [Declaring](manual::declaring) | [`workflow`], [`data`] |
//! | save, load and list instances | [Storing](manual::storing) | [`Store`], [`Call`] |
//! | take webhooks | [Events from outside](manual::events) | [`Store::deliver`], [`Outcome`] |
//! | send messages and fire deadlines | [The worker](manual::worker) | [`Worker`] |
//! | rename a state or add a field | [Changing a workflow](manual::changing) | [`assert_compatible`] |
//! | import, audit, export or purge | [Adopting](manual::adopting), [Audit and retention](manual::audit_and_retention) | [`maintenance`] |
//! | test a workflow | [Testing](manual::testing) | [`testing`] |
//! | draw it | | [`Diagram`] |
//!
//! The [`manual`] has the other topics. The crates `statewise-kafka` and `statewise-console` add
//! Kafka and a web console.
//!
//! # Features
//!
//! | feature | adds | default |
//! | --- | --- | --- |
//! | `postgres`, `sqlite` | [`Store`] and [`Worker`] on that database, through sqlx and tokio | yes |
//! | `order` | [`order`], a ready-made workflow for orders that go to a provider | yes |
//! | `testing` | the test kit. Enable it in `[dev-dependencies]` | |
//! | `svg` | [`Diagram::svg`], a drawing that needs no outside program | |
//! | `opentelemetry` | the trace context of a write, carried to its messages' handlers | |
//! | `store` | the store's types with no database, for a library that leaves the choice to its user | |
//!
//! With none of them the crate is the typestate core alone, without sqlx or tokio.
//!
// In a build that lacks an item, its link leads to the feature that adds it.
#![cfg_attr(
    not(feature = "store"),
    doc = "[`Store`]: #features\n[`Store::deliver`]: #features\n[`Call`]: #features",
    doc = "[`Outcome`]: #features\n[`Worker`]: #features\n[`maintenance`]: #features"
)]
#![cfg_attr(not(feature = "order"), doc = "[`order`]: #features")]
#![cfg_attr(not(feature = "svg"), doc = "[`Diagram::svg`]: #features")]
#![cfg_attr(not(feature = "testing"), doc = "[`testing`]: #features")]
#![cfg_attr(docsrs, feature(doc_cfg))]

// The order workflow is declared as a user would, so its expansion says `statewise::`.
extern crate self as statewise;

mod machine;

#[cfg(any(doc, doctest))]
pub mod manual;

#[cfg(feature = "store")]
mod decision;
#[cfg(feature = "store")]
#[cfg_attr(
    not(any(feature = "postgres", feature = "sqlite")),
    allow(unused, reason = "no database implements the backend")
)]
mod store;
#[cfg(feature = "store")]
pub mod telemetry;
#[cfg(feature = "testing")]
pub mod testing;
#[cfg(feature = "store")]
mod worker;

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
/// [The manual](manual::declaring) lists every attribute.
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
    Diagram, Draft, EventOf, Fault, Fields, Id, Instance, InstanceDraft, InvalidId, MessageOf,
    Outbox, ParseError, Reference, Refusal, Refused, Row, RowError, Tagged, Unstorable, Workflow,
    assert_compatible, graph, limits,
};

#[cfg(feature = "store")]
pub use sqlx;

#[cfg(feature = "store")]
pub use {
    decision::{Entry, EntryKind, First, Hold, Outcome},
    store::{
        Address, Call, Connection, Counts, Creation, Cursor, Dialect, Error, InvalidCursor, Letter,
        ManualClock, Page, Resolution, Status, Store,
    },
    worker::{Envelope, Failure, Finding, Handled, Retry, RunningWorker, Worker},
};

/// What the jobs over a whole workflow take and return.
///
/// | call | takes or returns |
/// | --- | --- |
/// | [`Store::adopt`] | [`Legacy`](maintenance::Legacy) records, and an [`Adoption`](maintenance::Adoption) |
/// | [`Store::preflight`] | a [`Report`](maintenance::Report) of what is [`Stranded`](maintenance::Stranded) |
/// | [`Store::upgrade`] | one of each [`Error`] |
/// | [`Store::audit`] | one of each [`Discrepancy`](maintenance::Discrepancy) |
/// | [`Store::purge_finished`] | one of each [`Obstacle`](maintenance::Obstacle) |
/// | [`Store::purge`] | a [`Purge`](maintenance::Purge) |
/// | [`Store::export`] | an [`Export`](maintenance::Export) |
#[cfg(feature = "store")]
pub mod maintenance {
    pub use crate::store::{
        Adoption, Discrepancy, Exception, Export, Group, Item, Legacy, Obstacle, Purge, Report,
        Standing, Stranded, Unadoptable,
    };
}

/// The types that say which options a [`Call`] has. They seldom need to be written out, since the
/// options themselves are methods of the call.
#[cfg(feature = "store")]
pub mod options {
    pub use crate::store::{
        Counting, DeadLetters, Delivery, Excerpt, Listing, Pager, Paging, Recording, Review, Sweep,
    };
}

/// What it takes to read the streams of listings, exports and reports, from `futures-util`.
///
/// ```
/// use statewise::order::{AnyOrder, Data, Order};
/// use statewise::stream::TryStreamExt;
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let store = statewise::Store::connect("sqlite::memory:").await?;
/// # store.migrate().await?;
/// store.save(Order::new(Data::new("A-1", "customer-7", "EUR", [("MUG", 2, 1250)])?)).await?;
///
/// let orders: Vec<_> = store.list::<AnyOrder>().stream().try_collect().await?;
/// assert_eq!(orders[0].state, "Created");
/// # Ok(()) }
/// ```
#[cfg(feature = "store")]
pub mod stream {
    #[doc(no_inline)]
    pub use futures_util::stream::{BoxStream, Stream, StreamExt, TryStreamExt};
}
