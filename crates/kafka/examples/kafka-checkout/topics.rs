//! The topics, and how anyone tells a checkout something.

use std::time::Duration;

use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, TopicReplication};
use rdkafka::producer::{FutureProducer, FutureRecord};
use rdkafka::types::RDKafkaErrorCode::TopicAlreadyExists;
use serde_json::{Value, json};
use statewise_kafka::Config;

use crate::Result;

pub const EVENTS: &str = "checkout.events";
pub const DEAD_LETTERS: &str = "checkout.dead-letters";
pub const PAYMENTS: &str = "payments";
pub const WAREHOUSE: &str = "warehouse";
pub const CARRIER: &str = "carrier";

pub async fn create(config: &Config) -> Result {
    let admin: AdminClient<_> = config.to_rdkafka().create()?;
    let names = [EVENTS, DEAD_LETTERS, PAYMENTS, WAREHOUSE, CARRIER];
    let topics = names.map(|name| NewTopic::new(name, 3, TopicReplication::Fixed(1)));
    for created in admin.create_topics(&topics, &AdminOptions::new()).await? {
        match created {
            Ok(_) | Err((_, TopicAlreadyExists)) => {}
            Err((name, error)) => return Err(format!("cannot create {name}: {error}").into()),
        }
    }
    Ok(())
}

/// Sends events in the common envelope.
pub struct Sender(FutureProducer);

impl Sender {
    pub fn new(config: &Config) -> Result<Self> {
        Ok(Self(config.to_rdkafka().set("enable.idempotence", "true").create()?))
    }

    /// `cause` makes the event's id, so that a repeat is a duplicate.
    pub async fn tell(&self, checkout: &str, cause: &str, name: &str, payload: Value) -> Result {
        let id = format!("{cause}/{name}");
        let value = json!({ "workflowId": checkout, "id": id, "type": name, "payload": payload })
            .to_string();
        let record = FutureRecord::to(EVENTS).key(checkout).payload(&value);
        self.0.send(record, Duration::from_secs(5)).await.map_err(|(error, _)| error)?;
        Ok(())
    }
}
