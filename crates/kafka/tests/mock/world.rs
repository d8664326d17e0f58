//! A cluster, a database, and a workflow that refuses whatever is out of order.

use std::fmt::Display;
use std::time::{Duration, Instant};

use rdkafka::consumer::{BaseConsumer, Consumer as _};
use rdkafka::message::{Header, OwnedHeaders, OwnedMessage};
use rdkafka::mocking::MockCluster;
use rdkafka::producer::{DefaultProducerContext, FutureProducer, FutureRecord};
use rdkafka::{Offset, TopicPartitionList};
use serde_json::json;
use statewise::{EntryKind, Store};
use statewise_kafka::{Config, Consumer, Error, Record};
use tempfile::TempDir;
use tokio::sync::oneshot;
use tokio::task::{JoinHandle, spawn_blocking};

pub use self::tally::{AnyTally, Data, Event, Id, Message, Tally};

pub const EVENTS: &str = "events";
pub const DEAD: &str = "shop.dead-letters";
const WAIT: Duration = Duration::from_mins(1);

#[statewise::workflow(name = "tally")]
pub mod tally {
    #[invariant(is_sound(data.count))]
    pub struct Data {
        #[reference]
        pub name: String,
        pub count: u32,
    }

    pub enum State {
        #[initial]
        Open,
        #[terminal]
        Closed,
    }

    pub enum Event {
        #[transition(from = Open, guard = is_next(data.count, event.n), action = count(data))]
        Step { n: u32 },
        #[transition(from = Open, action = pass_on(event.text, outbox))]
        Say { text: String },
        #[transition(from = Open, to = Closed)]
        Heard { text: String },
    }

    pub enum Message {
        Heard { text: String },
    }

    fn is_next(count: &u32, n: &u32) -> Result<(), String> {
        assert!(*n != u32::MAX, "a hook with a bug");
        if *n == count + 1 { Ok(()) } else { Err(format!("{n} does not follow {count}")) }
    }

    #[allow(clippy::unnecessary_wraps, reason = "an invariant returns a result")]
    fn is_sound(count: &u32) -> Result<(), String> {
        assert!(*count != u32::MAX, "an invariant with a bug");
        Ok(())
    }

    fn count(data: &mut Data) {
        data.count += 1;
    }

    fn pass_on(text: &str, outbox: &mut Outbox<Message>) {
        outbox.push(Message::Heard { text: text.to_owned() });
    }
}

pub struct World {
    pub store: Store,
    pub url: String,
    pub config: Config,
    producer: FutureProducer,
    partitions: i32,
    pub cluster: MockCluster<'static, DefaultProducerContext>,
    _folder: TempDir,
}

pub struct Running {
    stop: oneshot::Sender<()>,
    pub task: JoinHandle<Result<(), Error>>,
}

impl World {
    pub async fn new(partitions: i32) -> Self {
        let cluster = MockCluster::new(1).unwrap();
        for topic in [EVENTS, DEAD] {
            cluster.create_topic(topic, partitions, 1).unwrap();
        }
        // The mock takes most of a session's timeout to rebalance.
        let config = Config::new(cluster.bootstrap_servers())
            .set("session.timeout.ms", "6000")
            .set("heartbeat.interval.ms", "100")
            .set("fetch.wait.max.ms", "20")
            .set("reconnect.backoff.max.ms", "200");
        let folder = tempfile::tempdir().unwrap();
        let url = format!("sqlite:{}", folder.path().join("test.db").display());
        let store = Store::connect(&url).await.unwrap();
        store.migrate().await.unwrap();
        let producer = config.to_rdkafka().set("enable.idempotence", "true").create().unwrap();
        Self { store, url, config, producer, partitions, cluster, _folder: folder }
    }

    pub fn consumer(&self) -> Consumer<AnyTally> {
        self.consumer_on(&self.store)
    }

    pub fn consumer_on(&self, store: &Store) -> Consumer<AnyTally> {
        Consumer::new(store, &self.config, "shop", [EVENTS]).create_on("Opened", Tally::with_id)
    }

    pub async fn tally(&self) -> Id {
        let id = Id::generate();
        self.store
            .save(Tally::with_id(id, Data { name: format!("T-{id}"), count: 0 }))
            .await
            .unwrap()
            .id()
    }

    pub async fn tallies(&self, count: usize) -> Vec<Id> {
        futures_util::future::join_all((0..count).map(|_| self.tally())).await
    }

