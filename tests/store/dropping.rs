//! Futures that are dropped at each of their awaits in turn.

use std::future::{pending, poll_fn, ready};
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use statewise::{Dialect, EntryKind, Envelope, Store, Worker};

use crate::database::{Database, eventually};
use crate::tickets::{self, Event, Id, Message, note, notes};

on_both_databases![
    a_dropped_call_leaves_a_whole_change_or_none_and_its_key_settles_which,
    a_call_dropped_in_a_transaction_leaves_a_whole_change_or_none,
    a_dropped_migration_leaves_no_lock_behind,
    a_dropped_worker_loses_no_message_and_applies_no_answer_twice,
];

/// Drops a future if it has not ended when it has been polled this often.
async fn within_polls<T>(mut polls: u32, future: impl IntoFuture<Output = T>) -> Option<T> {
    let mut future = pin!(future.into_future());
    poll_fn(|context| {
        polls -= 1;
        let poll = future.as_mut().poll(context).map(Some);
        if poll.is_pending() && polls == 0 { Poll::Ready(None) } else { poll }
    })
    .await
}

/// Each note is in the data, the history and the outbox, or in none of them.
async fn assert_whole(store: &Store, id: Id) {
    let notes = notes(store, id).await;
    assert_eq!(store.history(id).await.unwrap().len(), 1 + notes.len());
    assert_eq!(store.outbox(id).await.unwrap().len(), notes.len());
}

async fn a_dropped_call_leaves_a_whole_change_or_none_and_its_key_settles_which(db: Database) {
    let id = tickets::open(&db.store).await;
    for polls in 1.. {
        // A new store has more to do, and so more awaits.
        let store = db.store.with_timeout(Duration::from_secs(30));
        let deliver = || store.deliver(id, note("once")).key(polls.to_string());
        let ended = within_polls(polls, deliver()).await;
        deliver().await.unwrap();
        assert_eq!(notes(&store, id).await.len(), polls as usize);
        if let Some(outcome) = ended {
            assert_eq!(outcome.unwrap().kind(), EntryKind::Applied);
            break;
        }
    }
    assert_whole(&db.store, id).await;
}

async fn a_call_dropped_in_a_transaction_leaves_a_whole_change_or_none(db: Database) {
    let id = tickets::open(&db.store).await;
    let mut tx = db.begin().await;
    db.store.deliver(id, note("whole")).within(tx.get()).await.unwrap();
    for polls in 1.. {
        let call = db.store.deliver(id, note("dropped")).within(tx.get());
        if within_polls(polls, call).await.transpose().unwrap().is_some() {
            break;
        }
    }
    tx.commit().await;
    assert_eq!(notes(&db.store, id).await[0], "whole");
    assert_whole(&db.store, id).await;
}

async fn a_dropped_migration_leaves_no_lock_behind(db: Database) {
    let db =
        Database::empty(if db.is_postgres() { Dialect::Postgres } else { Dialect::Sqlite }).await;
    for polls in 1.. {
        if within_polls(polls, db.store.migrate()).await.transpose().unwrap().is_some() {
            break;
        }
    }
    let other = db.other_process().await;
    other.migrate().await.unwrap();
    tickets::open(&other).await;
}

async fn a_dropped_worker_loses_no_message_and_applies_no_answer_twice(db: Database) {
    // In Open this is rejected, which is recorded each time.
    let answer = |_: Envelope<Message>| ready(Ok(Some(Event::Reopen)));
    let worker = Worker::new(&db.store).handle(answer).lease(Duration::from_millis(500));
    let mut sent = 0;
    for polls in 1.. {
        db.store.save(tickets::new_ticket().note("sent".into())).await.unwrap();
        sent += 1;
        if within_polls(polls, worker.run_until_idle()).await.transpose().unwrap().is_some() {
            break;
        }
    }
    let heir = worker.lease(Duration::from_mins(1)).poll_interval(Duration::from_millis(10));
    tokio::select! {
        () = heir.run_until(pending::<()>()) => {}
        () = eventually("all is sent", async || db.count("statewise_outbox").await == 0) => {}
    }
    assert_eq!(db.count("statewise_history WHERE kind = 'rejected'").await, sent);
}
