//! The same calls on 20,000 instances and on 2 million.

use std::time::Instant;

use statewise::{Outcome, Store, Uuid};

use super::worker::{drain, save_all};
use crate::databases::{Database, count, execute};
use crate::measure::{Effort, Sample, Trial, callers, compare, deal};
use crate::parcel::{self, AnyParcel, Created, Event, Id, PLACE, Parcel};
use crate::report;

const SIZES: [usize; 2] = [20_000, 2_000_000];

/// A store, and the ids of its instances.
struct Filled(Store, Vec<Uuid>);

pub async fn run(effort: Effort) {
    let mut stores = Vec::new();
    for size in SIZES {
        stores.push(fill(size).await);
    }
    report::header(&["calls a second", "20,000 instances", "2 million", "ratio"]);
    let rows: [(_, fn(&Filled) -> Trial<'_>); 4] = [
        ("claim, handle and acknowledge", claiming),
        ("`deliver` to any instance, 64 callers", delivering),
        ("`find` any reference, 64 callers", finding),
        ("a page of 100, one caller", paging),
    ];
    for (name, trial) in rows {
        let samples = compare(effort, &stores.iter().map(trial).collect::<Vec<_>>()).await;
        let ratio = report::judged(samples[1].rate / samples[0].rate, (0.7, 0.9));
        report::row(&[
            name.into(),
            report::rate(samples[0].rate),
            report::rate(samples[1].rate),
            ratio,
        ]);
    }
}

async fn fill(size: usize) -> Filled {
    let store = Database::postgres().await.store().await;
    let mut ids = Vec::with_capacity(size);
    let parcels = (0..size).map(|_| parcel::new()).inspect(|parcel| ids.push(parcel.id().uuid()));
    save_all(&store, parcels).await;
    // As autovacuum would have, over the months that it takes to collect so many.
    execute(&store, "VACUUM ANALYZE").await;
    execute(&store, "CHECKPOINT").await;
    Filled(store, ids)
}

impl Filled {
    /// Picked evenly from all, which is the worst case for a cache.
    fn pick(&self, count: usize) -> Vec<Vec<Uuid>> {
        deal((0..count).map(|_| self.1[fastrand::usize(..self.1.len())]), 64)
    }
}

fn delivering(filled: &Filled) -> Trial<'_> {
    Box::new(move |events| {
        Box::pin(async move {
            let store = filled.0.clone();
            let before = count(&store, "statewise_outbox").await;
            let sample = callers(filled.pick(events), move |id| {
                let call = store.deliver(Id::from(id), Event::Scan { place: PLACE.into() });
                async {
                    assert!(matches!(
                        call.key(parcel::key()).await.unwrap(),
                        Outcome::Applied { .. }
                    ))
                }
            });
            let sample = sample.await;
            assert_eq!(count(&filled.0, "statewise_outbox").await - before, events);
            sample
        })
    })
}

fn claiming(Filled(store, _): &Filled) -> Trial<'_> {
    Box::new(move |messages| {
        Box::pin(async move {
            save_all(store, (0..messages).map(|_| parcel::new().pack(PLACE.into()))).await;
            let sample = drain(store, messages).await;
            // So that the small store stays small.
            execute(store, "DELETE FROM statewise_instances WHERE state = 'Packed'").await;
            assert_eq!(count(store, "statewise_outbox").await, 0, "an acknowledgement is missing");
            sample
        })
    })
}

fn finding(filled: &Filled) -> Trial<'_> {
    Box::new(move |lookups| {
        let store = filled.0.clone();
        Box::pin(callers(filled.pick(lookups), move |id| {
            let call = store.find::<AnyParcel>(parcel::by_number(parcel::data(id).number));
            async move { assert_eq!(call.await.unwrap().id().uuid(), id) }
        }))
    })
}

fn paging(Filled(store, _): &Filled) -> Trial<'_> {
    Box::new(move |pages| {
        Box::pin(async move {
            let (start, mut cursor) = (Instant::now(), None);
            for _ in 0..pages {
                let page = store.list::<Parcel<Created>>().after(cursor).await.unwrap();
                assert_eq!(page.items.len(), 100);
                cursor = page.next;
            }
            Sample::throughput(pages, start.elapsed())
        })
    })
}
