//! An event for an instance that this store wrote last needs no read, and nobody can tell.

use std::time::Duration;

use statewise::{EntryKind, Error, Outcome, Store};

use crate::database::Database;
use crate::tickets::{self, Data, Event, Id, Ticket, note, notes, reply};

on_both_databases![
    a_plain_transition_after_our_own_write_needs_no_read,
    the_oldest_and_the_largest_instances_are_read_again,
    an_instance_that_is_quiet_or_shared_is_read_again,
    what_another_process_wrote_is_built_on,
    what_another_process_deferred_or_held_counts,
    a_refusal_is_never_taken_from_a_guess,
    a_used_key_is_found_even_if_the_hook_would_panic,
    a_repair_in_plain_sql_is_not_overwritten,
    an_event_gets_the_time_of_its_own_arrival,
    a_rolled_back_write_is_not_built_on,
];

/// Makes every read of an instance fail, and no write.
async fn break_reads(db: &Database) {
    db.execute(if db.is_postgres() {
        "ALTER FUNCTION statewise_read RENAME TO unread"
    } else {
        "ALTER TABLE statewise_instances RENAME COLUMN created_at TO unread"
    })
    .await;
}

async fn is_read(store: &Store, id: Id) -> bool {
    store.deliver(id, note("probe")).await.is_err()
}

async fn a_plain_transition_after_our_own_write_needs_no_read(db: Database) {
    let (store, other) = (&db.with_clock().0, db.other_process().await);
    let saved = store.save(tickets::new_ticket()).await.unwrap();
    let saved = store.save(saved.assign()).await.unwrap().id();
    let created = store.create(tickets::new_ticket(), "cart").await.unwrap().into_any().id();
    let (delivered, theirs) = (tickets::open(&other).await, tickets::open(&other).await);
    store.deliver(delivered, note("read")).await.unwrap();
    break_reads(&db).await;

    for id in [saved, created, delivered] {
        for key in ["first", "second"] {
            let outcome = store.deliver(id, note(key)).key(key).await.unwrap();
            assert_eq!(outcome.instance().data().notes.last().unwrap(), key);
        }
    }
    assert!(is_read(store, theirs).await);
}

async fn the_oldest_and_the_largest_instances_are_read_again(db: Database) {
    let store = &db.with_clock().0;
    let open = async |bytes: usize| {
        let ticket = Ticket::new(Data { notes: vec!["x".repeat(bytes)], ..Data::default() });
        store.save(ticket).await.unwrap().id()
    };
    // Twice this is a tenth more than a store keeps.
    let fill = || futures_util::future::join_all((0..1250).map(|_| open(7000)));
    let earlier = fill().await;
    // Writing one again and again takes no more room.
    for _ in 0..500 {
        store.deliver(earlier[1249], Event::Assign).await.unwrap();
        store.deliver(earlier[1249], Event::Reopen).await.unwrap();
    }
    fill().await;
    let large = open(9000).await;
    break_reads(&db).await;

    assert!(is_read(store, earlier[100]).await && is_read(store, large).await);
    assert!(!is_read(store, earlier[800]).await);
}

async fn an_instance_that_is_quiet_or_shared_is_read_again(db: Database) {
    let ((store, clock), other) = (db.with_clock(), db.other_process().await);
    let quiet = tickets::open(&store).await;
    clock.jump(Duration::from_secs(6));
    let recent = tickets::open(&store).await;
    clock.jump(Duration::from_secs(6));
    let shared = tickets::open(&store).await;
    other.deliver(shared, note("theirs")).await.unwrap();
    store.deliver(shared, note("ours")).await.unwrap();
    break_reads(&db).await;

    assert!(is_read(&store, quiet).await && is_read(&store, shared).await);
    assert!(!is_read(&store, recent).await);
}

async fn what_another_process_wrote_is_built_on(db: Database) {
    let (id, other) = (tickets::open(&db.store).await, db.other_process().await);
    for (store, text) in [(&other, "1"), (&db.store, "2"), (&other, "3"), (&db.store, "4")] {
        store.deliver(id, note(text)).await.unwrap();
    }
    assert_eq!(notes(&other, id).await, ["1", "2", "3", "4"]);
}

