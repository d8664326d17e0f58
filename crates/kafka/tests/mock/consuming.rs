//! Order, concurrency and back-pressure.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use statewise_kafka::{Consumer, Error};

use crate::world::{
    AnyTally, DEAD, Data, EVENTS, Id, Running, Tally, World, commit_interval, eventually, opened,
    step,
};

/// The partitions and offsets that a consumer has read.
#[derive(Clone, Default)]
pub struct Seen(Arc<Mutex<HashSet<(i32, i64)>>>);

impl Seen {
    pub fn watch(&self, consumer: Consumer<AnyTally>) -> Running {
        let seen = self.clone();
        Running::new(consumer.decode(move |record| {
            seen.0.lock().unwrap().insert((record.partition(), record.offset()));
            Ok(None)
        }))
    }

    pub fn count(&self) -> usize {
        self.0.lock().unwrap().len()
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn each_instance_keeps_its_order_while_instances_share_statements() {
    let world = World::new(3).await;
    let ids = world.tallies(100).await;
    world.steps(&ids, 1..=10).await;
    let consumer = Running::new(world.consumer());
    world.reach(&ids, 10).await;
    consumer.stop().await;
    assert_eq!(world.committed().await, 1000, "stopping commits");

    // The entries of one statement have one time.
    let mut times = HashSet::new();
    for &id in &ids {
        times.extend(world.store.history(id).await.unwrap().iter().map(|entry| entry.at));
    }
    assert!(times.len() < 500, "{} statements", times.len());
}

#[tokio::test]
async fn records_of_one_instance_keep_their_order_by_address_or_by_key() {
    let world = World::new(1).await;
    let (keyless, renamed) = (world.tally().await, world.tally().await);
    for n in 1..=10 {
        world.send("", step(keyless, n), &[]).await;
        let address = if n % 2 == 0 { renamed.to_string() } else { format!("T-{renamed}") };
        world.send("one key", step(address, n), &[]).await;
    }
    let consumer = Running::new(world.consumer());
    world.reach(&[keyless, renamed], 10).await;
    consumer.stop().await;
}

#[tokio::test]
async fn an_early_event_waits_for_its_instance_and_holds_up_only_the_commit() {
    let world = World::new(1).await;
    let (late, other) = (Id::generate(), world.tally().await);
    world.steps(&[late, other], 1..=2).await;
    let consumer = Running::new(world.consumer().patience(Duration::MAX));
    world.reach(&[other], 2).await;
    commit_interval().await;
    assert_eq!(world.committed().await, 0);

    world.send(&late.to_string(), opened(late, "late"), &[]).await;
    world.steps(&[late], [3]).await;
    world.reach(&[late], 3).await;
    world.commits(6).await;
    consumer.stop().await;
    assert!(world.read(DEAD).await.is_empty());
}

#[tokio::test]
async fn a_stuck_partition_is_paused_at_its_share_while_the_others_go_on() {
    let world = World::new(2).await;
    let (late, ids) = (Id::generate(), world.tallies(40).await);
    world.steps(&[late], 1..=100).await;
    let stuck = world.read(EVENTS).await[0].partition();
    world.steps(&ids, 1..=2).await;
    let mut free = world.read(EVENTS).await;
    free.retain(|record| record.partition() != stuck);
    let key =
        |record: &statewise_kafka::Record| str::from_utf8(record.key().unwrap()).unwrap().parse();
    let free: Vec<Id> = free.iter().map(key).map(Result::unwrap).collect();

    let seen = Seen::default();
    let consumer = seen.watch(world.consumer().concurrency(20).patience(Duration::MAX));
    world.reach(&free, 2).await;
    eventually("the share is read", async || seen.count() >= free.len() + 10).await;
    commit_interval().await;
    assert_eq!(seen.count(), free.len() + 10);

    world.store.save(Tally::with_id(late, Data { name: "late".into(), count: 0 })).await.unwrap();
    world.reach(&[late], 100).await;
    world.reach(&ids, 2).await;
    consumer.stop().await;
}

#[tokio::test]
async fn a_consumer_refuses_to_read_its_own_dead_letters() {
    let world = World::new(1).await;
    let refused = world.consumer().dead_letter_topic(EVENTS).run_until(async {}).await;
    assert!(matches!(refused, Err(Error::Settings(_))));
}
