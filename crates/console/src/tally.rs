//! Counts that never keep a page waiting.
//!
//! The store reads an index entry for each instance that it counts. So a count runs in the
//! background, shared by all who ask, and a page that cannot wait for it shows the one before.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use statewise::{Counts, Store, Timestamp, Workflow};
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use crate::Scopes;
use crate::access::confined;
use crate::problem::Problem;

/// How long a page waits for a count.
const PATIENCE: Duration = Duration::from_millis(600);

/// Counts that keep taking longer than this are each followed by a rest, to spare the database.
const COSTLY: Duration = Duration::from_millis(200);

/// How many times its own duration a costly count rests.
const REST: u32 = 10;

/// How long a count is kept if no other replaces it.
const KEPT: Duration = Duration::from_mins(10);

#[derive(Default)]
pub struct Tallies(Mutex<Slots>);

/// By workflow and scopes.
type Slots = HashMap<(&'static str, Scopes), watch::Receiver<Slot>>;

#[derive(Clone)]
pub struct Tally {
    pub counts: Counts,
    /// When the count began.
    pub at: Timestamp,
}

/// A count is running for as long as the sender of its slot lives.
#[derive(Clone)]
struct Slot {
    latest: Result<Option<Tally>, Problem>,
    /// How long the latest count that has ended took.
    took: Duration,
    rests_until: Instant,
}

impl Tallies {
    /// The newest counts to be had in time, or `None` while the first is still running.
    pub async fn fresh<W: Workflow>(
        &self,
        store: &Store,
        scopes: &Scopes,
    ) -> Result<Option<Tally>, Problem> {
        let count = confined!(store.counts::<W>(), scopes).into_future();
        self.share((W::GRAPH.name, scopes.clone()), count).await
    }

    /// Counts of any age. It waits only if there have never been any.
    pub async fn known<W: Workflow>(
        &self,
        store: &Store,
        scopes: &Scopes,
    ) -> Result<Option<Tally>, Problem> {
        let key = (W::GRAPH.name, scopes.clone());
        let known = self.slots().get(&key).and_then(latest);
        if known.is_some() { Ok(known) } else { self.fresh::<W>(store, scopes).await }
    }

    fn slots(&self) -> MutexGuard<'_, Slots> {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        slots.retain(|_, slot| slot.borrow().rests_until.elapsed() < KEPT);
        slots
    }

    async fn share(
        &self,
        key: (&'static str, Scopes),
        count: impl Future<Output = Result<Counts, statewise::Error>> + Send + 'static,
    ) -> Result<Option<Tally>, Problem> {
        let mut slot = {
            let mut slots = self.slots();
            match slots.get(&key) {
                Some(slot) if is_busy(slot) => slot.clone(),
                earlier => {
                    let earlier = earlier.cloned();
                    slots.entry(key).insert_entry(start(earlier.as_ref(), count)).get().clone()
                }
            }
        };
        // Whether the count ends or our patience does, the slot has the best answer there is.
        let _ = timeout(PATIENCE, slot.changed()).await;
        slot.borrow().latest.clone()
    }
}

fn latest(slot: &watch::Receiver<Slot>) -> Option<Tally> {
    slot.borrow().latest.clone().ok()?
}

fn is_busy(slot: &watch::Receiver<Slot>) -> bool {
    slot.has_changed().is_ok() || Instant::now() < slot.borrow().rests_until
}

fn start(
    earlier: Option<&watch::Receiver<Slot>>,
    count: impl Future<Output = Result<Counts, statewise::Error>> + Send + 'static,
) -> watch::Receiver<Slot> {
    let (began, at) = (Instant::now(), Timestamp::now());
    let before = earlier.map_or(Duration::ZERO, |slot| slot.borrow().took);
    let running = Slot { latest: Ok(earlier.and_then(latest)), took: before, rests_until: began };
    let (sender, slot) = watch::channel(running);
    tokio::spawn(async move {
        let latest = count.await.map(|counts| Some(Tally { counts, at })).map_err(Problem::from);
        let took = began.elapsed();
        // One slow count has met a lock or a busy machine. A large table slows every one.
        let usual = took.min(before);
        let rest = if latest.is_ok() && usual > COSTLY { usual * REST } else { Duration::ZERO };
        sender.send_replace(Slot { latest, took, rests_until: Instant::now() + rest });
    });
    slot
}

#[cfg(test)]
mod tests {
    use statewise::order::AnyOrder;

    use super::*;

    #[tokio::test]
    async fn a_slow_count_keeps_no_page_waiting_and_is_not_repeated() {
        let store = Store::connect("sqlite::memory:").await.unwrap();
        store.migrate().await.unwrap();
        let counts = store.counts::<AnyOrder>().await.unwrap();
        tokio::time::pause();

        let tallies = Tallies::default();
        let slow = Duration::from_secs(1);
        let held_if_counted_as = async |held| {
            let (mut counts, began) = (counts.clone(), Instant::now());
            counts.held = held;
            let count = async move {
                tokio::time::sleep(slow).await;
                Ok(counts)
            };
            let tally = tallies.share(("order", Scopes::all()), count).await.unwrap();
            assert!(began.elapsed() < slow);
            tally.map(|tally| tally.counts.held)
        };

        assert_eq!(held_if_counted_as(1).await, None, "the first is still running");
        assert_eq!(held_if_counted_as(2).await, Some(1), "the first is shared");
        assert_eq!(held_if_counted_as(3).await, Some(1), "the old one stands in");
        assert_eq!(held_if_counted_as(4).await, Some(3), "one slow count earns no rest");
        assert_eq!(held_if_counted_as(5).await, Some(3));
        assert_eq!(held_if_counted_as(6).await, Some(3), "after two, the database rests");
        tokio::time::sleep(slow * (REST + 1)).await;
        assert_eq!(held_if_counted_as(7).await, Some(3));
        assert_eq!(held_if_counted_as(8).await, Some(7));
    }
}
