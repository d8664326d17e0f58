//! The pure core: the graph, the traits, the row and its checked rehydration. No async, and no I/O
//! but the snapshot test's.

// Part of the core is there for the store.
#![cfg_attr(not(feature = "store"), allow(dead_code, unused_imports))]

pub mod graph;
pub mod limits;

pub(crate) mod json;
pub(crate) mod rehydration;
pub(crate) mod tagged;
pub(crate) mod upgrade;
pub(crate) mod workflow;

mod body;
mod compatibility;
mod diagram;
mod id;
mod origin;
mod outbox;
mod reference;
mod refusal;
mod row;

pub use body::{Body, Seal};
pub use compatibility::assert_compatible;
pub use diagram::Diagram;
pub use id::{Id, InvalidId};
pub use json::Unstorable;
pub(crate) use origin::{Base, Origin, Proof, Timing};
pub use outbox::Outbox;
pub(crate) use reference::FieldValue;
pub use reference::{Reference, References};
pub use refusal::{Refusal, Refused};
pub use row::{Fault, Row, RowError};
pub use tagged::{ParseError, Tagged};
pub use upgrade::{Draft, Fields, InstanceDraft};
pub use workflow::{EventOf, Instance, MessageOf, StateFields, Workflow};
