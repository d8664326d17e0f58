//! An event that comes early is stored, and runs when its time comes.

use std::time::Duration;

use statewise::EntryKind::{Applied, Deferred, Duplicate, Escalated, Rejected};
use statewise::order::Event as OrderEvent;
use statewise::{Error, ManualClock, Outcome, Resolution, Worker};

use crate::database::Database;
use crate::orders::{accepted, fulfilled, kinds, submitting};
use crate::tickets::{self, AnyTicket, Event, new_ticket, note, notes, reply};

on_both_databases![
    a_callback_that_overtakes_its_step_is_applied_after_it,
    deferred_events_run_in_order_of_arrival,
    after_a_typed_save_they_run_before_the_next_event,
    after_a_typed_save_a_worker_in_another_process_runs_them,
    a_second_typed_save_does_not_overtake_them,
    one_that_can_no_longer_apply_gets_the_answer_of_the_state_it_meets,
    one_that_is_rejected_in_the_end_gives_its_key_back,
    the_same_early_event_twice_is_applied_once,
    it_keeps_its_sender_and_its_time_of_arrival,
    one_that_cannot_be_applied_holds_the_instance_and_fails_no_caller,
    one_that_is_rejected_on_the_way_to_its_repeat_makes_no_duplicate,
    one_that_is_damaged_is_escalated_as_it_was_stored,
];

async fn a_callback_that_overtakes_its_step_is_applied_after_it(db: Database) {
    let id = submitting(&db.store).await.id();
    let early = || db.store.deliver(id, fulfilled("op-1", "T")).key("evt-2");
    assert_eq!(early().await.unwrap().kind(), Deferred);
    assert_eq!(db.store.status(id).await.unwrap().deferred, [3]);
    db.store.deliver(id, OrderEvent::RequestPublished).await.unwrap();

    let outcome = db.other_process().await.deliver(id, accepted("op-1")).await.unwrap();
    assert_eq!(outcome.to_string(), "applied: Submitting -> Submitted, then on to Fulfilled");
    let timeline = db.store.timeline(id).await.unwrap();
    assert_eq!(kinds(&timeline[2..]), [Deferred, Applied, Applied, Applied]);
    assert_eq!((timeline[5].deferred_by, timeline[5].key.as_deref()), (Some(3), Some("evt-2")));
    assert!(db.store.status(id).await.unwrap().deferred.is_empty());
    assert_eq!(early().await.unwrap().to_string(), "duplicate: the first was applied");
}

async fn deferred_events_run_in_order_of_arrival(db: Database) {
    let id = tickets::open(&db.store).await;
    for event in [reply("b"), note("now"), reply("c"), reply("a"), Event::Assign] {
        db.store.deliver(id, event).await.unwrap();
    }
    assert_eq!(notes(&db.store, id).await, ["now", "b", "c", "a"]);
}

/// A ticket whose deferred reply a typed save has set free.
async fn with_a_reply_due(db: &Database) -> tickets::Id {
    let ticket = db.store.save(new_ticket()).await.unwrap();
    db.store.deliver(ticket.id(), reply("early")).key("early").await.unwrap();
    db.store.save(ticket.assign()).await.unwrap().id()
}

async fn after_a_typed_save_they_run_before_the_next_event(db: Database) {
    let id = with_a_reply_due(&db).await;
    db.other_process().await.deliver(id, reply("late")).await.unwrap();
    assert_eq!(notes(&db.store, id).await, ["early", "late"]);

    let id = with_a_reply_due(&db).await;
    let repeat = db.store.deliver(id, reply("early")).key("early").await.unwrap();
    assert!(matches!(repeat, Outcome::Duplicate { first, .. } if first.kind == Applied));
    assert_eq!(notes(&db.store, id).await, ["early"]);
}

async fn a_second_typed_save_does_not_overtake_them(db: Database) {
    let order = submitting(&db.store).await;
    let id = order.id();
    db.store.deliver(id, fulfilled("op-1", "T")).await.unwrap();

    // The event is offered after each of these, and goes on waiting.
    let order = db.store.save(order.mark_published()).await.unwrap();
    let order = db.store.save(order.accept(1, "op-1".into()).unwrap()).await.unwrap();

    let overtaking = db.store.save(order.cancel().unwrap()).await;
    assert!(matches!(overtaking, Err(Error::Conflict { .. })), "{overtaking:?}");
    assert_eq!(db.store.load_any(id).await.unwrap().state_name(), "Fulfilled");
}

async fn after_a_typed_save_a_worker_in_another_process_runs_them(db: Database) {
    let id = with_a_reply_due(&db).await;
    let restarted = db.other_process().await;
    Worker::new(&restarted).watch::<AnyTicket>().run_until_idle().await.unwrap();
    assert_eq!(notes(&db.store, id).await, ["early"]);
}

