//! Running the application's code under a lease, so that neither a panic nor a hang gets out.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tracing::Instrument;

use super::Failure;
use super::job::Context;
use crate::store::{Error, Lease};

/// What became of recording an answer.
pub(super) enum Recorded {
    Done,
    /// The lease has been lost, or the message withdrawn.
    Fenced,
    NeedsNewerCode,
    /// The answer cannot be applied.
    Failed(Failure),
}

/// Runs a handler or a reconciler while renewing its lease. It is cancelled, with `None`, if the
/// lease is lost, since another worker may then be running it.
pub(super) async fn attempt<T: Send + 'static>(
    context: &Context,
    lease: Lease,
    work: impl Future<Output = Result<T, Failure>> + Send + 'static,
) -> Option<Result<T, Failure>> {
    // In a task of its own, so that code which blocks its thread stops no renewal or timeout.
    // Dropping the set cancels it.
    let mut task = JoinSet::new();
    task.spawn(work.in_current_span());
    let limit = context.settings.timeout;
    tokio::select! {
        biased;
        joined = timeout(limit, task.join_next()) => match joined {
            Ok(Some(Ok(result))) => Some(result),
            Ok(Some(Err(error))) => Some(Err(Failure::of_panic(&*error.try_into_panic().ok()?))),
            Ok(None) => None,
            Err(_) => Some(Err(Failure::transient(format_args!("no answer after {limit:?}")))),
        },
        () = keep(context, lease) => None,
    }
}

/// Runs a decision, which calls the declaration's hooks, and sorts out how it went.
///
/// An error is the database's. Nothing can be recorded then, and the lease is left to run out.
pub(super) async fn record<T>(
    decision: impl Future<Output = Result<T, Error>>,
) -> Result<Recorded, Error> {
    match AssertUnwindSafe(decision).catch_unwind().await {
        Ok(Ok(_)) => Ok(Recorded::Done),
        Ok(Err(Error::Conflict { .. } | Error::NotFound { .. })) => Ok(Recorded::Fenced),
        Ok(Err(Error::NeedsNewerCode(_))) => Ok(Recorded::NeedsNewerCode),
        Ok(Err(
            error @ (Error::Unloadable(_)
            | Error::Unstorable { .. }
            | Error::ReferenceTaken { .. }
            | Error::TooManyDeferred { .. }
            | Error::Refused { .. }),
        )) => Ok(Recorded::Failed(Failure::of_store(&error))),
        Ok(Err(error)) => Err(error),
        Err(panic) => Ok(Recorded::Failed(Failure::of_panic(&*panic))),
    }
}

/// Renews a lease until it is lost, or has run out for want of a database.
async fn keep(context: &Context, lease: Lease) {
    let length = lease.claimant.lease_length;
    let mut expiry = Instant::now() + length;
    loop {
        sleep(length / 3).await;
        let asked = Instant::now();
        let renewal = Box::pin(async { context.session().await?.renew(lease).await });
        match timeout_at(expiry, renewal).await {
            Ok(Ok(true)) => expiry = asked + length,
            Ok(Err(_)) if Instant::now() + length / 3 < expiry => {}
            _ => return,
        }
    }
}
