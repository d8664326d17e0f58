//! Lining up the records of one partition that concern the same instance.
//!
//! A record stands in the line of the id or reference that it names, and in the line of its Kafka
//! key. The second keeps the order where records name one instance in different ways.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use statewise::Workflow;
use tokio::sync::oneshot;

use crate::incoming::Action;

/// A hash of what a line is for. If two collide, some records wait without need.
type Line = u64;

/// The last record of each line, by its offset, and the signal that it is done.
#[derive(Default)]
pub(super) struct Lines {
    last: HashMap<Line, (i64, oneshot::Receiver<()>)>,
    hasher: RandomState,
}

/// The records that one waits for.
#[derive(Default)]
pub(super) struct Ahead(Vec<oneshot::Receiver<()>>);

/// A record's places in its lines.
#[derive(Default)]
pub(super) struct Places(Vec<(Line, oneshot::Sender<()>)>);

impl Lines {
    pub fn join<W: Workflow>(
        &mut self,
        offset: i64,
        key: Option<&[u8]>,
        action: &Action<W>,
    ) -> (Ahead, Places) {
        let (mut ahead, mut places) = (Ahead::default(), Places::default());
        let instance = match action {
            Action::Skip => return (ahead, places),
            Action::Create(instance) => instance.id().to_string(),
            Action::Deliver(to, _) => to.to_string(),
        };
        let instance = self.hasher.hash_one(instance);
        let key = key.filter(|key| !key.is_empty()).map(|key| self.hasher.hash_one(key));
        // In one line twice, a record would wait for itself.
        for line in [instance].into_iter().chain(key.filter(|&key| key != instance)) {
            let (done, signal) = oneshot::channel();
            ahead.0.extend(self.last.insert(line, (offset, signal)).map(|(_, signal)| signal));
            places.0.push((line, done));
        }
        (ahead, places)
    }

    /// Lets the next records go.
    pub fn leave(&mut self, offset: i64, places: Places) {
        for (line, done) in places.0 {
            if self.last.get(&line).is_some_and(|(last, _)| *last == offset) {
                self.last.remove(&line);
            }
            // It fails if nobody is behind.
            let _ = done.send(());
        }
    }
}

impl Ahead {
    /// Waits for the turn. If the partition is taken away it never comes, since a record ahead
    /// may have been left undone.
    pub async fn wait(&mut self) {
        for signal in self.0.drain(..) {
            if signal.await.is_err() {
                std::future::pending::<()>().await;
            }
        }
    }
}

impl Places {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
