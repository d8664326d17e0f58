//! Sending messages: at least once, in order within an instance, concurrently across them.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use sqlx::pool::PoolOptions;
use statewise::{EntryKind, Failure, Retry, Store, Worker};
use tokio::time::sleep;

use crate::database::{Database, eventually, soon};
use crate::orders::{kinds, path};
use crate::post::{Desk, Event, Log, Message, dead_letters, drain, emit, move_on, note, posted};

on_both_databases![
    order_holds_within_each_instance_across_workers_and_retries,
    a_slow_handler_holds_up_only_its_own_instance,
    no_more_is_claimed_than_can_be_handled,
    an_unordered_message_neither_waits_nor_blocks,
    an_answer_commits_with_the_acknowledgement,
    an_answer_that_cannot_be_applied_acknowledges_nothing,
    messages_vanish_with_their_transaction,
    a_message_that_commits_late_is_still_sent,
    an_idle_transaction_does_not_stop_delivery,
    an_undecodable_message_stops_only_its_own_instance,
    a_decoder_that_panics_makes_a_dead_letter,
    a_message_from_this_process_starts_without_waiting_for_a_poll,
    an_idle_worker_asks_little_and_keeps_no_connection,
    stopping_finishes_what_has_started_and_claims_no_more,
];

async fn order_holds_within_each_instance_across_workers_and_retries(db: Database) {
    let log = Log::default();
    let quickly = Retry::default().back_off(Duration::from_millis(1), Duration::from_millis(2));
    let mut workers = Vec::new();
    for _ in 0..3 {
        let worker = log.worker(&db.other_process().await, |it| match it.message {
            Message::Note { n } if n % 3 == 0 && it.attempt == 1 => Err(Failure::transient("busy")),
            _ => Ok(None),
        });
        workers.push(worker.retry(quickly).concurrency(4).spawn());
    }
    let mut ids = Vec::new();
    for _ in 0..12 {
        ids.push(posted(&db.store, &[note(0), note(1), note(2)]).await);
    }
    for n in [3, 5] {
        for &id in &ids {
            emit(&db.store, id, &[note(n), note(n + 1)]).await;
        }
    }
    eventually("all is sent", async || db.count("statewise_outbox").await == 0).await;
    for worker in workers {
        worker.stop().await;
    }

    let mut sent: HashMap<_, Vec<_>> = HashMap::new();
    for (instance, message) in log.map(|it| (it.instance, it.message)) {
        sent.entry(instance).or_default().push(message);
    }
    for id in ids {
        assert_eq!(sent[&id], [0, 0, 1, 2, 3, 3, 4, 5, 6, 6].map(note));
    }
}

async fn a_slow_handler_holds_up_only_its_own_instance(db: Database) {
    let mut desk = Desk::new();
    let worker = desk.worker(&db.store).spawn();
    posted(&db.store, &[note(1), note(2)]).await;
    let slow = desk.next().await;

    posted(&db.store, &[note(11), note(12)]).await;
    for expected in [11, 12] {
        let call = desk.next().await;
        assert_eq!(call.about.message, note(expected));
        call.answer(Ok(None));
    }
    assert_eq!(drain(&db.other_process().await).await, []);

    slow.answer(Ok(None));
    assert_eq!(desk.next().await.about.message, note(2));
    worker.stop().await;
}

async fn no_more_is_claimed_than_can_be_handled(db: Database) {
    for n in 0..8 {
        posted(&db.store, &[note(n)]).await;
    }
    let mut desk = Desk::new();
    let _worker = desk.worker(&db.store).concurrency(3).spawn();
    let mut running = vec![desk.next().await, desk.next().await, desk.next().await];
    assert_eq!(db.count("statewise_outbox WHERE attempts > 0").await, 3);

    running.remove(0).answer(Ok(None));
    running.push(desk.next().await);
    assert_eq!(drain(&db.other_process().await).await.len(), 4);
    assert!(desk.is_empty());
}

async fn an_unordered_message_neither_waits_nor_blocks(db: Database) {
    let failing = |bad| {
        move |it: &statewise::Envelope<_>| {
            if it.message == bad { Err(Failure::permanent("no")) } else { Ok(None) }
        }
    };
    let log = Log::default();
    let id = posted(&db.store, &[note(1), note(2), Message::Receipt]).await;
    log.worker(&db.store, failing(note(1))).run_until_idle().await.unwrap();
    assert!(log.messages().contains(&Message::Receipt));
    assert_eq!(db.store.outbox(id).await.unwrap().len(), 2);

    let id = posted(&db.store, &[Message::Receipt, note(3)]).await;
    log.worker(&db.store, failing(Message::Receipt)).run_until_idle().await.unwrap();
    emit(&db.store, id, &[note(4)]).await;
    assert!(log.messages().contains(&note(3)));
    assert_eq!(drain(&db.store).await, [note(4)]);
}

