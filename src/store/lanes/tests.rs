//! A caller waits the same in the queue as in front of it, so its bounds show only from inside.

use tokio::task::{JoinSet, yield_now};

use super::{ROOM, UNIT_BYTES};
use crate::Store;
use crate::order::{Data, Order};

/// How many of these saves the queue takes in while no statement can run. All end up written.
async fn queued(saves: usize, bytes: usize) -> usize {
    let store = Store::connect("sqlite::memory:").await.unwrap();
    store.migrate().await.unwrap();
    let save = |number: usize| {
        let data = Data::new(number.to_string(), "x".repeat(bytes), "EUR", [("MUG", 1, 1)]);
        store.save(Order::new(data.unwrap())).into_future()
    };
    save(saves).await.unwrap();

    let only_connection = store.pool::<sqlx::Sqlite>().unwrap().acquire().await.unwrap();
    let callers: JoinSet<_> = (0..saves).map(save).collect();
    // The runtime has one thread, so this lets every caller get as far as it can.
    for _ in 0..saves {
        yield_now().await;
    }
    let queued = store.shared.writes.queue().jobs.len();
    drop(only_connection);
    assert_eq!(callers.join_all().await.into_iter().flatten().count(), saves);
    queued
}

#[tokio::test]
async fn the_queue_is_bounded_by_count() {
    assert_eq!(queued(ROOM as usize + 100, 1).await, ROOM as usize);
}

#[tokio::test]
async fn the_queue_is_bounded_by_bytes() {
    // A creation holds its data twice: in the row, and in the first entry.
    let fit = ROOM as usize * UNIT_BYTES / (1 << 20);
    assert_eq!(queued(fit + 4, 1 << 19).await, fit);
}
