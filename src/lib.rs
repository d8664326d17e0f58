//! Business workflows as types, stored in PostgreSQL or SQLite.

// The order workflow is declared as a user would, so its expansion says `statewise::`.
extern crate self as statewise;

mod machine;

#[doc(hidden)]
#[path = "expansion.rs"]
#[allow(clippy::missing_errors_doc)]
pub mod __private;

pub use jiff::Timestamp;
pub use uuid::Uuid;

pub use machine::{
    Draft, EventOf, Fault, Fields, Id, Instance, InstanceDraft, MessageOf, Outbox, ParseError,
    Refusal, Refused, Row, RowError, Tagged, Unstorable, Workflow, graph, limits,
};
