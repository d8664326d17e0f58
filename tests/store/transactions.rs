//! Calls inside the application's own transaction, and its own tables beside ours.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use futures_util::FutureExt;
use statewise::{Creation, EntryKind, Error, Store};

use crate::database::{Database, Tx, soon};
use crate::tickets::{self, Event, Open, Ticket, new_ticket, note, numbered};

on_both_databases![
    a_write_commits_with_the_transaction,
    a_rollback_takes_the_row_the_messages_and_the_keys_with_it,
    a_value_from_a_rolled_back_transaction_is_never_saved,
    no_refusal_spoils_the_transaction,
    a_reference_taken_while_the_transaction_waits_leaves_it_usable,
    a_race_lost_in_a_transaction_is_decided_again,
    a_stale_snapshot_says_to_restart_the_transaction,
    a_panicking_hook_reaches_the_caller_and_writes_nothing,
    a_connection_to_the_other_database_is_refused,
    the_application_joins_to_instances_and_points_a_foreign_key_at_them,
    a_job_that_writes_waits_for_a_rival_that_is_writing,
    a_job_that_only_reads_keeps_no_writer_waiting,
];

async fn a_write_commits_with_the_transaction(db: Database) {
    let mut tx = db.begin().await;
    let id = db.store.save(numbered("acme", 1)).within(tx.get()).await.unwrap().id();
    db.store.deliver(tickets::by_number(1), Event::Assign).within(tx.get()).await.unwrap();
    assert_eq!(db.store.history(id).within(tx.get()).await.unwrap().len(), 2);
    let listed = db.store.list::<tickets::AnyTicket>().within(tx.get()).await.unwrap();
    assert_eq!(listed.items.len(), 1);
    assert_fails!(db.store.load_any(id), Error::NotFound { .. });
    tx.commit().await;
    assert_eq!(db.store.load_any(id).await.unwrap().state_name(), "Assigned");
}

async fn a_rollback_takes_the_row_the_messages_and_the_keys_with_it(db: Database) {
    let id = tickets::open(&db.store).await;
    let mut tx = db.begin().await;
    db.store.create(numbered("acme", 1).assign(), "cart").within(tx.get()).await.unwrap();
    db.store.deliver(id, Event::Assign).key("evt").within(tx.get()).await.unwrap();
    tx.rollback().await;

    assert_eq!((db.count("statewise_history").await, db.count("statewise_outbox").await), (1, 0));
    assert!(matches!(db.store.create(numbered("acme", 1), "cart").await, Ok(Creation::New(_))));
    let again = db.store.deliver(id, Event::Assign).key("evt").await.unwrap();
    assert_eq!(again.kind(), EntryKind::Applied);
}

async fn a_value_from_a_rolled_back_transaction_is_never_saved(db: Database) {
    let ticket = db.store.save(new_ticket()).await.unwrap();
    let id = ticket.id();
    let mut tx = db.begin().await;
    let moved = db.store.save(ticket.assign()).within(tx.get()).await.unwrap();
    let born = db.store.save(new_ticket()).within(tx.get()).await.unwrap();
    tx.rollback().await;

    // Someone else now writes the very version and state that the value carries.
    db.store.deliver(id, Event::Assign).await.unwrap();
    assert_fails!(db.store.save(moved.close()), Error::Conflict { .. });
    assert_fails!(db.store.save(born.assign()), Error::Conflict { .. });
    assert_eq!(db.count("statewise_history").await, 2);
}