async fn an_answer_commits_with_the_acknowledgement(db: Database) {
    let id = posted(&db.store, &[note(1), note(2)]).await;
    Log::default().worker(&db.store, |_| Ok(Some(move_on()))).run_until_idle().await.unwrap();

    // The second answer causes no transition. That is recorded, and acknowledges its message too.
    let timeline = db.store.timeline(id).await.unwrap();
    assert_eq!(kinds(&timeline[2..]), [EntryKind::Applied, EntryKind::Duplicate]);
    assert_eq!((&*timeline[2].to, timeline[2].actor.as_deref()), ("Moved", Some("worker")));
    assert!(db.store.outbox(id).await.unwrap().is_empty());
}

async fn an_answer_that_cannot_be_applied_acknowledges_nothing(db: Database) {
    let (store, _) = db.with_clock();
    let id = posted(&store, &[note(1)]).await;
    Log::default().worker(&store, |_| Ok(Some(Event::Explode))).run_until_idle().await.unwrap();

    let letters = store.outbox(id).await.unwrap();
    assert_eq!(letters[0].error.as_deref(), Some("panicked: the action has a bug"));
    assert_eq!(path(&store.history(id).await.unwrap()), ["Open", "Open"]);
}

async fn messages_vanish_with_their_transaction(db: Database) {
    let id = posted(&db.store, &[]).await;
    let mut tx = db.begin().await;
    db.store.deliver(id, Event::Emit { messages: vec![note(1)] }).within(tx.get()).await.unwrap();
    if db.is_postgres() {
        assert_eq!(drain(&db.store).await, []);
    }
    tx.rollback().await;

    emit(&db.store, id, &[note(2)]).await;
    assert_eq!(drain(&db.store).await, [note(2)]);
}

async fn a_message_that_commits_late_is_still_sent(db: Database) {
    let (store, clock) = db.with_clock();
    let (slow, _) = db.with_clock();
    let id = posted(&store, &[]).await;
    let late = slow.deliver(id, Event::Emit { messages: vec![note(1)] });
    let mut desk = Desk::new();
    let worker = desk.worker(&store).spawn();
    let mut overtake = async || {
        clock.jump(Duration::from_hours(24));
        posted(&store, &[note(2)]).await;
        desk.next().await.answer(Ok(None));
    };
    // SQLite has one writer, so there only a clock that lags can make a message older.
    if db.is_postgres() {
        let mut tx = db.begin().await;
        late.within(tx.get()).await.unwrap();
        overtake().await;
        tx.commit().await;
    } else {
        overtake().await;
        late.await.unwrap();
    }
    assert_eq!(desk.next().await.about.message, note(1));
    worker.stop().await;
}

async fn an_idle_transaction_does_not_stop_delivery(db: Database) {
    let mut idle = db.begin().await;
    idle.execute("SELECT count(*) FROM statewise_outbox").await;
    if db.is_postgres() {
        idle.execute("SELECT pg_current_xact_id()").await;
    }
    posted(&db.store, &[note(1), note(2)]).await;
    assert_eq!(soon("all is sent", drain(&db.store)).await, [note(1), note(2)]);
    idle.rollback().await;
}

/// SQLite keeps old versions in its log, out of the way of new statements.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL, which scripts/test provides"]
async fn few_claims_wade_through_the_dead_rows_that_an_old_snapshot_keeps() {
    const DEAD: i64 = 50_000;
    let db = Database::postgres().await;
    let mut old = db.begin().await;
    old.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT FROM statewise_format")
        .await;
    let notes: Vec<_> = (0..100).map(note).collect();
    posted(&db.store, &notes).await;
    db.execute(&format!(
        "CREATE TEMPORARY TABLE sent ON COMMIT DROP AS SELECT o.* \
             FROM statewise_outbox o, generate_series(1, {DEAD}) WHERE position = 1; \
         UPDATE sent SET id = gen_random_uuid(), due_at = due_at - interval '1h', state = 'sent'; \
         INSERT INTO statewise_outbox SELECT * FROM sent"
    ))
    .await;
    db.execute("DELETE FROM statewise_outbox WHERE state = 'sent'").await;

    let (store, log) = (db.other_process().await, Log::default());
    let worker = log.worker(&store, |_| Ok(None)).spawn();
    eventually("all is sent", async || log.messages() == notes).await;
    worker.stop().await;
    // A connection reports its statistics as it closes.
    store.close().await;
    let index = "pg_stat_user_indexes WHERE indexrelname = 'statewise_outbox_due'";
    let counted = format!("{index} AND idx_scan >= 100");
    eventually("each claim is counted", async || db.count(&counted).await == 1).await;
    assert_eq!(db.count(&format!("{index} AND idx_tup_read < 50 * {DEAD}")).await, 1);
    old.rollback().await;
}

