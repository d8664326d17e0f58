//! From the outbox to the topic.

use std::time::Duration;

use rdkafka::types::RDKafkaApiKey::Produce;
use rdkafka::types::RDKafkaRespErr as Code;
use statewise::{ManualClock, Timestamp, Worker};
use statewise_kafka::{Config, Consumer, Publisher, Record};

use crate::world::{AnyTally, DEAD, EVENTS, Event, Id, Message, World, eventually};

pub fn worker(world: &World) -> Worker {
    let publisher = Publisher::new(&world.config, "/tallies").unwrap();
    let topic = |Message::Heard { text }: &Message| if text == "elsewhere" { DEAD } else { EVENTS };
    Worker::new(&world.store).handle(publisher.handler(topic))
}

async fn say(world: &World, id: Id, text: &str) {
    world.store.deliver(id, Event::Say { text: text.into() }).await.unwrap();
}

async fn texts(world: &World) -> Vec<String> {
    let text = |record: &Record| {
        let Message::Heard { text } = serde_json::from_slice(record.payload()).unwrap();
        text
    };
    world.read(EVENTS).await.iter().map(text).collect()
}

#[tokio::test]
async fn a_message_is_a_cloud_event_on_the_topic_chosen_for_it() {
    let world = World::new(1).await;
    let id = world.tally().await;
    say(&world, id, "here").await;
    say(&world, id, "elsewhere").await;
    let letter = world.store.outbox(id).await.unwrap().remove(0);
    worker(&world).run_until_idle().await.unwrap();

    assert!(world.store.outbox(id).await.unwrap().is_empty());
    assert_eq!(world.read(DEAD).await.len(), 1);
    let [record] = &world.read(EVENTS).await[..] else { panic!("one record is expected") };
    assert_eq!(record.key(), Some(id.to_string().as_bytes()));
    assert_eq!(record.payload(), br#"{"type":"Heard","text":"here"}"#);
    let header = |name| record.header(name).unwrap();
    let fixed = ["ce_specversion", "ce_type", "ce_source", "content-type"].map(header);
    assert_eq!(fixed, ["1.0", "Heard", "/tallies", "application/json"]);
    assert_eq!([header("ce_id"), header("ce_subject")], [letter.id.to_string(), id.to_string()]);
    assert_eq!(header("ce_time").parse::<Timestamp>().unwrap(), letter.created_at);
}

/// The Java client's default: the positive part of `MurmurHash2` with its own seed.
fn java_partition(key: &[u8], partitions: u32) -> u32 {
    const M: u32 = 0x5bd1_e995;
    let (words, []) = key.as_chunks::<4>() else { panic!("a UUID has whole words") };
    let mut hash = 0x9747_b28c ^ u32::try_from(key.len()).unwrap();
    for word in words {
        let mixed = u32::from_le_bytes(*word).wrapping_mul(M);
        hash = hash.wrapping_mul(M) ^ (mixed ^ (mixed >> 24)).wrapping_mul(M);
    }
    hash = (hash ^ (hash >> 13)).wrapping_mul(M);
    ((hash ^ (hash >> 15)) & 0x7fff_ffff) % partitions
}

#[tokio::test]
async fn instances_are_partitioned_as_the_java_client_does() {
    let world = World::new(7).await;
    for id in world.tallies(30).await {
        say(&world, id, "here").await;
    }
    worker(&world).run_until_idle().await.unwrap();
    let records = world.read(EVENTS).await;
    assert_eq!(records.len(), 30);
    for record in records {
        assert_eq!(record.partition().cast_unsigned(), java_partition(record.key().unwrap(), 7));
    }
}

#[tokio::test]
async fn a_message_stays_in_the_outbox_until_the_broker_has_it() {
    let mut world = World::new(1).await;
    world.config = world.config.clone().set("delivery.timeout.ms", "1500");
    world.store = world.store.with_clock(&ManualClock::default());
    let id = world.tally().await;
    for text in ["1", "2", "3"] {
        say(&world, id, text).await;
    }
    let worker = worker(&world);
    world.cluster.broker_down(1).unwrap();
    worker.run_until_idle().await.unwrap();
    let letters = world.store.outbox(id).await.unwrap();
    assert_eq!((letters.len(), letters[0].attempts, letters[0].dead_at), (3, 1, None));

    world.cluster.broker_up(1).unwrap();
    let errors = [
        Code::RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS,
        Code::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED,
        // This one is fatal to an idempotent producer.
        Code::RD_KAFKA_RESP_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER,
    ];
    world.cluster.request_errors(Produce, &errors);
    // In small steps, because librdkafka remembers a refused topic for some real time.
    eventually("all have gone out", async || {
        worker.advance(Duration::from_secs(1)).await.unwrap();
        world.store.outbox(id).await.unwrap().is_empty()
    })
    .await;
    let mut texts = texts(&world).await;
    // On a slow machine an attempt may time out after the broker has taken it.
    texts.dedup();
    assert_eq!(texts, ["1", "2", "3"]);
}

#[tokio::test]
async fn only_a_message_that_is_too_large_by_itself_becomes_a_dead_letter() {
    let world = World::new(1).await;
    let (worker, too_large) = (worker(&world), Code::RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE);
    for (text, refusals) in
        [(&*"x".repeat(1_100_000), 0), ("refused alone", 2), ("in a refused batch", 1)]
    {
        world.cluster.request_errors(Produce, &vec![too_large; refusals]);
        say(&world, world.tally().await, text).await;
        worker.run_until_idle().await.unwrap();
    }
    assert_eq!(texts(&world).await, ["in a refused batch"]);
    let dead = world.store.dead_letters::<AnyTally>().await.unwrap().items;
    assert_eq!(dead.len(), 2);
    assert!(dead.iter().all(|letter| letter.error.as_ref().unwrap().contains("too large")));
}

#[tokio::test]
async fn settings_reach_librdkafka_and_secrets_stay_out_of_errors() {
    let world = World::new(1).await;
    let secure = Config::new(world.cluster.bootstrap_servers())
        .set("security.protocol", "sasl_plaintext")
        .set("sasl.mechanism", "PLAIN")
        .set("sasl.username", "shop");
    assert!(Publisher::new(&secure, "/").unwrap_err().to_string().contains("sasl.password"));

    for name in ["sasl.pasword", "enable.sasl.oauthbearer.unsecure.jwt", "ssl.key.pem"] {
        let config = secure.clone().set("security.protocol", "ssl").set(name, "SECRET");
        let consumer = Consumer::<AnyTally>::new(&world.store, &config, "shop", [EVENTS]);
        let shown = format!("{config:?} {consumer:?}");
        let errors = (
            Publisher::new(&config, "/").unwrap_err(),
            consumer.run_until(async {}).await.unwrap_err(),
        );
        let shown = format!("{shown} {errors:?}");
        assert!(!shown.contains("SECRET"), "{shown}");
    }
}
