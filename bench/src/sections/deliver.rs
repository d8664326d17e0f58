//! Durable events a second: load, key check, row, history entry and one message.

use statewise::{Outcome, Store};

use crate::contenders::by_hand::ByHand;
use crate::contenders::dbos::Dbos;
use crate::contenders::es_entity::Parcels;
use crate::contenders::postgres_es::PostgresEs;
use crate::contenders::statewise::Relay;
use crate::contenders::{Contender, create, delivering};
use crate::databases::Database;
use crate::measure::{Effort, Sample, Trial, callers, compare, deal};
use crate::parcel::{self, AnyParcel, Event, Id, PLACE};
use crate::{chart, report};

pub async fn postgres(effort: Effort) {
    let names = ["statewise", "with a read", "by hand", "postgres-es", "es-entity", "dbos"];
    report::header(&[&["callers"], &names[..], &["ratio", "with a read"]].concat());
    let mut groups = Vec::new();
    for (count, targets) in
        [(1, (1.25, 2.0)), (16, (3.0, 4.0)), (64, (7.0, 10.0)), (256, (7.0, 10.0))]
    {
        let database = Database::postgres().await;
        let (store, url) = (database.store().await, &database.url);
        let (by_hand, postgres_es) = (ByHand::postgres(url).await, PostgresEs::new(url).await);
        let relay = Relay::on(&Database::postgres().await.store().await);
        let (es_entity, dbos) =
            (Parcels::new(&Database::postgres().await.url).await, Dbos::new(url).await);
        let trials = [
            delivering(&store, count),
            delivering(&relay, count),
            delivering(&by_hand, count),
            delivering(&postgres_es, count),
            delivering(&es_entity, count),
            dbos.stepping(count),
        ];
        let samples = compare(effort, &trials).await;
        print(&count.to_string(), 2, &samples, targets);
        let label = if count == 1 { "1 caller".to_owned() } else { format!("{count} callers") };
        groups.push((label, samples.iter().map(|sample| sample.rate).collect()));
        drop(trials);
        dbos.stop().await;
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/target/performance.svg");
    std::fs::write(path, chart::svg(&names, &groups)).unwrap();
}

pub async fn sqlite(effort: Effort) {
    report::header(&["callers", "statewise", "with a read", "by hand", "ratio", "with a read"]);
    for (count, targets) in [(1, (1.5, 2.0)), (64, (10.0, 15.0))] {
        let [ours, relayed, theirs] = [(); 3].map(|()| Database::sqlite());
        let relay = Relay::on(&relayed.store().await);
        let (store, by_hand) = (ours.store().await, ByHand::sqlite(&theirs.url).await);
        let trials =
            [delivering(&store, count), delivering(&relay, count), delivering(&by_hand, count)];
        print(&count.to_string(), 2, &compare(effort, &trials).await, targets);
    }
}

/// A typed value is already in hand, so neither side reads.
pub async fn save(effort: Effort) {
    let database = Database::postgres().await;
    let (store, by_hand) = (&database.store().await, &ByHand::postgres(&database.url).await);
    let typed: Trial = Box::new(|count| {
        Box::pin(async move {
            let ids = create(store, count).await.into_iter().map(Id::from);
            let (parcels, before) = (store.load_many(ids).await.unwrap(), store.stored().await);
            let ours = store.clone();
            let sample = callers(deal(parcels, 1), move |parcel| {
                let Ok(AnyParcel::Created(parcel)) = parcel else { unreachable!("it is new") };
                let save = ours.save(parcel.pack(PLACE.into()));
                async { drop(save.await.unwrap()) }
            });
            let sample = sample.await;
            assert_eq!(store.stored().await - before, count, "a counted write is missing");
            sample
        })
    });
    let untyped: Trial = Box::new(|count| {
        Box::pin(async move {
            let (ids, before) = (create(by_hand, count).await, by_hand.stored().await);
            let theirs = by_hand.clone();
            let sample = callers(deal(ids, 1), move |id| {
                let theirs = theirs.clone();
                async move {
                    let tx = theirs.0.begin().await.unwrap();
                    theirs.write(tx, (id, 0), parcel::data(id), None, true).await;
                }
            });
            let sample = sample.await;
            assert_eq!(by_hand.stored().await - before, count, "a counted write is missing");
            sample
        })
    });
    report::header(&["callers", "statewise", "by hand", "ratio"]);
    print("1", 1, &compare(effort, &[typed, untyped]).await, (2.0, 2.5));
}

/// Many callers, one instance.
pub async fn hot(effort: Effort) {
    let store = Database::postgres().await.store().await;
    let samples = compare(effort, &[contending(&store), delivering(&store, 1)]).await;
    report::header(&["64 callers on one instance", "a lone caller", "ratio"]);
    let ratio = report::judged(samples[0].rate / samples[1].rate, (0.8, 3.0));
    report::row(&[report::sample(samples[0]), report::sample(samples[1]), ratio]);
}

fn contending(store: &Store) -> Trial<'_> {
    Box::new(move |count| {
        Box::pin(async move {
            let (id, before) = (Id::from(Contender::create(store).await), store.stored().await);
            let ours = store.clone();
            let sample = callers(deal(0..count, 64), move |_| {
                let call = ours.deliver(id, Event::Scan { place: PLACE.into() }).key(parcel::key());
                async { assert!(matches!(call.await.unwrap(), Outcome::Applied { .. })) }
            });
            let sample = sample.await;
            assert_eq!(store.stored().await - before, count, "a counted write is missing");
            sample
        })
    })
}

/// A row of samples. The first so many are ours, and each gets a ratio.
pub fn print(label: &str, ours: usize, samples: &[Sample], targets: (f64, f64)) {
    let cells = [label.to_owned()].into_iter().chain(samples.iter().copied().map(report::sample));
    let (ours, theirs) = samples.split_at(ours);
    let ratios = ours.iter().map(|&ours| report::against_fastest(ours, theirs, targets));
    report::row(&cells.chain(ratios).collect::<Vec<_>>());
}
