//! Messages that ran out of attempts.

use statewise::{EntryKind, Failure, Store};

use crate::database::Database;
use crate::orders::kinds;
use crate::post::post::{Moved, Post};
use crate::post::{Log, Message, dead_letters, drain, move_on, note, posted};

on_both_databases![
    later_messages_wait_until_a_dead_letter_is_retried,
    a_discarded_letter_frees_the_queue_and_stays_in_the_timeline,
    letters_are_retried_and_discarded_in_bulk_and_each_only_once,
    a_letter_that_its_event_dealt_with_is_passed_for_good,
    an_event_that_causes_no_transition_passes_nothing,
    an_event_that_panics_still_leaves_a_dead_letter,
];

/// Runs a worker that fails one message for good, and returns all that it was given.
async fn bury(store: &Store, doomed: Message) -> Vec<Message> {
    let log = Log::default();
    let worker = log.worker(store, move |it| {
        if it.message == doomed { Err(Failure::permanent("410 Gone")) } else { Ok(None) }
    });
    worker.run_until_idle().await.unwrap();
    log.messages()
}

async fn later_messages_wait_until_a_dead_letter_is_retried(db: Database) {
    let id = posted(&db.store, &[note(1), note(2)]).await;
    assert_eq!(bury(&db.store, note(1)).await, [note(1)]);
    posted(&db.store, &[note(3)]).await;
    assert_eq!(drain(&db.store).await, [note(3)]);

    let dead = dead_letters(&db.store).await;
    assert_eq!((dead[0].instance, dead[0].message().unwrap()), (id, note(1)));
    assert_eq!(dead[0].error.as_deref(), Some("410 Gone"));
    assert_eq!(db.store.retry(&dead).actor("support").await.unwrap(), 1);

    let log = Log::default();
    log.worker(&db.store, |_| Ok(None)).run_until_idle().await.unwrap();
    assert_eq!(log.messages(), [note(1), note(2)]);
    assert_eq!(log.map(|it| (it.id, it.attempt))[0], (dead[0].id, 1));
    let timeline = db.store.timeline(id).await.unwrap();
    assert_eq!(kinds(&timeline[2..]), [EntryKind::DeadLetter, EntryKind::Retried]);
    assert_eq!(timeline[3].actor.as_deref(), Some("support"));
}

async fn a_discarded_letter_frees_the_queue_and_stays_in_the_timeline(db: Database) {
    let id = posted(&db.store, &[note(1), note(2)]).await;
    bury(&db.store, note(1)).await;
    // The message behind it is not dead, so it is skipped.
    assert_eq!(db.store.discard(&db.store.outbox(id).await.unwrap()).await.unwrap(), 1);
    assert_eq!(drain(&db.store).await, [note(2)]);

    let entry = db.store.timeline(id).await.unwrap().pop().unwrap();
    assert_eq!((entry.kind, entry.message.as_deref()), (EntryKind::Discarded, Some("Note")));
    assert_eq!(Message::from_json(entry.payload.unwrap().get()).unwrap(), note(1));
}

async fn letters_are_retried_and_discarded_in_bulk_and_each_only_once(db: Database) {
    posted(&db.store, &[Message::Receipt; 30]).await;
    bury(&db.store, Message::Receipt).await;
    let first = db.store.dead_letters::<crate::post::AnyPost>().limit(20).await.unwrap();
    let rest = db.store.dead_letters().after(first.next.unwrap()).await.unwrap().items;

    let rival = db.other_process().await;
    let (ours, theirs) = tokio::join!(db.store.retry(&first.items), rival.retry(&first.items));
    assert_eq!(ours.unwrap() + theirs.unwrap(), 20);
    assert_eq!(db.store.discard(first.items.iter().chain(&rest)).await.unwrap(), 10);
    assert_eq!(drain(&db.store).await.len(), 20);
    assert_eq!(db.count("statewise_outbox").await, 0);
}

async fn a_letter_that_its_event_dealt_with_is_passed_for_good(db: Database) {
    let id = posted(&db.store, &[Message::Request, note(2)]).await;
    assert_eq!(bury(&db.store, Message::Request).await, [Message::Request, note(2)]);
    let moved: Post<Moved> = db.store.load(id).await.unwrap();
    assert_eq!(moved.state().reason, "410 Gone");

    let dead = dead_letters(&db.store).await;
    assert!(dead[0].passed);
    assert_eq!(db.store.retry(&dead).await.unwrap(), 0);
    assert_eq!(drain(&db.store).await, []);

    // It has given up its place, so discarding it must not let a waiting message overtake.
    crate::post::emit(&db.store, id, &[note(3), note(4)]).await;
    assert_eq!(db.store.discard(&dead).await.unwrap(), 1);
    assert_eq!(bury(&db.store, note(3)).await, [note(3)]);
}

async fn an_event_that_causes_no_transition_passes_nothing(db: Database) {
    let id = posted(&db.store, &[Message::Request, note(2)]).await;
    db.store.deliver(id, move_on()).await.unwrap();
    assert_eq!(bury(&db.store, Message::Request).await, [Message::Request]);

    assert_eq!(db.store.retry(&dead_letters(&db.store).await).await.unwrap(), 1);
    assert_eq!(drain(&db.store).await, [Message::Request, note(2)]);
}

async fn an_event_that_panics_still_leaves_a_dead_letter(db: Database) {
    posted(&db.store, &[Message::Fuse, note(2)]).await;
    assert_eq!(bury(&db.store, Message::Fuse).await, [Message::Fuse]);
    let error = dead_letters(&db.store).await.remove(0).error.unwrap();
    assert!(error.contains("410 Gone") && error.contains("the action has a bug"), "{error}");
}
