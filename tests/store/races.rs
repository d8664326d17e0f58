//! Of those who write at the same time, in one process or several, each gets a true answer.

use statewise::order::{AnyOrder, Created, Order, Submitting};
use statewise::{Creation, EntryKind, Error, Worker};

use crate::checks::{race, racers};
use crate::database::Database;
use crate::orders::{accepted, created, fulfilled, path, submitting};
use crate::tickets::{self, Open, Ticket, note, numbered};

on_both_databases![
    one_of_many_copies_wins_and_the_rest_write_nothing,
    a_copy_is_stale_even_if_the_instance_is_back_in_its_state,
    a_copy_is_not_made_stale_by_an_event_that_changed_nothing,
    an_id_is_created_once,
    racing_events_are_all_applied,
    a_key_is_applied_once_however_many_race,
    a_creation_key_gives_one_instance_however_many_race,
    a_reference_goes_to_one_of_those_who_race_for_it,
    an_event_deferred_during_a_racing_transition_is_not_stranded,
    events_of_one_process_for_one_instance_keep_their_order,
];

async fn one_of_many_copies_wins_and_the_rest_write_nothing(db: Database) {
    let stores = racers(&db, 12).await;
    for _ in 0..10 {
        let id = created(&db.store).await.id();
        let copies = race(stores.iter().map(|store| store.load::<Order<_>>(id))).await;
        let copies = copies.into_iter().map(Result::unwrap).map(Order::<Created>::submit);
        let saved = race(stores.iter().zip(copies).map(|(store, copy)| store.save(copy))).await;
        let lost = saved.iter().filter(|it| matches!(it, Err(Error::Conflict { .. })));
        assert_eq!((saved.iter().flatten().count(), lost.count()), (1, 11));
        assert_eq!(path(&db.store.timeline(id).await.unwrap()), ["Created", "Submitting"]);
        assert_eq!(db.store.outbox(id).await.unwrap().len(), 1);
    }
}

async fn a_copy_is_stale_even_if_the_instance_is_back_in_its_state(db: Database) {
    let stale = db.store.save(tickets::new_ticket()).await.unwrap();
    let fresh: Ticket<Open> = db.store.load(stale.id()).await.unwrap();
    db.store.save(fresh.assign().reopen()).await.unwrap();
    assert_fails!(db.store.save(stale.assign()), Error::Conflict { .. });
}

async fn a_copy_is_not_made_stale_by_an_event_that_changed_nothing(db: Database) {
    let ticket = db.store.save(tickets::new_ticket()).await.unwrap();
    db.store.deliver(ticket.id(), tickets::Event::Reopen).await.unwrap();
    let ticket = db.store.save(ticket.assign()).await.unwrap();
    let timeline = db.store.timeline(ticket.id()).await.unwrap();
    assert!(timeline.iter().map(|entry| entry.sequence).eq(1..=3));
}

async fn an_id_is_created_once(db: Database) {
    let id = tickets::Id::generate();
    let ticket = || Ticket::with_id(id, tickets::Data::default()).assign();
    let saved = race(racers(&db, 12).await.iter().map(|store| store.save(ticket()))).await;
    let lost = saved.iter().filter(|it| matches!(it, Err(Error::Conflict { .. })));
    assert_eq!((saved.iter().flatten().count(), lost.count()), (1, 11));
    assert_eq!(db.count("statewise_outbox").await, 1);
}

async fn racing_events_are_all_applied(db: Database) {
    let id = tickets::open(&db.store).await;
    let stores = racers(&db, 90).await;
    let calls = stores.iter().enumerate().map(|(n, it)| it.deliver(id, note(format!("{n:02}"))));
    for outcome in race(calls).await {
        assert_eq!(outcome.unwrap().kind(), EntryKind::Applied);
    }
    let mut notes = tickets::notes(&db.store, id).await;
    notes.sort();
    assert!(notes.into_iter().eq((0..90).map(|n| format!("{n:02}"))));
    assert!(db.store.history(id).await.unwrap().iter().map(|entry| entry.version).eq(0..=90));
}

async fn a_key_is_applied_once_however_many_race(db: Database) {
    let (id, stores) = (tickets::open(&db.store).await, racers(&db, 12).await);
    for round in 1..=10 {
        let calls = stores.iter().map(|it| it.deliver(id, note("hello")).key(round.to_string()));
        let kinds: Vec<_> = race(calls).await.into_iter().map(|it| it.unwrap().kind()).collect();
        let count = |kind| kinds.iter().filter(|&&it| it == kind).count();
        assert_eq!((count(EntryKind::Applied), count(EntryKind::Duplicate)), (1, 11));
        assert_eq!(db.store.outbox(id).await.unwrap().len(), round);
    }
}

async fn a_creation_key_gives_one_instance_however_many_race(db: Database) {
    let stores = racers(&db, 12).await;
    for round in 0..10 {
        let calls = stores.iter().map(|it| it.create(numbered("acme", round), round.to_string()));
        let creations: Vec<_> = race(calls).await.into_iter().map(Result::unwrap).collect();
        assert_eq!(creations.iter().filter(|it| matches!(it, Creation::New(_))).count(), 1);
        let mut ids: Vec<_> = creations.into_iter().map(|it| it.into_any().id()).collect();
        ids.dedup();
        assert_eq!(ids.len(), 1);
    }
    assert_eq!(db.count("statewise_instances").await, 10);
}

async fn a_reference_goes_to_one_of_those_who_race_for_it(db: Database) {
    let (ids, stores) = (tickets::open_many(&db.store, 12).await, racers(&db, 12).await);
    for round in 1..=10 {
        let tag = || tickets::Event::Tag { text: round.to_string() };
        let tagged = race(stores.iter().zip(&ids).map(|(it, &id)| it.deliver(id, tag()))).await;
        let winner = db.store.find(tickets::by_tags(round)).await.unwrap().id().uuid();
        let lost = (tagged.iter()).filter(
            |it| matches!(it, Err(Error::ReferenceTaken { owner, .. }) if *owner == winner),
        );
        assert_eq!((tagged.iter().flatten().count(), lost.count()), (1, 11));
        assert_eq!(db.count("statewise_outbox").await, round);
    }
}

async fn an_event_deferred_during_a_racing_transition_is_not_stranded(db: Database) {
    let other = db.other_process().await;
    for round in 0..40 {
        let operation = format!("op-{round}");
        let order: Order<Submitting> = submitting(&db.store).await;
        let id = order.id();
        let early = tokio::spawn(other.deliver(id, fulfilled(&operation, "T")).into_future());
        if round % 2 == 0 {
            db.store.deliver(id, accepted(&operation)).await.unwrap();
            early.await.unwrap().unwrap();
        } else {
            db.store.save(order.accept(1, operation).unwrap()).await.unwrap();
            early.await.unwrap().unwrap();
            let worker = Worker::new(&other).watch::<AnyOrder>();
            worker.run_until_idle().await.unwrap();
        }
        assert_eq!(db.store.load_any(id).await.unwrap().state_name(), "Fulfilled");
    }
}

async fn events_of_one_process_for_one_instance_keep_their_order(db: Database) {
    let id = tickets::open(&db.store).await;
    let texts: Vec<_> = (0..30).map(|n| n.to_string()).collect();
    let deliver = |text| db.store.deliver(id, tickets::note(text)).into_future();
    futures_util::future::try_join_all(texts.iter().map(deliver)).await.unwrap();
    assert_eq!(tickets::notes(&db.store, id).await, texts);
}
