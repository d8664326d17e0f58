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
