//! A held instance waits for a person.

use std::time::Duration;

use statewise::EntryKind::{Applied, Deferred, Escalated, Held, Rejected, Released};
use statewise::order::{self, AnyOrder};
use statewise::{Envelope, Error, ManualClock, Refusal, Resolution, Store, Worker};

use crate::checks::{race, racers};
use crate::database::Database;
use crate::orders::{accepted, fulfilled, kinds, new_order, submitting};
use crate::tickets::{self, AnyTicket, Event, Id, new_ticket, note, notes, reply};

on_both_databases![
    a_held_instance_refuses_save,
    its_events_are_stored_and_run_in_order_when_it_is_dismissed,
    the_resolving_event_goes_before_the_stored_ones,
    a_resolving_event_must_cause_a_transition,
    a_stored_event_can_hold_it_again,
    a_stored_event_is_stale_if_its_version_has_passed,
    its_deadline_waits_and_its_messages_go_out,
    open_holds_are_listed_with_their_cause_oldest_first,
    a_hold_is_placed_once_and_resolved_once,
    an_operator_resolves_only_the_hold_that_they_saw,
    an_operator_must_say_who_and_why,
];

async fn held(store: &Store) -> Id {
    let id = tickets::open(store).await;
    store.hold(id, "support", "looks odd").await.unwrap();
    id
}

async fn dismiss(store: &Store, id: Id) -> AnyTicket {
    store.resolve(id, Resolution::Dismiss, "support", "it is fine").await.unwrap()
}

async fn a_held_instance_refuses_save(db: Database) {
    let ticket = db.store.save(new_ticket()).await.unwrap();
    let id = ticket.id();
    db.store.hold(id, "support", "looks odd").await.unwrap();
    assert_fails!(db.store.save(ticket.assign()), Error::Held { cause, .. } if cause == "looks odd");

    let AnyTicket::Open(ticket) = dismiss(&db.store, id).await else { panic!() };
    db.store.save(ticket.assign()).await.unwrap();
}

async fn its_events_are_stored_and_run_in_order_when_it_is_dismissed(db: Database) {
    let id = held(&db.store).await;
    for event in [note("a"), reply("b"), Event::Assign, note("c")] {
        assert_eq!(db.store.deliver(id, event).await.unwrap().kind(), Deferred);
    }
    assert_eq!(db.store.load_any(id).await.unwrap().version(), 0);
    assert_eq!(dismiss(&db.store, id).await.data().notes, ["a", "b", "c"]);

    let timeline = db.store.timeline(id).await.unwrap();
    for (entry, kind, why) in
        [(&timeline[1], Held, "looks odd"), (&timeline[6], Released, "it is fine")]
    {
        let said = (entry.actor.as_deref(), entry.reason.as_deref());
        assert_eq!((entry.kind, said), (kind, (Some("support"), Some(why))));
    }
}

async fn the_resolving_event_goes_before_the_stored_ones(db: Database) {
    let id = held(&db.store).await;
    db.store.deliver(id, note("stored")).await.unwrap();
    db.store.resolve(id, Resolution::Apply(note("resolving")), "support", "why").await.unwrap();
    assert_eq!(notes(&db.store, id).await, ["resolving", "stored"]);
    assert_eq!(db.store.history(id).await.unwrap()[1].actor.as_deref(), Some("support"));
}

async fn a_resolving_event_must_cause_a_transition(db: Database) {
    let id = held(&db.store).await;
    let resolve = db.store.resolve(id, Resolution::Apply(Event::Close), "support", "why");
    assert_fails!(resolve, Error::Refused { reason: Refusal::NoTransition { .. }, .. });
    assert!(db.store.status(id).await.unwrap().hold.is_some());
    assert_eq!(db.store.timeline(id).await.unwrap().len(), 2);
}

async fn a_stored_event_can_hold_it_again(db: Database) {
    let id = db.store.save(new_order().submit().cancel().unwrap()).await.unwrap().id();
    for event in [accepted("op-1"), fulfilled("op-1", "T"), order::Event::RequestPublished] {
        db.store.deliver(id, event).await.unwrap();
    }
    db.store.resolve(id, Resolution::Dismiss, "support", "recalled").await.unwrap();
    let status = db.store.status(id).await.unwrap();
    assert_eq!(status.hold.unwrap().cause, "ProviderFulfilled arrived in Cancelled");
    assert_eq!(status.deferred.len(), 1);
    let timeline = db.store.timeline(id).await.unwrap();
    assert_eq!(kinds(&timeline[3..]), [Escalated, Deferred, Deferred, Released, Escalated]);
}