async fn no_refusal_spoils_the_transaction(db: Database) {
    let store = &db.store;
    let stale = store.save(new_ticket()).await.unwrap();
    let id = stale.id();
    store.deliver(id, note("first")).key("evt").await.unwrap();
    store.create(numbered("acme", 1), "cart").await.unwrap();
    let twin = Ticket::with_id(id, tickets::Data::default());

    let mut tx = db.begin().await;
    store.deliver(id, note("before")).within(tx.get()).await.unwrap();
    assert_fails!(store.save(stale.assign()).within(tx.get()), Error::Conflict { .. });
    assert_fails!(store.save(twin).within(tx.get()), Error::Conflict { .. });
    assert_fails!(store.save(numbered("acme", 1)).within(tx.get()), Error::ReferenceTaken { .. });
    let other_data = store.create(numbered("acme", 2), "cart");
    assert_fails!(other_data.within(tx.get()), Error::KeyReused { .. });
    let other_payload = store.deliver(id, note("second")).key("evt");
    assert_fails!(other_payload.within(tx.get()), Error::KeyReused { .. });
    store.deliver(id, note("after")).within(tx.get()).await.unwrap();
    tx.commit().await;
    assert_eq!(tickets::notes(store, id).await, ["first", "before", "after"]);
}

async fn a_reference_taken_while_the_transaction_waits_leaves_it_usable(db: Database) {
    let (mut rival, mut tx) = (db.begin().await, read_committed(&db).await);
    db.store.save(numbered("acme", 1)).within(rival.get()).await.unwrap();
    let lost = behind(rival, db.store.save(numbered("acme", 1).assign()).within(tx.get()));
    assert_fails!(lost, Error::ReferenceTaken { field: "number", .. });
    db.store.save(numbered("acme", 2)).within(tx.get()).await.unwrap();
    tx.commit().await;
    assert_eq!((db.count("statewise_instances").await, db.count("statewise_outbox").await), (2, 0));
}

async fn a_race_lost_in_a_transaction_is_decided_again(db: Database) {
    let id = tickets::open(&db.store).await;
    let (mut rival, mut tx) = (db.begin().await, read_committed(&db).await);
    db.store.deliver(id, note("first")).within(rival.get()).await.unwrap();
    behind(rival, db.store.deliver(id, note("second")).within(tx.get())).await.unwrap();
    tx.commit().await;
    assert_eq!(tickets::notes(&db.store, id).await, ["first", "second"]);
}

/// A transaction that can go on after losing a race, whatever the server's default is.
async fn read_committed(db: &Database) -> Tx {
    let mut tx = db.begin().await;
    if db.is_postgres() {
        tx.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED").await;
    }
    tx
}

/// Runs a call that must wait for a rival's transaction, which then commits.
async fn behind<T>(rival: Tx, call: impl IntoFuture<Output = T>) -> T {
    let mut call = std::pin::pin!(call.into_future());
    let early = tokio::time::timeout(Duration::from_millis(100), &mut call).await;
    assert!(early.is_err(), "the call did not wait for the rival");
    rival.commit().await;
    call.await
}

async fn a_stale_snapshot_says_to_restart_the_transaction(db: Database) {
    let id = tickets::open(&db.store).await;
    for call in 0..3 {
        let mut tx = db.begin().await;
        if db.is_postgres() {
            tx.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ").await;
        }
        let ticket: Ticket<Open> = db.store.load(id).within(tx.get()).await.unwrap();
        db.store.deliver(id, note("rival")).await.unwrap();
        db.store.save(numbered("acme", call)).await.unwrap();
        let error = match call {
            0 => db.store.save(ticket.assign()).within(tx.get()).await.unwrap_err(),
            1 => db.store.deliver(id, Event::Assign).within(tx.get()).await.unwrap_err(),
            _ => db.store.save(numbered("acme", call)).within(tx.get()).await.unwrap_err(),
        };
        assert!(matches!(error, Error::RestartTransaction(_)) && error.is_retryable(), "{error}");
        tx.rollback().await;
    }
}

async fn a_panicking_hook_reaches_the_caller_and_writes_nothing(db: Database) {
    let id = tickets::open(&db.store).await;
    let panicking = || db.store.deliver(id, note(tickets::PANICS)).key("evt");
    assert!(tokio::spawn(panicking().into_future()).await.unwrap_err().is_panic());
    let mut tx = db.begin().await;
    let within = AssertUnwindSafe(panicking().within(tx.get()).into_future());
    assert!(within.catch_unwind().await.is_err());
    tx.commit().await;

    assert_eq!((db.count("statewise_history").await, db.count("statewise_outbox").await), (1, 0));
    let next = db.store.deliver(id, note("calm")).key("evt").await.unwrap();
    assert_eq!(next.kind(), EntryKind::Applied);
}

