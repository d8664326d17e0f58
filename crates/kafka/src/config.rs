//! librdkafka's settings, and the ones that our guarantees rest on.

use std::collections::BTreeMap;
use std::fmt;

use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;

use crate::Error;

/// A setting whose name has one of these words holds a secret.
const SECRET_WORDS: [&str; 6] = ["pass", "secret", "pem", "token", "jaas", "oauthbearer"];

/// Where the brokers are, and any other [librdkafka setting].
///
/// `Debug` shows the names of the settings and none of their values.
///
/// [librdkafka setting]: https://github.com/confluentinc/librdkafka/blob/master/CONFIGURATION.md
#[derive(Clone)]
#[must_use]
pub struct Config {
    settings: BTreeMap<String, String>,
}

impl Config {
    /// Settings for these brokers, as in `kafka-1:9092,kafka-2:9092`.
    pub fn new(brokers: impl Into<String>) -> Self {
        Self { settings: BTreeMap::new() }.set("bootstrap.servers", brokers)
    }

    /// Passes a setting on to librdkafka, which checks it when a client starts.
    pub fn set(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.settings.insert(name.into(), value.into());
        self
    }

    /// Just these settings, for an rdkafka client of the application's own.
    #[must_use]
    pub fn to_rdkafka(&self) -> ClientConfig {
        self.settings.clone().into_iter().collect()
    }

    pub(crate) fn for_producer(&self) -> Self {
        let mut config = self.clone().or("partitioner", "murmur2_random");
        // Two names for one setting. Its default, 5 minutes, outlasts a handler's timeout.
        if !self.settings.contains_key("delivery.timeout.ms") {
            config = config.or("message.timeout.ms", "10000");
        }
        config.set("enable.idempotence", "true").set("delivery.report.only.error", "false")
    }

    pub(crate) fn for_consumer(&self, group: &str) -> Self {
        (self.clone().set("group.id", group))
            // librdkafka commits the offsets that we store, and we store only what is settled.
            .set("enable.auto.commit", "true")
            .set("enable.auto.offset.store", "false")
            .set("enable.partition.eof", "false")
            .or("auto.commit.interval.ms", "1000")
            .or("auto.offset.reset", "earliest")
            // By default, a full prefetch queue stops fetching for a second.
            .or("fetch.queue.backoff.ms", "10")
    }

    /// A setting that applies unless the application has made it.
    pub(crate) fn or(mut self, name: &str, value: &str) -> Self {
        self.settings.entry(name.to_owned()).or_insert_with(|| value.to_owned());
        self
    }

    /// rdkafka's own errors quote the value that they refuse.
    pub(crate) fn refused(&self, error: KafkaError) -> Error {
        let text = match error {
            KafkaError::ClientConfig(_, why, name, _) => format!("{name}: {why}"),
            other => other.to_string(),
        };
        let is_secret = |name: &str| SECRET_WORDS.iter().any(|word| name.contains(word));
        let secrets = self.settings.iter().filter(|(name, it)| is_secret(name) && !it.is_empty());
        Error::Settings(secrets.fold(text, |text, (_, secret)| text.replace(secret, "[hidden]")))
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config").field("names", &self.settings.keys()).finish_non_exhaustive()
    }
}
