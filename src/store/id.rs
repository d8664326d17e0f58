//! An [`Id`] binds in the application's own queries as a [`Uuid`] does.

use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::{Database, Decode, Encode, Type};
use uuid::Uuid;

use crate::machine::Id;

impl<W, DB: Database> Type<DB> for Id<W>
where
    Uuid: Type<DB>,
{
    fn type_info() -> DB::TypeInfo {
        Uuid::type_info()
    }

    fn compatible(other: &DB::TypeInfo) -> bool {
        Uuid::compatible(other)
    }
}

impl<'q, W, DB: Database> Encode<'q, DB> for Id<W>
where
    Uuid: Encode<'q, DB>,
{
    fn encode_by_ref(&self, buffer: &mut DB::ArgumentBuffer) -> Result<IsNull, BoxDynError> {
        self.uuid().encode(buffer)
    }
}

impl<'r, W, DB: Database> Decode<'r, DB> for Id<W>
where
    Uuid: Decode<'r, DB>,
{
    fn decode(value: DB::ValueRef<'r>) -> Result<Self, BoxDynError> {
        Uuid::decode(value).map(Self::from)
    }
}

#[cfg(feature = "postgres")]
impl<W> sqlx::postgres::PgHasArrayType for Id<W> {
    fn array_type_info() -> sqlx::postgres::PgTypeInfo {
        Uuid::array_type_info()
    }
}
