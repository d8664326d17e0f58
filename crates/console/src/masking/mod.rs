//! Keeping sensitive values off the pages.
//!
//! Three rules overlap. A field is masked if any field of the workflow with that name, or former
//! name, is sensitive. What such fields of an instance hold is masked wherever else it turns up.
//! And what the declaration cannot vouch for is masked too.

mod fields;
mod finder;
mod mask;
mod secrets;
mod value;

pub use fields::is_sensitive;
pub use mask::{MASK, Mask};
pub use secrets::Secrets;
pub use value::{Payload, Value};
