//! Connecting, and creating the tables.

use std::error::Error as _;

use sqlx::SqlSafeStr;
use sqlx::migrate::{Migration, MigrationType, Migrator};
use statewise::{Dialect, Error, Store};

use crate::checks::race;
use crate::database::Database;
use crate::tickets::{self, AnyTicket, new_ticket, note};

on_both_databases![
    many_processes_migrate_at_once,
    migrating_again_keeps_what_is_stored,
    the_applications_own_migrations_run_before_and_after,
    the_plain_sql_makes_the_same_tables,
    missing_tables_say_what_to_do,
    newer_tables_say_what_to_do,
    a_failed_migration_leaves_nothing_behind,
    tables_that_vanish_under_a_running_store_say_what_to_do,
];

async fn without_tables(db: &Database) -> Database {
    Database::empty(db.store.dialect()).await
}

async fn many_processes_migrate_at_once(db: Database) {
    for _ in 0..3 {
        let db = without_tables(&db).await;
        let start = |url: String| async move {
            let store = Store::connect(&url).await?;
            store.migrate().await?;
            store.save(new_ticket()).await
        };
        for started in race((0..8).map(|_| start(db.url.clone()))).await {
            started.unwrap();
        }
        assert_eq!(db.count("statewise_format").await, 1);
    }
}

async fn migrating_again_keeps_what_is_stored(db: Database) {
    let id = tickets::open(&db.store).await;
    db.with_pool_of(1).await.migrate().await.unwrap();
    db.store.load_any(id).await.unwrap();
}

async fn the_applications_own_migrations_run_before_and_after(db: Database) {
    let db = without_tables(&db).await;
    let scripts = ["CREATE TABLE users (name text)", "CREATE TABLE teams (name text)"];
    for count in 1..=2 {
        let migration = |(version, sql): (i64, &'static str)| {
            Migration::new(version, "".into(), MigrationType::Simple, sql.into_sql_str(), false)
        };
        let ours = Migrator::with_migrations((1..=count).zip(scripts).map(migration).collect());
        with_pool!(db.store, |pool| ours.run(pool).await.unwrap());
        db.store.migrate().await.unwrap();
        assert_eq!(db.count("_sqlx_migrations").await, count);
    }
    tickets::open(&db.store).await;
}

async fn the_plain_sql_makes_the_same_tables(db: Database) {
    let db = without_tables(&db).await;
    for script in Store::schema(db.store.dialect()) {
        db.execute(script).await;
    }
    let id = tickets::open(&db.store).await;
    db.store.migrate().await.unwrap();
    db.store.deliver(id, note("hello")).await.unwrap();
}

async fn missing_tables_say_what_to_do(db: Database) {
    let db = without_tables(&db).await;
    let error = db.store.save(new_ticket()).await.unwrap_err();
    assert!(matches!(error, Error::NotMigrated) && error.to_string().contains("Store::migrate"));
    assert_fails!(db.store.counts::<AnyTicket>(), Error::NotMigrated);

    let mut tx = db.begin().await;
    assert_fails!(db.store.save(new_ticket()).within(tx.get()), Error::NotMigrated);
    tx.execute("SELECT 1").await;
    tx.commit().await;

    db.other_process().await.migrate().await.unwrap();
    tickets::open(&db.store).await;
}

async fn newer_tables_say_what_to_do(db: Database) {
    db.execute("UPDATE statewise_format SET version = 99").await;
    let store = db.other_process().await;
    assert_fails!(store.save(new_ticket()), Error::NewerSchema { found: 99, .. });
    let error = store.migrate().await.unwrap_err();
    assert!(error.to_string().ends_with("upgrade statewise"), "{error}");
}

async fn a_failed_migration_leaves_nothing_behind(db: Database) {
    let db = without_tables(&db).await;
    db.execute("CREATE TABLE statewise_outbox (name text)").await;
    assert_fails!(db.store.migrate(), Error::Database(_));
    db.execute("DROP TABLE statewise_outbox").await;
    db.other_process().await.migrate().await.unwrap();
    tickets::open(&db.store).await;
}

#[tokio::test]
async fn a_sqlite_file_has_a_write_ahead_log_that_is_synced_at_each_commit() {
    let db = Database::sqlite().await;
    assert_eq!(db.count("pragma_journal_mode WHERE journal_mode = 'wal'").await, 1);
    assert_eq!(db.count("pragma_synchronous WHERE synchronous >= 2").await, 1);
}

#[tokio::test]
async fn a_database_in_memory_is_private_and_outlives_its_connections() {
    let store = Store::connect("sqlite::memory:").await.unwrap();
    store.migrate().await.unwrap();
    let ids = tickets::open_many(&store, 50).await;
    store.pool::<sqlx::Sqlite>().unwrap().acquire().await.unwrap().close().await.unwrap();
    for outcome in race(ids.into_iter().map(|id| store.deliver(id, note("hello")))).await {
        outcome.unwrap();
    }
    let other = Store::connect("sqlite::memory:").await.unwrap();
    assert_fails!(other.counts::<AnyTicket>(), Error::NotMigrated);
}

#[tokio::test]
async fn a_malformed_url_is_refused_without_showing_its_password() {
    let urls = [
        "mysql://user:hunter2@127.0.0.1/shop",
        "user:hunter2@127.0.0.1/shop",
        "postgres://user:hunter2@127.0.0.1:port/shop",
        "postgres://user:hunter2@127.0.0.1/shop?sslmode=sometimes",
        "sqlite::memory:?password=hunter2",
    ];
    for url in urls {
        let error = Store::connect(url).await.unwrap_err();
        assert!(!error.is_retryable() && !shown(&error).contains("hunter2"), "{error:?}");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL, which scripts/test provides"]
async fn nothing_shows_the_password_of_a_connection() {
    let db = Database::empty(Dialect::Postgres).await;
    let password = db.url.split([':', '@']).nth(2).unwrap();
    let worker = statewise::Worker::new(&db.store);
    let debug = format!("{:?} {:?} {worker:?}", db.store, db.store.counts::<AnyTicket>());
    assert!(!debug.contains(password));

    for url in [db.url.replace(password, "hunter2"), format!("{}_absent", db.url)] {
        let text = shown(&Store::connect(&url).await.unwrap_err());
        assert!(!text.contains(password) && !text.contains("hunter2"));
    }
}

/// All that a log might print of an error.
fn shown(error: &Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.fold(format!("{error} {error:?}"), |text, cause| format!("{text} {cause} {cause:?}"))
}

async fn tables_that_vanish_under_a_running_store_say_what_to_do(db: Database) {
    tickets::open(&db.store).await;
    db.execute("ALTER TABLE statewise_outbox RENAME TO elsewhere").await;
    assert_fails!(db.store.counts::<AnyTicket>(), Error::NotMigrated);
}
