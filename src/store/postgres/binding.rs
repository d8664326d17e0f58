//! Values in PostgreSQL's binary format.
//!
//! sqlx's encoder for composite types looks up a type for every field, which cost a quarter of
//! the client's time. So arrays of records are written here.

use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::types::Oid;
use sqlx::postgres::{PgArgumentBuffer, PgArguments, PgRow, PgTypeInfo};
use sqlx::{Arguments, Encode, Postgres, Result, Row, Type};
use uuid::Uuid;

use crate::store::backend::{Columns, Value};

/// Inside an array or a record, the server checks only the numbers of built-in types.
const OUR_TYPE: u32 = 0;

/// PostgreSQL counts microseconds from the year 2000.
const EPOCH: i64 = 946_684_800_000_000;

/// Its times begin in 4714 BC, later than those of jiff.
const EARLIEST: i64 = -211_813_488_000_000_000;

pub(super) fn arguments(values: &[Value<'_>]) -> Result<PgArguments, BoxDynError> {
    let mut arguments = PgArguments::default();
    values.iter().try_for_each(|value| arguments.add(value))?;
    Ok(arguments)
}

impl Encode<'_, Postgres> for Value<'_> {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        write(self, buffer)
    }

    fn produces(&self) -> Option<PgTypeInfo> {
        Some(match self {
            Self::Records(name, _) => PgTypeInfo::array_of(name),
            built_in => PgTypeInfo::with_oid(Oid(type_number(built_in))),
        })
    }
}

// sqlx asks for a type, but each value says which it `produces`.
impl Type<Postgres> for Value<'_> {
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::with_name("unknown")
    }
}

fn type_number(value: &Value<'_>) -> u32 {
    match value {
        Value::Bool(_) => 16,
        Value::Int(_) => 20,
        Value::Text(_) => 25,
        Value::Json(_) => 114,
        Value::Time(_) | Value::Now(_) => 1184,
        Value::Uuid(_) => 2950,
        Value::Records(..) => OUR_TYPE,
    }
}

fn write(value: &Value<'_>, out: &mut Vec<u8>) -> Result<IsNull, BoxDynError> {
    match value {
        Value::Bool(Some(value)) => out.push(u8::from(*value)),
        Value::Int(Some(value)) => out.extend(value.to_be_bytes()),
        Value::Text(Some(text)) | Value::Json(text) => out.extend_from_slice(text.as_bytes()),
        Value::Uuid(Some(value)) => out.extend(value.into_bytes()),
        Value::Time(Some(time)) | Value::Now(Some(time)) => {
            out.extend((time.as_microsecond() - EPOCH).max(EARLIEST).to_be_bytes());
        }
        Value::Records(_, records) if !records.is_empty() => {
            // One dimension, no nulls, the type of the elements, the length and the first index.
            let header = [1, 0, OUR_TYPE, records.len().try_into()?, 1];
            out.extend(header.map(u32::to_be_bytes).as_flattened());
            for fields in records {
                with_length(out, |out| write_record(fields, out))?;
            }
        }
        _ => return Ok(IsNull::Yes),
    }
    Ok(IsNull::No)
}

fn write_record(fields: &[Value<'_>], out: &mut Vec<u8>) -> Result<IsNull, BoxDynError> {
    out.extend(u32::try_from(fields.len())?.to_be_bytes());
    for field in fields {
        out.extend(type_number(field).to_be_bytes());
        with_length(out, |out| write(field, out))?;
    }
    Ok(IsNull::No)
}

/// Writes a value after its length, which is -1 for null.
fn with_length(
    out: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> Result<IsNull, BoxDynError>,
) -> Result<(), BoxDynError> {
    out.extend((-1_i32).to_be_bytes());
    let start = out.len();
    if !write(out)?.is_null() {
        let length = i32::try_from(out.len() - start)?;
        out[start - 4..start].copy_from_slice(&length.to_be_bytes());
    }
    Ok(())
}

// The statements fix each column's type. JSON is sent as its text, and a time as its number.
impl Columns for PgRow {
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
        Ok(self.int(index)?.map(|micros| micros.saturating_add(EPOCH)))
    }
}
