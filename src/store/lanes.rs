//! Concurrent calls share a statement.
//!
//! Requests wait in one queue. A lane is a task with a connection: it takes all the requests that
//! fit one statement, runs it, and comes back for those that arrived meanwhile. No request waits
//! for a timer, so a lone caller gets a statement of its own at once.

#[cfg(all(test, feature = "order", feature = "sqlite"))]
mod tests;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::time::{Instant, timeout, timeout_at};

use super::ManualClock;
use super::backend::{Dialect, Failure, Pool, Pooled, Trouble};
use super::request::{Admission, Request, Rows};

/// While one statement commits, the next can run.
const LANES: u32 = 2;

/// Taking a connection from the pool and giving it back costs two round trips, so a lane keeps
/// its own across a pause this short.
const LINGER: Duration = Duration::from_millis(2);

/// A busy lane gives its connection back after this long if the application may be waiting for it.
const SHORT_TENURE: Duration = Duration::from_millis(100);

/// Otherwise only so that the pool can retire it. The next one has cold caches.
const LONG_TENURE: Duration = Duration::from_secs(30);

/// Fewer requests than this are not worth a second statement.
const SMALLEST_SHARE: usize = 8;

/// How often a lane lets other tasks run before it takes its next statement.
const GATHERINGS: usize = 8;

/// The queue holds this many units, and a request takes at least one. So callers are pushed back
/// past 8,192 requests or 32 MiB.
const ROOM: u32 = 8192;
const UNIT_BYTES: usize = 4096;

pub(crate) struct Lanes {
    pool: Arc<dyn Pool>,
    clock: Option<ManualClock>,
    patience: Duration,
    most: u32,
    queue: Mutex<Queue>,
    arrived: Notify,
    room: Arc<Semaphore>,
}

pub(crate) enum Reply {
    Rows(Rows),
    /// The statement was sent and failed.
    Failed(Failure),
    /// A shared statement failed and did nothing. Trying alone shows whose fault that was.
    FailedTogether,
    /// There was no connection.
    Unsent(Failure),
    /// The request was still waiting at its deadline.
    Expired,
}

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    lanes: u32,
    idle: u32,
}

struct Job {
    request: Request,
    alone: bool,
    /// Set by the lane that sends the request or the caller that gives up, whichever is first.
    taken: Arc<AtomicBool>,
    reply: oneshot::Sender<Reply>,
    _room: OwnedSemaphorePermit,
}

/// Counted in the queue for as long as it lives, even if its runtime drops it.
struct Lane {
    lanes: Arc<Lanes>,
    activity: Activity,
}

#[derive(Clone, Copy, PartialEq)]
enum Activity {
    Busy,
    Idle,
    Ended,
}

impl Lanes {
    /// The lanes for reads and those for writes, which may be the same.
    pub fn open(
        pool: &Arc<dyn Pool>,
        clock: Option<&ManualClock>,
        patience: Duration,
    ) -> [Arc<Self>; 2] {
        let lanes = |most| {
            Arc::new(Self {
                pool: pool.clone(),
                clock: clock.cloned(),
                patience,
                most,
                queue: Mutex::default(),
                arrived: Notify::new(),
                room: Arc::new(Semaphore::new(ROOM as usize)),
            })
        };
        // Half of the pool is left to the application.
        match (pool.dialect(), (pool.max_connections() / 2).clamp(1, LANES)) {
            // SQLite has one writer, and a connection loses its cache whenever another one writes.
            (Dialect::Sqlite, LANES) => [lanes(1), lanes(1)],
            (_, most) => {
                let lanes = lanes(most);
                [lanes.clone(), lanes]
            }
        }
    }

    /// Queues a request. If it has been sent by the deadline, its reply is still awaited.
    pub async fn submit(
        self: &Arc<Self>,
        request: Request,
        alone: bool,
        deadline: Instant,
    ) -> Reply {
        let units = u32::try_from(request.bytes() / UNIT_BYTES).unwrap_or(ROOM).clamp(1, ROOM);
        let Ok(Ok(room)) = timeout_at(deadline, self.room.clone().acquire_many_owned(units)).await
        else {
            return Reply::Expired;
        };
        let taken = Arc::new(AtomicBool::new(false));
        let (sender, mut reply) = oneshot::channel();
        self.push(Job { request, alone, taken: taken.clone(), reply: sender, _room: room });
        let reply = match timeout_at(deadline, &mut reply).await {
            Ok(reply) => reply,
            Err(_) if taken.swap(true, Ordering::AcqRel) => reply.await,
            Err(_) => return Reply::Expired,
        };
        reply.unwrap_or_else(|_| Reply::Failed(Failure::silence()))
    }

    /// Whether a lane would take a request at once.
    pub fn is_idle(&self) -> bool {
        let queue = self.queue();
        queue.idle > 0 && queue.jobs.is_empty()
    }

    fn push(self: &Arc<Self>, job: Job) {
        let mut queue = self.queue();
        queue.jobs.push_back(job);
        if queue.idle > 0 {
            self.arrived.notify_one();
        } else if queue.lanes < self.most {
            queue.lanes += 1;
            drop(queue);
            tokio::spawn(Lane { lanes: self.clone(), activity: Activity::Busy }.run());
        }
    }

