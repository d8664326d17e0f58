//! What the expansion does with single fields. The traits exist to word the errors.

use std::fmt;

use jiff::Timestamp;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize};

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored in a workflow",
    label = "put `#[statewise::data]` on the struct or enum that this field holds",
    note = "a type from another crate needs that crate's feature `serde`, or `#[serde(with = ..)]`",
    note = "the errors about `Serialize`, `Deserialize` and `Debug` that follow have this one cause"
)]
pub trait Stored {}

#[diagnostic::do_not_recommend]
impl<T: Serialize + DeserializeOwned> Stored for T {}

pub const fn stored<T: Stored>() {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` must implement `Clone`",
    label = "this value is copied into a state or an event, and the original is kept too"
)]
pub trait Copied: Sized {
    #[must_use]
    fn copied(&self) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: Clone> Copied for T {
    #[inline]
    fn copied(&self) -> Self {
        self.clone()
    }
}

#[diagnostic::on_unimplemented(
    message = "a `#[now]` field is a `statewise::Timestamp`, not `{Self}`",
    label = "the store writes the time of arrival here"
)]
pub trait Now {
    /// Always succeeds.
    fn stamp(&mut self, now: Timestamp) -> bool;
}

#[diagnostic::do_not_recommend]
impl Now for Timestamp {
    fn stamp(&mut self, now: Timestamp) -> bool {
        *self = now;
        true
    }
}

#[diagnostic::on_unimplemented(
    message = "an `#[actor]` field is a `String` or an `Option<String>`, not `{Self}`",
    label = "the store writes the sender here"
)]
pub trait Actor {
    /// Whether the field got what it needs.
    fn stamp(&mut self, actor: Option<&str>) -> bool;
}

#[diagnostic::do_not_recommend]
impl Actor for String {
    fn stamp(&mut self, actor: Option<&str>) -> bool {
        actor.unwrap_or_default().clone_into(self);
        actor.is_some()
    }
}

#[diagnostic::do_not_recommend]
impl Actor for Option<String> {
    fn stamp(&mut self, actor: Option<&str>) -> bool {
        *self = actor.map(str::to_owned);
        true
    }
}

/// The stored form of every struct without fields.
#[derive(Serialize, Deserialize)]
pub struct NoFields {}

impl NoFields {
    pub fn read<'de, T, D: Deserializer<'de>>(source: D, value: T) -> Result<T, D::Error> {
        Self::deserialize(source).map(|_| value)
    }
}

/// Reads a value for the sake of what its type asks of the source.
pub fn skim<'de, T: Deserialize<'de>, D: Deserializer<'de>>(source: D) -> Result<(), D::Error> {
    T::deserialize(source).map(drop)
}

/// What `Debug` shows for a `#[sensitive]` field.
pub struct Redacted;

impl fmt::Debug for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<redacted>")
    }
}

/// Reads a flattened field of an event or message, keeping `type` out of it.
pub fn without_tag<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    source: D,
) -> Result<T, D::Error> {
    #[derive(Deserialize)]
    struct Object<T> {
        #[serde(rename = "type", default)]
        _tag: IgnoredAny,
        #[serde(flatten)]
        rest: T,
    }

    Object::deserialize(source).map(|object| object.rest)
}
