//! A row of a result, read from left to right.

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IntoDeserializer};
use serde_json::value::RawValue;
use sqlx::{Error, Result};
use uuid::Uuid;

use crate::decision::{Entry, EntryKind, Hold, Snapshot, Timing};
use crate::machine::Row;

pub(crate) struct Record {
    columns: Box<dyn Columns>,
    next: usize,
}

/// A database's own row.
pub(crate) trait Columns: Send + Sync {
    fn bool(&self, index: usize) -> Result<Option<bool>>;
    fn int(&self, index: usize) -> Result<Option<i64>>;
    /// Text or JSON.
    fn text(&self, index: usize) -> Result<Option<&str>>;
    fn uuid(&self, index: usize) -> Result<Option<Uuid>>;
    /// A time, in microseconds since 1970.
    fn micros(&self, index: usize) -> Result<Option<i64>>;
}

/// A Rust type that one column holds.
pub(crate) trait Column: Sized {
    fn read(columns: &dyn Columns, index: usize) -> Result<Option<Self>>;
}

impl Record {
    pub fn new(columns: impl Columns + 'static) -> Self {
        Self { columns: Box::new(columns), next: 0 }
    }

    /// The next column, which may be null.
    pub fn optional<T: Column>(&mut self) -> Result<Option<T>> {
        self.next += 1;
        T::read(&*self.columns, self.next - 1)
    }

    /// The next column.
    pub fn required<T: Column>(&mut self) -> Result<T> {
        self.optional()?.ok_or_else(|| Error::decode(sqlx::error::UnexpectedNullError))
    }

    /// The next column, which is null or JSON.
    pub fn json<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        let text = self.optional::<String>()?;
        text.map(|text| serde_json::from_str(&text).map_err(Error::decode)).transpose()
    }

    /// The columns of `read.sql`.
    pub fn snapshot(&mut self, workflow: &str) -> Result<Snapshot> {
        Ok(Snapshot {
            row: Row {
                workflow: workflow.to_owned(),
                id: self.required()?,
                version: self.required()?,
                revision: self.required()?,
                state: self.required()?,
                state_data: self.required()?,
                data: self.required()?,
            },
            token: self.required()?,
            sequence: self.required()?,
            entered_by: self.required()?,
            scope: self.optional()?,
            created_at: self.required()?,
            updated_at: self.required()?,
            timing: Timing {
                entered_at: self.required()?,
                deadline: self.optional()?,
                fired: self.optional()?,
            },
            hold: match (self.optional()?, self.optional()?, self.optional()?) {
                (Some(sequence), Some(since), Some(cause)) => Some(Hold { sequence, since, cause }),
                _ => None,
            },
            // A damaged list names an entry that no instance has, which `open` refuses.
            deferred: self.json().map_or_else(|_| vec![0], Option::unwrap_or_default),
            deferred_due: self.required()?,
            wake_queue: self.required()?,
            keyed: self.optional()?,
            now: self.required()?,
        })
    }

    /// The columns of `timeline.sql`.
    pub fn entry(&mut self) -> Result<Entry> {
        Ok(Entry {
            id: self.required()?,
            sequence: self.required()?,
            version: self.required()?,
            revision: self.required()?,
            kind: self.required()?,
            from: self.optional()?,
            to: self.required()?,
            event: self.optional()?,
            message: self.optional()?,
            payload: self.optional()?,
            key: self.optional()?,
            actor: self.optional()?,
            reason: self.optional()?,
            metadata: self.optional()?,
            detail: self.optional()?,
            deferred_by: self.optional()?,
            at: self.required()?,
        })
    }
}

macro_rules! columns {
    ($($type:ty = $getter:ident => $convert:expr;)*) => {$(
        impl Column for $type {
            fn read(columns: &dyn Columns, index: usize) -> Result<Option<Self>> {
                columns.$getter(index)?.map($convert).transpose()
            }
        }
    )*};
}

// A value that was damaged by hand is passed on for rehydration to refuse, so that one bad row
// does not fail a whole listing.
columns! {
    bool = bool => Ok;
    i64 = int => Ok;
    u64 = int => |number| Ok(number.cast_unsigned());
    u32 = int => |number| Ok(u32::try_from(number).unwrap_or_default());
    String = text => |text| Ok(text.to_owned());
    Uuid = uuid => Ok;
    Timestamp = micros => |micros| Ok(Timestamp::from_microsecond(micros).unwrap_or(Timestamp::MAX));
    Box<RawValue> = text => |text| serde_json::from_str(text)
        .or_else(|_| serde_json::value::to_raw_value(text))
        .map_err(Error::decode);
    EntryKind = text => |text| EntryKind::deserialize(text.into_deserializer())
        .map_err(|error: serde::de::value::Error| Error::decode(error));
}
