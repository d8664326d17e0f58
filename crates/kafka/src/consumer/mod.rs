//! From topics to the store.
//!
//! One loop reads the records and gives each a task. A partition lines up the tasks that concern
//! one instance, and knows up to which offset all are settled.

mod dispatcher;
mod group;
mod order;
mod partition;

mod decoder;
mod sink;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use statewise::{Id, Instance, Store, Workflow};

use self::decoder::Decoder;
use self::dispatcher::Dispatcher;
use self::group::Group;
use self::sink::Sink;
use crate::{Config, Decoded, Error, Record};

/// Creates instances of workflow `W` and delivers its events, from Kafka topics.
///
/// Any number of processes may run one in the same group.
#[must_use = "a consumer does nothing until it is run"]
pub struct Consumer<W: Workflow> {
    store: Store,
    config: Config,
    group: String,
    topics: Vec<String>,
    dead_letters: String,
    decoder: Decoder<W>,
    patience: Duration,
    concurrency: usize,
}

impl<W: Workflow> Consumer<W> {
    /// A member of this consumer group, for these topics. A new group starts at their beginning.
    pub fn new(
        store: &Store,
        config: &Config,
        group: &str,
        topics: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            store: store.clone(),
            config: config.clone(),
            group: group.to_owned(),
            topics: topics.into_iter().map(Into::into).collect(),
            dead_letters: format!("{group}.dead-letters"),
            decoder: Decoder::default(),
            patience: Duration::from_secs(30),
            concurrency: 4096,
        }
    }

    /// Makes records of this type create an instance: `.create_on("OrderPlaced", Order::with_id)`.
    ///
    /// The function gets the payload, and the record's instance id. Where the record names its
    /// instance by a reference, it gets a new id.
    pub fn create_on<P: DeserializeOwned, I: Instance<Workflow = W>>(
        mut self,
        name: impl Into<String>,
        create: impl Fn(Id<W>, P) -> I + Send + Sync + 'static,
    ) -> Self {
        let creator = move |id, json: &str| Ok(create(id, serde_json::from_str(json)?).into_any());
        self.decoder.creators.insert(name.into(), Arc::new(creator));
        self
    }

    /// Shows each record to this function first, for formats other than the standard ones.
    ///
    /// It may get a record more than once, and must not block. A panic makes a dead letter.
    pub fn decode(
        mut self,
        decode: impl Fn(&Record) -> Decoded<W> + Send + Sync + 'static,
    ) -> Self {
        self.decoder.custom = Some(Box::new(decode));
        self
    }

    /// Where records go that cannot be used: `<group>.dead-letters` unless set.
    pub fn dead_letter_topic(self, topic: impl Into<String>) -> Self {
        Self { dead_letters: topic.into(), ..self }
    }

    /// How long an event waits for its instance to exist: 30 seconds unless set.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// How many records may be unsettled at a time: 4,096 unless set. Each assigned partition has
    /// an equal share, and at least one.
    pub fn concurrency(self, concurrency: usize) -> Self {
        Self { concurrency, ..self }
    }

    /// Runs until `stop` completes. It then gives what it has started 5 seconds to finish,
    /// commits and leaves the group.
    ///
    /// It outlasts any outage of the database or the brokers. Dropping the future loses nothing
    /// either: whatever was not committed is read again.
    ///
    /// # Errors
    ///
    /// Fails at once if the settings are wrong, and later only if librdkafka gives up for good.
    pub async fn run_until(self, stop: impl Future) -> Result<(), Error> {
        if self.topics.is_empty() || self.topics.contains(&self.dead_letters) {
            let rule = "a consumer needs a topic to read, and another for its dead letters";
            return Err(Error::Settings(rule.to_owned()));
        }
        let group = Group::join(&self.config, &self.group, &self.topics)?;
        let concurrency = self.concurrency;
        Dispatcher::new(group, Sink::new(self)?, concurrency).run_until(stop).await
    }
}

impl<W: Workflow> fmt::Debug for Consumer<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = f.debug_struct("Consumer");
        shown.field("group", &self.group).field("topics", &self.topics).finish_non_exhaustive()
    }
}
