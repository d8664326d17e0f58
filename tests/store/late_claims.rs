//! A claim that the database keeps waiting, while leases run out and more work falls due.

use std::pin::{Pin, pin};
use std::time::{Duration, Instant};

use statewise::{ManualClock, Timestamp};
use tokio::time::{sleep, timeout};

use crate::database::{Database, Tx, eventually};
use crate::leases::{SHORT, expire_leases};
use crate::post::{Desk, Log, drain, note, posted};

on_both_databases![
    work_that_is_another_workers_by_the_time_its_claim_returns_is_not_started,
    work_that_is_still_ours_when_its_claim_returns_gets_a_whole_lease,
    work_that_falls_due_during_a_claim_does_not_wait_for_the_next_poll,
];

/// Keeps claims waiting, and lets reads through.
async fn lock_outbox(db: &Database) -> Tx {
    let mut tx = db.begin().await;
    tx.execute(if db.is_postgres() {
        "LOCK statewise_outbox IN SHARE MODE"
    } else {
        "UPDATE statewise_outbox SET attempts = attempts"
    })
    .await;
    tx
}

/// Leaves a worker with a claim that took this long, and whose reply it has yet to read.
async fn claim_slowly(db: &Database, worker: Pin<&mut impl Future>, delay: Duration) {
    let lock = lock_outbox(db).await;
    assert!(timeout(delay, worker).await.is_err(), "the claim did not wait");
    lock.commit().await;
    let claimed = async || db.count("statewise_outbox WHERE attempts = 1").await == 1;
    eventually("the claim is written", claimed).await;
}

async fn work_that_is_another_workers_by_the_time_its_claim_returns_is_not_started(db: Database) {
    posted(&db.store, &[note(1)]).await;
    let log = Log::default();
    let worker = log.worker(&db.store, |_| Ok(None)).lease(SHORT);
    let mut stalled = pin!(worker.run_until_idle());
    claim_slowly(&db, stalled.as_mut(), SHORT / 2).await;
    expire_leases(&db).await;
    assert_eq!(drain(&db.other_process().await).await, [note(1)]);

    stalled.await.unwrap();
    assert_eq!(log.messages(), []);
}

async fn work_that_is_still_ours_when_its_claim_returns_gets_a_whole_lease(db: Database) {
    posted(&db.store, &[note(1)]).await;
    let mut desk = Desk::new();
    let worker = desk.worker(&db.store).lease(SHORT);
    let mut stalled = pin!(worker.run_until_idle());
    claim_slowly(&db, stalled.as_mut(), SHORT).await;

    let answer_slowly = async {
        let call = desk.next().await;
        assert_eq!(call.about.attempt, 1);
        sleep(SHORT / 9).await;
        call.answer(Ok(None));
    };
    tokio::join!(stalled, answer_slowly).0.unwrap();
    assert_eq!(db.count("statewise_outbox").await, 0);
}

async fn work_that_falls_due_during_a_claim_does_not_wait_for_the_next_poll(db: Database) {
    let ms = Duration::from_millis;
    // An idle worker doubles its pauses, so it claims some 260 and 520 ms after it starts, and then
    // rests for 512 ms. A busy machine may spoil a try.
    eventually("the message starts within 250 ms of the claim's end", async || {
        let ahead = ManualClock::at(Timestamp::now() + ms(750));
        posted(&db.store.with_clock(&ahead), &[note(1)]).await;
        let mut desk = Desk::new();
        let worker = desk.worker(&db.store).poll_interval(Duration::from_hours(1)).spawn();
        sleep(ms(450)).await;
        let lock = lock_outbox(&db).await;
        sleep(ms(350)).await;
        lock.commit().await;

        let unlocked = Instant::now();
        desk.next().await.answer(Ok(None));
        let waited = unlocked.elapsed();
        worker.stop().await;
        waited < ms(250)
    })
    .await;
}
