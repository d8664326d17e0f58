//! Messages that must not go out once their state is left.

use statewise::{EntryKind, Failure, Store};

use crate::database::{Database, eventually};
use crate::post::post::{Data, Event, Open, Post};
use crate::post::{Desk, Id, Log, Message, dead_letters, drain, emit, move_on, note, posted};

on_both_databases![
    an_unsent_message_is_withdrawn_and_recorded,
    a_state_that_is_left_within_one_write_withdraws_too,
    a_transition_that_stays_withdraws_nothing,
    a_message_that_waits_for_a_retry_or_is_dead_is_withdrawn_at_once,
    what_follows_waits_for_the_attempt_that_is_running,
    a_letter_that_dies_in_the_write_that_leaves_its_state_cannot_be_retried,
    the_only_message_of_a_workflow_is_withdrawn_too,
];

async fn withdrawn(store: &Store, id: Id) -> Vec<Message> {
    let timeline = store.timeline(id).await.unwrap().into_iter();
    let entries = timeline.filter(|entry| entry.kind == EntryKind::Withdrawn);
    entries.map(|entry| Message::from_json(entry.payload.unwrap().get()).unwrap()).collect()
}

async fn an_unsent_message_is_withdrawn_and_recorded(db: Database) {
    let id = posted(&db.store, &[note(1), Message::Offer, note(2)]).await;
    db.store.deliver(id, move_on()).await.unwrap();
    // This one belongs to the new state.
    emit(&db.store, id, &[Message::Offer]).await;
    assert_eq!(drain(&db.store).await, [note(1), note(2), Message::Offer]);
    assert_eq!(withdrawn(&db.store, id).await, [Message::Offer]);
}

async fn a_state_that_is_left_within_one_write_withdraws_too(db: Database) {
    let post = Post::new(Data::default()).emit(vec![Message::Offer]).move_on("at once".into());
    let id = db.store.save(post.emit(vec![note(1), Message::Offer])).await.unwrap().id();
    assert_eq!(drain(&db.store).await, [note(1), Message::Offer]);
    assert_eq!(withdrawn(&db.store, id).await, [Message::Offer]);
}

async fn a_transition_that_stays_withdraws_nothing(db: Database) {
    let id = posted(&db.store, &[Message::Offer]).await;
    emit(&db.store, id, &[note(1)]).await;
    assert_eq!(drain(&db.store).await, [Message::Offer, note(1)]);
}

async fn a_message_that_waits_for_a_retry_or_is_dead_is_withdrawn_at_once(db: Database) {
    let (store, _) = db.with_clock();
    for failure in [Failure::transient("down"), Failure::permanent("no")] {
        let id = posted(&store, &[Message::Offer, note(1)]).await;
        let worker = Log::default().worker(&store, move |_| Err(failure.clone()));
        worker.run_until_idle().await.unwrap();
        let seen_by_operator = dead_letters(&store).await;

        store.deliver(id, move_on()).await.unwrap();
        assert_eq!(store.retry(&seen_by_operator).await.unwrap(), 0);
        assert_eq!(drain(&store).await, [note(1)]);
        assert_eq!(withdrawn(&store, id).await, [Message::Offer]);
    }
}

async fn what_follows_waits_for_the_attempt_that_is_running(db: Database) {
    let mut desk = Desk::new();
    let worker = desk.worker(&db.store).spawn();
    let rival = db.other_process().await;
    for answer in [Ok(None), Err(Failure::transient("down")), Err(Failure::permanent("no"))] {
        let id = posted(&db.store, &[Message::Offer]).await;
        let running = desk.next().await;
        rival.deliver(id, move_on()).await.unwrap();
        emit(&rival, id, &[note(1)]).await;
        assert_eq!(drain(&rival).await, []);
        assert!(desk.is_empty());

        let expected = if answer.is_ok() { vec![] } else { vec![Message::Offer] };
        running.answer(answer);
        let next = desk.next().await;
        assert_eq!(next.about.message, note(1));
        assert_eq!(withdrawn(&db.store, id).await, expected);
        next.answer(Ok(None));
        eventually("all is sent", async || db.count("statewise_outbox").await == 0).await;
    }
    worker.stop().await;
}

async fn a_letter_that_dies_in_the_write_that_leaves_its_state_cannot_be_retried(db: Database) {
    let id = posted(&db.store, &[Message::Bid]).await;
    db.store.deliver(id, Event::Close { after: 2 }).await.unwrap();
    let mut desk = Desk::new();
    let worker = desk.worker(&db.store);
    let worker = tokio::spawn(async move { worker.run_until_idle().await });
    let running = desk.next().await;

    // This frees the deferred event, which then runs before the dead letter's own.
    let post: Post<Open> = db.store.load(id).await.unwrap();
    db.store.save(post.emit(vec![note(1)])).await.unwrap();
    running.answer(Err(Failure::permanent("no")));
    desk.next().await.answer(Ok(None));
    worker.await.unwrap().unwrap();
    assert_eq!(db.store.retry(&dead_letters(&db.store).await).await.unwrap(), 0);
}

#[statewise::workflow(name = "quote")]
mod quote {
    pub struct Data;

    pub enum State {
        #[initial]
        #[on_enter(offer(outbox))]
        Open,
        #[terminal]
        Lapsed,
    }

    pub enum Event {
        #[transition(from = Open, to = Lapsed)]
        Lapse,
    }

    pub enum Message {
        #[withdraw_on_exit]
        Offer,
    }

    fn offer(outbox: &mut Outbox<Message>) {
        outbox.push(Message::Offer);
    }
}

async fn the_only_message_of_a_workflow_is_withdrawn_too(db: Database) {
    let quote = db.store.save(quote::Quote::new(quote::Data)).await.unwrap();
    let id = db.store.save(quote.lapse()).await.unwrap().id();
    assert!(db.store.outbox(id).await.unwrap()[0].withdrawn);
}
