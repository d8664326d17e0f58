//! One order from creation to fulfilment, through every part of the library.

use statewise::order::{self, Created, Fulfilled, Message, Order};
use statewise::{Envelope, Outcome, Worker};

use crate::database::Database;
use crate::orders::{accepted, created, fulfilled, path};

on_both_databases![an_order_runs_end_to_end];

async fn an_order_runs_end_to_end(db: Database) {
    let store = &db.store;
    let id = created(store).await.id();
    let mut tx = db.begin().await;
    let order: Order<Created> = store.load(id).within(tx.get()).await.unwrap();
    store.save(order.submit()).within(tx.get()).await.unwrap();
    tx.commit().await;

    let provider = |_: Envelope<Message>| async { Ok(Some(accepted("op-1"))) };
    Worker::new(store).handle(provider).run_until_idle().await.unwrap();
    let webhook = store.deliver(order::by_operation_id("op-1"), fulfilled("op-1", "TRACK-9"));
    assert!(matches!(webhook.key("evt-1").await.unwrap(), Outcome::Applied { .. }));

    let order: Order<Fulfilled> = store.load(id).await.unwrap();
    assert_eq!(order.state().tracking_number, "TRACK-9");
    let history = store.history(id).await.unwrap();
    assert_eq!(path(&history), ["Created", "Submitting", "Submitted", "Fulfilled"]);
    assert!(store.outbox(id).await.unwrap().is_empty());
}
