//! From the outbox to a topic.

use std::fmt;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use rdkafka::message::OwnedHeaders;
use statewise::telemetry::TraceContext;
use statewise::{Envelope, EventOf, Failure, Handled, Tagged};

use crate::producer::{Outgoing, Producer, is_too_large, with_headers};
use crate::record::header;
use crate::{Config, Error};

/// Publishes messages as CloudEvents, keyed by the id of their instance.
///
/// It is cheap to clone, and clones share their connections.
#[derive(Clone)]
pub struct Publisher {
    producer: Arc<Producer>,
    source: Arc<str>,
}

impl Publisher {
    /// A publisher whose records name this CloudEvents source, such as `/shop/orders`.
    ///
    /// # Errors
    ///
    /// Fails if librdkafka refuses the settings. The brokers need not be up.
    pub fn new(config: &Config, source: &str) -> Result<Self, Error> {
        Ok(Self { producer: Arc::new(Producer::new(config)?), source: source.into() })
    }

    /// A handler for [`Worker::handle`](statewise::Worker::handle) that publishes each message to
    /// the topic chosen for it.
    pub fn handler<M: Tagged, T: Into<String>, F: Fn(&M) -> T>(
        &self,
        topic: F,
    ) -> impl Fn(Envelope<M>) -> BoxFuture<'static, Handled<EventOf<M::Workflow>>> + use<M, T, F>
    {
        let publisher = self.clone();
        move |envelope| {
            let (publisher, topic) = (publisher.clone(), topic(&envelope.message).into());
            Box::pin(async move { publisher.publish(&topic, &envelope).await.map(|()| None) })
        }
    }

    /// Publishes one message, from a handler that does more than that. It returns once the broker
    /// has the message.
    ///
    /// # Errors
    ///
    /// A message that is too large fails permanently, and so becomes a dead letter. Any other
    /// failure is transient.
    pub async fn publish<M: Tagged>(
        &self,
        topic: &str,
        envelope: &Envelope<M>,
    ) -> Result<(), Failure> {
        let payload = serde_json::to_vec(&envelope.message).map_err(Failure::permanent)?;
        let instance = envelope.instance.to_string();
        let mut headers = with_headers(
            OwnedHeaders::new(),
            [
                ("content-type", "application/json"),
                ("ce_specversion", "1.0"),
                (header::ID, &envelope.id.to_string()),
                (header::TYPE, envelope.message.name()),
                ("ce_source", &self.source),
                (header::SUBJECT, &instance),
                ("ce_time", &envelope.created_at.to_string()),
            ],
        );
        if let Some(trace) = TraceContext::current() {
            headers = with_headers(headers, [(header::TRACEPARENT, &*trace.traceparent())]);
            headers = with_headers(headers, trace.tracestate().map(|it| (header::TRACESTATE, it)));
        }
        let record =
            Outgoing { topic, key: Some(instance.as_bytes()), payload: Some(&payload), headers };
        self.producer.send(&record).await.map_err(|error| {
            let text = format!("{} bytes were not published to {topic}: {error}", payload.len());
            if is_too_large(&error) { Failure::permanent(text) } else { Failure::transient(text) }
        })
    }
}

impl fmt::Debug for Publisher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Publisher").field("source", &self.source).finish_non_exhaustive()
    }
}
