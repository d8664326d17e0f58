//! The one loop that all of a worker's jobs run under.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until};

use super::Retry;
use super::sweeps::Sweeps;
use crate::machine::graph::Graph;
use crate::store::{Claimant, Error, Session, Store, Work};
use crate::telemetry::TARGET;

/// The least that anything is put off by. With no pause at all, a clock that stands still would
/// keep a worker busy for ever.
pub(super) const MOMENT: Duration = Duration::from_millis(1);

/// Before sleeping longer than this, the loop asks when the next work is due.
const WORTH_ASKING: Duration = Duration::from_millis(20);

#[derive(Debug, Clone, Copy)]
pub(super) struct Settings {
    pub concurrency: usize,
    pub timeout: Duration,
    pub lease: Duration,
    pub poll: Duration,
    pub retry: Retry,
}

/// What a job has to work with.
#[derive(Clone)]
pub(super) struct Context {
    pub store: Store,
    pub settings: Settings,
    pub claimant: Claimant,
}

/// One claimed piece of work, from start to acknowledgement.
pub(super) type Task = BoxFuture<'static, Result<(), Error>>;

/// What one claim has brought.
pub(super) struct Claimed {
    pub tasks: Vec<Task>,
    /// The latest due time among them, if the job can search on from there.
    pub reached: Option<Timestamp>,
}

/// The outbox, the deadlines or the reconcilers of one workflow.
pub(super) trait Job: Any + Send + Sync {
    fn graph(&self) -> &'static Graph;

    fn work(&self) -> Work;

    /// Claims what is due, up to `most`. It may pass over what was due before `from`.
    fn run_once(
        self: Arc<Self>,
        context: Arc<Context>,
        most: usize,
        from: Option<Timestamp>,
    ) -> BoxFuture<'static, Result<Claimed, Error>>;

    /// When the next work that is not due at `now` will be.
    fn next_due<'a>(
        &'a self,
        context: &'a Context,
        now: Timestamp,
    ) -> BoxFuture<'a, Result<Option<Timestamp>, Error>>;
}

impl Context {
    pub async fn session(&self) -> Result<Session<'static>, Error> {
        Session::open(self.store.clone()).await
    }
}

/// Runs a job until `stop` says so, then waits for what it has started.
pub(super) async fn drive(
    job: Arc<dyn Job>,
    context: Arc<Context>,
    mut stop: watch::Receiver<bool>,
) {
    let Settings { concurrency, poll, lease, .. } = context.settings;
    let (workflow, work) = (job.graph().name, job.work());
    let mut signal = context.store.shared.signals.subscribe(workflow, work);
    // Every transition signals, and few leave a deadline that is due, so those claims are spaced.
    let shortest = if work == Work::Messages { MOMENT } else { WORTH_ASKING };
    let (mut pause, mut sweeps) = (shortest, Sweeps::new(lease));
    let mut running = JoinSet::new();
    while !*stop.borrow() {
        while running.try_join_next().is_some() {}
        let free = concurrency - running.len();
        if free == 0 {
            running.join_next().await;
            continue;
        }
        signal.mark_unchanged();
        let (started, from) = (Instant::now(), sweeps.start());
        // Asked before the claim, or work that falls due between the two would be missed by both.
        let due = if pause > WORTH_ASKING { next_due(&*job, &context).await } else { None };
        match job.clone().run_once(context.clone(), free, from).await {
            Ok(Claimed { tasks, reached }) => {
                sweeps.reach(reached);
                if from.is_none() {
                    sweeps.swept(started);
                }
                let is_behind = tasks.len() == free;
                for task in tasks {
                    running.spawn(finish(workflow, task));
                    pause = shortest;
                }
                if is_behind {
                    continue;
                }
            }
            Err(error) => {
                tracing::error!(target: TARGET, workflow, %error, "the worker could not claim work");
                pause = poll;
            }
        }
        let rested = Instant::now() + pause.min(poll);
        let rest = async {
            tokio::select! {
                // The pauses start short again, because the write that sent the signal may be part
                // of a transaction that has yet to commit.
                Ok(()) = signal.changed() => pause = shortest,
                () = sleep_until(due.map_or(rested, |due| due.min(rested))) => {
                    pause = pause.saturating_mul(2).min(poll);
                }
            }
            // Each search for instances is a sweep.
            if work == Work::Instances {
                sleep_until(sweeps.next.max(started + shortest)).await;
            }
        };
        tokio::select! {
            () = rest => {}
            _ = stop.changed() => break,
        }
    }
    while running.join_next().await.is_some() {}
}

/// A task that cannot be acknowledged is claimed again when its lease runs out.
async fn finish(workflow: &'static str, task: Task) {
    if let Err(error) = task.await {
        tracing::error!(target: TARGET, workflow, %error, "the worker could not record its work");
    }
}

/// When the next work is due, if that is known and comes before the next poll.
async fn next_due(job: &dyn Job, context: &Context) -> Option<Instant> {
    // A manual clock is no nearer to the next work after any pause.
    if context.store.clock().is_some() {
        return None;
    }
    let now = context.session().await.ok()?.now().await.ok()?;
    let asked = Instant::now();
    let until = job.next_due(context, now).await.ok()??.duration_since(now).unsigned_abs();
    (until < context.settings.poll).then(|| asked + until)
}
