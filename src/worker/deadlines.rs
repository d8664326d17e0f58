//! Firing deadlines, running deferred events that a typed save has set free, and sorting what is
//! left into the reconcilers' queues.

use std::marker::PhantomData;

use super::ACTOR;
use super::claim::Claim;
use super::queues::Attendant;
use crate::decision::{Change, Decision, Note, Queue, Recalled, Snapshot, Undecided};
use crate::machine::Workflow;
use crate::machine::graph::Graph;
use crate::store::Error;

pub(super) struct Deadlines<W>(pub PhantomData<fn() -> W>);

impl<W: Workflow> Attendant for Deadlines<W> {
    const GRAPH: &'static Graph = W::GRAPH;

    fn takes(&self, queue: Queue<'_>) -> bool {
        // Older code may have had no event for a deadline, or another name for the state.
        let renamed = |state| W::GRAPH.state_index(state).is_none();
        match queue {
            Queue::Unseen => true,
            Queue::Overdue(state) => renamed(state) || fires(W::GRAPH, state),
            Queue::Refused(state) | Queue::Held(state) => renamed(state),
            Queue::Escalated => false,
        }
    }

    async fn attend(&self, claim: &Claim) -> Result<(), Error> {
        claim.decide(decide::<W>).await
    }
}

/// Whether the deadline of the state with this name has an event.
pub(super) fn fires(graph: &Graph, state: &str) -> bool {
    let deadline = graph.state_index(state).and_then(|index| graph.states[index].deadline);
    deadline.is_some_and(|deadline| deadline.event.is_some())
}

pub(crate) fn decide<W: Workflow>(
    snapshot: &Snapshot,
    recalled: &Recalled,
) -> Result<Change, Undecided> {
    let mut decision = Decision::<W>::open(snapshot, recalled)?.catch_up()?;
    if decision.is_overdue() {
        decision = decision.fire_deadline(Note::by(ACTOR))?;
    }
    let queue = decision.queue();
    let (_, mut change) = decision.finish();
    change.wake = Some(queue.map(|queue| queue.at(snapshot.now)).unwrap_or_default());
    Ok(change)
}
