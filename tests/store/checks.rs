//! What many tests do to calls: race them, and look at how they fail.

use futures_util::future::join_all;
use statewise::Store;

use crate::database::Database;

/// Awaits a call, and asserts that it fails with an error that fits the pattern.
macro_rules! assert_fails {
    ($call:expr, $($pattern:tt)+) => {
        match $call.await {
            Err(error) => assert!(matches!(&error, $($pattern)+), "failed with {error:?}"),
            Ok(value) => panic!("succeeded with {value:?}"),
        }
    };
}

/// Runs calls at the same time, each in a task of its own, and returns their results in order.
pub async fn race<C>(calls: impl IntoIterator<Item = C>) -> Vec<C::Output>
where
    C: IntoFuture<IntoFuture: Send + 'static, Output: Send + 'static>,
{
    let tasks = calls.into_iter().map(|call| tokio::spawn(call.into_future()));
    join_all(tasks).await.into_iter().map(Result::unwrap).collect()
}

/// Stores for this many racers, spread over three processes.
pub async fn racers(db: &Database, count: usize) -> Vec<Store> {
    let processes = [db.store.clone(), db.other_process().await, db.other_process().await];
    processes.iter().cycle().take(count).cloned().collect()
}
