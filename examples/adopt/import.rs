//! The first road: the records move into the store.

use serde_json::json;
use sqlx::SqlitePool;
use statewise::maintenance::{Adoption, Legacy};
use statewise::{Error, Store, Timestamp, Uuid};

use crate::returns::rma::AnyRma;

/// The team's table, as years of use have left it.
pub const LEGACY_TABLE: &str = "
    CREATE TABLE returns (
        id INTEGER PRIMARY KEY, status TEXT, cents INTEGER, refund_id TEXT, days_ago INTEGER
    );
    INSERT INTO returns VALUES
        (1, 'submitted',   1200, NULL,   2),
        (2, 'SUBMITTED',    800, NULL,   45),
        (3, ' Submitted ', 4999, NULL,   9),
        (4, 'refunded',    1500, 're-4', 300),
        (5, 'cancelled',    700, NULL,   120),
        (6, 'on hold',      300, NULL,   12),
        (7, 'refunded',    2500, NULL,   700),
        (8, 'draft',        -50, NULL,   1)";

type Record = (u32, String, i64, Option<String>, i64);

/// Imports a page of the table. It can be run any number of times.
pub async fn import(store: &Store, pool: &SqlitePool, after: u32) -> Result<Adoption, Error> {
    let records: Vec<Record> = sqlx::query_as(
        "SELECT id, status, cents, refund_id, unixepoch() - days_ago * 86400 FROM returns
         WHERE id > $1 ORDER BY id LIMIT 10000",
    )
    .bind(after)
    .fetch_all(pool)
    .await?;
    store.adopt::<AnyRma>(records.into_iter().map(legacy)).actor("migration").await
}

fn legacy((id, status, cents, refund_id, changed_at): Record) -> Legacy {
    // Given as JSON, a negative amount is reported with its record instead of failing a cast.
    let data = json!({ "number": format!("R-{id}"), "cents": cents });
    Legacy::new(Uuid::from_u128(id.into()), status, data)
        .field("refund_id", refund_id)
        .entered_at(Timestamp::from_second(changed_at).ok())
}
