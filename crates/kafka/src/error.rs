//! What stops a publisher from starting, or a consumer from running.

use rdkafka::types::RDKafkaErrorCode;

/// Why a client cannot start or go on. An outage is not among the reasons: it is waited out.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The settings or the topics are wrong. The text shows no secret.
    #[error("the Kafka settings cannot be used: {0}")]
    Settings(String),
    /// librdkafka has given the consumer up, as when another has taken its `group.instance.id`.
    #[error("the Kafka consumer cannot go on: {0}")]
    Fatal(RDKafkaErrorCode),
}
