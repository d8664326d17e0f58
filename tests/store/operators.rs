//! What a page for operators asks of the store.

use statewise::{Entry, Envelope, Error, Failure, Worker};

use crate::database::Database;
use crate::orders::{accepted, created, submitted, submitting};

on_both_databases![
    reads_are_confined_to_a_set_of_scopes,
    a_state_that_the_declaration_lacks_can_be_listed,
    a_timeline_is_read_in_parts,
    a_long_history_comes_whole_and_in_order,
    an_event_can_fail_instead_of_waiting_for_a_hold,
    a_scope_that_no_instance_could_have_is_refused,
];

#[statewise::workflow(name = "note")]
mod note {
    pub struct Data {
        #[scope]
        pub tenant: String,
    }

    pub enum State {
        #[initial]
        #[on_enter(announce(outbox))]
        Open,
        #[terminal]
        Closed,
    }

    pub enum Event {
        #[transition(from = Open, to = Closed)]
        Close,
    }

    pub enum Message {
        Opened,
    }

    fn announce(outbox: &mut statewise::Outbox<Message>) {
        outbox.push(Message::Opened);
    }
}

async fn reads_are_confined_to_a_set_of_scopes(db: Database) {
    use note::{AnyNote, Data, Message, Note};

    let store = &db.store;
    for tenant in ["a", "b", "c", "a"] {
        store.save(Note::new(Data { tenant: tenant.into() })).await.unwrap();
    }
    let refuse = |_: Envelope<Message>| async { Err(Failure::permanent("no")) };
    Worker::new(store).handle(refuse).run_until_idle().await.unwrap();

    for (scopes, expected) in [(&["c", "a", "a"][..], &["a", "c", "a"][..]), (&[], &[])] {
        for list in [store.list::<AnyNote>(), store.list().unfinished()] {
            let items = list.in_scopes(scopes).await.unwrap().items;
            let listed: Vec<_> = items.iter().filter_map(|it| it.scope.as_deref()).collect();
            assert_eq!(listed, expected);
        }
        let counts = store.counts::<AnyNote>().in_scopes(scopes).await.unwrap();
        let letters = store.dead_letters::<AnyNote>().in_scopes(scopes).await.unwrap();
        let totals = [counts.total(), counts.dead_letters, letters.items.len() as u64];
        assert_eq!(totals, [expected.len() as u64; 3]);
    }
}

async fn a_state_that_the_declaration_lacks_can_be_listed(db: Database) {
    let parked = created(&db.store).await.id();
    db.execute("UPDATE statewise_instances SET state = 'Parked'").await;
    created(&db.store).await;

    let list = || db.store.list::<statewise::order::AnyOrder>().stored_as("Parked");
    let ids: Vec<_> = list().await.unwrap().items.iter().map(|it| it.id).collect();
    assert_eq!(ids, [parked]);
    assert_eq!(list().state("Created").stored_as("Created").await.unwrap().items.len(), 2);
}

async fn a_timeline_is_read_in_parts(db: Database) {
    let id = submitted(&db.store, "op-1").await.id();
    let sequences = |entries: Vec<Entry>| entries.iter().map(|it| it.sequence).collect::<Vec<_>>();
    let timeline = || db.store.timeline(id);

    assert_eq!(sequences(timeline().latest(2).await.unwrap()), [2, 3]);
    assert_eq!(sequences(timeline().before(3).latest(1).await.unwrap()), [2]);
    assert_eq!(sequences(timeline().before(u64::MAX).await.unwrap()), [1, 2, 3]);
    assert!(timeline().before(1).await.unwrap().is_empty());
}

async fn a_long_history_comes_whole_and_in_order(db: Database) {
    let order = submitting(&db.store).await;
    let order = (2..3000).fold(order, |order, _| order.mark_published());
    let id = db.store.save(order).await.unwrap().id();
    let history = || db.store.history(id);

    for (entries, expected) in [
        (history().await, 1..3001),
        (history().latest(1000).await, 2001..3001),
        (history().before(2500).latest(1200).await, 1300..2500),
        (history().before(1500).await, 1..1500),
    ] {
        assert!(entries.unwrap().iter().map(|it| it.sequence).eq(expected));
    }
}

async fn an_event_can_fail_instead_of_waiting_for_a_hold(db: Database) {
    let id = submitting(&db.store).await.id();
    db.store.hold(id, "support", "looks odd").await.unwrap();

    let sent = db.store.deliver(id, accepted("op-1")).unless_held().await;
    assert!(matches!(sent, Err(Error::Held { .. })), "{sent:?}");
    assert!(db.store.status(id).await.unwrap().deferred.is_empty());
}

async fn a_scope_that_no_instance_could_have_is_refused(db: Database) {
    let (store, scope) = (&db.store, "a\0b");
    assert_fails!(store.list::<note::AnyNote>().in_scope(scope), Error::Unstorable { .. });
    assert_fails!(store.counts::<note::AnyNote>().in_scope(scope), Error::Unstorable { .. });
    assert_fails!(store.dead_letters::<note::AnyNote>().in_scope(scope), Error::Unstorable { .. });
}