async fn an_undecodable_message_stops_only_its_own_instance(db: Database) {
    // PostgreSQL lets only JSON into the column.
    let garbage = if db.is_postgres() { "[]" } else { "{not JSON" };
    for payload in [r#"{"type": "Note", "n": "one"}"#, garbage] {
        let id = db.literal(posted(&db.store, &[note(1), note(2)]).await);
        let damage = format!("SET payload = '{payload}' WHERE id = {id} AND position = 1");
        db.execute(&format!("UPDATE statewise_outbox {damage}")).await;
    }
    posted(&db.store, &[note(3), note(4)]).await;

    assert_eq!(drain(&db.store).await, [note(3), note(4)]);
    let dead = dead_letters(&db.store).await;
    assert!(dead.iter().any(|it| it.error.as_ref().unwrap().contains("message.n")), "{dead:?}");
    assert_eq!(dead.len(), 2);
}

async fn a_decoder_that_panics_makes_a_dead_letter(db: Database) {
    posted(&db.store, &[Message::Fragile { n: 1 }]).await;
    db.execute(r#"UPDATE statewise_outbox SET payload = '{"type": "Fragile", "n": 13}'"#).await;
    assert_eq!(drain(&db.store).await, []);
    assert!(dead_letters(&db.store).await[0].error.as_ref().unwrap().contains("unlucky"));
}

async fn a_message_from_this_process_starts_without_waiting_for_a_poll(db: Database) {
    let mut desk = Desk::new();
    let worker = desk.worker(&db.store).poll_interval(Duration::from_hours(1)).spawn();
    // A busy machine may spoil a try. After this long a rest, a poll is some 200 ms away.
    eventually("a message starts within 20 ms of its commit", async || {
        sleep(Duration::from_millis(320)).await;
        posted(&db.store, &[note(1)]).await;
        let committed = Instant::now();
        desk.next().await.answer(Ok(None));
        committed.elapsed() < Duration::from_millis(20)
    })
    .await;
    worker.stop().await;
}

async fn an_idle_worker_asks_little_and_keeps_no_connection(db: Database) {
    async fn counting<DB: sqlx::Database>(url: &str, uses: Arc<AtomicU32>) -> sqlx::Pool<DB> {
        let count = move |_: &mut DB::Connection, _| {
            uses.fetch_add(1, Ordering::Relaxed);
            Box::pin(async { Ok(true) }) as std::pin::Pin<Box<dyn Future<Output = _> + Send>>
        };
        PoolOptions::new().after_release(move |c, m| count(c, m)).connect(url).await.unwrap()
    }
    let uses = Arc::new(AtomicU32::new(0));
    let store: Store = if db.is_postgres() {
        counting::<sqlx::Postgres>(&db.url, uses.clone()).await.into()
    } else {
        counting::<sqlx::Sqlite>(&db.url, uses.clone()).await.into()
    };
    let poll = Duration::from_millis(100);
    let worker = Log::default().worker(&store, |_| Ok(None)).poll_interval(poll).spawn();
    sleep(3 * poll).await;
    let (since, before) = (Instant::now(), uses.load(Ordering::Relaxed));
    sleep(4 * poll).await;
    let times = uses.load(Ordering::Relaxed) - before;
    let polls = since.elapsed().div_duration_f64(poll) + 2.0;
    assert!(f64::from(times) <= 8.0 * polls, "{times} uses in {polls} polls");

    let all_returned = async || with_pool!(store, |pool| pool.num_idle() == pool.size() as usize);
    eventually("every connection is back", all_returned).await;
    worker.stop().await;
}

async fn stopping_finishes_what_has_started_and_claims_no_more(db: Database) {
    let mut desk = Desk::new();
    let worker: Worker = desk.worker(&db.store);
    let id = posted(&db.store, &[note(1), note(2)]).await;
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let running = tokio::spawn(worker.concurrency(1).run_until(stopped));
    let call = desk.next().await;
    drop(stop);
    sleep(Duration::from_millis(50)).await;
    assert!(!running.is_finished());

    call.answer(Ok(Some(move_on())));
    soon("the worker stops", running).await.unwrap();
    assert_eq!(db.store.status(id).await.unwrap().state, "Moved");
    assert_eq!(drain(&db.store).await, [note(2)]);
}
