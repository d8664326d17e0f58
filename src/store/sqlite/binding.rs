//! Values as SQLite takes them. It has no arrays, so a list of records is one JSON text.

use jiff::Timestamp;
use serde::{Serialize, Serializer};
use sqlx::error::BoxDynError;
use sqlx::sqlite::{SqliteArguments, SqliteRow};
use sqlx::{Arguments, Result, Row};
use uuid::Uuid;

use crate::store::backend::{Columns, Value};

pub(super) fn arguments(values: &[Value<'_>]) -> Result<SqliteArguments, BoxDynError> {
    let mut arguments = SqliteArguments::default();
    for value in values {
        match value {
            Value::Bool(value) => arguments.add(value),
            Value::Int(value) => arguments.add(value),
            Value::Text(value) => arguments.add(value.as_deref()),
            Value::Json(value) => arguments.add(&**value),
            Value::Uuid(value) => arguments.add(value),
            Value::Time(time) => arguments.add(time.map(Timestamp::as_microsecond)),
            // The database runs in this process, so its clock is ours.
            Value::Now(time) => arguments.add(time.unwrap_or_else(Timestamp::now).as_microsecond()),
            Value::Records(..) => arguments.add(serde_json::to_string(value)?),
        }?;
    }
    Ok(arguments)
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Bool(value) => value.serialize(json),
            Self::Int(value) => value.serialize(json),
            Self::Text(value) => value.serialize(json),
            Self::Json(value) => value.serialize(json),
            Self::Uuid(value) => value.map(Uuid::simple).serialize(json),
            Self::Time(time) | Self::Now(time) => {
                time.map(Timestamp::as_microsecond).serialize(json)
            }
            Self::Records(_, records) if records.is_empty() => json.serialize_none(),
            Self::Records(_, records) => records.serialize(json),
        }
    }
}

impl Columns for SqliteRow {
    fn bool(&self, index: usize) -> Result<Option<bool>> {
        self.try_get_unchecked(index)
    }

    fn int(&self, index: usize) -> Result<Option<i64>> {
        self.try_get_unchecked(index)
    }

    fn text(&self, index: usize) -> Result<Option<&str>> {
        self.try_get_unchecked(index)
    }

    fn uuid(&self, index: usize) -> Result<Option<Uuid>> {
        self.try_get_unchecked(index)
    }

    fn micros(&self, index: usize) -> Result<Option<i64>> {
        self.int(index)
    }
}
