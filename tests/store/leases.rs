//! Who may work on a message, and what becomes of it when that worker dies or stalls.

use std::future::pending;
use std::time::Duration;

use statewise::{Envelope, Failure, Handled};

use crate::database::{Database, eventually};
use crate::orders::path;
use crate::post::{Desk, Event, Log, Message, drain, move_on, note, posted};

on_both_databases![
    the_message_of_a_dead_worker_waits_only_for_its_lease,
    a_lease_is_renewed_while_its_handler_runs,
    a_handler_is_cancelled_when_its_lease_is_lost,
    whatever_a_worker_says_after_losing_its_lease_changes_nothing,
    a_failure_that_cannot_be_recorded_frees_its_message_at_once,
    a_renewal_that_fails_does_not_cancel_the_handler,
    a_worker_that_is_told_to_stop_waits_for_its_handlers,
];

pub const SHORT: Duration = Duration::from_millis(900);

/// Makes every lease look as if its worker had stalled for too long.
pub async fn expire_leases(db: &Database) {
    db.execute("UPDATE statewise_outbox SET leased_until = NULL").await;
}

/// Waits until the message's lease has been renewed for longer than it first ran.
async fn outlast_the_lease(db: &Database) {
    db.execute("CREATE TABLE first_lease AS SELECT leased_until AS until FROM statewise_outbox")
        .await;
    let length = if db.is_postgres() { "interval '900 ms'" } else { "900000" };
    let renewed = format!("statewise_outbox, first_lease WHERE leased_until > until + {length}");
    eventually("the lease is renewed", async || db.count(&renewed).await == 1).await;
}

async fn the_message_of_a_dead_worker_waits_only_for_its_lease(db: Database) {
    let mut desk = Desk::new();
    let doomed = desk.worker(&db.other_process().await).lease(SHORT);
    let doomed = tokio::spawn(doomed.run_until(pending::<()>()));
    posted(&db.store, &[note(1), note(2)]).await;
    let first = desk.next().await;
    let id = first.about.id;
    doomed.abort();
    first.cancelled().await;

    let log = Log::default();
    let heir = log.worker(&db.store, |_| Ok(None)).spawn();
    eventually("another worker takes over", async || log.messages().len() == 2).await;
    heir.stop().await;
    assert_eq!(log.map(|it| (it.id, it.attempt))[0], (id, 2));
    assert_eq!(log.messages(), [note(1), note(2)]);
}

async fn a_lease_is_renewed_while_its_handler_runs(db: Database) {
    let mut desk = Desk::new();
    let worker = desk.worker(&db.store).lease(SHORT).spawn();
    posted(&db.store, &[note(1)]).await;
    let running = desk.next().await;
    outlast_the_lease(&db).await;
    assert_eq!(drain(&db.other_process().await).await, []);

    running.answer(Ok(None));
    worker.stop().await;
    assert_eq!(db.count("statewise_outbox").await, 0);
}

/// SQLite has one lock, so there whatever delays an acknowledgement delays rival claims too.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL, which scripts/test provides"]
async fn a_lease_is_renewed_while_its_acknowledgement_waits_for_a_lock() {
    let db = Database::postgres().await;
    let mut desk = Desk::new();
    let worker = desk.worker(&db.store).lease(SHORT).spawn();
    posted(&db.store, &[note(1)]).await;
    let running = desk.next().await;
    let mut tx = db.begin().await;
    tx.execute("SELECT FROM statewise_instances FOR UPDATE").await;
    running.answer(Ok(None));
    outlast_the_lease(&db).await;

    tx.commit().await;
    worker.stop().await;
    assert!(desk.is_empty());
    assert_eq!(db.count("statewise_outbox").await, 0);
}

