//! The identity of an instance.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use uuid::Uuid;

/// The id of an instance of workflow `W`: a UUID that fits no other workflow.
///
/// Each declaration names its own, as in `order::Id`. It parses, prints, serialises and binds in
/// sqlx as a [`Uuid`] does.
///
/// ```
/// use statewise::order::Id;
///
/// let id = Id::generate();
/// assert_eq!(id.to_string().parse(), Ok(id));
/// assert!("12".parse::<Id>().unwrap_err().to_string().starts_with("an id must be a UUID"));
/// ```
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Id<W>(Uuid, PhantomData<fn() -> W>);

/// Text that is no [`Id`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("an id must be a UUID: {0}")]
pub struct InvalidId(uuid::Error);

impl<W> Id<W> {
    /// A new id. It is a version 7 UUID, so ids made close in time lie close in an index.
    #[must_use]
    pub fn generate() -> Self {
        Uuid::now_v7().into()
    }

    /// The id without its workflow.
    #[must_use]
    pub const fn uuid(self) -> Uuid {
        self.0
    }
}

impl<W> From<Uuid> for Id<W> {
    fn from(uuid: Uuid) -> Self {
        Self(uuid, PhantomData)
    }
}

impl<W> From<Id<W>> for Uuid {
    fn from(id: Id<W>) -> Self {
        id.0
    }
}

impl<W> FromStr for Id<W> {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim().parse::<Uuid>().map(Self::from).map_err(InvalidId)
    }
}

impl<W> fmt::Display for Id<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

// Deriving the rest would demand each trait of `W` too.

impl<W> fmt::Debug for Id<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

impl<W> Clone for Id<W> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W> Copy for Id<W> {}

impl<W> PartialEq for Id<W> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<W> Eq for Id<W> {}

impl<W> PartialOrd for Id<W> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<W> Ord for Id<W> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl<W> Hash for Id<W> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}
