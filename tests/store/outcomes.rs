//! Every event that is delivered gets an answer, and the answer is recorded.

use statewise::EntryKind::{Applied, Created, Deferred, Duplicate, Escalated, Ignored, Rejected};
use statewise::order::{self, AnyOrder, Event};
use statewise::{Error, Outcome, Refusal};

use crate::database::Database;
use crate::orders::{accepted, created, fulfilled, kinds, new_order, submitted, submitting};
use crate::tickets::{self, note};

on_both_databases![
    an_allowed_event_is_applied,
    an_outcome_carries_a_value_that_can_be_saved,
    a_repeated_key_tells_what_became_of_the_first,
    a_key_belongs_to_one_instance_and_one_payload,
    a_key_is_used_up_by_every_outcome_but_a_rejection,
    the_event_that_led_into_the_state_is_a_duplicate_and_raises_no_alarm,
    a_late_event_is_ignored,
    a_contradiction_is_escalated_and_holds_the_instance,
    an_alert_does_not_hold_the_instance,
    an_answer_can_depend_on_the_event,
    an_event_for_an_earlier_version_is_stale,
    a_rejection_gives_the_reason_and_the_events_allowed_now,
    a_rejection_does_not_use_up_the_key,
    an_event_that_comes_before_its_instance_can_be_sent_again,
    an_event_that_would_break_an_invariant_writes_nothing,
    a_workflow_can_change_the_default_answer,
    an_escalation_gives_the_reason_of_the_guard_that_refused,
    an_outcome_prints_where_it_stayed_or_what_is_allowed,
];

async fn an_allowed_event_is_applied(db: Database) {
    let id = created(&db.store).await.id();
    let outcome = db.store.deliver(id, Event::SubmitRequested).await.unwrap();
    assert!(matches!(outcome, Outcome::Applied { from: "Created", to: "Submitting", .. }));
    assert_eq!(outcome.to_string(), "applied: Created -> Submitting");
    assert_eq!(db.store.load_any(id).await.unwrap().data().attempts, 1);
    assert_eq!(db.store.outbox(id).await.unwrap().len(), 1);
}

async fn an_outcome_carries_a_value_that_can_be_saved(db: Database) {
    let id = created(&db.store).await.id();
    // The first is applied, and the second a duplicate.
    for _ in 0..2 {
        let outcome = db.store.deliver(id, Event::SubmitRequested).await.unwrap();
        let AnyOrder::Submitting(order) = outcome.into_instance() else { panic!() };
        db.store.save(order.mark_published()).await.unwrap();
    }
    assert_eq!(db.store.history(id).await.unwrap().len(), 4);
    assert_eq!(db.store.outbox(id).await.unwrap().len(), 1);
}

async fn a_repeated_key_tells_what_became_of_the_first(db: Database) {
    let id = created(&db.store).await.id();
    db.store.deliver(id, Event::SubmitRequested).key("evt").await.unwrap();
    db.store.deliver(id, accepted("op-1")).await.unwrap();

    let restarted = db.other_process().await;
    let again = restarted.deliver(id, Event::SubmitRequested).key("evt").version(0).await.unwrap();
    let Outcome::Duplicate { first, instance, .. } = again else { panic!("{again}") };
    let history = db.store.history(id).await.unwrap();
    assert_eq!((first.kind, first.version, &*first.state), (Applied, 1, "Submitting"));
    assert_eq!((first.at, instance.state_name()), (history[1].at, "Submitted"));
    assert_eq!((history.len(), db.store.outbox(id).await.unwrap().len()), (3, 1));
}

async fn a_key_belongs_to_one_instance_and_one_payload(db: Database) {
    for id in tickets::open_many(&db.store, 2).await {
        let deliver = |event, key| db.store.deliver(id, event).key(key);
        assert_eq!(deliver(note("a"), "evt").await.unwrap().kind(), Applied);
        assert_eq!(deliver(note("a"), "EVT").await.unwrap().kind(), Applied);
        assert_fails!(deliver(note("b"), "evt"), Error::KeyReused { key, .. } if key == "evt");
        assert_fails!(deliver(tickets::Event::Assign, "evt"), Error::KeyReused { .. });
    }
}

