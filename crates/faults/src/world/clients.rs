//! The application's callers. They repeat a call that has a key until it is acknowledged.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};
use statewise::Uuid;
use tokio::time::{Instant, sleep};

use super::World;
use crate::protocol::{Action, Call, Command, Ending, Kind, Report};

/// One try of a call. Its actor is `call-CALL.TRY`, where `TRY` is its place in the journal.
pub struct Try {
    pub call: u64,
    pub within: bool,
    pub dropped: bool,
    pub report: Report,
}

impl World {
    pub(super) async fn client(self: Arc<Self>) {
        let mut rng = self.rng();
        while self.is_open.load(Relaxed) {
            let kind = [Kind::Order, Kind::Checkout, Kind::Tally][rng.usize(..3)];
            // One checkout in eleven needs approval.
            let cents = rng.u64(1..110_000);
            let id = self.insist(kind, |call| Action::Create { key: key(call), cents }).await;
            let story: &[_] = match kind {
                Kind::Order => {
                    &[("SubmitRequested", 100), ("RequestPublished", 50), ("CancelRequested", 5)]
                }
                Kind::Checkout => &[("Place", 100), ("Approve", 30), ("Cancel", 10)],
                Kind::Tally => &[],
            };
            for (event, percent) in story {
                if rng.u8(..100) < *percent {
                    self.deliver(kind, id, json!({ "type": event })).await;
                }
            }
            let messages = match kind {
                Kind::Tally => join_all((0..6).map(|_| self.add(id))).await.into_iter().sum(),
                Kind::Checkout if cents > 100_000 => 0,
                _ => 1,
            };
            self.await_messages(id, messages).await;
        }
    }

    pub(super) async fn deliver(&self, kind: Kind, id: Uuid, event: Value) {
        let action = |call| Action::Deliver { id, event: event.clone(), key: Some(key(call)) };
        self.insist(kind, action).await;
    }

    /// Adds to a tally with a key, without one, or by a typed save. Returns 1 if that surely worked.
    async fn add(&self, id: Uuid) -> usize {
        let event = |call| json!({ "type": "Add", "n": call });
        let way = self.rng().u8(..4);
        if way < 2 {
            let action = |call| Action::Deliver { id, event: event(call), key: Some(key(call)) };
            self.insist(Kind::Tally, action).await;
            return 1;
        }
        let call = self.calls.fetch_add(1, Relaxed);
        let action = match way {
            2 => Action::Deliver { id, event: event(call), key: None },
            _ => Action::Save { id, event: event(call) },
        };
        self.try_once(call, Kind::Tally, action).await.map_or(0, |_| 1)
    }

    /// Some calls are sent twice at once, as by a sender that is impatient.
    async fn insist(&self, kind: Kind, action: impl Fn(u64) -> Action) -> Uuid {
        let call = self.calls.fetch_add(1, Relaxed);
        let copies = if self.rng().u8(..10) == 0 { 2 } else { 1 };
        let repeat = |_| async {
            loop {
                if let Some(id) = self.try_once(call, kind, action(call)).await {
                    return id;
                }
                sleep(Duration::from_millis(self.rng().u64(5..100))).await;
            }
        };
        join_all((0..copies).map(repeat)).await[0]
    }

    async fn try_once(&self, call: u64, kind: Kind, action: Action) -> Option<Uuid> {
        let mut rng = self.rng();
        let is_rough = !self.calm.load(Relaxed);
        let ending = if rng.u8(..3) == 0 { Ending::Rollback } else { Ending::Commit };
        let transaction = (is_rough && rng.u8(..16) == 0).then_some(ending);
        let dropped = is_rough && rng.u8(..if transaction.is_some() { 4 } else { 20 }) == 0;
        let polls = dropped.then(|| rng.u32(1..=8));
        let place = {
            let mut journal = self.journal.lock().unwrap();
            let within = transaction.is_some();
            journal.push(Try { call, within, dropped: false, report: Report::Abandoned });
            journal.len() - 1
        };
        let actor = format!("call-{call}.{place}");
        let command = Command::Call(Call { actor, kind, action, transaction, polls });
        let report = self.fleet.any(&mut rng).await.ask(command).await?;
        let id = if let Report::Acknowledged { id, .. } = report { Some(id) } else { None };
        let entry = &mut self.journal.lock().unwrap()[place];
        (entry.dropped, entry.report) = (dropped && report == Report::Abandoned, report);
        id
    }

    /// Keeps the clients from outrunning the workers.
    async fn await_messages(&self, id: Uuid, count: usize) {
        let until = Instant::now() + Duration::from_secs(2);
        while self.ledger.lock().unwrap().arrivals(id) < count && Instant::now() < until {
            sleep(Duration::from_millis(20)).await;
        }
    }
}

fn key(call: u64) -> String {
    format!("key-{call}")
}
