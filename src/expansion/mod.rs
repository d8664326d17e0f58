//! What the macros' output refers to. None of it is public API.

mod comparison;
mod fields;
mod hooks;
mod steps;

// A workflow may have a state named `Result` or `String`.
pub use std::option::Option::{self, None, Some};
pub use std::result::Result::{self, Err, Ok};
pub use std::string::String;

pub use serde;

pub use crate::machine::rehydration::Restoring;
pub use crate::machine::tagged::deserialize_tagged;
pub use crate::machine::workflow::encode_state;
pub use crate::machine::{Body, References, Seal, StateFields};
pub use crate::{
    Draft, Fault, Instance, InstanceDraft, ParseError, Refused, Tagged, Timestamp, Unstorable,
    Workflow, graph,
};
pub use comparison::{ByEq, ByJson, Pair};
pub use fields::{Actor, Copied, NoFields, Now, Redacted, skim, stored, without_tag};
pub use hooks::{Condition, Effect, Instant, Reasons, Upgraded, Verdict};
pub use steps::{Restore, Stepped, View, debug_instance, no_transition, taken, tried};

/// What a workflow's module can name without importing it.
pub mod prelude {
    pub use crate::Outbox;
}