async fn a_key_is_used_up_by_every_outcome_but_a_rejection(db: Database) {
    let id = db.store.save(new_order().cancel().unwrap()).await.unwrap().id();
    let story = [
        (Event::RequestPublished, Ignored),
        (Event::CancelRequested, Duplicate),
        (accepted("op-1"), Escalated),
        (fulfilled("op-1", "T"), Deferred),
    ];
    for (event, kind) in story {
        let deliver = || db.store.deliver(id, event.clone()).key(kind.as_str());
        assert_eq!(deliver().await.unwrap().kind(), kind);
        let again = deliver().await.unwrap();
        assert!(
            matches!(&again, Outcome::Duplicate { first, .. } if first.kind == kind),
            "{again}"
        );
    }
    let timeline = db.store.timeline(id).await.unwrap();
    assert_eq!(kinds(&timeline[2..]), [Ignored, Duplicate, Escalated, Deferred]);
}

async fn the_event_that_led_into_the_state_is_a_duplicate_and_raises_no_alarm(db: Database) {
    let order = submitted(&db.store, "op-1").await.reserve_stock();
    let id = db.store.save(order).await.unwrap().id();
    let again = db.store.deliver(id, accepted("op-1")).await.unwrap();
    assert!(matches!(&again, Outcome::Duplicate { first, .. } if first.version == 2), "{again}");

    db.store.deliver(id, fulfilled("op-1", "T-1")).key("evt-1").await.unwrap();
    let confirmation = db.store.deliver(id, fulfilled("op-1", "T-1")).key("evt-2").await.unwrap();
    assert_eq!(confirmation.kind(), Duplicate);
    assert_eq!(db.store.status(id).await.unwrap().hold, None);
    assert_eq!(db.store.deliver(id, fulfilled("op-1", "T-2")).await.unwrap().kind(), Escalated);
}

async fn a_late_event_is_ignored(db: Database) {
    let id = submitted(&db.store, "op-1").await.id();
    let outcome = db.store.deliver(id, Event::RequestPublished).await.unwrap();
    assert_eq!((outcome.kind(), outcome.instance().version()), (Ignored, 2));
    assert_eq!(kinds(&db.store.history(id).await.unwrap()), [Created, Applied, Applied]);
    assert_eq!(kinds(&db.store.timeline(id).await.unwrap()), [Created, Applied, Applied, Ignored]);
}

async fn a_contradiction_is_escalated_and_holds_the_instance(db: Database) {
    let id = db.store.save(new_order().submit().cancel().unwrap()).await.unwrap().id();
    let outcome = db.store.deliver(id, fulfilled("op-1", "T")).await.unwrap();
    assert!(matches!(outcome, Outcome::Escalated { held: true, .. }));
    let hold = db.store.status(id).await.unwrap().hold.unwrap();
    assert_eq!(hold.cause, "ProviderFulfilled arrived in Cancelled");
    let entry = db.store.timeline(id).await.unwrap().pop().unwrap();
    assert_eq!(entry.sequence, hold.sequence);
    assert_eq!(entry.event::<AnyOrder>().unwrap(), Some(fulfilled("op-1", "T")));
}

async fn an_alert_does_not_hold_the_instance(db: Database) {
    let id = db.store.save(new_order().cancel().unwrap()).await.unwrap().id();
    let outcome = db.store.deliver(id, Event::StockReserved).await.unwrap();
    assert!(matches!(outcome, Outcome::Escalated { held: false, .. }));
    assert_eq!(db.store.status(id).await.unwrap().hold, None);
    assert_eq!(db.store.timeline(id).await.unwrap().pop().unwrap().kind, Escalated);
}

async fn an_answer_can_depend_on_the_event(db: Database) {
    let second_attempt = new_order().submit().reject(1, "closed".into()).unwrap().retry().unwrap();
    let id = db.store.save(second_attempt).await.unwrap().id();
    // In Submitting these answer a guard's refusal, and in Submitted the lack of a transition.
    let story = [(1, Ignored), (3, Rejected), (2, Applied), (1, Ignored), (3, Escalated)];
    for (attempt, expected) in story {
        let event = Event::ProviderAccepted { attempt, operation_id: format!("op-{attempt}") };
        assert_eq!(db.store.deliver(id, event).await.unwrap().kind(), expected);
    }
}

async fn an_event_for_an_earlier_version_is_stale(db: Database) {
    let id = submitting(&db.store).await.id();
    let cancel = |version| db.store.deliver(id, Event::CancelRequested).key("evt").version(version);
    let Outcome::Rejected { reason, .. } = cancel(0).await.unwrap() else { panic!() };
    assert_eq!(reason, Refusal::Stale { expected: 0, actual: 1 });
    assert_eq!(cancel(1).await.unwrap().kind(), Applied);
}

