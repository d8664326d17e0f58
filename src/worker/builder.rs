//! Setting up a worker.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use super::deadlines::Deadlines;
use super::gauges::{Gauging, gauging};
use super::job::{Context, Job, MOMENT, Settings};
use super::outbox::Sender;
use super::reconciliation::Reconcilers;
use super::{Envelope, Failure, Finding, Handled, Retry};
use crate::machine::{EventOf, Instance, Tagged, Workflow};
use crate::store::{Claimant, Store};

/// Longer settings are cut to this, so that adding one to the time cannot overflow.
const LONGEST: Duration = Duration::from_hours(365 * 24);

/// Sends messages, fires deadlines and runs reconcilers, inside the application's process.
///
/// Any number of processes may run one on the same database. Naming a workflow in any method
/// makes the worker fire its deadlines and run its deferred events.
///
/// An application ends the setup with [`spawn`](Self::spawn). A test moves a manual clock instead:
///
/// ```
/// # #[cfg(all(feature = "order", feature = "sqlite"))] {
/// use std::time::Duration;
///
/// use statewise::order::{Data, Event, Message, Order, Submitting};
/// use statewise::{Envelope, Failure, Finding, ManualClock, Store, Worker};
///
/// # tokio::runtime::Runtime::new()?.block_on(async {
/// let store = Store::connect("sqlite::memory:").await?.with_clock(&ManualClock::default());
/// store.migrate().await?;
/// let worker = Worker::new(&store)
///     // The provider is down at first. Then it takes the request, but its answer is lost.
///     .handle(|envelope: Envelope<Message>| async move {
///         if envelope.attempt == 1 { Err(Failure::transient("503")) } else { Ok(None) }
///     })
///     // So the order becomes overdue, and we ask the provider what it knows.
///     .reconcile(|order: Order<Submitting>| async move {
///         let (attempt, operation_id) = (order.data().attempts, "op-1".to_owned());
///         Ok(Finding::Apply(vec![Event::ProviderAccepted { attempt, operation_id }]))
///     });
///
/// let data = Data::new("A-1001", "customer-7", "EUR", [("MUG", 2, 1250)])?;
/// let id = store.save(Order::new(data).submit()).await?.id();
/// worker.advance(Duration::from_mins(5)).await?;
///
/// assert!(store.outbox(id).await?.is_empty());
/// assert_eq!(store.load_any(id).await?.state_name(), "Submitted");
/// # Ok::<(), Box<dyn std::error::Error>>(()) })?; }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use = "a worker does nothing until it is spawned or run"]
pub struct Worker {
    pub(super) store: Store,
    settings: Settings,
    /// By the type of the job.
    jobs: BTreeMap<TypeId, Arc<dyn Job>>,
    /// By the name of the workflow.
    pub(super) gauges: BTreeMap<&'static str, Gauging>,
}

impl Worker {
    /// A worker with nothing to do yet.
    pub fn new(store: &Store) -> Self {
        let settings = Settings {
            concurrency: 256,
            timeout: Duration::from_mins(1),
            lease: Duration::from_secs(15),
            poll: Duration::from_secs(1),
            retry: Retry::default(),
        };
        Self { store: store.clone(), settings, jobs: BTreeMap::new(), gauges: BTreeMap::new() }
    }

