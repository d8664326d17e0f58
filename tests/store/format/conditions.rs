//! An instance in every condition, and what must become of each.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use statewise::maintenance::Legacy;
use statewise::{
    Creation, Envelope, Failure, Finding, ManualClock, Outcome, Resolution, Store, Uuid, Worker,
};

use super::shipments::early;
use super::shipments::shipment::{
    self, AnyShipment, Data, Event, Message, Moving, Packed, Shipment,
};
use crate::database::{Database, eventually};

const DAY: Duration = Duration::from_hours(24);

/// Each instance's label, and the state in which it ends up.
const ENDS: [(&str, &str); 17] = [
    ("keyed", "Delivered"),
    ("retrying", "Booking"),
    ("dead letter", "Booking"),
    ("passed letter", "Lost"),
    ("overdue", "Delivered"),
    ("leased", "Lost"),
    ("unsent", "Booking"),
    ("withdrawn", "Lost"),
    ("waiting", "Lost"),
    ("deferred", "Delivered"),
    ("deferred and due", "Delivered"),
    ("held", "Lost"),
    ("escalated", "Lost"),
    ("adopted", "Delivered"),
    ("upgraded", "Lost"),
    ("outdated", "Packed"),
    ("it's \"odd\" \\ ü 📦", "Packed"),
];

pub async fn bring_about(db: &Database) {
    let (store, clock) = at_the_start(db);
    let keyed = store.create(new("keyed"), "request-1").await.unwrap().into_any().id();
    let delivery = store.deliver(keyed, collect("T-keyed")).key("evt-1").actor("carrier");
    delivery.reason("scanned").metadata([1, 2]).await.unwrap();
    for event in [collect("T-keyed"), Event::Lose, Event::Deliver, collect("T-keyed")] {
        store.deliver(keyed, event).await.unwrap();
    }

    for label in ["retrying", "dead letter", "passed letter"] {
        store.save(new(label).book()).await.unwrap();
    }
    store.save(new("overdue").collect("T-overdue".into())).await.unwrap();
    clock.jump(DAY);
    let fail = |it: Envelope<Message>| async move {
        match (label_of(it.instance), it.message) {
            ("retrying", Message::Book) => Err(Failure::retry_after(DAY, "busy")),
            ("dead letter", Message::Invoice) | ("passed letter", Message::Book) => {
                Err(Failure::permanent("refused"))
            }
            _ => Ok(None),
        }
    };
    Worker::new(&store).handle(fail).run_until_idle().await.unwrap();

    store.save(new("leased").wait()).await.unwrap();
    let dying = Worker::new(&store).handle(|_: Envelope<Message>| std::future::pending());
    let claimed = async || db.count("statewise_outbox WHERE leased_until IS NOT NULL").await == 1;
    tokio::select! {
        _ = dying.run_until_idle() => unreachable!("its handler never ends"),
        () = eventually("the message is claimed", claimed) => {}
    }
    // A lease is in real time, and must have run out wherever the dump is read.
    db.execute(
        "UPDATE statewise_outbox SET leased_until = created_at WHERE leased_until IS NOT NULL",
    )
    .await;

    store.save(new("unsent").book()).await.unwrap();
    let withdrawn = store.save(new("withdrawn").wait()).await.unwrap();
    store.save(withdrawn.lose()).await.unwrap();
    store.save(new("waiting").wait()).await.unwrap();
    Box::pin(bring_about_stored_events(&store)).await;

    let record =
        Legacy::new(id("adopted"), "MOVING", data("adopted")).field("tracking", "T-adopted");
    let adoption = store.adopt::<AnyShipment>([record.entered_at(clock.now() - DAY * 400)]);
    assert_eq!(adoption.await.unwrap().adopted, 1);
    for label in ["upgraded", "outdated"] {
        let data = early::Data { depot: "north".into(), label: label.into() };
        store.save(early::Early::with_id(id(label).uuid().into(), data)).await.unwrap();
    }
    store.deliver(id("upgraded"), Event::Lose).await.unwrap();
    store.save(new(ENDS[16].0)).await.unwrap();
}

