//! What follows when a handler fails.

use std::collections::HashSet;
use std::time::Duration;

use statewise::{EntryKind, Envelope, Failure, Handled, Retry, Store, Worker};

use crate::database::Database;
use crate::post::{Desk, Event, Id, Log, Message, dead_letters, note, posted};

on_both_databases![
    pauses_double_up_to_a_cap_and_the_id_stays,
    messages_that_failed_together_do_not_return_together,
    a_handler_can_ask_for_a_delay,
    no_delay_outlasts_the_time_to_give_up,
    the_default_outlasts_an_outage_of_a_day_but_not_of_two,
    a_panic_is_a_failure,
    a_hang_is_a_failure,
    any_error_text_and_any_delay_can_be_recorded,
    a_message_can_be_given_up_after_a_time,
];

const HOUR: Duration = Duration::from_hours(1);

/// The seconds between an instance's failed attempts.
async fn pauses(store: &Store, id: Id) -> Vec<f64> {
    let mut failures = store.timeline(id).await.unwrap();
    failures.retain(|it| matches!(it.kind, EntryKind::AttemptFailed | EntryKind::DeadLetter));
    failures.windows(2).map(|pair| pair[1].at.duration_since(pair[0].at).as_secs_f64()).collect()
}

async fn pauses_double_up_to_a_cap_and_the_id_stays(db: Database) {
    let (store, _) = db.with_clock();
    let id = posted(&store, &[note(1)]).await;
    let retry = Retry::default().back_off(Duration::from_secs(10), Duration::from_mins(1));
    let log = Log::default();
    let worker = log.worker(&store, |it| Err(Failure::transient(it.attempt)));
    worker.retry(retry.attempts(6)).advance(HOUR).await.unwrap();

    let dead = &dead_letters(&store).await[0];
    assert_eq!(log.map(|it| (it.id, it.attempt)), [1, 2, 3, 4, 5, 6].map(|n| (dead.id, n)));
    assert_eq!((dead.attempts, dead.error.as_deref()), (6, Some("6")));
    for (pause, plain) in pauses(&store, id).await.into_iter().zip([10., 20., 40., 60., 60.]) {
        assert!((0.75..=1.25).contains(&(pause / plain)), "{pause} for {plain}");
    }
}

async fn messages_that_failed_together_do_not_return_together(db: Database) {
    let (store, _) = db.with_clock();
    let id = posted(&store, &[Message::Receipt; 20]).await;
    let worker = Log::default().worker(&store, |_| Err(Failure::transient("down")));
    worker.run_until_idle().await.unwrap();
    let times: HashSet<_> = store.outbox(id).await.unwrap().iter().map(|it| it.due_at).collect();
    assert!(times.len() > 10, "{times:?}");
}

async fn a_handler_can_ask_for_a_delay(db: Database) {
    let (store, _) = db.with_clock();
    let id = posted(&store, &[note(1)]).await;
    let worker = Log::default().worker(&store, |_| Err(Failure::retry_after(HOUR, "429")));
    worker.advance(2 * HOUR).await.unwrap();
    assert_eq!(pauses(&store, id).await, [3600.0; 2]);
}

async fn no_delay_outlasts_the_time_to_give_up(db: Database) {
    let (store, _) = db.with_clock();
    let id = posted(&store, &[note(1)]).await;
    let worker = Log::default().worker(&store, |_| Err(Failure::retry_after(99_999 * HOUR, "429")));
    worker.advance(35 * HOUR).await.unwrap();
    assert_eq!(store.outbox(id).await.unwrap()[0].attempts, 1);
    worker.advance(2 * HOUR).await.unwrap();
    // A letter can be kept, although no workflow's type is `Clone`.
    let letter = dead_letters(&store).await[0].clone();
    assert_eq!(store.retry([&letter]).await.unwrap(), 1);
}

async fn the_default_outlasts_an_outage_of_a_day_but_not_of_two(db: Database) {
    let (store, _) = db.with_clock();
    let id = posted(&store, &[note(1)]).await;
    let worker = Log::default().worker(&store, |_| Err(Failure::transient("down")));
    worker.advance(25 * HOUR).await.unwrap();
    assert!(store.outbox(id).await.unwrap()[0].due_at.is_some());
    worker.advance(12 * HOUR).await.unwrap();
    assert_eq!(dead_letters(&store).await.len(), 1);
}

async fn a_panic_is_a_failure(db: Database) {
    let (store, _) = db.with_clock();
    let id = posted(&store, &[note(1)]).await;
    // First before it returns its future, then inside it.
    let handler = |envelope: Envelope<Message>| {
        assert_ne!(envelope.attempt, 1, "early");
        async move {
            assert_ne!(envelope.attempt, 2, "late");
            Handled::<Event>::Ok(None)
        }
    };
    Worker::new(&store).handle(handler).advance(HOUR).await.unwrap();

    let timeline = store.timeline(id).await.unwrap();
    let errors: Vec<_> = timeline.iter().filter_map(|it| it.detail.as_deref()).collect();
    assert!(matches!(errors[..], [a, b] if a.contains("early") && b.contains("late")));
    assert!(store.outbox(id).await.unwrap().is_empty());
}

async fn a_hang_is_a_failure(db: Database) {
    let (store, _) = db.with_clock();
    let id = posted(&store, &[note(1)]).await;
    let mut desk = Desk::new();
    desk.worker(&store).timeout(Duration::from_millis(100)).run_until_idle().await.unwrap();
    desk.next().await.cancelled().await;

    let letter = &store.outbox(id).await.unwrap()[0];
    assert_eq!(letter.error.as_deref(), Some("no answer after 100ms"));
    assert!(letter.due_at.is_some());
}

async fn any_error_text_and_any_delay_can_be_recorded(db: Database) {
    let (store, _) = db.with_clock();
    let id = posted(&store, &[note(1)]).await;
    let error = format!("\0{}", "é".repeat(1 << 20));
    let worker =
        Log::default().worker(&store, move |_| Err(Failure::retry_after(Duration::MAX, &error)));
    let worker = worker.concurrency(usize::MAX).lease(Duration::MAX).timeout(Duration::MAX);
    worker.advance(HOUR).await.unwrap();

    let letter = &store.outbox(id).await.unwrap()[0];
    assert_eq!(letter.attempts, 1);
    assert!(letter.error.as_ref().unwrap().starts_with("\u{fffd}éé"));
}

async fn a_message_can_be_given_up_after_a_time(db: Database) {
    let (store, _) = db.with_clock();
    let id = posted(&store, &[note(1)]).await;
    let worker = Log::default().worker(&store, |_| Err(Failure::transient("down")));
    let retry = Retry::default().back_off(HOUR, HOUR).give_up_after(3 * HOUR);
    worker.retry(retry).advance(6 * HOUR).await.unwrap();
    assert_eq!(dead_letters(&store).await.len(), 1);
    assert!(pauses(&store, id).await.into_iter().sum::<f64>() >= 3.0 * 3600.0);
}
