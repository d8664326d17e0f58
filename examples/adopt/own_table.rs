//! The other road: the state stays in the application's own table.
//!
//! The compiler still checks the transitions, and loading still checks the row. History, the
//! outbox, deadlines and keys are then the application's business.

use std::error::Error;

use sqlx::query::Query;
use sqlx::sqlite::SqliteArguments;
use sqlx::{Sqlite, SqlitePool};
use statewise::{Instance, Row, Workflow};

use crate::returns::rma::{AnyRma, Id};

pub const OWN_TABLE: &str = "CREATE TABLE own_returns (
    id BLOB PRIMARY KEY, version INTEGER, revision INTEGER, status TEXT, status_data TEXT, data TEXT
)";

type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub async fn load<I: Instance<Workflow = AnyRma>>(pool: &SqlitePool, id: Id) -> Result<I> {
    let select =
        "SELECT version, revision, status, status_data, data FROM own_returns WHERE id = $1";
    let (version, revision, state, state_data, data) =
        sqlx::query_as(select).bind(id).fetch_one(pool).await?;
    let (workflow, id) = (AnyRma::GRAPH.name.to_owned(), id.uuid());
    Ok(I::from_row(&Row { workflow, id, version, revision, state, state_data, data })?)
}

pub async fn insert(pool: &SqlitePool, new: impl Instance<Workflow = AnyRma>) -> Result<()> {
    let insert = "INSERT INTO own_returns VALUES ($1, $2, $3, $4, $5, $6)";
    bound(insert, new.to_row()?)?.execute(pool).await?;
    Ok(())
}

/// Stores a loaded value, unless someone else has written since. Load it again to go on.
pub async fn update(pool: &SqlitePool, instance: impl Instance<Workflow = AnyRma>) -> Result<()> {
    let update = "UPDATE own_returns
        SET version = $2, revision = $3, status = $4, status_data = $5, data = $6
        WHERE id = $1 AND version = $7";
    let row = instance.to_row()?;
    let loaded_version = i64::try_from(row.version - instance.unsaved_events().count() as u64)?;
    let written = bound(update, row)?.bind(loaded_version).execute(pool).await?;
    if written.rows_affected() == 1 { Ok(()) } else { Err("someone else wrote first".into()) }
}

fn bound(sql: &'static str, row: Row) -> Result<Query<'static, Sqlite, SqliteArguments>> {
    let query = sqlx::query(sql).bind(row.id).bind(i64::try_from(row.version)?).bind(row.revision);
    Ok(query.bind(row.state).bind(row.state_data).bind(row.data))
}