    /// The most requests for one statement: a lane's part of all that are waiting or running.
    /// Otherwise the callers merge into one group, and the database idles while they decide.
    fn share(&self) -> usize {
        let outstanding = ROOM as usize - self.room.available_permits();
        outstanding.div_ceil(self.most as usize).max(SMALLEST_SHARE)
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lane {
    async fn run(mut self) {
        let mut held: Option<(Box<dyn Pooled>, Instant)> = None;
        let mut company = false;
        while self.wait_for_work().await {
            let (mut connection, since) = match held.take().filter(|it| self.may_keep(it.1)) {
                Some(held) => held,
                None => match self.lanes.pool.acquire().await {
                    Ok(connection) => (connection, Instant::now()),
                    Err(failure) => {
                        let unsent = |job: Job| job.answer(Reply::Unsent(failure.clone()));
                        self.take().into_iter().for_each(unsent);
                        continue;
                    }
                },
            };
            if company {
                self.gather().await;
            }
            let jobs = self.take();
            company = jobs.len() > 1;
            let requests: Vec<_> = jobs.iter().map(|job| job.request.clone()).collect();
            let run =
                Request::run(&requests, connection.link().0, self.lanes.clock.as_ref(), false);
            let result =
                timeout(self.lanes.patience, run).await.unwrap_or_else(|_| Err(Failure::silence()));
            match &result {
                Err(failure) if failure.trouble == Trouble::Disconnected => connection.abandon(),
                _ => held = Some((connection, since)),
            }
            // Idle before the callers wake, so that a lone caller's next request comes to this lane.
            self.turn(&mut self.lanes.clone().queue(), Activity::Idle);
            Job::answer_all(jobs, result);
        }
    }

    fn may_keep(&self, since: Instant) -> bool {
        since.elapsed() < if self.lanes.pool.has_spare() { LONG_TENURE } else { SHORT_TENURE }
    }

    /// Returns `false`, and ends the lane, if no work comes while it lingers.
    async fn wait_for_work(&mut self) -> bool {
        let lanes = self.lanes.clone();
        let mut lingered = false;
        loop {
            {
                let mut queue = lanes.queue();
                self.turn(&mut queue, Activity::Idle);
                if !queue.jobs.is_empty() {
                    self.turn(&mut queue, Activity::Busy);
                    return true;
                }
                if lingered {
                    self.turn(&mut queue, Activity::Ended);
                    return false;
                }
            }
            lingered = timeout(LINGER, lanes.arrived.notified()).await.is_err();
        }
    }

    /// Lets the callers that the last statement woke make their next requests. Otherwise the first
    /// of them would get a statement of its own. This waits for no timer, only for ready tasks.
    async fn gather(&self) {
        let mut waiting = 0;
        for _ in 0..GATHERINGS {
            let before = std::mem::replace(&mut waiting, self.lanes.queue().jobs.len());
            if waiting == before {
                break;
            }
            tokio::task::yield_now().await;
        }
    }

    /// The oldest job, and all that can share its statement.
    fn take(&self) -> Vec<Job> {
        let lanes = &self.lanes;
        let mut queue = lanes.queue();
        let mut admission = Admission::default();
        let mut taken: Vec<Job> = Vec::new();
        let share = lanes.share();
        for _ in 0..queue.jobs.len() {
            let Some(job) = queue.jobs.pop_front().filter(|job| !job.reply.is_closed()) else {
                continue;
            };
            let shares =
                taken.len() < share && taken.first().is_none_or(|first| !first.alone && !job.alone);
            if !(shares && admission.admit(&job.request)) {
                queue.jobs.push_back(job);
            } else if !job.taken.swap(true, Ordering::AcqRel) {
                taken.push(job);
            }
        }
        if !queue.jobs.is_empty() && queue.idle > 0 {
            lanes.arrived.notify_one();
        }
        taken
    }

    fn turn(&mut self, queue: &mut Queue, next: Activity) {
        let previous = std::mem::replace(&mut self.activity, next);
        queue.idle += u32::from(next == Activity::Idle);
        queue.idle -= u32::from(previous == Activity::Idle);
        queue.lanes -= u32::from(next == Activity::Ended && previous != Activity::Ended);
    }
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.turn(&mut self.lanes.clone().queue(), Activity::Ended);
    }
}

impl Job {
    fn answer(self, reply: Reply) {
        // A caller that has gone needs no answer.
        let _ = self.reply.send(reply);
    }

    fn answer_all(jobs: Vec<Self>, result: Result<Vec<Rows>, Failure>) {
        let shared = jobs.len() > 1;
        let jobs = jobs.into_iter();
        match result {
            Ok(rows) => jobs.zip(rows).for_each(|(job, rows)| job.answer(Reply::Rows(rows))),
            Err(failure) if shared && failure.trouble != Trouble::Disconnected => {
                jobs.for_each(|job| job.answer(Reply::FailedTogether));
            }
            Err(failure) => jobs.for_each(|job| job.answer(Reply::Failed(failure.clone()))),
        }
    }
}