async fn one_that_can_no_longer_apply_gets_the_answer_of_the_state_it_meets(db: Database) {
    let id = submitting(&db.store).await.id();
    db.store.deliver(id, fulfilled("op-1", "T")).await.unwrap();
    assert_eq!(db.store.deliver(id, OrderEvent::CancelRequested).await.unwrap().kind(), Applied);
    let entry = db.store.timeline(id).await.unwrap().pop().unwrap();
    assert_eq!((entry.kind, &*entry.to, entry.deferred_by), (Escalated, "Cancelled", Some(3)));
    let status = db.store.status(id).await.unwrap();
    assert!(status.hold.is_some() && status.deferred.is_empty());
}

async fn one_that_is_rejected_in_the_end_gives_its_key_back(db: Database) {
    let id = tickets::open(&db.store).await;
    let too_late = || db.store.deliver(id, reply("too late")).key("evt");
    db.store.deliver(id, Event::Close).await.unwrap();
    assert_eq!(too_late().await.unwrap().kind(), Deferred);
    db.store.deliver(id, Event::Assign).await.unwrap();
    assert_eq!(db.store.timeline(id).await.unwrap().pop().unwrap().kind, Rejected);
    assert_eq!(too_late().await.unwrap().kind(), Rejected);
}

async fn the_same_early_event_twice_is_applied_once(db: Database) {
    let id = tickets::open(&db.store).await;
    for event in [Event::Close, Event::Close, Event::Assign] {
        db.store.deliver(id, event).await.unwrap();
    }
    let timeline = db.store.timeline(id).await.unwrap();
    assert_eq!(kinds(&timeline[1..]), [Deferred, Deferred, Applied, Applied, Duplicate]);
}

async fn it_keeps_its_sender_and_its_time_of_arrival(db: Database) {
    let clock = ManualClock::default();
    let (store, arrived) = (db.store.with_clock(&clock), clock.now());
    let id = tickets::open(&store).await;
    let claimed = Event::Sign { by: "someone-else".into(), at: statewise::Timestamp::MAX };
    let sign = || store.deliver(id, claimed.clone()).key("evt");
    assert_fails!(sign(), Error::Unstorable { cause, .. } if cause.path == "actor");
    sign().actor("reviewer-7").await.unwrap();

    clock.jump(Duration::from_hours(1));
    assert_eq!(sign().actor("reviewer-8").await.unwrap().kind(), Duplicate);
    store.deliver(id, Event::Assign).actor("support").await.unwrap();
    let entry = store.history(id).await.unwrap().pop().unwrap();
    let signed = Event::Sign { by: "reviewer-7".into(), at: arrived };
    assert_eq!(entry.event::<AnyTicket>().unwrap(), Some(signed));
    assert_eq!((entry.actor.as_deref(), entry.at), (Some("reviewer-7"), clock.now()));
}

async fn one_that_cannot_be_applied_holds_the_instance_and_fails_no_caller(db: Database) {
    db.store.save(new_ticket().tag("taken".into())).await.unwrap();
    let cases = [
        (reply(tickets::INVALID), "breaks an invariant"),
        (Event::Label { text: "taken".into() }, "already has tags"),
        (reply(tickets::PANICS), "asked to panic"),
    ];
    for (event, why) in cases {
        let id = tickets::open(&db.store).await;
        for event in [reply("before"), event, reply("after"), Event::Assign] {
            db.store.deliver(id, event).await.unwrap();
        }
        let cause = db.store.status(id).await.unwrap().hold.unwrap().cause;
        assert!(cause.contains(why), "{cause}");
        assert_eq!(notes(&db.store, id).await, ["before"]);
        db.store.resolve(id, Resolution::Dismiss, "support", "dropped").await.unwrap();
        assert_eq!(notes(&db.store, id).await, ["before", "after"]);
    }
}

async fn one_that_is_rejected_on_the_way_to_its_repeat_makes_no_duplicate(db: Database) {
    let ticket = db.store.save(new_ticket()).await.unwrap();
    let id = ticket.id();
    let too_late = || db.store.deliver(id, reply("too late")).key("evt");
    db.store.deliver(id, Event::Close).await.unwrap();
    too_late().await.unwrap();
    db.store.save(ticket.assign()).await.unwrap();
    assert_eq!(too_late().await.unwrap().kind(), Rejected);
}

async fn one_that_is_damaged_is_escalated_as_it_was_stored(db: Database) {
    let id = tickets::open(&db.store).await;
    db.store.deliver(id, reply("early")).await.unwrap();
    let damaged = r#"{"type":"Reply","text":7}"#;
    db.execute(&format!("UPDATE statewise_history SET payload = '{damaged}' WHERE sequence = 2"))
        .await;

    assert_eq!(db.store.deliver(id, Event::Assign).await.unwrap().kind(), Applied);
    let entry = db.store.timeline(id).await.unwrap().pop().unwrap();
    assert_eq!((entry.kind, entry.deferred_by), (Escalated, Some(2)));
    assert_eq!((entry.event.unwrap(), entry.payload.unwrap().get()), ("Reply".into(), damaged));
}