async fn bring_about_stored_events(store: &Store) {
    for label in ["deferred", "deferred and due"] {
        store.save(new(label)).await.unwrap();
        store.deliver(id(label), Event::Deliver).await.unwrap();
    }
    let due: Shipment<Packed> = store.load(id("deferred and due")).await.unwrap();
    store.save(due.collect("T-due".into())).await.unwrap();

    store.save(new("held")).await.unwrap();
    store.hold(id("held"), "support", "damaged").await.unwrap();
    store.deliver(id("held"), Event::Lose).await.unwrap();
    store.save(new("escalated").lose()).await.unwrap();
    store.deliver(id("escalated"), Event::Deliver).await.unwrap();
}

pub async fn carry_on(db: &Database) {
    let (store, clock) = at_the_start(db);
    clock.jump(DAY);
    let clean = "shipment: 17 seen, no exceptions";
    assert_eq!(store.preflight::<AnyShipment>().await.unwrap().to_string(), clean);
    assert_eq!(store.audit::<AnyShipment>().await.unwrap().to_string(), clean);
    let counts = store.counts::<AnyShipment>().await.unwrap();
    assert_eq!((counts.overdue, counts.held, counts.dead_letters), (2, 2, 2));

    let again = store.create(Shipment::new(data("keyed")), "request-1").await.unwrap();
    assert!(matches!(again, Creation::Existing(it) if it.id() == id("keyed")));
    let again = store.deliver(shipment::by_tracking("T-keyed"), collect("T-keyed")).key("evt-1");
    assert!(matches!(again.await.unwrap(), Outcome::Duplicate { .. }));
    store.deliver(id("deferred"), collect("T-deferred")).await.unwrap();
    for label in ["held", "escalated"] {
        store.resolve(id(label), Resolution::Dismiss, "support", "seen").await.unwrap();
    }
    let letters = store.dead_letters::<AnyShipment>().await.unwrap().items;
    assert_eq!(store.retry(&letters).await.unwrap(), 1);

    assert_eq!(
        work_for_a_month(&store).await,
        [
            ("dead letter", "Invoice", 1),
            ("leased", "Remind", 2),
            ("retrying", "Book", 2),
            ("retrying", "Invoice", 1),
            ("unsent", "Book", 1),
            ("unsent", "Count", 1),
            ("unsent", "Invoice", 1),
            ("waiting", "Remind", 1),
        ]
    );
    assert_eq!(store.upgrade::<AnyShipment>().await.unwrap().changed, 1);
    for (label, state) in ENDS {
        let found = store.find(shipment::by_label(label).in_scope("north")).await.unwrap();
        assert_eq!((label, found.id(), found.state_name()), (label, id(label), state));
    }
    assert_eq!(store.load_any(id("keyed")).await.unwrap().data().grams, u64::MAX);
    assert_eq!(store.audit::<AnyShipment>().await.unwrap().to_string(), clean);
    let purged = store.purge_finished::<AnyShipment>(Duration::ZERO).await.unwrap();
    assert_eq!(purged.to_string(), "shipment: 17 seen, 12 changed, no exceptions");
}

/// The label, the name and the attempt of each message that goes out, sorted.
async fn work_for_a_month(store: &Store) -> Vec<(&'static str, &'static str, u32)> {
    let sent = Arc::new(Mutex::new(Vec::new()));
    let log = sent.clone();
    let worker = Worker::new(store)
        .handle(move |it: Envelope<Message>| {
            log.lock().unwrap().push((label_of(it.instance), it.message.name(), it.attempt));
            async { Ok(None) }
        })
        .reconcile(|_: Shipment<Moving>| async { Ok(Finding::Apply(vec![Event::Deliver])) });
    worker.advance(DAY * 31).await.unwrap();
    let mut sent = sent.lock().unwrap().clone();
    sent.sort_unstable();
    sent
}

fn at_the_start(db: &Database) -> (Store, ManualClock) {
    let clock = ManualClock::at("2025-01-01T00:00:00.000001Z".parse().unwrap());
    (db.store.with_clock(&clock), clock)
}

fn id(label: &str) -> shipment::Id {
    Uuid::from_u128(ENDS.iter().position(|it| it.0 == label).unwrap() as u128 + 1).into()
}

fn label_of(instance: shipment::Id) -> &'static str {
    ENDS.iter().find(|it| id(it.0) == instance).unwrap().0
}

fn data(label: &str) -> Data {
    Data { depot: "north".into(), label: label.into(), grams: u64::MAX }
}

fn new(label: &str) -> Shipment<Packed> {
    Shipment::with_id(id(label), data(label))
}

fn collect(tracking: &str) -> Event {
    Event::Collect { tracking: tracking.into() }
}
