//! What an instance's history is made of.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use uuid::Uuid;

use super::Note;
use crate::machine::{Fault, Row, Workflow, tagged, upgrade};

/// One thing that happened to an instance.
///
/// It prints as one line for people, without the payload, and serialises whole.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// The id of the instance.
    pub id: Uuid,
    /// The place in the instance's timeline, from 1 and without gaps.
    pub sequence: u64,
    /// How many transitions the instance had had afterwards.
    pub version: u64,
    /// Which edition of the declaration wrote the entry.
    pub revision: u32,
    /// What happened.
    pub kind: EntryKind,
    /// The state before a transition or an upgrade.
    pub from: Option<String>,
    /// The state afterwards.
    pub to: String,
    /// The name of the event, in an entry about one.
    pub event: Option<String>,
    /// The name of the message, in an entry about one.
    pub message: Option<String>,
    /// The event, the message that was given up, or the data with which the instance was first saved.
    pub payload: Option<Box<RawValue>>,
    /// The idempotency key.
    pub key: Option<String>,
    /// Who did it.
    pub actor: Option<String>,
    /// Why they did it.
    pub reason: Option<String>,
    /// Whatever else they attached.
    pub metadata: Option<Box<RawValue>>,
    /// The library's own explanation: a guard's reason, or a handler's error.
    pub detail: Option<String>,
    /// For an event that had to wait, the sequence number of the entry that deferred it.
    pub deferred_by: Option<u64>,
    /// When it was written, by the store's clock.
    pub at: Timestamp,
}

/// What an [`Entry`] records. It is stored and serialised in snake case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EntryKind {
    /// The instance was first saved.
    Created,
    /// The instance was imported in its present state.
    Adopted,
    /// An event caused a transition.
    Applied,
    /// The row was rewritten for a later revision, or under its state's new name.
    Upgraded,
    /// An event repeated the one that led into the state.
    Duplicate,
    /// An event was late but harmless.
    Ignored,
    /// An event was stored for later.
    Deferred,
    /// An event contradicted the state.
    Escalated,
    /// An event was refused.
    Rejected,
    /// The instance was stopped for review.
    Held,
    /// The hold was resolved.
    Released,
    /// An attempt to send a message, or to reconcile, failed.
    AttemptFailed,
    /// A message ran out of attempts.
    DeadLetter,
    /// A dead letter was queued again.
    Retried,
    /// A dead letter was removed.
    Discarded,
    /// A message was still unsent when the instance left its state.
    Withdrawn,
}

impl Entry {
    /// The event as a value of today's declaration, or `None` in an entry about no event.
    ///
    /// # Errors
    ///
    /// Fails if the declaration no longer has such an event, or does not have it yet.
    pub fn event<W: Workflow>(&self) -> Result<Option<W::Event>, Fault> {
        let stored = self.event.as_deref().zip(self.payload.as_deref());
        let decode = |(name, payload): (&str, &RawValue)| {
            tagged::decode((self.revision, name, payload.get()), W::upgrade_event)
        };
        stored.map(decode).transpose()
    }

    /// The data of a creation, as the current revision would have written it.
    pub(crate) fn data<W: Workflow>(&self) -> Option<String> {
        let row = Row {
            workflow: W::GRAPH.name.to_owned(),
            id: self.id,
            version: self.version,
            revision: self.revision,
            state: self.to.clone(),
            state_data: "{}".to_owned(),
            data: self.payload.as_ref()?.get().to_owned(),
        };
        let upgraded = upgrade::row::<W>(&row).map(|row| row.into_owned().data);
        Some(upgraded.unwrap_or(row.data))
    }

    pub(crate) fn note(&self) -> Note {
        Note {
            key: self.key.clone(),
            actor: self.actor.clone(),
            reason: self.reason.clone(),
            metadata: self.metadata.as_ref().map(|json| json.get().to_owned()),
        }
    }
}

impl EntryKind {
    /// The name as stored.
    #[must_use]
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Adopted => "adopted",
            Self::Applied => "applied",
            Self::Upgraded => "upgraded",
            Self::Duplicate => "duplicate",
            Self::Ignored => "ignored",
            Self::Deferred => "deferred",
            Self::Escalated => "escalated",
            Self::Rejected => "rejected",
            Self::Held => "held",
            Self::Released => "released",
            Self::AttemptFailed => "attempt_failed",
            Self::DeadLetter => "dead_letter",
            Self::Retried => "retried",
            Self::Discarded => "discarded",
            Self::Withdrawn => "withdrawn",
        }
    }
}

impl fmt::Display for EntryKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.as_str().replace('_', " "))
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { version, kind, to, .. } = self;
        write!(f, "{:.3}  v{version}  ", self.at)?;
        match (&self.from, self.event.as_ref().or(self.message.as_ref())) {
            (Some(from), Some(event)) if from == to => write!(f, "{event}: stays in {to}")?,
            (Some(from), Some(event)) => write!(f, "{event}: {from} -> {to}")?,
            (Some(from), None) if from != to => write!(f, "{kind}: {from} -> {to}")?,
            (None, Some(subject)) => write!(f, "{subject}: {kind} in {to}")?,
            (_, None) => write!(f, "{kind} in {to}")?,
        }
        // Quoted, so that a sender's text cannot pose as another line of a log.
        let notes = [(", by", &self.actor), (", because", &self.reason), (":", &self.detail)];
        for (lead, text) in notes {
            text.iter().try_for_each(|text| write!(f, "{lead} {text:?}"))?;
        }
        Ok(())
    }
}
