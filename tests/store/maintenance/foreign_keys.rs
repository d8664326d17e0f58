//! Purging beside the application's tables that point at instances.

use std::time::Duration;

use statewise::maintenance::{Obstacle, Purge};

use super::editions::first::{self, AnyFirst};
use super::editions::paid;
use crate::database::Database;

on_both_databases![
    every_kind_of_foreign_key_protects_its_instance,
    a_row_that_is_being_inserted_protects_its_instance,
];

async fn create_table(db: &Database, name: &str, target: &str) {
    let uuid = if db.is_postgres() { "uuid" } else { "BLOB" };
    db.execute(&format!(
        "CREATE TABLE {name} (\"claim id\" {uuid}, workflow text DEFAULT 'claim', \
         FOREIGN KEY (\"claim id\", workflow) REFERENCES statewise_instances {target})"
    ))
    .await;
}

fn insert(db: &Database, table: &str, id: first::Id) -> String {
    format!("INSERT INTO {table} (\"claim id\") VALUES ({})", db.literal(id))
}

async fn every_kind_of_foreign_key_protects_its_instance(db: Database) {
    let tables = [
        ("plain", "(id, workflow)"),
        ("\"it's \"\"odd\"\"\"", ""),
        ("cascading", "(id, workflow) ON DELETE CASCADE"),
        ("nulling", "(id, workflow) ON DELETE SET NULL"),
        ("deferring", "(id, workflow) DEFERRABLE INITIALLY DEFERRED"),
    ];
    let mut ids = Vec::new();
    for (table, target) in tables {
        create_table(&db, table, target).await;
        let id = paid(&db.store).await;
        db.execute(&insert(&db, table, id)).await;
        ids.push(id);
    }
    paid(&db.store).await;

    let mut tx = db.begin().await;
    let report = db.store.purge_finished::<AnyFirst>(Duration::ZERO).within(tx.get());
    let report = report.await.unwrap();
    assert_eq!((report.changed, report.groups.len()), (1, 5), "{report}");
    let obstacle = Obstacle::ForeignKey { table: "cascading".into() };
    assert_eq!(db.store.purge(ids[2]).within(tx.get()).await.unwrap(), Purge::Skipped(obstacle));
    // The transaction is still good: the application can let go, and purge.
    tx.execute("DELETE FROM plain").await;
    assert_eq!(db.store.purge(ids[0]).within(tx.get()).await.unwrap(), Purge::Done);
    tx.commit().await;

    assert_eq!(db.count("statewise_instances").await, 4);
    for (table, _) in &tables[1..] {
        assert_eq!(db.count(&format!("{table} WHERE \"claim id\" IS NOT NULL")).await, 1);
    }
}

async fn a_row_that_is_being_inserted_protects_its_instance(db: Database) {
    create_table(&db, "receipts", "ON DELETE CASCADE").await;
    let id = paid(&db.store).await;
    let mut tx = db.begin().await;
    tx.execute(&insert(&db, "receipts", id)).await;

    let mut purge = db.store.purge(id).into_future();
    let early = tokio::time::timeout(Duration::from_millis(200), &mut purge).await;
    assert!(early.is_err(), "it did not wait: {early:?}");
    tx.commit().await;
    assert!(matches!(purge.await.unwrap(), Purge::Skipped(Obstacle::ForeignKey { .. })));
    assert_eq!(db.count("receipts").await, 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL, which scripts/test provides"]
async fn a_table_that_the_role_cannot_read_protects_every_instance() {
    let db = Database::postgres().await;
    create_table(&db, "receipts", "ON DELETE CASCADE").await;
    let id = paid(&db.store).await;
    db.execute(&insert(&db, "receipts", id)).await;

    let role = format!("role_{}", id.uuid().simple());
    let mut tx = db.begin().await;
    tx.execute(&format!(
        "CREATE ROLE {role}; GRANT ALL ON ALL TABLES IN SCHEMA public TO {role}; \
         ALTER TABLE receipts ENABLE ROW LEVEL SECURITY; SET LOCAL ROLE {role}"
    ))
    .await;
    let purge = db.store.purge(id).within(tx.get()).await.unwrap();
    assert_eq!(purge, Purge::Skipped(Obstacle::ForeignKey { table: "receipts".into() }));
    tx.execute("SELECT 1").await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL, which scripts/test provides"]
async fn a_row_newer_than_the_snapshot_is_not_cascaded_away() {
    let db = Database::postgres().await;
    create_table(&db, "receipts", "ON DELETE CASCADE").await;
    let id = paid(&db.store).await;
    let mut tx = db.begin().await;
    tx.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT FROM receipts").await;
    db.execute(&insert(&db, "receipts", id)).await;

    let purge = db.store.purge(id).within(tx.get()).await;
    assert!(matches!(purge, Err(statewise::Error::RestartTransaction(_))), "{purge:?}");
    tx.rollback().await;
    assert_eq!((db.count("receipts").await, db.count("statewise_instances").await), (1, 1));
}
