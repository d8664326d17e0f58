//! The pure core: the graph, the traits, the row and the decisions. No I/O and no async.

pub mod graph;
pub mod limits;

pub(crate) mod json;
pub(crate) mod rehydration;
pub(crate) mod tagged;
pub(crate) mod upgrade;
pub(crate) mod workflow;

mod body;
mod id;
mod outbox;
mod reference;
mod refusal;
mod row;

pub(crate) use body::Origin;
pub use body::{Body, Seal};
pub use id::Id;
pub use json::Unstorable;
pub use outbox::Outbox;
pub use reference::References;
pub use refusal::{Refusal, Refused};
pub use row::{Fault, Row, RowError};
pub use tagged::{ParseError, Tagged};
pub use upgrade::{Draft, Fields, InstanceDraft};
pub use workflow::{EventOf, Instance, MessageOf, StateFields, Workflow};
