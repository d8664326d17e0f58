//! Work that is ours for the length of a lease, and running the application's code under it so
//! that neither a panic nor a hang gets out.

use std::future::pending;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};
use tracing::Instrument;

use super::Failure;
use super::job::Context;
use crate::decision::{Change, Recalled, Snapshot, Undecided};
use crate::store::{Error, Lease};

/// One claimed message or instance.
pub(super) struct Claim {
    pub context: Arc<Context>,
    pub lease: Lease,
    lost: Notify,
}

/// What became of recording an answer.
pub(super) enum Recorded {
    Done,
    /// The lease has been lost, or the message withdrawn.
    Fenced,
    NeedsNewerCode,
    /// The answer cannot be applied.
    Failed(Failure),
}

impl Claim {
    pub fn new(context: &Arc<Context>, lease: Lease) -> Self {
        Self { context: context.clone(), lease, lost: Notify::new() }
    }

    /// Renews the lease until the work is done and recorded. A slow database would otherwise turn
    /// each slow acknowledgement into a repeat, and so into more load.
    pub async fn keep_during(
        &self,
        work: impl Future<Output = Result<(), Error>>,
    ) -> Result<(), Error> {
        let mut since = self.lease.since;
        // The reply to a claim may come so late that the work is another worker's by now.
        if since.elapsed() > self.lease.claimant.lease_length / 3 {
            since = Instant::now();
            if !self.renew().await? {
                return Ok(());
            }
        }
        let keep = async {
            self.renew_until_lost(since).await;
            self.lost.notify_one();
            pending().await
        };
        tokio::select! {
            biased;
            result = work => result,
            never = keep => never,
        }
    }

    /// Runs a handler or a reconciler. It is cancelled, with `None`, if the lease is lost, since
    /// another worker may then be running it.
    pub async fn attempt<T: Send + 'static>(
        &self,
        work: impl Future<Output = Result<T, Failure>> + Send + 'static,
    ) -> Option<Result<T, Failure>> {
        // In a task of its own, so that code which blocks its thread stops no renewal or timeout.
        // Dropping the set cancels it.
        let mut task = JoinSet::new();
        task.spawn(work.in_current_span());
        let limit = self.context.settings.timeout;
        let joined = tokio::select! {
            biased;
            joined = timeout(limit, task.join_next()) => joined,
            () = self.lost.notified() => return None,
        };
        Some(match joined.transpose()? {
            Ok(Ok(result)) => result,
            Ok(Err(error)) => Err(Failure::of_panic(&*error.try_into_panic().ok()?)),
            Err(_) => Err(Failure::transient(format_args!("no answer after {limit:?}"))),
        })
    }

    /// Reads the instance, decides and writes. A lease on the instance itself ends with that.
    pub async fn decide(
        &self,
        mut decide: impl FnMut(&Snapshot, &Recalled) -> Result<Change, Undecided>,
    ) -> Result<(), Error> {
        let Lease { claimant, id, token, position, .. } = self.lease;
        let lease = position.is_none().then_some(token);
        let mut session = self.context.session().await?;
        let decided = session.decide((claimant.graph.name, id), None, |snapshot, recalled| {
            Ok(((), Change { lease, ..decide(snapshot, recalled)? }))
        });
        decided.await.map(drop)
    }

    pub async fn pass_by(&self) -> Result<(), Error> {
        self.context.session().await?.pass_by(self.lease).await
    }

    /// Returns when the lease is lost, or has run out for want of a database.
    async fn renew_until_lost(&self, since: Instant) {
        let length = self.lease.claimant.lease_length;
        // Each time is taken before the database's own, so we give up before a rival can start.
        let (mut asked, mut expiry) = (since, since + length);
        loop {
            sleep_until(expiry.min(asked + length / 3)).await;
            asked = Instant::now();
            match timeout_at(expiry, self.renew()).await {
                Ok(Ok(true)) => expiry = asked + length,
                Ok(Err(_)) if Instant::now() < expiry => {}
                _ => return,
            }
        }
    }

    /// Boxed, because most work ends before its first renewal.
    async fn renew(&self) -> Result<bool, Error> {
        Box::pin(async { self.context.session().await?.renew(self.lease).await }).await
    }
}

impl Recorded {
    /// Runs a decision, which calls the declaration's hooks, and sorts out how it went.
    ///
    /// An error is the database's. Nothing can be recorded then, and the lease is left to run out.
    pub async fn by(decision: impl Future<Output = Result<(), Error>>) -> Result<Self, Error> {
        match AssertUnwindSafe(decision).catch_unwind().await {
            Ok(Ok(())) => Ok(Self::Done),
            Ok(Err(Error::Conflict { .. } | Error::NotFound { .. })) => Ok(Self::Fenced),
            Ok(Err(Error::NeedsNewerCode(_))) => Ok(Self::NeedsNewerCode),
            Ok(Err(
                error @ (Error::Unloadable(_)
                | Error::Unstorable { .. }
                | Error::ReferenceTaken { .. }
                | Error::TooManyDeferred { .. }
                | Error::Refused { .. }),
            )) => Ok(Self::Failed(Failure::of_store(&error))),
            Ok(Err(error)) => Err(error),
            Err(panic) => Ok(Self::Failed(Failure::of_panic(&*panic))),
        }
    }
}