async fn a_handler_is_cancelled_when_its_lease_is_lost(db: Database) {
    let mut desk = Desk::new();
    let worker = desk.worker(&db.store).lease(SHORT).concurrency(1).spawn();
    posted(&db.store, &[note(1)]).await;
    let running = desk.next().await;
    db.execute("UPDATE statewise_outbox SET lease = lease + 1").await;
    running.cancelled().await;
    worker.stop().await;
}

async fn whatever_a_worker_says_after_losing_its_lease_changes_nothing(db: Database) {
    let answers: [Handled<Event>; 4] = [
        Ok(None),
        Ok(Some(move_on())),
        Err(Failure::transient("down")),
        Err(Failure::permanent("no")),
    ];
    let rival = db.other_process().await;
    for answer in answers {
        let id = posted(&db.store, &[Message::Request, note(2)]).await;
        let mut desk: Desk<Envelope<Message>> = Desk::new();
        let (stalled, heir) = (desk.worker(&db.store), desk.worker(&rival));
        let stalled = tokio::spawn(async move { stalled.run_until_idle().await });
        let stale = desk.next().await;
        expire_leases(&db).await;
        let heir = tokio::spawn(async move { heir.run_until_idle().await });
        let fresh = desk.next().await;

        stale.answer(answer);
        stalled.await.unwrap().unwrap();
        assert_eq!(path(&db.store.timeline(id).await.unwrap()), ["Open", "Open"]);
        let letters = db.store.outbox(id).await.unwrap();
        assert_eq!((letters.len(), letters[0].attempts, &letters[0].error), (2, 2, &None));

        fresh.answer(Ok(None));
        desk.next().await.answer(Ok(None));
        heir.await.unwrap().unwrap();
        assert_eq!(db.count("statewise_outbox").await, 0);
    }
}

async fn a_failure_that_cannot_be_recorded_frees_its_message_at_once(db: Database) {
    let mut desk = Desk::new();
    let worker = desk.worker(&db.store).lease(Duration::from_hours(1)).spawn();
    for failure in [Failure::transient("down"), Failure::permanent("no")] {
        let id = posted(&db.store, &[Message::Offer]).await;
        let first = desk.next().await;
        // The write finds no instance, so it loses although the lease is held.
        db.execute("UPDATE statewise_instances SET workflow = 'elsewhere'").await;
        first.answer(Err(failure));
        let second = desk.next().await;
        db.execute("UPDATE statewise_instances SET workflow = 'post'").await;

        assert_eq!((second.about.message, second.about.attempt), (Message::Offer, 2));
        second.answer(Ok(None));
        eventually("it is sent", async || db.count("statewise_outbox").await == 0).await;
        assert_eq!(path(&db.store.timeline(id).await.unwrap()), ["Open", "Open"]);
    }
    worker.stop().await;
}

async fn a_renewal_that_fails_does_not_cancel_the_handler(db: Database) {
    let lease = Duration::from_secs(3);
    let mut desk = Desk::new();
    let worker = desk.worker(&db.store).lease(lease).spawn();
    posted(&db.store, &[note(1)]).await;
    let running = desk.next().await;
    // The first renewal comes after a third of the lease.
    db.execute("ALTER TABLE statewise_outbox RENAME TO elsewhere").await;
    tokio::time::sleep(lease * 2 / 5).await;
    db.execute("ALTER TABLE elsewhere RENAME TO statewise_outbox").await;

    running.answer(Ok(None));
    worker.stop().await;
    assert_eq!(db.count("statewise_outbox").await, 0);
}

async fn a_worker_that_is_told_to_stop_waits_for_its_handlers(db: Database) {
    let mut desk = Desk::new();
    let worker = desk.worker(&db.store).spawn();
    posted(&db.store, &[note(1)]).await;
    let running = desk.next().await;
    let mut stopping = Box::pin(worker.stop());
    assert!(tokio::time::timeout(Duration::from_millis(50), &mut stopping).await.is_err());
    running.answer(Ok(None));
    stopping.await;
    assert_eq!(db.count("statewise_outbox").await, 0);
}
