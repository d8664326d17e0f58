//! The outside world, which keeps instances coming and moving.

use std::time::Duration;

use futures_util::future::try_join_all;
use statewise::order::AnyOrder;
use statewise::{ManualClock, Retry, Store, Timestamp, Worker, Workflow};

use crate::invoice::AnyInvoice;
use crate::{Fallible, invoices, orders};

/// The past is made in this many rounds, this far apart, with so many newcomers of each workflow.
const ROUNDS: u32 = 24;
const APART: Duration = Duration::from_mins(197);
const NEWCOMERS: u32 = 50;

/// A workflow that the demo can play the outside world for.
pub trait Played: Workflow {
    fn arrive(serial: u32, now: Timestamp) -> Fallible<Self>;

    /// What happens to it next and who says so, unless it has to wait.
    fn next(&self) -> Option<(Self::Event, &'static str)>;
}

pub struct Traffic {
    serial: u32,
}

impl Default for Traffic {
    fn default() -> Self {
        Self { serial: 1000 }
    }
}

impl Traffic {
    /// Lives through the days before `now` on a manual clock.
    pub async fn replay(&mut self, store: &Store, now: Timestamp) -> Fallible {
        let clock = ManualClock::at(now - APART * ROUNDS);
        let store = store.with_clock(&clock);
        let worker = worker(&store);
        for _ in 0..ROUNDS {
            self.round(&store, clock.now(), NEWCOMERS, 0.9).await?;
            clock.jump(Duration::from_secs(3));
            worker.run_until_idle().await?;
            clock.jump(APART.saturating_sub(Duration::from_secs(3)));
        }
        Ok(())
    }

    pub async fn keep_going(&mut self, store: &Store) -> Fallible {
        worker(store).spawn();
        loop {
            tokio::time::sleep(Duration::from_secs(3)).await;
            self.round(store, Timestamp::now(), 1, 0.02).await?;
        }
    }

    async fn round(
        &mut self,
        store: &Store,
        now: Timestamp,
        newcomers: u32,
        pace: f64,
    ) -> Fallible {
        let serials = self.serial..self.serial + newcomers;
        self.serial = serials.end;
        play::<AnyInvoice>(store, serials.clone(), now, pace).await?;
        play::<AnyOrder>(store, serials, now, pace).await
    }
}

/// Picks one of some choices.
pub fn one_of(choices: &[&str]) -> String {
    choices[fastrand::usize(..choices.len())].to_owned()
}

/// True so many times in a hundred.
pub fn percent(times: u8) -> bool {
    fastrand::u8(..100) < times
}

fn worker(store: &Store) -> Worker {
    let retry = Retry::default().attempts(3);
    Worker::new(store).handle(invoices::send).handle(orders::send).retry(retry)
}

/// Moves on a share of the unfinished instances, and adds new ones.
async fn play<W: Played>(
    store: &Store,
    serials: std::ops::Range<u32>,
    now: Timestamp,
    pace: f64,
) -> Fallible {
    let unfinished = store.list::<W>().unfinished().limit(5000).await?.items;
    let moving = unfinished.into_iter().filter(|it| it.hold.is_none() && fastrand::f64() < pace);
    let steps = moving.filter_map(|status| {
        let (event, actor) = status.instance.ok()?.next()?;
        Some(async move {
            if fastrand::u16(..2000) == 0 {
                let reason = "The customer called to dispute the amount";
                return store.hold(status.id, "support-3", reason).await;
            }
            store.deliver(status.id, event).actor(actor).await.map(drop)
        })
    });
    try_join_all(steps).await?;

    let newcomers = serials.map(|serial| W::arrive(serial, now)).collect::<Fallible<Vec<_>>>()?;
    try_join_all(newcomers.into_iter().map(|it| store.save(it).actor("gateway").into_future()))
        .await?;
    Ok(())
}