async fn a_stored_event_is_stale_if_its_version_has_passed(db: Database) {
    let id = held(&db.store).await;
    for editor in ["first", "second"] {
        db.store.deliver(id, note(editor)).version(0).await.unwrap();
    }
    assert_eq!(dismiss(&db.store, id).await.data().notes, ["first"]);
    let timeline = db.store.timeline(id).await.unwrap();
    assert_eq!(kinds(&timeline[2..]), [Deferred, Deferred, Released, Applied, Rejected]);
}

async fn its_deadline_waits_and_its_messages_go_out(db: Database) {
    let store = db.store.with_clock(&ManualClock::default());
    let failed = submitting(&store).await.reject(1, "closed".into()).unwrap();
    let id = store.save(failed).await.unwrap().id();
    store.hold(id, "support", "the customer called").await.unwrap();
    let worker = Worker::new(&store).handle(|_: Envelope<order::Message>| async { Ok(None) });
    worker.advance(Duration::from_hours(30 * 24)).await.unwrap();
    assert!(store.outbox(id).await.unwrap().is_empty());
    assert!(matches!(store.load_any(id).await.unwrap(), AnyOrder::Failed(_)));

    store.resolve(id, Resolution::Dismiss, "support", "no answer").await.unwrap();
    worker.run_until_idle().await.unwrap();
    assert!(matches!(store.load_any(id).await.unwrap(), AnyOrder::Cancelled(_)));
}

async fn open_holds_are_listed_with_their_cause_oldest_first(db: Database) {
    let clock = ManualClock::default();
    let store = db.store.with_clock(&clock);
    let closed = store.save(new_ticket().assign().close()).await.unwrap().id();
    let ids = tickets::open_many(&store, 3).await;
    for (id, cause) in [(ids[2], "first"), (ids[1], "resolved"), (closed, "last")] {
        clock.jump(Duration::from_secs(1));
        store.hold(id, "support", cause).await.unwrap();
    }
    dismiss(&store, ids[1]).await;
    let listed = store.list::<AnyTicket>().held().await.unwrap().items;
    let holds: Vec<_> = listed.into_iter().map(|it| (it.id, it.hold.unwrap().cause)).collect();
    assert_eq!(holds, [(ids[2], "first".into()), (closed, "last".into())]);
    assert_eq!(store.counts::<AnyTicket>().await.unwrap().held, 2);
}

async fn a_hold_is_placed_once_and_resolved_once(db: Database) {
    let id = held(&db.store).await;
    assert_fails!(db.store.hold(id, "support", "again"), Error::Held { .. });
    let resolve = |it: &Store| it.resolve(id, Resolution::Apply(note("once")), "support", "why");
    let resolved = race(racers(&db, 6).await.iter().map(resolve)).await;
    assert_eq!(resolved.iter().filter(|it| matches!(it, Err(Error::NotHeld { .. }))).count(), 5);
    assert_eq!(notes(&db.store, id).await, ["once"]);
}

async fn an_operator_resolves_only_the_hold_that_they_saw(db: Database) {
    let id = held(&db.store).await;
    let hold = async || db.store.status(id).await.unwrap().hold.unwrap().sequence;
    let seen = hold().await;
    dismiss(&db.store, id).await;
    db.store.hold(id, "support", "something else").await.unwrap();
    let resolve = || db.store.resolve(id, Resolution::Dismiss, "support", "it is fine");
    assert_fails!(resolve().hold(seen), Error::Conflict { .. });
    assert_fails!(resolve().version(1), Error::Conflict { .. });
    resolve().hold(hold().await).version(0).await.unwrap();
}

async fn an_operator_must_say_who_and_why(db: Database) {
    let (open, stopped) = (tickets::open(&db.store).await, held(&db.store).await);
    for (actor, reason, path) in [(" ", "why", "actor"), ("support", "", "reason")] {
        let hold = db.store.hold(open, actor, reason);
        assert_fails!(hold, Error::Unstorable { cause, .. } if cause.path == path);
        let resolve = db.store.resolve(stopped, Resolution::Dismiss, actor, reason);
        assert_fails!(resolve, Error::Unstorable { cause, .. } if cause.path == path);
    }
}
