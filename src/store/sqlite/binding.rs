//! Values as SQLite takes them.
//!
//! It has no arrays. So a list of records becomes a `VALUES` clause, and the lists inside a record
//! become JSON, which is several times slower to take apart, after their first element.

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

/// Most changes have one of each of these, so the first is bound field by field, but for its number.
const SPREAD: [(&str, usize); 2] = [("statewise_entry", 14), ("statewise_message", 9)];

static NULL: Value<'static> = Value::Int(None);

pub(super) fn bind(
    sql: SqlStr,
    values: &[Value<'_>],
) -> Result<(SqlStr, SqliteArguments), BoxDynError> {
    let mut arguments = SqliteArguments::default();
    let [Value::Records(_, records), others @ ..] = values else {
        values.iter().try_for_each(|value| add(value, &mut arguments))?;
        return Ok((sql, arguments));
    };
    records.iter().flatten().try_for_each(|value| add(value, &mut arguments))?;
    // Each length is a statement to prepare, so rows of nulls fill the list to one of few lengths.
    let (width, rows) = (arguments.len() / records.len().max(1), records.len().next_power_of_two());
    let nulls = std::iter::repeat_n(&NULL, width * (rows - records.len()));
    nulls.chain(others).try_for_each(|value| add(value, &mut arguments))?;
    let row = format!("({})", vec!["?"; width].join(","));
    let sql = sql.as_str().replacen(RECORDS, &format!("VALUES {}", vec![&*row; rows].join(",")), 1);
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
        Value::Records(name, records) => {
            let mut rest = records.iter();
            if let Some(&(_, width)) = SPREAD.iter().find(|(spread, _)| spread == name) {
                let first = rest.next().map_or(&[][..], Vec::as_slice);
                (1..width).try_for_each(|at| add(first.get(at).unwrap_or(&NULL), arguments))?;
            }
            let rest = Some(rest.as_slice()).filter(|rest| !rest.is_empty());
            arguments.add(rest.map(serde_json::to_string).transpose()?)
        }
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
