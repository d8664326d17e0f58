//! Events per second from a topic to PostgreSQL, beside the same events through `deliver`.
//!
//! ```text
//! POSTGRES_OPTIONS= scripts/postgres cargo run --release -p statewise-kafka --example kafka-throughput
//! ```
//!
//! The broker is librdkafka's mock, in this process and on the same cores. The topic is filled
//! first. The time runs from the first record that is read until the database shows the last.

use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use rdkafka::mocking::MockCluster;
use rdkafka::producer::{FutureProducer, FutureRecord};
use serde_json::json;
use statewise::order::{AnyOrder, Data, Event, Id, Order};
use statewise::sqlx::{self, AssertSqlSafe, PgPool};
use statewise::{Store, Uuid};
use statewise_kafka::{Config, Consumer};
use tokio::time::{sleep, timeout};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const ORDERS: usize = 25_600;
const EVENTS: usize = ORDERS * 4;
const CALLERS: usize = 64;
const TOPIC: &str = "orders";
/// The mock keeps only 5 MB of each.
const PARTITIONS: i32 = 8;

#[tokio::main]
async fn main() -> Result<()> {
    let url = std::env::var("STATEWISE_POSTGRES").map_err(|_| "run this with scripts/postgres")?;
    let direct = rate(&url, deliver).await?;
    let kafka = rate(&url, consume).await?;
    println!(
        "topic to database {kafka:.0} events/s, direct deliver {direct:.0} events/s, ratio {:.2}",
        kafka / direct
    );
    Ok(())
}

/// Times one way of fulfilling new orders, in a database of its own, and checks what it wrote.
async fn rate(url: &str, run: impl AsyncFn(&Store, &[Id]) -> Result<Duration>) -> Result<f64> {
    let (admin, name) = (PgPool::connect(url).await?, format!("bench_{}", Uuid::now_v7().simple()));
    sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}"))).execute(&admin).await?;
    let pool = PgPool::connect_with((*admin.connect_options()).clone().database(&name)).await?;
    let store = Store::from(pool.clone());
    store.migrate().await?;
    let ids: Vec<Id> = (0..ORDERS).map(|_| Id::generate()).collect();
    in_parallel(&store, &ids, |store, id| async move {
        let data = Data::new(id.to_string(), "customer-7", "EUR", [("MUG", 2, 1250)])?;
        store.save(Order::with_id(id, data)).await?;
        Ok(())
    })
    .await?;

    let elapsed = run(&store, &ids).await?;

    let entries = "SELECT count(*), count(*) FILTER (WHERE kind = 'applied') \
                   FROM statewise_history WHERE event IS NOT NULL";
    let entries: (i64, i64) = sqlx::query_as(entries).fetch_one(&pool).await?;
    if entries != (EVENTS.try_into()?, EVENTS.try_into()?) || !all_fulfilled(&store).await? {
        return Err(format!("of {EVENTS} events, (recorded, applied) are {entries:?}").into());
    }
    pool.close().await;
    sqlx::raw_sql(AssertSqlSafe(format!("DROP DATABASE {name} (FORCE)"))).execute(&admin).await?;
    Ok(f64::from(u32::try_from(EVENTS)?) / elapsed.as_secs_f64())
}

/// The events of one order, each with its key.
fn story(id: Id) -> impl Iterator<Item = (String, Event)> {
    let (operation_id, tracking_number) = (format!("op-{id}"), "T-9".to_owned());
    let events = [
        Event::SubmitRequested,
        Event::RequestPublished,
        Event::ProviderAccepted { attempt: 1, operation_id: operation_id.clone() },
        Event::ProviderFulfilled { attempt: 1, operation_id, tracking_number },
    ];
    events.into_iter().enumerate().map(|(n, event)| (format!("evt-{n}"), event))
}

async fn deliver(store: &Store, ids: &[Id]) -> Result<Duration> {
    let started = Instant::now();
    in_parallel(store, ids, |store, id| async move {
        for (key, event) in story(id) {
            store.deliver(id, event).key(key).actor("bench").await?;
        }
        Ok(())
    })
    .await?;
    Ok(started.elapsed())
}

async fn consume(store: &Store, ids: &[Id]) -> Result<Duration> {
    let cluster = MockCluster::new(1)?;
    cluster.create_topic(TOPIC, PARTITIONS, 1)?;
    let config = Config::new(cluster.bootstrap_servers());
    fill(&config, ids).await?;

    let progress = Arc::new((OnceLock::new(), AtomicUsize::new(0)));
    let reported = progress.clone();
    let consumer = Consumer::<AnyOrder>::new(store, &config, "bench", [TOPIC]).decode(move |_| {
        reported.0.get_or_init(Instant::now);
        reported.1.fetch_add(1, Ordering::Relaxed);
        Ok(None)
    });
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let consumer = tokio::spawn(consumer.run_until(stopped));
    let finished = timeout(Duration::from_mins(5), async {
        while progress.1.load(Ordering::Relaxed) < EVENTS || !all_fulfilled(store).await? {
            sleep(Duration::from_millis(10)).await;
        }
        Result::Ok(Instant::now())
    });
    let finished = finished.await??;
    drop(stop);
    consumer.await??;
    Ok(finished - *progress.0.get().ok_or("nothing was read")?)
}

async fn fill(config: &Config, ids: &[Id]) -> Result<()> {
    let producer: FutureProducer =
        config.to_rdkafka().set("enable.idempotence", "true").create()?;
    for ids in ids.chunks(4096) {
        let mut sent = Vec::new();
        for &id in ids {
            for (key, event) in story(id) {
                let value =
                    json!({ "workflowId": id, "id": key, "type": event.name(), "payload": event });
                let (id, value) = (id.to_string(), value.to_string());
                let record = FutureRecord::to(TOPIC).key(&id).payload(&value);
                sent.push(producer.send_result(record).map_err(|(error, _)| error)?);
            }
        }
        for delivery in try_join_all(sent).await? {
            delivery.map_err(|(error, _)| error)?;
        }
    }
    Ok(())
}

async fn in_parallel<F>(store: &Store, ids: &[Id], each: fn(Store, Id) -> F) -> Result<()>
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let caller = |ids: &[Id]| {
        let (store, ids) = (store.clone(), ids.to_vec());
        tokio::spawn(async move {
            for id in ids {
                each(store.clone(), id).await?;
            }
            Ok(())
        })
    };
    try_join_all(ids.chunks(ORDERS / CALLERS).map(caller)).await?.into_iter().collect()
}

async fn all_fulfilled(store: &Store) -> Result<bool> {
    Ok(store.counts::<AnyOrder>().await?.of("Fulfilled") == ORDERS as u64)
}
