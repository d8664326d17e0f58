//! Within one process, events for one instance take turns.
//!
//! The database would sort them out anyway, but of `n` racing decisions all but one are wasted,
//! again and again. Taking turns also keeps the order in which they were delivered.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::{Mutex as Queue, OwnedMutexGuard};
use uuid::Uuid;

type Instance = (&'static str, Uuid);

/// Each instance that has callers, and how many.
type Queues = HashMap<Instance, (Arc<Queue<()>>, usize)>;

#[derive(Default)]
pub(crate) struct Turns {
    queues: Mutex<Queues>,
}

/// A place in an instance's queue, given up when dropped.
pub(crate) struct Turn<'a> {
    turns: &'a Turns,
    instance: Instance,
    guard: Option<OwnedMutexGuard<()>>,
}

impl Turns {
    pub async fn take(&self, workflow: &'static str, id: Uuid) -> Turn<'_> {
        let instance = (workflow, id);
        let queue = {
            let mut queues = self.queues();
            let (queue, callers) = queues.entry(instance).or_default();
            *callers += 1;
            queue.clone()
        };
        let mut turn = Turn { turns: self, instance, guard: None };
        turn.guard = Some(queue.lock_owned().await);
        turn
    }

    fn queues(&self) -> MutexGuard<'_, Queues> {
        self.queues.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if let Entry::Occupied(mut entry) = self.turns.queues().entry(self.instance) {
            entry.get_mut().1 -= 1;
            if entry.get().1 == 0 {
                entry.remove();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn an_instance_is_forgotten_with_its_last_caller_even_one_that_gave_up() {
        let turns = Turns::default();
        let first = turns.take("order", Uuid::nil()).await;
        for _ in 0..2 {
            assert!(turns.take("order", Uuid::nil()).now_or_never().is_none());
        }
        drop(first);
        assert!(turns.queues().is_empty());
    }
}
