//! Values in PostgreSQL's binary format.

use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::postgres::types::{Oid, PgRecordEncoder};
use sqlx::postgres::{PgArgumentBuffer, PgArguments, PgRow, PgTypeInfo};
use sqlx::{Arguments, Encode, Postgres, Result, Row, Type};
use uuid::Uuid;

use crate::store::backend::{Columns, Value};

const JSON: Oid = Oid(114);
const TIMESTAMPTZ: Oid = Oid(1184);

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
        fn encode<'q>(
            value: impl Encode<'q, Postgres>,
            buffer: &mut PgArgumentBuffer,
        ) -> Result<IsNull, BoxDynError> {
            value.encode(buffer)
        }

        match self {
            Self::Bool(value) => encode(*value, buffer),
            Self::Int(value) => encode(*value, buffer),
            Self::Text(value) => encode(value.as_deref(), buffer),
            Self::Json(value) => encode(&**value, buffer),
            Self::Uuid(value) => encode(*value, buffer),
            Self::Time(time) | Self::Now(time) => {
                encode(time.map(|time| (time.as_microsecond() - EPOCH).max(EARLIEST)), buffer)
            }
            Self::Records(_, records) if records.is_empty() => Ok(IsNull::Yes),
            Self::Records(name, records) => {
                let records: Vec<_> =
                    records.iter().map(|fields| Composite(name, fields)).collect();
                encode(records, buffer)
            }
        }
    }

    fn produces(&self) -> Option<PgTypeInfo> {
        Some(match self {
            Self::Bool(_) => <bool as Type<Postgres>>::type_info(),
            Self::Int(_) => <i64 as Type<Postgres>>::type_info(),
            Self::Text(_) => <str as Type<Postgres>>::type_info(),
            Self::Json(_) => PgTypeInfo::with_oid(JSON),
            Self::Uuid(_) => <Uuid as Type<Postgres>>::type_info(),
            Self::Time(_) | Self::Now(_) => PgTypeInfo::with_oid(TIMESTAMPTZ),
            Self::Records(name, _) => PgTypeInfo::array_of(name),
        })
    }
}

/// The fields of the named composite type.
struct Composite<'a>(&'static str, &'a [Value<'a>]);

impl Encode<'_, Postgres> for Composite<'_> {
    fn encode_by_ref(&self, buffer: &mut PgArgumentBuffer) -> Result<IsNull, BoxDynError> {
        let mut record = PgRecordEncoder::new(buffer);
        self.1.iter().try_for_each(|field| record.encode(field).map(drop))?;
        record.finish();
        Ok(IsNull::No)
    }

    fn produces(&self) -> Option<PgTypeInfo> {
        Some(PgTypeInfo::with_name(self.0))
    }
}

// sqlx asks for a type, but each value says which it `produces`.

impl Type<Postgres> for Value<'_> {
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::with_name("unknown")
    }
}

impl Type<Postgres> for Composite<'_> {
    fn type_info() -> PgTypeInfo {
        PgTypeInfo::with_name("record")
    }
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