async fn a_rejection_gives_the_reason_and_the_events_allowed_now(db: Database) {
    let id = db.store.save(new_order().reserve_stock()).await.unwrap().id();
    let cases = [
        (Event::CancelRequested, "stock is reserved for this order"),
        (Event::RetryRequested, "RetryRequested is not allowed in Created"),
    ];
    for (event, why) in cases {
        let outcome = db.store.deliver(id, event).await.unwrap();
        let Outcome::Rejected { reason, allowed, .. } = outcome else { panic!("{outcome}") };
        assert_eq!(reason.to_string(), why);
        assert_eq!(
            allowed,
            ["StockReserved", "StockReleased", "SubmitRequested", "CancelRequested"]
        );
        let entry = db.store.timeline(id).await.unwrap().pop().unwrap();
        assert_eq!((entry.kind, entry.version, entry.detail.as_deref()), (Rejected, 1, Some(why)));
    }
}

async fn a_rejection_does_not_use_up_the_key(db: Database) {
    let id = db.store.save(new_order().reserve_stock()).await.unwrap().id();
    let cancel = async || db.store.deliver(id, Event::CancelRequested).key("evt").await.unwrap();
    assert_eq!([cancel().await.kind(), cancel().await.kind()], [Rejected, Rejected]);
    db.store.deliver(id, Event::StockReleased).await.unwrap();
    assert_eq!([cancel().await.kind(), cancel().await.kind()], [Applied, Duplicate]);
}

async fn an_event_that_comes_before_its_instance_can_be_sent_again(db: Database) {
    let order = new_order();
    let (id, number) = (order.id(), order.data().number.clone());
    let by_id = || db.store.deliver(id, Event::StockReserved).key("evt-1");
    let by_number =
        || db.store.deliver(order::by_number(&number), Event::SubmitRequested).key("evt-2");
    for error in [by_id().await.unwrap_err(), by_number().await.unwrap_err()] {
        assert!(matches!(error, Error::NotFound { .. }) && error.is_retryable());
    }
    db.store.save(order).await.unwrap();
    assert_eq!([by_id().await.unwrap().kind(), by_number().await.unwrap().kind()], [Applied; 2]);
}

async fn an_event_that_would_break_an_invariant_writes_nothing(db: Database) {
    let id = tickets::open(&db.store).await;
    assert_fails!(db.store.deliver(id, note(tickets::INVALID)), Error::Unstorable { .. });
    assert_eq!((db.count("statewise_history").await, db.count("statewise_outbox").await), (1, 0));
}

#[statewise::workflow(name = "relay", otherwise = defer)]
mod relay {
    pub struct Data {}

    pub enum State {
        #[initial]
        First,
        Second,
        Third,
        #[terminal]
        Done,
    }

    pub enum Event {
        #[transition(from = First, to = Second)]
        One,
        #[transition(from = Second, to = Third)]
        Two,
        #[transition(from = Third, to = Done)]
        Three,
    }
}

async fn a_workflow_can_change_the_default_answer(db: Database) {
    use relay::Event::{One, Three, Two};

    let id = db.store.save(relay::Relay::new(relay::Data {})).await.unwrap().id();
    for (event, expected) in [(Three, Deferred), (Two, Deferred), (One, Applied), (Two, Rejected)] {
        assert_eq!(db.store.deliver(id, event).await.unwrap().kind(), expected);
    }
    assert_eq!(db.store.load_any(id).await.unwrap().state_name(), "Done");
}

async fn an_escalation_gives_the_reason_of_the_guard_that_refused(db: Database) {
    let second_attempt = new_order().submit().reject(1, "closed".into()).unwrap().retry().unwrap();
    let order = second_attempt.accept(2, "op-2".into()).unwrap();
    let id = db.store.save(order).await.unwrap().id();
    db.store.deliver(id, fulfilled("op-1", "T")).await.unwrap();
    let cause = db.store.status(id).await.unwrap().hold.unwrap().cause;
    assert!(cause.starts_with("ProviderFulfilled arrived in Submitted: "), "{cause}");
}

async fn an_outcome_prints_where_it_stayed_or_what_is_allowed(db: Database) {
    let id = submitting(&db.store).await.id();
    let stayed = db.store.deliver(id, Event::RequestPublished).await.unwrap();
    assert_eq!(stayed.to_string(), "applied: stays in Submitting");
    let rejected = db.store.deliver(id, Event::RetryRequested).await.unwrap().to_string();
    assert!(rejected.contains("in Submitting (allowed now: StockReserved, "), "{rejected}");
}
