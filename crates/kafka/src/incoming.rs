//! What a record asks of the store.

use std::fmt;

use statewise::{Address, Instance, Workflow};

/// What a decoder makes of a record.
///
/// `None` leaves the record to the standard formats. An error makes it a dead letter.
pub type Decoded<W> = Result<Option<Incoming<W>>, Box<dyn std::error::Error + Send + Sync>>;

/// What a record means to workflow `W`.
#[must_use]
pub struct Incoming<W: Workflow> {
    pub(crate) action: Action<W>,
    pub(crate) key: Option<String>,
}

pub(crate) enum Action<W: Workflow> {
    Create(W),
    Deliver(Address<W>, W::Event),
    Skip,
}

impl<W: Workflow> Incoming<W> {
    /// An event for the instance with this id or reference.
    pub fn deliver(to: impl Into<Address<W>>, event: W::Event) -> Self {
        Self { action: Action::Deliver(to.into(), event), key: None }
    }

    /// A new instance, which may have taken transitions already.
    ///
    /// A record that is read again must give the same data, so take nothing in it from a clock.
    pub fn create(instance: impl Instance<Workflow = W>) -> Self {
        Self { action: Action::Create(instance.into_any()), key: None }
    }

    /// The record is someone else's business.
    pub fn skip() -> Self {
        Self { action: Action::Skip, key: None }
    }

    /// Sets the idempotency key: the sender's id for the event.
    ///
    /// Otherwise it is the header `ce_id`, or else the record's topic, partition and offset.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }
}

impl<W: Workflow> fmt::Debug for Incoming<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.action {
            Action::Create(instance) => write!(f, "create {instance:?}"),
            Action::Deliver(to, event) => write!(f, "deliver {event:?} to {to}"),
            Action::Skip => f.write_str("skip"),
        }?;
        self.key.iter().try_for_each(|key| write!(f, " under key {key:?}"))
    }
}
