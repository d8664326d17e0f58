//! Settling one record: it ends in the store or in the dead-letter topic, however long that takes.

use std::panic::AssertUnwindSafe;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use metrics::Counter;
use rdkafka::Message;
use statewise::{Error as StoreError, Outcome, Store, Workflow};
use tokio::time::{Instant, sleep};

use super::Consumer;
use super::decoder::{Decoder, Reason, Request};
use crate::incoming::Action;
use crate::producer::{Outgoing, Producer, with_headers};
use crate::record::header;
use crate::{Error, Record};

/// The actor of the entries. A header would let any producer name itself.
const ACTOR: &str = "kafka";

/// The pause before another try doubles between these.
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

/// The store waits out short outages by itself, so a call this slow counts as one.
const SLOW: Duration = Duration::from_secs(2);

/// A dead letter's reason is cut to this length.
const REASON_BYTES: usize = 1024;

pub(super) struct Sink<W: Workflow> {
    pub decoder: Decoder<W>,
    store: Store,
    producer: Producer,
    dead_letters: String,
    patience: Duration,
    last_outage: Mutex<Instant>,
    /// In the order of [`Fate`].
    counters: [Counter; 3],
    waits: Counter,
}

/// What has become of a record, for good.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Stored,
    Skipped,
    DeadLetter,
}

/// Why a record is not settled by the store.
enum Setback {
    Unusable(Reason),
    /// The instance may soon be ready for it.
    Early(Reason),
    /// The fault is not the record's.
    Outage(StoreError),
}

impl<W: Workflow> Sink<W> {
    pub fn new(consumer: Consumer<W>) -> Result<Self, Error> {
        const RECORDS: &str = "statewise_kafka_records_total";
        const WAITS: &str = "statewise_kafka_waits_total";

        let Consumer { store, config, dead_letters, decoder, patience, .. } = consumer;
        // What one broker has taken is for the broker to refuse, not for our client.
        let producer = Producer::new(&config.set("message.max.bytes", "1000000000"))?;
        metrics::describe_counter!(RECORDS, "Records, by what became of them.");
        metrics::describe_counter!(WAITS, "Tries that met an outage.");
        let workflow = W::GRAPH.name;
        let counters = ["stored", "skipped", "dead_letter"]
            .map(|fate| metrics::counter!(RECORDS, "workflow" => workflow, "fate" => fate));
        let waits = metrics::counter!(WAITS, "workflow" => workflow);
        let last_outage = Mutex::new(Instant::now());
        Ok(Self { decoder, store, producer, dead_letters, patience, last_outage, counters, waits })
    }

    /// Returns once the record's fate is durable.
    pub async fn settle(
        &self,
        record: &Record,
        request: Result<Request<W>, Reason>,
        arrived: Instant,
    ) -> Fate {
        let fate = match self.persist(record, request, arrived).await {
            Ok(fate) => fate,
            Err(reason) => Box::pin(self.bury(record, reason)).await,
        };
        self.counters[fate as usize].increment(1);
        fate
    }

    /// Starts every record's patience anew: the one that creates its instance may be held up too.
    pub fn note_outage(&self) {
        *self.last_outage() = Instant::now();
    }

    async fn persist(
        &self,
        record: &Record,
        mut request: Result<Request<W>, Reason>,
        arrived: Instant,
    ) -> Result<Fate, Reason> {
        let mut pause = FIRST_PAUSE;
        loop {
            let started = Instant::now();
            // The declaration's hooks run in here, and one that panics would do so every time.
            let tried = AssertUnwindSafe(self.write(request?)).catch_unwind().await;
            if started.elapsed() > SLOW {
                self.note_outage();
            }
            match tried.map_err(|panic| Reason::of_panic(&*panic))? {
                Ok(fate) => return Ok(fate),
                Err(Setback::Unusable(reason)) => return Err(reason),
                Err(Setback::Early(reason)) => {
                    if arrived.max(*self.last_outage()).elapsed() >= self.patience {
                        return Err(reason);
                    }
                }
                // This one's text may quote the row.
                Err(Setback::Outage(StoreError::NeedsNewerCode(_))) => {
                    tracing::warn!("waiting for a consumer with newer code");
                    self.waits.increment(1);
                }
                Err(Setback::Outage(error)) => {
                    tracing::warn!(%error, "waiting for the database");
                    self.waits.increment(1);
                    self.note_outage();
                }
            }
            wait(&mut pause).await;
            // The call has consumed the event.
            request = self.decoder.decode(record);
        }
    }

    async fn write(&self, Request { action, key, .. }: Request<W>) -> Result<Fate, Setback> {
        match action {
            Action::Skip => return Ok(Fate::Skipped),
            Action::Create(instance) => match self.store.create(instance, key).actor(ACTOR).await {
                Err(StoreError::Conflict { workflow, id }) => {
                    let text = format!("{workflow} {id} exists, and another record created it");
                    return Err(Setback::Unusable(Reason { kind: "exists", text }));
                }
                result => drop(result?),
            },
            Action::Deliver(to, event) => {
                let outcome = self.store.deliver(to, event).key(key).actor(ACTOR).await?;
                if let Outcome::Rejected { reason, .. } = outcome {
                    return Err(Setback::Unusable(Reason::new("rejected", &reason)));
                }
            }
        }
        Ok(Fate::Stored)
    }

    async fn bury(&self, record: &Record, Reason { kind, text }: Reason) -> Fate {
        let text = &text[..text.floor_char_boundary(REASON_BYTES)];
        // Reading a header may be what went wrong.
        let origin = std::panic::catch_unwind(AssertUnwindSafe(|| record.header(header::ORIGIN)));
        let origin = origin.ok().flatten().map_or_else(|| record.position(), str::to_owned);
        let more =
            [("statewise_error", kind), ("statewise_reason", text), (header::ORIGIN, &origin)];
        let headers = with_headers(record.0.headers().cloned().unwrap_or_default(), more);
        let topic = &*self.dead_letters;
        let letter = Outgoing { topic, key: record.key(), payload: record.0.payload(), headers };
        let mut pause = FIRST_PAUSE;
        while let Err(error) = self.producer.send(&letter).await {
            tracing::warn!(%error, topic, "waiting for the dead-letter topic");
            self.waits.increment(1);
            wait(&mut pause).await;
        }
        tracing::warn!(
            workflow = W::GRAPH.name,
            record = record.position(),
            error = kind,
            "dead letter"
        );
        Fate::DeadLetter
    }

    fn last_outage(&self) -> MutexGuard<'_, Instant> {
        self.last_outage.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// An error that is not known to be the record's fault is waited out, so nothing is skipped by a guess.
impl From<StoreError> for Setback {
    fn from(error: StoreError) -> Self {
        let reason = |kind| Reason::new(kind, &error);
        match &error {
            StoreError::NotFound { .. } => Self::Early(reason("not_found")),
            StoreError::TooManyDeferred { .. } => Self::Early(reason("too_many_deferred")),
            StoreError::Ambiguous { .. } => Self::Unusable(reason("ambiguous")),
            StoreError::KeyReused { .. } => Self::Unusable(reason("key_reused")),
            StoreError::ReferenceTaken { .. } => Self::Unusable(reason("reference_taken")),
            StoreError::Unloadable(_) => Self::Unusable(reason("unloadable")),
            StoreError::Unstorable { .. } | StoreError::Detached { .. } => {
                Self::Unusable(reason("unstorable"))
            }
            _ => Self::Outage(error),
        }
    }
}

async fn wait(pause: &mut Duration) {
    sleep(*pause).await;
    *pause = (*pause * 2).min(LONGEST_PAUSE);
}
