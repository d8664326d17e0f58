//! The loop that reads records, gives each a task, and pushes back when the tasks fall behind.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use rdkafka::error::KafkaResult;
use statewise::Workflow;
use tokio::task::{JoinError, JoinSet};
use tokio::time::{Instant, MissedTickBehavior, interval, timeout};
use tracing::Instrument;

use super::group::{Group, Move, Name, News};
use super::partition::{Partition, Share, Unsettled};
use super::sink::{Fate, Sink};
use crate::incoming::Action;
use crate::{Error, Record};

/// The most bytes in unsettled records, give or take one record for each partition.
const BYTES: usize = 64 << 20;

/// How often offsets are stored, and partitions paused or resumed.
const TICK: Duration = Duration::from_millis(50);

/// While a partition is full nothing is read, which costs nothing if room comes soon. After this
/// long it is paused, so that the other partitions and the group's rebalances get through. That
/// throws away what librdkafka has fetched of it.
const STALL: Duration = Duration::from_millis(250);

/// How long the tasks get to finish after the signal to stop.
const GRACE: Duration = Duration::from_secs(5);

pub(super) struct Dispatcher<W: Workflow> {
    partitions: HashMap<Name, Partition>,
    sink: Arc<Sink<W>>,
    capacity: Share,
    /// The partition that stops the reading, and since when.
    full: Option<(Name, Instant)>,
    tasks: JoinSet<Settled>,
    /// At most one. It returns the offsets that the broker has confirmed.
    commit: JoinSet<KafkaResult<Vec<(Name, i64)>>>,
    group: Group,
}

type Settled = (Name, i64, Fate);

impl<W: Workflow> Dispatcher<W> {
    pub fn new(group: Group, sink: Sink<W>, concurrency: usize) -> Self {
        Self {
            partitions: HashMap::new(),
            sink: Arc::new(sink),
            capacity: Share { records: concurrency, bytes: BYTES },
            full: None,
            tasks: JoinSet::new(),
            commit: JoinSet::new(),
            group,
        }
    }

