//! An event on its way in, and what its sender says about it.

use std::any::Any;

use jiff::Timestamp;

use crate::machine::graph::Role;
use crate::machine::{Tagged, Unstorable, json, limits, tagged};

/// What a caller attaches to the entries that it causes.
#[derive(Debug, Clone, Default)]
pub(crate) struct Note {
    pub key: Option<String>,
    pub actor: Option<String>,
    pub reason: Option<String>,
    /// JSON text.
    pub metadata: Option<String>,
}

/// An event as JSON. A transition consumes its event, and a lost race needs it again.
#[derive(Debug, Clone)]
pub(crate) struct Arrival {
    pub index: usize,
    pub payload: String,
    pub note: Note,
    /// The version that the sender saw.
    pub version: Option<u64>,
}

impl Note {
    /// The note of something that the library does of its own accord.
    pub fn by(actor: &str) -> Self {
        Self { actor: Some(actor.to_owned()), ..Self::default() }
    }

    pub fn check(&self) -> Result<(), Unstorable> {
        if self.key.as_ref().is_some_and(|key| key.trim().is_empty()) {
            return Err(Unstorable::new(
                "key",
                "it is blank, so it would match unrelated requests",
            ));
        }
        let texts = [
            ("key", &self.key, limits::NAME_BYTES),
            ("actor", &self.actor, limits::NAME_BYTES),
            ("reason", &self.reason, limits::REASON_BYTES),
        ];
        (texts.into_iter()).try_for_each(|(path, text, limit)| {
            Self::check_text(path, text.as_deref().unwrap_or_default(), limit)
        })
    }

    /// Refuses what a text column cannot hold.
    pub fn check_text(path: &str, text: &str, limit: usize) -> Result<(), Unstorable> {
        if text.len() > limit {
            let reason = format!("{} bytes are more than the limit of {limit}", text.len());
            return Err(Unstorable::new(path, reason));
        }
        if text.contains('\0') {
            return Err(Unstorable::new(path, "it contains a NUL character"));
        }
        Ok(())
    }

    /// A panic as an error text.
    pub fn of_panic(panic: &(dyn Any + Send)) -> String {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        format!("panicked: {}", text.unwrap_or("with no message"))
    }

    /// Makes an error text fit a text column. Refusing it would hide the failure that it reports.
    pub fn clean(text: &str) -> String {
        text[..text.floor_char_boundary(limits::REASON_BYTES)].replace('\0', "\u{fffd}")
    }
}

impl Arrival {
    pub fn new<E: Tagged>(event: &E, note: Note) -> Result<Self, Unstorable> {
        note.check()?;
        let payload = json::encode(E::KIND, event)?;
        Ok(Self { index: event.index(), payload, note, version: None })
    }

    /// The event with its `#[now]` and `#[actor]` fields filled, and its JSON.
    pub fn stamped<E: Tagged>(&self, now: Timestamp) -> Result<(E, String), Unstorable> {
        let mut event: E = tagged::reread(self.index, &self.payload)?;
        let fields = E::variant(self.index).map_or(&[][..], |variant| variant.fields);
        if !fields.iter().any(|field| matches!(field.role, Role::Now | Role::Actor)) {
            return Ok((event, self.payload.clone()));
        }
        if !event.stamp(now, self.note.actor.as_deref()) {
            let reason =
                format!("{} must know who sent it; say so with `.actor(..)`", event.name());
            return Err(Unstorable::new("actor", reason));
        }
        let payload = tagged::encode(&event)?;
        Ok((event, payload))
    }
}
