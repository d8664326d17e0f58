//! Handing one record to the broker, for the publisher and for dead letters.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rdkafka::error::KafkaError;
use rdkafka::message::OwnedHeaders;
use rdkafka::producer::{FutureProducer, FutureRecord, Producer as _};
use rdkafka::types::RDKafkaErrorCode::{MessageBatchTooLarge, MessageSizeTooLarge};

use crate::{Config, Error};

/// How long a record waits for room in librdkafka's queue.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Producer {
    batched: Client,
    /// A broker refuses a batch as a whole. Sending each record alone shows which is too large.
    alone: Client,
}

pub(crate) struct Outgoing<'a> {
    pub topic: &'a str,
    pub key: Option<&'a [u8]>,
    pub payload: Option<&'a [u8]>,
    pub headers: OwnedHeaders,
}

/// A client that is made when it is needed, and again after a fatal error.
struct Client {
    config: Config,
    current: Mutex<Option<FutureProducer>>,
}

impl Producer {
    pub fn new(config: &Config) -> Result<Self, Error> {
        let client = |config| Client { config, current: Mutex::default() };
        let batched = client(config.for_producer());
        batched.get().map(drop).map_err(|error| config.refused(error))?;
        let alone = config.for_producer().set("batch.num.messages", "1");
        Ok(Self { batched, alone: client(alone) })
    }

    /// Returns once every replica in sync has the record.
    pub async fn send(&self, record: &Outgoing<'_>) -> Result<(), KafkaError> {
        match self.batched.send(record).await {
            Err(error) if is_too_large(&error) => self.alone.send(record).await,
            result => result,
        }
    }
}

impl Client {
    async fn send(&self, record: &Outgoing<'_>) -> Result<(), KafkaError> {
        let Outgoing { topic, key, payload, .. } = *record;
        let headers = Some(record.headers.clone());
        let record = FutureRecord { key, payload, headers, ..FutureRecord::to(topic) };
        let Err((error, _)) = self.get()?.send(record, QUEUE_TIMEOUT).await else { return Ok(()) };
        // An idempotent producer that has lost track of its sequence refuses everything after.
        let broken = self.current().take_if(|it| it.client().fatal_error().is_some());
        if let Some(broken) = broken {
            tokio::task::spawn_blocking(|| drop(broken));
        }
        Err(error)
    }

    fn get(&self) -> Result<FutureProducer, KafkaError> {
        let mut current = self.current();
        match &*current {
            Some(producer) => Ok(producer.clone()),
            None => Ok(current.insert(self.config.to_rdkafka().create()?).clone()),
        }
    }

    fn current(&self) -> MutexGuard<'_, Option<FutureProducer>> {
        self.current.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn is_too_large(error: &KafkaError) -> bool {
    matches!(error.rdkafka_error_code(), Some(MessageSizeTooLarge | MessageBatchTooLarge))
}

/// Adds headers whose values are text.
pub(crate) fn with_headers<'a>(
    headers: OwnedHeaders,
    more: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> OwnedHeaders {
    more.into_iter().fold(headers, |headers, (key, value)| {
        headers.insert(rdkafka::message::Header { key, value: Some(value) })
    })
}
