//! Running a worker: in the background, or step by step in a test.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{oneshot, watch};
use tokio::task::{JoinHandle, JoinSet};

use super::Worker;
use super::job::{Context, Job, drive};
use crate::decision::later;
use crate::store::Error;

/// A worker in the background. Dropping this leaves it running.
#[derive(Debug)]
pub struct RunningWorker {
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

impl Worker {
    /// Starts the worker in the background.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    #[allow(clippy::must_use_candidate, reason = "a worker may run until its process ends")]
    pub fn spawn(self) -> RunningWorker {
        let (stop, stopped) = oneshot::channel();
        let task = tokio::spawn(self.run_until(async {
            if stopped.await.is_err() {
                std::future::pending::<()>().await;
            }
        }));
        RunningWorker { stop, task }
    }

    /// Runs until `stop` completes, then claims nothing more and finishes what it has started.
    ///
    /// It outlasts any outage of the database, which it reports through `tracing`. Dropping the
    /// future cancels its work, which other workers take over when the leases run out.
    pub async fn run_until(self, stop: impl Future) {
        let (stopping, stopped) = watch::channel(false);
        let start = |(job, context)| drive(job, context, stopped.clone());
        let jobs: JoinSet<()> = self.jobs().into_iter().map(start).collect();
        let _gauges: JoinSet<()> = self.gauges.values().map(|it| it(self.store.clone())).collect();
        stop.await;
        stopping.send_replace(true);
        jobs.join_all().await;
    }

    /// Does all that is due, and all that becomes due through it, then returns.
    ///
    /// # Errors
    ///
    /// Returns the first error of the database. A handler's failure is recorded, not returned.
    pub async fn run_until_idle(&self) -> Result<(), Error> {
        work_until_idle(&self.jobs()).await
    }

    /// Moves the store's manual clock forward, stopping to work wherever something is due.
    ///
    /// So a chain of deadlines and retries happens as it would have, each link at its own time.
    ///
    /// # Errors
    ///
    /// Those of [`run_until_idle`](Self::run_until_idle).
    ///
    /// # Panics
    ///
    /// If the store has no [manual clock](crate::Store::with_clock).
    pub async fn advance(&self, by: Duration) -> Result<(), Error> {
        let clock = self.store.clock().expect("`advance` needs a store from `Store::with_clock`");
        let (jobs, end) = (self.jobs(), later(clock.now(), by));
        loop {
            work_until_idle(&jobs).await?;
            let now = clock.now();
            let mut next = end;
            for (job, context) in &jobs {
                next = job.next_due(context, now).await?.map_or(next, |due| due.min(next));
            }
            clock.jump_to(next);
            if clock.now() == now {
                return Ok(());
            }
        }
    }
}

impl RunningWorker {
    /// Claims nothing more, and waits for the handlers that are running to be acknowledged.
    pub async fn stop(self) {
        // Either fails only if the runtime has already ended the worker.
        let _ = self.stop.send(());
        let _ = self.task.await;
    }
}

async fn work_until_idle(jobs: &[(Arc<dyn Job>, Arc<Context>)]) -> Result<(), Error> {
    loop {
        let mut running = JoinSet::new();
        for (job, context) in jobs {
            let claim = job.clone().run_once(context.clone(), context.settings.concurrency, None);
            running.extend(claim.await?.tasks);
        }
        if running.is_empty() {
            return Ok(());
        }
        running.join_all().await.into_iter().collect::<Result<(), _>>()?;
    }
}
