//! The checkout saga on both databases. Its own tests, in the example, fail every step.

use std::future::ready;
use std::time::Duration;

use statewise::{Resolution, Store, Worker};

use self::checkout::checkout::{Checkout, Data, Event, Id};
use self::services::{Services, Trouble};
use crate::database::Database;
use crate::orders::path;

#[path = "../../examples/checkout/checkout.rs"]
mod checkout;
#[path = "../../examples/checkout/services.rs"]
#[allow(dead_code, reason = "the example has more troubles than these tests need")]
mod services;

on_both_databases![
    cancelling_keeps_its_compensations_through_a_restart,
    an_undo_that_fails_for_good_holds_the_instance,
    an_undo_that_fails_holds_even_an_instance_that_does_not_load,
];

const HOUR: Duration = Duration::from_hours(1);

fn worker(store: &Store, services: &Services) -> Worker {
    let services = services.clone();
    Worker::new(store).handle(move |envelope| ready(services.call(&envelope)))
}

/// A checkout that is cancelled while nobody knows whether its stock was reserved.
async fn cancelled(store: &Store, services: &Services) -> Id {
    let checkout = Checkout::new(Data { number: "C-1".into(), sku: "MUG".into(), cents: 2500 });
    let id = checkout.id();
    store.save(checkout.place()).await.unwrap();
    services.set("ReserveStock", Some(Trouble::Silent));
    worker(store, services).run_until_idle().await.unwrap();
    store.deliver(id, Event::Cancel).await.unwrap();
    id
}

async fn cancelling_keeps_its_compensations_through_a_restart(db: Database) {
    let services = Services::default();
    let id = cancelled(&db.store, &services).await;
    let restarted = db.other_process().await;
    worker(&restarted, &services).run_until_idle().await.unwrap();

    assert_eq!(services.done(), ["Charge", "ReserveStock", "ReleaseStock", "Refund"]);
    let history = restarted.history(id).await.unwrap();
    assert_eq!(path(&history[3..]), ["ReleasingStock", "Refunding", "Cancelled"]);
}

async fn an_undo_that_fails_for_good_holds_the_instance(db: Database) {
    let ((store, _), services) = (db.with_clock(), Services::default());
    let id = cancelled(&store, &services).await;
    services.set("Refund", Some(Trouble::Broken));
    worker(&store, &services).advance(HOUR).await.unwrap();
    let hold = store.status(id).await.unwrap().hold.unwrap();
    assert_eq!(hold.cause, "the undo Refund failed: 400 Bad Request");

    store.discard(&store.outbox(id).await.unwrap()).await.unwrap();
    let by_hand = store.resolve(id, Resolution::Apply(Event::Refunded), "support", "by transfer");
    assert_eq!(by_hand.await.unwrap().state_name(), "Cancelled");
}

async fn an_undo_that_fails_holds_even_an_instance_that_does_not_load(db: Database) {
    let ((store, _), services) = (db.with_clock(), Services::default());
    let id = cancelled(&store, &services).await;
    db.execute("UPDATE statewise_instances SET data = '{}'").await;
    services.set("ReleaseStock", Some(Trouble::Broken));
    worker(&store, &services).run_until_idle().await.unwrap();
    let hold = store.status(id).await.unwrap().hold.unwrap();
    assert!(hold.cause.starts_with("the undo ReleaseStock failed"), "{}", hold.cause);
}