    pub async fn send(&self, key: &str, value: impl AsRef<[u8]>, headers: &[(&str, &str)]) {
        let add = |all: OwnedHeaders, &(key, value)| {
            all.insert(Header { key, value: Some::<&str>(value) })
        };
        let headers = headers.iter().fold(OwnedHeaders::new(), add);
        let record = FutureRecord::to(EVENTS).key(key).payload(value.as_ref()).headers(headers);
        self.producer.send(record, WAIT).await.unwrap();
    }

    /// Sends these steps to each of the tallies, in envelopes without an id.
    pub async fn steps(&self, ids: &[Id], steps: impl IntoIterator<Item = u32>) {
        let mut sent = Vec::new();
        for n in steps {
            for id in ids {
                let (key, value) = (id.to_string(), step(id, n));
                let record = FutureRecord::to(EVENTS).key(&key).payload(&value);
                sent.push(self.producer.send_result(record).unwrap());
            }
        }
        for delivery in sent {
            delivery.await.unwrap().unwrap();
        }
    }

    pub async fn count(&self, id: Id) -> Option<u32> {
        self.store.load_any(id).await.ok().map(|tally| tally.data().count)
    }

    /// Waits until each tally has this count, and checks that nothing else has happened to it.
    pub async fn reach(&self, ids: &[Id], count: u32) {
        for &id in ids {
            eventually("the steps are applied", async || self.count(id).await == Some(count)).await;
            let timeline = self.store.timeline(id).await.unwrap();
            let kinds: Vec<_> = timeline[1..].iter().map(|entry| entry.kind).collect();
            assert_eq!(kinds, vec![EntryKind::Applied; count as usize]);
        }
    }

    /// All that a topic holds now.
    pub async fn read(&self, topic: &'static str) -> Vec<Record> {
        let (client, partitions) = (self.client("reader"), self.partitions);
        let read = move || {
            let (mut list, mut total) = (TopicPartitionList::new(), 0);
            for partition in 0..partitions {
                list.add_partition_offset(topic, partition, Offset::Beginning).unwrap();
                total += client.fetch_watermarks(topic, partition, WAIT).unwrap().1;
            }
            client.assign(&list).unwrap();
            let next = |_| -> OwnedMessage { client.poll(WAIT).unwrap().unwrap().detach() };
            (0..total).map(next).map(Record::from).collect()
        };
        spawn_blocking(read).await.unwrap()
    }

    /// How many records the group has committed.
    pub async fn committed(&self) -> i64 {
        let (client, partitions) = (self.client("shop"), self.partitions);
        let ask = move || {
            let mut list = TopicPartitionList::new();
            list.add_partition_range(EVENTS, 0, partitions - 1);
            let list = client.committed_offsets(list, WAIT).unwrap();
            list.elements().iter().filter_map(|it| it.offset().to_raw()).map(|it| it.max(0)).sum()
        };
        spawn_blocking(ask).await.unwrap()
    }

    pub async fn commits(&self, records: i64) {
        eventually("the offsets are committed", async || self.committed().await == records).await;
    }

    fn client(&self, group: &str) -> BaseConsumer {
        let mut config = self.config.to_rdkafka();
        config.set("group.id", group).set("enable.auto.commit", "false").create().unwrap()
    }
}

impl Running {
    pub fn new(consumer: Consumer<AnyTally>) -> Self {
        let (stop, stopped) = oneshot::channel();
        Self { stop, task: tokio::spawn(consumer.run_until(stopped)) }
    }

    pub async fn stop(self) {
        self.stop.send(()).unwrap();
        self.task.await.unwrap().unwrap();
    }
}

pub fn step(to: impl Display, n: u32) -> String {
    json!({ "workflowId": to.to_string(), "type": "step", "payload": { "n": n } }).to_string()
}

pub fn opened(id: impl Display, name: &str) -> String {
    let payload = json!({ "name": name, "count": 0 });
    json!({ "workflowId": id.to_string(), "type": "Opened", "payload": payload }).to_string()
}

/// Long enough for an offset to be stored and committed, for tests that none is.
pub async fn commit_interval() {
    tokio::time::sleep(Duration::from_millis(1500)).await;
}

pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let started = Instant::now();
    while !holds().await {
        assert!(started.elapsed() < WAIT, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
