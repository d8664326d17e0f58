//! A SQLite file that cannot be written.

use sqlx::sqlite::{SqliteConnectOptions, SqlitePool};
use statewise::{EntryKind, Error, Store};

use crate::database::Database;
use crate::tickets::{self, note, notes};

/// Delivers a large note through a store that cannot write it, then through one that can.
async fn refusal(restrict: fn(SqliteConnectOptions) -> SqliteConnectOptions) -> Error {
    let db = Database::sqlite().await;
    let id = tickets::open(&db.store).await;
    let options = restrict(db.url.parse().unwrap());
    let restricted = Store::from(SqlitePool::connect_with(options).await.unwrap());
    let deliver = |store: &Store| store.deliver(id, note("x".repeat(100_000))).key("evt");

    let error = deliver(&restricted).await.unwrap_err();
    assert!(notes(&restricted, id).await.is_empty());
    assert_eq!((db.count("statewise_history").await, db.count("statewise_outbox").await), (1, 0));
    assert_eq!(deliver(&db.store).await.unwrap().kind(), EntryKind::Applied);
    error
}

#[tokio::test]
async fn a_full_database_says_so_writes_nothing_and_can_still_be_read() {
    let error = refusal(|options| options.pragma("max_page_count", "1")).await;
    assert!(error.to_string().contains("full"), "{error}");
}

#[tokio::test]
async fn a_read_only_file_says_so_writes_nothing_and_can_still_be_read() {
    let error = refusal(|options| options.read_only(true)).await;
    assert!(error.to_string().contains("readonly"), "{error}");
}