    pub async fn run_until(mut self, stop: impl Future) -> Result<(), Error> {
        let mut stop = pin!(stop);
        let mut ticks = interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                biased;
                _ = &mut stop => break,
                _ = ticks.tick() => self.tick(),
                Some(joined) = self.tasks.join_next_with_id() => self.settle(joined),
                news = self.group.next(), if self.full.is_none() => self.hear(news)?,
            }
            // Reading never has to wait while there is a backlog, and the tasks need the thread.
            tokio::task::coop::consume_budget().await;
        }
        let finish = async {
            while let Some(joined) = self.tasks.join_next_with_id().await {
                self.settle(joined);
            }
        };
        // What is cut short is read again.
        let _ = timeout(GRACE, finish).await;
        self.store_offsets();
        self.partitions.clear();
        self.commit.join_all().await;
        self.group.leave().await;
        Ok(())
    }

    fn hear(&mut self, news: News) -> Result<(), Error> {
        match news {
            News::Record(record) => self.admit(record),
            News::Move(moved) => self.follow(moved),
            News::Trouble(error) => {
                self.group.fatal_error().map_or(Ok(()), Err)?;
                tracing::warn!(%error, "waiting for Kafka");
                self.sink.note_outage();
            }
        }
        Ok(())
    }

    fn follow(&mut self, moved: Move) {
        let (Move::Assigned(name) | Move::Revoked(name)) = &moved;
        // librdkafka would remember the pause if the partition came back.
        if self.partitions.remove(name).is_some_and(|partition| partition.paused) {
            report(self.group.set_paused(name, false));
        }
        // A commit from before the move says nothing about the records that are read after it.
        self.commit.detach_all();
        if let Move::Assigned(name) = moved {
            self.partitions.insert(name, Partition::default());
        }
    }

    fn admit(&mut self, record: Record) {
        let (name, offset): (Name, _) =
            ((record.topic().into(), record.partition()), record.offset());
        if self.partitions.get(&name).is_none_or(|partition| partition.has_read(offset)) {
            self.follow(Move::Assigned(name.clone()));
        }
        let share = self.share();
        let Some(partition) = self.partitions.get_mut(&name) else { return };

        let request = self.sink.decoder.decode(&record);
        let action = request.as_ref().map_or(&Action::Skip, |request| &request.action);
        let (mut ahead, places) = partition.lines.join(offset, record.key(), action);
        // The records ahead of a creation may be waiting for it.
        let overtakes = matches!(action, Action::Create(_));
        let span = tracing::info_span!(
            parent: None, "consume", topic = &*name.0, partition = name.1, offset, otel.kind = "consumer"
        );
        if let Some(trace) = request.as_ref().ok().and_then(|request| request.trace.as_ref()) {
            trace.adopt(&span);
        }
        let (sink, arrived, bytes, ours) =
            (self.sink.clone(), Instant::now(), record.bytes(), name.clone());
        let task = self.tasks.spawn(async move {
            if !overtakes {
                ahead.wait().await;
            }
            let fate = sink.settle(&record, request, arrived).instrument(span).await;
            ahead.wait().await;
            (ours, offset, fate)
        });
        partition.admit(offset, Unsettled { task, places, bytes });
        self.full = (partition.fills(share) && !partition.paused).then_some((name, arrived));
    }

    /// A task that failed was cancelled with its partition.
    fn settle(&mut self, joined: Result<(tokio::task::Id, Settled), JoinError>) {
        if let Ok((task, (name, offset, fate))) = joined
            && let Some(partition) = self.partitions.get_mut(&name)
        {
            partition.settle(offset, task, fate);
            self.look_for_room();
        }
    }

    fn look_for_room(&mut self) {
        let share = self.share();
        self.full.take_if(|(name, _)| self.partitions.get(name).is_none_or(|it| !it.fills(share)));
    }

    fn tick(&mut self) {
        self.store_offsets();
        self.release_buried();
        self.look_for_room();
        if let Some((name, _)) = self.full.take_if(|(_, since)| since.elapsed() >= STALL)
            && let Some(partition) = self.partitions.get_mut(&name)
        {
            partition.paused = report(self.group.set_paused(&name, true)).is_some();
            tracing::debug!(topic = &*name.0, partition = name.1, "paused");
        }
        let half = self.share().divided(2);
        for (name, partition) in &mut self.partitions {
            if partition.paused && !partition.fills(half) {
                partition.paused = report(self.group.set_paused(name, false)).is_none();
            }
        }
    }

    fn store_offsets(&mut self) {
        while let Some(moved) = self.group.untold_move() {
            self.follow(moved);
        }
        for (name, partition) in &mut self.partitions {
            if let Some(until) =
                partition.settled_until().filter(|&it| Some(it) != partition.stored)
                && report(self.group.store(name, until)).is_some()
            {
                partition.stored = Some(until);
            }
        }
    }

    /// Commits at once where records wait behind a dead letter, and lets them go when that is done.
    fn release_buried(&mut self) {
        let confirmed = self.commit.try_join_next().and_then(Result::ok).and_then(report);
        for (name, offset) in confirmed.unwrap_or_default() {
            self.partitions.entry(name).and_modify(|partition| partition.committed(offset));
        }
        if self.commit.is_empty() && self.partitions.values().any(Partition::wants_commit) {
            let stored =
                |(name, partition): (&Name, &Partition)| Some((name.clone(), partition.stored?));
            let offsets: Vec<_> = self.partitions.iter().filter_map(stored).collect();
            let commit = self.group.commit();
            self.commit.spawn_blocking(|| commit().map(|()| offsets));
        }
    }

    fn share(&self) -> Share {
        self.capacity.divided(self.partitions.len())
    }
}

/// Whatever fails here is tried again at a later tick.
fn report<T>(result: KafkaResult<T>) -> Option<T> {
    result.inspect_err(|error| tracing::warn!(%error, "waiting for Kafka")).ok()
}
