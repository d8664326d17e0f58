//! Every other public call, at a usual size and ten times that, with the peak of memory.

use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use statewise::sqlx::{Postgres, Sqlite};
use statewise::{Envelope, Store, Worker};

use super::worker::save_all;
use crate::databases::{Database, execute, with_pool};
use crate::measure::{Effort, median};
use crate::parcel::{self, AnyParcel, Created, Event, Id, Message, PLACE, Parcel};
use crate::report;

/// The cells of each row, by its name.
#[derive(Default)]
struct Table(Vec<Vec<String>>);

pub async fn run(_: Effort) {
    let mut table = Table::default();
    for scale in [1, 10] {
        instances(&mut table, &Database::postgres().await, scale).await;
    }
    for scale in [1, 10] {
        instances(&mut table, &Database::sqlite(), scale).await;
    }
    report::header(&["call", "PostgreSQL", "×10", "SQLite", "×10"]);
    table.0.iter().for_each(|row| report::row(row));
}

async fn instances(table: &mut Table, database: &Database, scale: usize) {
    let store = &database.store().await;
    let mut ids = Vec::new();
    let parcels = (0..100_000 * scale).map(|_| parcel::new().scan(PLACE.into()));
    save_all(store, parcels.inspect(|parcel| ids.push(parcel.id()))).await;
    // Each has a message that has failed and is backing off.
    let later = if store.pool::<Postgres>().is_some() { "interval '1 day'" } else { "86400000000" };
    execute(store, &format!("UPDATE statewise_outbox SET attempts = 9, due_at = due_at + {later}"))
        .await;
    if store.pool::<Sqlite>().is_none() {
        execute(store, "VACUUM ANALYZE").await;
        execute(store, "CHECKPOINT").await;
    }
    let any = || ids[fastrand::usize(..ids.len())];
    single_calls(table, store, any).await;

    let some: Vec<Id> = (0..1000 * scale).map(|_| any()).collect();
    table
        .time("`load_many`, 1,000 ids", 5, async || {
            drop(store.load_many(some.clone()).await.unwrap())
        })
        .await;
    table
        .time("`list`, one page", 50, async || drop(store.list::<Parcel<Created>>().await.unwrap()))
        .await;
    table
        .time("`list`, all as a stream", 1, async || {
            let all = store.list::<AnyParcel>().limit(1000).stream();
            all.try_for_each(async |_| Ok(())).await.unwrap();
        })
        .await;
    table.time("`counts`", 5, async || drop(store.counts::<AnyParcel>().await.unwrap())).await;
    let worker = Worker::new(store).handle(|_: Envelope<Message>| async { Ok(None) });
    table
        .time("save and send, beside 100,000 messages backing off", 50, async || {
            store.save(parcel::new().pack(PLACE.into())).await.unwrap();
            worker.run_until_idle().await.unwrap();
        })
        .await;
    large(table, store, scale).await;
}

async fn single_calls(table: &mut Table, store: &Store, any: impl Fn() -> Id) {
    table
        .time("`create`, among 100,000 instances", 200, async || {
            store.create(parcel::new(), parcel::key()).await.unwrap();
        })
        .await;
    table.time("`load`", 200, async || drop(store.load_any(any()).await.unwrap())).await;
    table
        .time("`find`", 200, async || {
            store.find(parcel::by_number(parcel::data(any().uuid()).number)).await.unwrap();
        })
        .await;
    table.time("`status`", 200, async || drop(store.status(any()).await.unwrap())).await;
    table.time("`history`", 200, async || drop(store.history(any()).await.unwrap())).await;
    table
        .time("begin, `deliver` `within`, commit", 200, async || {
            with_pool!(store, |pool| {
                let mut tx = pool.begin().await.unwrap();
                store.deliver(any(), scan(PLACE)).key(parcel::key()).within(&mut tx).await.unwrap();
                tx.commit().await.unwrap();
            });
        })
        .await;
    let repeated = any();
    table
        .time("`deliver`, a duplicate", 200, async || {
            store.deliver(repeated, scan(PLACE)).key("again").await.unwrap();
        })
        .await;
    table
        .time("`hold` and `resolve`", 200, async || {
            let id = any();
            store.hold(id, "support", "a question").await.unwrap();
            store.resolve(id, statewise::Resolution::Dismiss, "support", "answered").await.unwrap();
        })
        .await;
}

async fn large(table: &mut Table, store: &Store, scale: usize) {
    let text: String = (0..100_000 * scale).map(|_| fastrand::alphanumeric()).collect();
    let id = store.save(parcel::new()).await.unwrap().id();
    table
        .time("`deliver`, 100 KB in the event and the message", 20, async || {
            store.deliver(id, scan(&text)).await.unwrap();
        })
        .await;

    let mut long = parcel::new();
    for _ in 0..10 * scale {
        long =
            store.save((0..1000).fold(long, |parcel, _| parcel.scan(PLACE.into()))).await.unwrap();
    }
    let id = long.id();
    table
        .time("`deliver`, after 10,000 entries", 200, async || {
            store.deliver(id, scan(PLACE)).key(parcel::key()).await.unwrap();
        })
        .await;
    table
        .time("`history`, 10,000 entries", 3, async || drop(store.history(id).await.unwrap()))
        .await;
}

fn scan(place: &str) -> Event {
    Event::Scan { place: place.to_owned() }
}

impl Table {
    /// Adds the median time of a call to its row, and how far the process's memory rose meanwhile.
    async fn time(&mut self, name: &str, times: usize, mut call: impl AsyncFnMut()) {
        // This resets the peak, on Linux.
        let before =
            std::fs::write("/proc/self/clear_refs", "5").ok().and_then(|()| peak_kilobytes());
        let mut samples: Vec<Duration> = Vec::new();
        for _ in 0..times {
            let start = Instant::now();
            call().await;
            samples.push(start.elapsed());
        }
        let risen =
            before.zip(peak_kilobytes()).map(|(before, after)| after.saturating_sub(before) / 1024);
        let memory = risen.filter(|&it| it > 0).map(|it| format!(", +{it} MB")).unwrap_or_default();
        let cell = report::time(median(samples)) + &memory;
        match self.0.iter_mut().find(|row| row[0] == name) {
            Some(row) => row.push(cell),
            None => self.0.push(vec![name.to_owned(), cell]),
        }
    }
}

fn peak_kilobytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    line.trim().strip_suffix(" kB")?.parse().ok()
}
