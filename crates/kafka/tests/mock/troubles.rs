//! Injected errors, outages, crashes and rebalances.

use std::time::Duration;

use rdkafka::types::RDKafkaApiKey::{Fetch, OffsetCommit, Produce};
use rdkafka::types::RDKafkaRespErr as Code;
use statewise::{EntryKind, Store, sqlx};

use crate::consuming::Seen;
use crate::world::{DEAD, Data, Id, Running, Tally, World, commit_interval, eventually};

#[tokio::test]
async fn a_database_outage_commits_nothing_and_skips_nothing() {
    let world = World::new(2).await;
    let ids = world.tallies(10).await;
    world.steps(&ids, 1..=5).await;
    let rival = Store::connect(&world.url).await.unwrap();
    let lock = rival.pool::<sqlx::Sqlite>().unwrap().begin_with("BEGIN IMMEDIATE").await.unwrap();

    let (seen, impatient) = (Seen::default(), world.store.with_timeout(Duration::from_millis(600)));
    let consumer = seen.watch(world.consumer_on(&impatient).patience(Duration::ZERO));
    eventually("all is read", async || seen.count() == 50).await;
    commit_interval().await;
    assert_eq!(world.committed().await, 0);

    lock.rollback().await.unwrap();
    world.reach(&ids, 5).await;
    world.commits(50).await;
    consumer.stop().await;
    assert!(world.read(DEAD).await.is_empty());
}

#[tokio::test]
async fn failed_fetches_failed_commits_and_a_broker_outage_only_delay() {
    let world = World::new(2).await;
    let ids = world.tallies(10).await;
    world.steps(&ids, 1..=10).await;
    world.cluster.request_errors(
        Fetch,
        &[Code::RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION, Code::RD_KAFKA_RESP_ERR__TRANSPORT],
    );
    world.cluster.request_errors(OffsetCommit, &[Code::RD_KAFKA_RESP_ERR_NOT_COORDINATOR; 2]);
    let consumer = Running::new(world.consumer());
    world.reach(&ids, 10).await;

    world.cluster.broker_down(1).unwrap();
    commit_interval().await;
    world.cluster.broker_up(1).unwrap();
    world.steps(&ids, 11..=20).await;
    world.reach(&ids, 20).await;
    world.commits(200).await;
    consumer.stop().await;
}

#[tokio::test]
async fn an_offset_waits_until_the_broker_has_its_dead_letter() {
    let world = World::new(1).await;
    world.send("key", "nonsense", &[]).await;
    world
        .cluster
        .request_errors(Produce, &[Code::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED; 999]);
    let seen = Seen::default();
    let consumer = seen.watch(world.consumer());
    eventually("it is read", async || seen.count() == 1).await;
    commit_interval().await;
    assert_eq!(world.committed().await, 0);

    world.cluster.clear_request_errors(Produce);
    world.commits(1).await;
    consumer.stop().await;
    assert_eq!(world.read(DEAD).await.len(), 1);
}

#[tokio::test]
async fn a_restart_reads_again_and_applies_nothing_twice() {
    let world = World::new(1).await;
    let (late, ids) = (Id::generate(), world.tallies(10).await);
    // The first record keeps all the others from being committed.
    world.steps(&[late], [1]).await;
    world.steps(&ids, 1..=5).await;
    let crashed = Running::new(world.consumer().patience(Duration::MAX));
    world.reach(&ids, 5).await;
    crashed.task.abort();
    assert!(crashed.task.await.unwrap_err().is_cancelled());

    world.store.save(Tally::with_id(late, Data { name: "late".into(), count: 0 })).await.unwrap();
    let seen = Seen::default();
    let consumer = seen.watch(world.consumer());
    world.commits(51).await;
    consumer.stop().await;
    assert_eq!(seen.count(), 51);
    world.reach(&[late], 1).await;
    world.reach(&ids, 5).await;
}

#[tokio::test]
async fn a_rejected_event_is_not_made_legal_by_being_read_again() {
    let world = World::new(1).await;
    let (late, id) = (Id::generate(), world.tally().await);
    world.steps(&[late], [1]).await;
    world.steps(&[id], [2, 1]).await;
    let crashed = Running::new(world.consumer().patience(Duration::MAX));
    eventually("step 2 is buried", async || world.read(DEAD).await.len() == 1).await;
    commit_interval().await;
    crashed.task.abort();
    assert!(crashed.task.await.unwrap_err().is_cancelled());

    let consumer = Running::new(world.consumer().patience(Duration::ZERO));
    world.commits(3).await;
    consumer.stop().await;
    assert_eq!(world.count(id).await, Some(1));
    assert_eq!(world.store.timeline(id).await.unwrap().last().unwrap().kind, EntryKind::Applied);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn two_consumers_rebalance_eagerly() {
    rebalance("range").await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn two_consumers_rebalance_cooperatively() {
    rebalance("cooperative-sticky").await;
}

/// Records keep coming while a second consumer joins, and the first leaves.
async fn rebalance(strategy: &str) {
    let mut world = World::new(4).await;
    world.config = world.config.clone().set("partition.assignment.strategy", strategy);
    let (late, ids) = ([(); 20].map(|()| Id::generate()), world.tallies(20).await);
    // These are unsettled at each rebalance, so all after them are read again.
    world.steps(&late, [1]).await;
    let (mut n, first_seen, second_seen) = (0, Seen::default(), Seen::default());
    let mut feed_until = async |what, holds: &dyn Fn() -> bool| {
        eventually(what, async || {
            n += 1;
            world.steps(&ids, [n]).await;
            tokio::time::sleep(Duration::from_millis(200)).await;
            holds()
        })
        .await;
    };

    let first = first_seen.watch(world.consumer().patience(Duration::MAX));
    feed_until("the first reads", &|| first_seen.count() > 60).await;
    let other_process = Store::connect(&world.url).await.unwrap();
    let second = second_seen.watch(world.consumer_on(&other_process).patience(Duration::MAX));
    feed_until("the second reads", &|| second_seen.count() > 60).await;
    let leaving = tokio::spawn(first.stop());
    feed_until("the first has left", &|| leaving.is_finished()).await;
    leaving.await.unwrap();

    for id in late {
        world
            .store
            .save(Tally::with_id(id, Data { name: id.to_string(), count: 0 }))
            .await
            .unwrap();
    }
    world.reach(&late, 1).await;
    world.commits(20 + 20 * i64::from(n)).await;
    second.stop().await;
    world.reach(&ids, n).await;
    assert!(world.read(DEAD).await.is_empty());
}
