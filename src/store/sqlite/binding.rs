//! Values as SQLite takes them.
//!
//! It has no arrays. So a list of records becomes a `VALUES` clause, and the lists inside a record
//! become JSON, which is several times slower to take apart.

use jiff::Timestamp;
use serde::{Serialize, Serializer};
use sqlx::error::BoxDynError;
use sqlx::sqlite::{SqliteArguments, SqliteRow};
use sqlx::{Arguments, AssertSqlSafe, Result, Row, SqlSafeStr, SqlStr};
use uuid::Uuid;

use crate::store::backend::{Columns, Value};

/// Where a statement takes its first parameter, if that is a list of records. Its others are `?`,
/// since SQLite finds a numbered parameter by going through them all.
const RECORDS: &str = "{records}";

pub(super) fn bind(
    sql: SqlStr,
    values: &[Value<'_>],
) -> Result<(SqlStr, SqliteArguments), BoxDynError> {
    let mut arguments = SqliteArguments::default();
    let [Value::Records(_, records), others @ ..] = values else {
        values.iter().try_for_each(|value| add(value, &mut arguments))?;
        return Ok((sql, arguments));
    };
    // Each length is a statement to prepare, so rows of nulls fill the list to one of few lengths.
    let (width, rows) = (records.first().map_or(1, Vec::len), records.len().next_power_of_two());
    let row = format!("({})", vec!["?"; width].join(","));
    let sql = sql.as_str().replacen(RECORDS, &format!("VALUES {}", vec![&*row; rows].join(",")), 1);
    let nulls = std::iter::repeat_n(&Value::Int(None), width * (rows - records.len()));
    arguments.reserve(width * rows + others.len(), 0);
    (records.iter().flatten().chain(nulls).chain(others))
        .try_for_each(|value| add(value, &mut arguments))?;
    Ok((AssertSqlSafe(sql).into_sql_str(), arguments))
}

fn add(value: &Value<'_>, arguments: &mut SqliteArguments) -> Result<(), BoxDynError> {
    match value {
        Value::Bool(value) => arguments.add(value),
        Value::Int(value) => arguments.add(value),
        Value::Text(value) => arguments.add(value.as_deref()),
        Value::Json(value) => arguments.add(&**value),
        Value::Uuid(value) => arguments.add(value),
        Value::Time(time) => arguments.add(time.map(Timestamp::as_microsecond)),
        // The database runs in this process, so its clock is ours.
        Value::Now(time) => arguments.add(time.unwrap_or_else(Timestamp::now).as_microsecond()),
        Value::Records(_, records) if records.is_empty() => arguments.add(None::<i64>),
        Value::Records(_, records) => arguments.add(serde_json::to_string(records)?),
    }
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