    /// Sends a workflow's messages through this handler, which replaces any earlier one.
    ///
    /// A message is handled at least once, and after the earlier ones of its instance. An event
    /// that the handler returns is delivered in the same write as the acknowledgement. A panic or
    /// a [timeout](Self::timeout) is a transient failure.
    pub fn handle<M, W, F>(self, handler: impl Fn(Envelope<M>) -> F + Send + Sync + 'static) -> Self
    where
        M: Tagged<Workflow = W>,
        W: Workflow<Message = M>,
        F: Future<Output = Handled<W::Event>> + Send + 'static,
    {
        let sender = Sender::<W> { handler: Arc::new(move |envelope| Box::pin(handler(envelope))) };
        self.with(sender).watch::<W>()
    }

    /// Fires a workflow's deadlines, runs its deferred events and keeps its gauges fresh.
    pub fn watch<W: Workflow>(mut self) -> Self {
        self.gauges.insert(W::GRAPH.name, gauging::<W>);
        self.with(Deadlines::<W>(PhantomData))
    }

    /// Asks this function about each instance that is overdue in its state, unless the deadline's
    /// own event has moved it on. One that takes `AnyOrder` serves all other states.
    ///
    /// No transaction is open while it runs, and no other worker asks about the same instance. Its
    /// answer is dropped if the instance has moved meanwhile. A state without a deadline is never
    /// overdue, so naming one does not build.
    pub fn reconcile<I, F>(self, reconciler: impl Fn(I) -> F + Send + Sync + 'static) -> Self
    where
        I: Instance,
        F: Future<Output = Result<Finding<EventOf<I>>, Failure>> + Send + 'static,
    {
        const {
            if let Some(state) = I::STATE {
                let deadline = I::Workflow::GRAPH.states[state].deadline;
                assert!(
                    deadline.is_some(),
                    "this state has no `#[deadline]`, so it is never overdue"
                );
            }
        }
        self.with_reconciler(false, reconciler)
    }

    /// Asks this function about each instance that is held in its state, as
    /// [`reconcile`](Self::reconcile) does about overdue ones.
    pub fn reconcile_held<I, F>(self, reconciler: impl Fn(I) -> F + Send + Sync + 'static) -> Self
    where
        I: Instance,
        F: Future<Output = Result<Finding<EventOf<I>>, Failure>> + Send + 'static,
    {
        self.with_reconciler(true, reconciler)
    }

    /// When messages are tried again.
    pub fn retry(mut self, retry: Retry) -> Self {
        self.settings.retry = retry;
        self
    }

    /// How many messages of one workflow are handled at a time: 256 unless set. Its deadlines and
    /// its reconcilers each have as many places of their own.
    pub fn concurrency(mut self, concurrency: usize) -> Self {
        self.settings.concurrency = concurrency.max(1);
        self
    }

    /// How long a handler or a reconciler may take before it is cancelled: a minute unless set.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.timeout = timeout.min(LONGEST);
        self
    }

    /// How long the work of a process that died waits for another: 15 seconds unless set.
    ///
    /// A lease is renewed for as long as its handler runs.
    pub fn lease(mut self, lease: Duration) -> Self {
        self.settings.lease = lease.clamp(MOMENT * 10, LONGEST);
        self
    }

    /// How often an idle worker looks for work that other processes left: each second unless set.
    pub fn poll_interval(mut self, interval: Duration) -> Self {
        self.settings.poll = interval.clamp(MOMENT, LONGEST);
        self
    }

    pub(super) fn jobs(&self) -> Vec<(Arc<dyn Job>, Arc<Context>)> {
        let context = |job: &dyn Job| Context {
            store: self.store.clone(),
            settings: self.settings,
            claimant: Claimant::new(job.graph(), self.settings.lease),
        };
        self.jobs.values().map(|job| (job.clone(), Arc::new(context(&**job)))).collect()
    }

    fn with<J: Job>(mut self, job: J) -> Self {
        self.jobs.insert(TypeId::of::<J>(), Arc::new(job));
        self
    }

    fn with_reconciler<I, F>(
        self,
        held: bool,
        reconciler: impl Fn(I) -> F + Send + Sync + 'static,
    ) -> Self
    where
        I: Instance,
        F: Future<Output = Result<Finding<EventOf<I>>, Failure>> + Send + 'static,
    {
        let earlier = self.jobs.get(&TypeId::of::<Reconcilers<I::Workflow>>());
        let earlier = earlier.and_then(|job| (&**job as &dyn Any).downcast_ref().cloned());
        let mut all: Reconcilers<I::Workflow> = earlier.unwrap_or(Reconcilers(HashMap::new()));
        all.0.insert(
            (held, I::STATE),
            Arc::new(move |any| match I::from_any(any) {
                Ok(instance) => Box::pin(reconciler(instance)),
                Err(_) => Box::pin(async { Ok(Finding::LookAgain(Duration::ZERO)) }),
            }),
        );
        self.with(all).watch::<I::Workflow>()
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Worker").field("settings", &self.settings).finish_non_exhaustive()
    }
}