async fn what_another_process_deferred_or_held_counts(db: Database) {
    let (store, other) = (&db.store, db.other_process().await);
    let id = tickets::open(store).await;
    other.deliver(id, reply("early")).await.unwrap();
    let assigned = store.deliver(id, Event::Assign).await.unwrap();
    assert_eq!(assigned.instance().data().notes, ["early"]);

    other.hold(id, "support", "a question").await.unwrap();
    assert_eq!(store.deliver(id, note("held")).await.unwrap().kind(), EntryKind::Deferred);

    // A typed save does not see what was deferred since its value was loaded.
    let ticket = store.save(tickets::new_ticket()).await.unwrap();
    other.deliver(ticket.id(), reply("early")).await.unwrap();
    let id = store.save(ticket.assign()).await.unwrap().id();
    store.deliver(id, note("late")).await.unwrap();
    assert_eq!(notes(store, id).await, ["early", "late"]);
}

async fn a_refusal_is_never_taken_from_a_guess(db: Database) {
    let (store, other) = (&db.store, db.other_process().await);
    let id = tickets::open(store).await;
    other.deliver(id, Event::Assign).await.unwrap();
    assert_eq!(store.deliver(id, Event::Reopen).await.unwrap().kind(), EntryKind::Applied);

    other.hold(id, "support", "a question").await.unwrap();
    store.resolve(id, statewise::Resolution::Dismiss, "support", "answered").await.unwrap();
}

async fn a_used_key_is_found_even_if_the_hook_would_panic(db: Database) {
    let (store, id) = (&db.store, tickets::open(&db.store).await);
    for key in ["first", "second"] {
        store.deliver(id, note(key)).key(key).await.unwrap();
    }
    let repeat = store.deliver(id, note("first")).key("first").await.unwrap();
    assert!(matches!(repeat, Outcome::Duplicate { .. }));

    store.deliver(id, note("third")).await.unwrap();
    assert_fails!(store.deliver(id, note(tickets::PANICS)).key("first"), Error::KeyReused { .. });
    assert_eq!(notes(store, id).await, ["first", "second", "third"]);
}

async fn a_repair_in_plain_sql_is_not_overwritten(db: Database) {
    let store = &db.store;
    let repair = async |set: &str| {
        let id = tickets::open(store).await;
        db.execute(&format!("UPDATE statewise_instances SET {set} WHERE id = {}", db.literal(id)))
            .await;
        id
    };
    let id = repair(r#"data = '{"tenant":null,"number":null,"tags":[],"notes":["mended"]}'"#).await;
    store.deliver(id, note("next")).await.unwrap();
    assert_eq!(notes(store, id).await, ["mended", "next"]);

    let id = repair("deadline_at = created_at").await;
    store.deliver(id, note("next")).await.unwrap();
    assert!(store.status(id).await.unwrap().deadline.is_some());

    for set in ["revision = 2", r#"state_data = '{"later":1}'"#] {
        let id = repair(set).await;
        assert_fails!(store.deliver(id, note("next")), Error::NeedsNewerCode(_));
    }
}

async fn an_event_gets_the_time_of_its_own_arrival(db: Database) {
    let (store, clock) = db.with_clock();
    let id = store.save(tickets::new_ticket().assign()).await.unwrap().id();
    clock.jump(Duration::from_hours(1));
    let sign = |at| Event::Sign { by: "reviewer-7".into(), at };
    store.deliver(id, sign(statewise::Timestamp::MIN)).actor("reviewer-7").await.unwrap();
    let entry = store.history(id).await.unwrap().pop().unwrap();
    assert_eq!(entry.event::<tickets::AnyTicket>().unwrap(), Some(sign(clock.now())));
}

async fn a_rolled_back_write_is_not_built_on(db: Database) {
    let (store, id) = (&db.store, tickets::open(&db.store).await);
    let mut tx = db.begin().await;
    store.deliver(id, note("undone")).within(tx.get()).await.unwrap();
    tx.rollback().await;
    store.deliver(id, note("kept")).await.unwrap();
    assert_eq!(notes(store, id).await, ["kept"]);
}
