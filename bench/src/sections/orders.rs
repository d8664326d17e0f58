//! Whole orders a second, with 64 callers: create, submit, message handled, accept, fulfil.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use statewise::order::{Data, Event, Fulfilled, Message, Order};
use statewise::sqlx::{self, Postgres};
use statewise::{Envelope, Outcome, Store, Uuid, Worker};
use tokio::sync::{Notify, oneshot};

use crate::contenders::Contender;
use crate::contenders::by_hand::ByHand;
use crate::contenders::dbos::Dbos;
use crate::databases::{Database, count};
use crate::measure::{Effort, Trial, callers, compare, deal};
use crate::{parcel, report};

const CALLERS: usize = 64;

/// Lets each caller wait until the message of its order has been handled.
#[derive(Clone, Default)]
struct Provider(Arc<Mutex<HashMap<Uuid, oneshot::Sender<()>>>>);

pub async fn run(effort: Effort) {
    let database = Database::postgres().await;
    let (store, url) = (database.store().await, &database.url);
    let (by_hand, dbos) = (ByHand::postgres(url).await, Dbos::new(url).await);
    let trials = [ordering(&store), ordering_by_hand(&by_hand), dbos.ordering(CALLERS)];
    report::header(&["callers", "statewise", "by hand", "dbos", "ratio"]);
    super::deliver::print(&CALLERS.to_string(), 1, &compare(effort, &trials).await, (5.0, 8.0));
    drop(trials);
    dbos.stop().await;
}

fn ordering(store: &Store) -> Trial<'_> {
    Box::new(move |orders| {
        Box::pin(async move {
            let fulfilled = || count(store, "statewise_instances WHERE state = 'Fulfilled'");
            let (before, provider) = (fulfilled().await, Provider::default());
            let handler = provider.clone();
            let worker = Worker::new(store).handle(move |envelope: Envelope<Message>| {
                handler.handle(envelope.instance.uuid());
                async { Ok(None) }
            });
            let (worker, ours) = (worker.spawn(), store.clone());
            let sample =
                callers(deal(0..orders, CALLERS), move |_| order(ours.clone(), provider.clone()))
                    .await;
            worker.stop().await;
            assert_eq!(fulfilled().await - before, orders, "a counted order is missing");
            assert_eq!(count(store, "statewise_outbox").await, 0, "an acknowledgement is missing");
            sample
        })
    })
}

async fn order(store: Store, provider: Provider) {
    let number = Uuid::now_v7().simple();
    let data = Data::new(format!("A-{number}"), "customer-7", "EUR", [("MUG", 2, 1250)]).unwrap();
    let order = store.save(Order::new(data)).await.unwrap();
    let (id, handled) = (order.id(), provider.expect(order.id().uuid()));
    store.save(order.submit()).await.unwrap();
    handled.await.unwrap();
    let operation_id = format!("op-{number}");
    let accepted = Event::ProviderAccepted { attempt: 1, operation_id: operation_id.clone() };
    store.deliver(id, accepted).key(parcel::key()).await.unwrap();
    let fulfilled =
        Event::ProviderFulfilled { attempt: 1, operation_id, tracking_number: "T-9".into() };
    let outcome: Outcome<_> = store.deliver(id, fulfilled).key(parcel::key()).await.unwrap();
    assert!(<Order<Fulfilled> as statewise::Instance>::from_any(outcome.into_instance()).is_ok());
}

fn ordering_by_hand(by_hand: &ByHand<Postgres>) -> Trial<'_> {
    Box::new(move |orders| {
        Box::pin(async move {
            let before = by_hand.count("history").await;
            let (provider, committed) = (Provider::default(), Arc::new(Notify::new()));
            let relay =
                tokio::spawn(relay(by_hand.clone(), provider.clone(), committed.clone(), orders));
            let theirs = by_hand.clone();
            let sample = callers(deal(0..orders, CALLERS), move |_| {
                let (theirs, provider, committed) =
                    (theirs.clone(), provider.clone(), committed.clone());
                async move {
                    let id = theirs.create().await;
                    let (handled, tx) = (provider.expect(id), theirs.0.begin().await.unwrap());
                    theirs.write(tx, (id, 0), parcel::data(id), None, true).await;
                    committed.notify_one();
                    handled.await.unwrap();
                    theirs.read_and_write(id, 1, false).await;
                    theirs.read_and_write(id, 2, false).await;
                }
            });
            let sample = sample.await;
            relay.await.unwrap();
            assert_eq!(
                by_hand.count("history").await - before,
                orders * 3,
                "a counted write is missing"
            );
            sample
        })
    })
}

/// The usual outbox relay: a batch at a time, deleted in the transaction that handles it.
async fn relay(
    by_hand: ByHand<Postgres>,
    provider: Provider,
    committed: Arc<Notify>,
    mut left: usize,
) {
    let claim = "DELETE FROM outbox WHERE message_id IN (
        SELECT message_id FROM outbox ORDER BY message_id LIMIT 256 FOR UPDATE SKIP LOCKED) RETURNING id";
    while left > 0 {
        committed.notified().await;
        let mut tx = by_hand.0.begin().await.unwrap();
        let ids: Vec<Uuid> = sqlx::query_scalar(claim).fetch_all(&mut *tx).await.unwrap();
        ids.iter().for_each(|&id| provider.handle(id));
        tx.commit().await.unwrap();
        left -= ids.len();
    }
}

impl Provider {
    fn expect(&self, id: Uuid) -> oneshot::Receiver<()> {
        let (sender, receiver) = oneshot::channel();
        self.0.lock().unwrap().insert(id, sender);
        receiver
    }

    fn handle(&self, id: Uuid) {
        self.0.lock().unwrap().remove(&id).unwrap().send(()).unwrap();
    }
}