async fn a_connection_to_the_other_database_is_refused(db: Database) {
    let memory = Store::connect("sqlite::memory:").await.unwrap();
    let mut tx = Tx::on(&memory).await;
    let error = db.store.save(new_ticket()).within(tx.get()).await.unwrap_err();
    // Another SQLite database is of the right kind, but has no tables.
    let expected = if db.is_postgres() { Error::WrongDatabase } else { Error::NotMigrated };
    assert_eq!(error.to_string(), expected.to_string());
}

async fn the_application_joins_to_instances_and_points_a_foreign_key_at_them(db: Database) {
    let uuid = if db.is_postgres() { "uuid" } else { "BLOB" };
    db.execute(&format!(
        "CREATE TABLE attachments (ticket {uuid}, workflow text DEFAULT 'ticket', \
         FOREIGN KEY (ticket, workflow) REFERENCES statewise_instances (id, workflow))"
    ))
    .await;
    let id = tickets::open(&db.store).await;
    let found: (tickets::Id, String, i64) = with_pool!(db.store, |pool| {
        let attach = |id| sqlx::query("INSERT INTO attachments (ticket) VALUES ($1)").bind(id);
        attach(id).execute(pool).await.unwrap();
        let orphan = attach(tickets::Id::generate()).execute(pool).await.unwrap_err();
        assert!(orphan.as_database_error().unwrap().is_foreign_key_violation());
        db.store.deliver(id, Event::Assign).await.unwrap();
        let join = "SELECT i.id, i.state, i.version FROM attachments a \
                    JOIN statewise_instances i ON (i.id, i.workflow) = (a.ticket, a.workflow)";
        sqlx::query_as(join).fetch_one(pool).await.unwrap()
    });
    assert_eq!(found, (id, "Assigned".into(), 1));
}

async fn a_job_that_writes_waits_for_a_rival_that_is_writing(db: Database) {
    let (store, id) = (&db.store, tickets::open(&db.store).await);
    store.save(new_ticket().assign().close()).await.unwrap();
    db.execute("DELETE FROM statewise_outbox").await;
    let (mut rival, mut tx) = (db.begin().await, read_committed(&db).await);
    store.deliver(id, note("rival")).within(rival.get()).await.unwrap();
    // PostgreSQL locks only the rows that a job writes.
    if db.is_postgres() {
        rival.execute("LOCK statewise_history IN SHARE MODE").await;
    }
    let purge = store.purge_finished::<tickets::AnyTicket>(Duration::ZERO).within(tx.get());
    assert_eq!(behind(rival, purge).await.unwrap().changed, 1);
}

async fn a_job_that_only_reads_keeps_no_writer_waiting(db: Database) {
    let (store, id) = (&db.store, tickets::open(&db.store).await);
    let mut tx = db.begin().await;
    assert!(store.audit::<tickets::AnyTicket>().within(tx.get()).await.unwrap().is_clean());
    assert!(store.preflight::<tickets::AnyTicket>().within(tx.get()).await.unwrap().is_clean());
    soon("the write is done", store.deliver(id, note("rival")).into_future()).await.unwrap();
}

#[tokio::test]
async fn an_upgrade_takes_the_lock_of_a_sqlite_file_before_it_reads() {
    let db = Database::sqlite().await;
    let (mut rival, mut tx) = (db.begin().await, db.begin().await);
    db.store.save(new_ticket()).within(rival.get()).await.unwrap();
    let upgrade = db.store.upgrade::<tickets::AnyTicket>().within(tx.get());
    assert_eq!(behind(rival, upgrade).await.unwrap().seen, 1);
}
