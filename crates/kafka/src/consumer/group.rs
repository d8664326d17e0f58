//! Our membership of the consumer group: all that is asked of librdkafka's consumer.

use std::sync::Arc;

use rdkafka::consumer::{
    BaseConsumer, CommitMode, Consumer, ConsumerContext, Rebalance, StreamConsumer,
};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::types::RDKafkaErrorCode;
use rdkafka::{ClientContext, Offset, TopicPartitionList};
use tokio::sync::{mpsc, oneshot};

use crate::{Config, Error, Record};

/// A topic and one of its partitions.
pub(super) type Name = (Arc<str>, i32);

pub(super) struct Group {
    client: Arc<StreamConsumer<Listener>>,
    moves: mpsc::UnboundedReceiver<Move>,
    /// After `client`, so that it is dropped later.
    closer: Closer,
}

pub(super) enum News {
    Record(Record),
    Move(Move),
    Trouble(KafkaError),
}

pub(super) enum Move {
    Assigned(Name),
    Revoked(Name),
}

struct Listener(mpsc::UnboundedSender<Move>);

/// The last handle of a client blocks until the group is left. This keeps that off the runtime.
struct Closer(Option<Arc<StreamConsumer<Listener>>>);

impl Group {
    pub fn join(config: &Config, group: &str, topics: &[String]) -> Result<Self, Error> {
        let (sender, moves) = mpsc::unbounded_channel();
        let client = config.for_consumer(group).to_rdkafka().create_with_context(Listener(sender));
        let client: Arc<StreamConsumer<_>> = Arc::new(client.map_err(|it| config.refused(it))?);
        let group = Self { closer: Closer(Some(client.clone())), client, moves };
        let topics: Vec<_> = topics.iter().map(String::as_str).collect();
        group.client.subscribe(&topics).map_err(|error| config.refused(error))?;
        Ok(group)
    }

    /// The next thing that happens. A move comes before any record that follows it.
    pub async fn next(&mut self) -> News {
        // Unconstrained, because a channel that yields to other tasks would let a record by.
        tokio::select! {
            biased;
            Some(moved) = tokio::task::unconstrained(self.moves.recv()) => News::Move(moved),
            polled = self.client.recv() => match polled {
                Ok(message) => News::Record(message.detach().into()),
                Err(error) => News::Trouble(error),
            },
        }
    }

    /// A move that has happened, but has not been told yet.
    pub fn untold_move(&mut self) -> Option<Move> {
        self.moves.try_recv().ok()
    }

    /// Gives librdkafka an offset to commit: within a second, at a rebalance or on leaving.
    pub fn store(&self, (topic, partition): &Name, offset: i64) -> KafkaResult<()> {
        let mut list = TopicPartitionList::new();
        list.add_partition_offset(topic, *partition, Offset::Offset(offset))?;
        self.client.store_offsets(&list)
    }

    /// Commits the stored offsets now. The function blocks until the broker has answered.
    pub fn commit(&self) -> impl FnOnce() -> KafkaResult<()> + use<> {
        let client = self.client.clone();
        move || match client.commit_consumer_state(CommitMode::Sync) {
            // They are committed already.
            Err(KafkaError::ConsumerCommit(RDKafkaErrorCode::NoOffset)) => Ok(()),
            result => result,
        }
    }

    pub fn set_paused(&self, (topic, partition): &Name, paused: bool) -> KafkaResult<()> {
        let mut list = TopicPartitionList::new();
        list.add_partition(topic, *partition);
        if paused { self.client.pause(&list) } else { self.client.resume(&list) }
    }

    /// Why librdkafka has given up, if it has.
    pub fn fatal_error(&self) -> Option<Error> {
        self.client.client().fatal_error().map(|(code, _)| Error::Fatal(code))
    }

    /// Commits the stored offsets and leaves.
    pub async fn leave(self) {
        let Self { client, mut closer, .. } = self;
        drop(client);
        let _ = closer.close().await;
    }
}

impl Closer {
    /// The receiver completes when the client is gone.
    fn close(&mut self) -> oneshot::Receiver<()> {
        let (gone, receiver) = oneshot::channel();
        if let Some(client) = self.0.take() {
            // If there is no thread to be had, the client is dropped here after all.
            let _ = std::thread::Builder::new().spawn(|| drop((client, gone)));
        }
        receiver
    }
}

impl Drop for Closer {
    fn drop(&mut self) {
        drop(self.close());
    }
}

impl ClientContext for Listener {}

impl ConsumerContext for Listener {
    fn pre_rebalance(&self, _: &BaseConsumer<Self>, rebalance: &Rebalance<'_>) {
        let (list, moved): (_, fn(Name) -> Move) = match rebalance {
            Rebalance::Assign(list) => (list, Move::Assigned),
            Rebalance::Revoke(list) => (list, Move::Revoked),
            Rebalance::Error(_) => return,
        };
        for element in list.elements() {
            // Nobody listens while the client closes.
            let _ = self.0.send(moved((element.topic().into(), element.partition())));
        }
    }
}
