//! What the macros' output refers to. None of it is public API.

pub use serde;

pub use crate::machine::json::same_json;
pub use crate::machine::rehydration::Restoring;
pub use crate::machine::tagged::deserialize_tagged;
pub use crate::machine::workflow::{broken_invariant, encode_state};
pub use crate::machine::{Body, References, Seal, StateFields};
