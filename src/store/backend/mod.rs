//! What the store needs of a database: a connection that runs a statement.
//!
//! `postgres/` and `sqlite/` implement this with SQL files and binding, and hold no rules.

mod failure;
mod fields;
mod record;

use std::any::Any;
use std::borrow::Cow;
use std::time::Duration;

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use sqlx::SqlStr;
use uuid::Uuid;

pub(crate) use failure::{Failure, Trouble};
pub(crate) use fields::{Lookup, changes, lookups};
pub(crate) use record::{Columns, Record};

/// A connection or transaction of the application's, for [`within`](crate::Call::within).
///
/// sqlx's connections, pooled connections and transactions implement it, for both databases.
pub trait Connection: Send {
    #[doc(hidden)]
    fn link(&mut self) -> Borrowed<'_>;
}

/// Only this crate can make one, which seals [`Connection`].
pub struct Borrowed<'c>(pub(crate) &'c mut dyn Link);

/// A kind of database.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// PostgreSQL 15 or later.
    Postgres,
    /// SQLite, which is built in.
    Sqlite,
}

pub(crate) trait Pool: Any + Send + Sync {
    fn dialect(&self) -> Dialect;
    fn max_connections(&self) -> u32;
    /// Whether the application could get a connection without waiting for another to come back.
    fn has_spare(&self) -> bool;
    fn acquire(&self) -> BoxFuture<'static, Result<Box<dyn Pooled>, Failure>>;
    fn close(&self) -> BoxFuture<'_, ()>;
}

/// A connection that goes back to its pool when dropped.
pub(crate) trait Pooled: Connection {
    /// Drops the connection instead, because it may never answer again.
    fn abandon(self: Box<Self>);
}

pub(crate) trait Link: Send {
    fn dialect(&self) -> Dialect;

    /// Runs one statement to its end. On SQLite a row can arrive before its commit fails.
    fn fetch<'a>(
        &'a mut self,
        sql: SqlStr,
        values: &[Value<'_>],
    ) -> BoxFuture<'a, Result<Vec<Record>, Failure>>;

    /// Runs statements that have no parameters.
    fn script(&mut self, sql: &'static str) -> BoxFuture<'_, Result<(), Failure>>;
}

/// A statement in each dialect.
#[derive(Debug)]
pub(crate) struct Sql([&'static str; 2]);

/// A parameter. Each variant has one SQL type, null or not, so a prepared statement always fits.
#[derive(Debug, Clone)]
pub(crate) enum Value<'a> {
    Bool(Option<bool>),
    Int(Option<i64>),
    Text(Option<Cow<'a, str>>),
    Json(Cow<'a, str>),
    Uuid(Option<Uuid>),
    Time(Option<Timestamp>),
    /// The time of a manual clock, or `None` for the database's own.
    Now(Option<Timestamp>),
    /// An array of the named composite type, or what SQLite has instead. Null if empty.
    #[cfg_attr(not(feature = "postgres"), allow(dead_code, reason = "SQLite needs no name"))]
    Records(&'static str, Vec<Vec<Value<'a>>>),
}

/// A statement from `sql/`, or from `postgres/` and `sqlite/` where the dialects differ.
macro_rules! sql {
    (shared $name:literal) => {
        $crate::store::backend::sql!(@ "sql/", $name, "sql/", $name)
    };
    ($name:literal) => {
        $crate::store::backend::sql!(@ "postgres/", $name, "sqlite/", $name)
    };
    (postgres $postgres:literal, sqlite $sqlite:literal) => {
        $crate::store::backend::sql!(@ "postgres/", $postgres, "sqlite/", $sqlite)
    };
    (@ $($folder:literal, $name:literal),*) => {
        $crate::store::backend::Sql::new([$(
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/store/", $folder, $name, ".sql"))
        ),*])
    };
}
pub(crate) use sql;

impl Sql {
    /// The text for PostgreSQL, then for SQLite.
    pub const fn new(texts: [&'static str; 2]) -> Self {
        Self(texts)
    }

    pub fn text(&self, dialect: Dialect) -> &'static str {
        let Self([postgres, sqlite]) = self;
        match dialect {
            Dialect::Postgres => postgres,
            Dialect::Sqlite => sqlite,
        }
    }
}

/// A Rust value as a parameter, whether it is optional or not.
macro_rules! parameters {
    ($($type:ty => $variant:ident($convert:expr);)*) => {$(
        impl<'a> From<$type> for Value<'a> {
            fn from(value: $type) -> Self {
                Some(value).into()
            }
        }

        impl<'a> From<Option<$type>> for Value<'a> {
            fn from(value: Option<$type>) -> Self {
                Self::$variant(value.map($convert))
            }
        }
    )*};
}

parameters! {
    bool => Bool(bool::from);
    i64 => Int(i64::from);
    u32 => Int(i64::from);
    u64 => Int(|number| i64::try_from(number).unwrap_or(i64::MAX));
    usize => Int(|number| i64::try_from(number).unwrap_or(i64::MAX));
    // A thousand years: for ever, yet no overflow when the database adds it to the time.
    Duration => Int(|it| i64::try_from(it.as_micros()).unwrap_or(i64::MAX).min(1 << 55));
    &'a str => Text(Cow::Borrowed);
    String => Text(Cow::Owned);
    Uuid => Uuid(Uuid::from);
    Timestamp => Time(Timestamp::from);
}
