//! Messages sent and deadlines fired, each against our own rate of delivery with 64 callers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use statewise::{Envelope, Store, Worker};
use tokio::sync::Semaphore;

use crate::contenders::delivering;
use crate::databases::{Database, count};
use crate::measure::{Effort, Sample, Trial, compare};
use crate::parcel::{self, Message, PLACE};
use crate::report;

const ANY_OPEN: &str = "(SELECT deadline_at FROM statewise_instances \
    WHERE workflow = 'offer' AND deadline_at IS NOT NULL ORDER BY deadline_at DESC LIMIT 1) open";

#[statewise::workflow(name = "offer")]
mod offer {
    pub struct Data {
        pub total_cents: u64,
    }

    pub enum State {
        #[initial]
        #[deadline("1ms", event = Expire)]
        Open,
        #[terminal]
        Expired,
    }

    pub enum Event {
        #[transition(from = Open, to = Expired)]
        Expire,
    }
}

pub async fn run(effort: Effort) {
    report::header(&["database", "deliver", "outbox", "ratio", "deadlines", "ratio"]);
    for (name, first, second) in [
        ("PostgreSQL", Database::postgres().await, Database::postgres().await),
        ("SQLite", Database::sqlite(), Database::sqlite()),
    ] {
        let (direct, store) = (first.store().await, second.store().await);
        let trials = [delivering(&direct, 64), draining(&store), firing(&store)];
        let [deliver, outbox, deadlines] = compare(effort, &trials).await[..] else {
            unreachable!()
        };
        report::row(&[
            name.to_owned(),
            report::rate(deliver.rate),
            report::rate(outbox.rate),
            report::judged(outbox.rate / deliver.rate, (1.0, 2.0)),
            report::rate(deadlines.rate),
            report::judged(deadlines.rate / deliver.rate, (0.5, 1.0)),
        ]);
    }
}

/// Each instance has two messages, so half of them wait for another.
fn draining(store: &Store) -> Trial<'_> {
    Box::new(move |messages| {
        Box::pin(async move {
            let parcel = |_| parcel::new().pack(PLACE.into()).collect(PLACE.into());
            save_all(store, (0..messages / 2).map(parcel)).await;
            let sample = drain(store, messages / 2 * 2).await;
            assert_eq!(count(store, "statewise_outbox").await, 0, "an acknowledgement is missing");
            sample
        })
    })
}

/// Runs a worker until it has handled and acknowledged this many messages.
pub async fn drain(store: &Store, messages: usize) -> Sample {
    let handled = Arc::new(Semaphore::new(0));
    let (start, counter) = (Instant::now(), handled.clone());
    let worker = Worker::new(store).handle(move |_: Envelope<Message>| {
        counter.add_permits(1);
        async { Ok(None) }
    });
    worker.run_until(handled.acquire_many(messages as u32)).await;
    Sample::throughput(messages, start.elapsed())
}

fn firing(store: &Store) -> Trial<'_> {
    Box::new(move |offers| {
        Box::pin(async move {
            let expired = || count(store, "statewise_history WHERE event = 'Expire'");
            let before = expired().await;
            let offer = |_| offer::Offer::new(offer::Data { total_cents: 12_500 });
            save_all(store, (0..offers).map(offer)).await;
            let start = Instant::now();
            let none_left = async {
                while count(store, ANY_OPEN).await > 0 {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
            };
            Worker::new(store).watch::<offer::AnyOffer>().run_until(none_left).await;
            let sample = Sample::throughput(offers, start.elapsed());
            assert_eq!(expired().await - before, offers, "a deadline has not fired");
            sample
        })
    })
}

pub async fn save_all<I: statewise::Instance>(store: &Store, instances: impl Iterator<Item = I>) {
    let mut instances = instances.peekable();
    while instances.peek().is_some() {
        let saves: Vec<_> =
            instances.by_ref().take(1024).map(|it| store.save(it).into_future()).collect();
        join_all(saves).await.into_iter().for_each(|saved| drop(saved.unwrap()));
    }
}
