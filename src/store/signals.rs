//! Tells the workers of this process that a write has left them work.
//!
//! It only makes things sooner: polling alone delivers everything. Other processes are not told,
//! because `NOTIFY` makes PostgreSQL commit one transaction at a time.

use std::collections::HashMap;
use std::sync::{PoisonError, RwLock};

use tokio::sync::watch;

use crate::decision::Change;

/// A kind of work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Work {
    Messages,
    Instances,
}

#[derive(Default)]
pub(crate) struct Signals(RwLock<HashMap<(&'static str, Work), watch::Sender<()>>>);

impl Signals {
    pub fn subscribe(&self, workflow: &'static str, work: Work) -> watch::Receiver<()> {
        let mut senders = self.0.write().unwrap_or_else(PoisonError::into_inner);
        senders.entry((workflow, work)).or_default().subscribe()
    }

    pub fn announce(&self, change: &Change) {
        let withdraws = change.row.as_ref().is_some_and(|new| new.withdraws);
        let messages = !change.messages.is_empty() || change.settlement.is_some() || withdraws;
        if messages {
            self.wake(change.graph.name, Work::Messages);
        }
        if change.wake.is_some() {
            self.wake(change.graph.name, Work::Instances);
        }
    }

    pub fn wake(&self, workflow: &'static str, work: Work) {
        let senders = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(sender) = senders.get(&(workflow, work)) {
            sender.send_replace(());
        }
    }
}

#[cfg(all(test, feature = "order"))]
mod tests {
    use super::*;
    use crate::decision::{Expect, Fate, Note, Recorder, Settlement};
    use crate::machine::Workflow;
    use crate::order::{AnyOrder, Data, Order};

    fn wakes_outbox(change: &Change) -> bool {
        let signals = Signals::default();
        let outbox = signals.subscribe(change.graph.name, Work::Messages);
        signals.announce(change);
        outbox.has_changed().unwrap()
    }

    #[test]
    fn the_outbox_is_woken_by_a_new_message_a_withdrawal_or_a_settlement_and_nothing_else() {
        let data = Data::new("A-1", "customer-7", "EUR", [("MUG", 1, 1)]).unwrap();
        let submitted = Order::new(data).submit();
        let mut change = Recorder::save(&submitted, &Note::default()).unwrap().unwrap();
        change.row.as_mut().unwrap().withdraws = false;
        assert!(wakes_outbox(&change));
        change.messages.clear();
        assert!(!wakes_outbox(&change));
        change.row.as_mut().unwrap().withdraws = true;
        assert!(wakes_outbox(&change));

        let settlement = Some(Settlement { position: 1, lease: 1, queued: true, fate: Fate::Done });
        let present = Change::new(AnyOrder::GRAPH, change.id, Expect::Present);
        assert!(wakes_outbox(&Change { settlement, ..present }));
    }
}
