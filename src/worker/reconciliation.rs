//! Asking the application what has become of an overdue or held instance.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::Failure;
use super::claim::Claim;
use super::deadlines::fires;
use super::failure::Kind;
use super::job::MOMENT;
use super::queues::Attendant;
use super::runs::Run;
use crate::decision::{
    Arrival, Change, Decision, EntryKind, NewEntry, Note, Queue, Recalled, Snapshot, Undecided,
    Wake, later,
};
use crate::machine::Workflow;
use crate::machine::graph::Graph;
use crate::store::Error;

const ACTOR: &str = "reconciler";

/// What a reconciler has found out.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Finding<E> {
    /// Deliver these events, in one write.
    ///
    /// For a held instance this resolves the hold. Each event must then cause a transition, and
    /// none at all dismisses it.
    Apply(Vec<E>),
    /// Nothing yet. Ask again after this long.
    LookAgain(Duration),
    /// Hold the instance for a person, for this reason. No reconciler is asked about that hold.
    Escalate(String),
}

type Answer<W> = Result<Finding<<W as Workflow>::Event>, Failure>;

pub(super) type Reconciler<W> = Arc<dyn Fn(W) -> BoxFuture<'static, Answer<W>> + Send + Sync>;

/// The reconcilers of a workflow, by whether they look at held instances and by state.
/// One for no state in particular serves those that have none of their own.
pub(super) struct Reconcilers<W: Workflow>(pub HashMap<(bool, Option<usize>), Reconciler<W>>);

impl<W: Workflow> Attendant for Reconcilers<W> {
    const GRAPH: &'static Graph = W::GRAPH;

    fn takes(&self, queue: Queue<'_>) -> bool {
        self.serving(queue).is_some()
    }

    async fn attend(&self, claim: &Claim) -> Result<(), Error> {
        let mut session = claim.context.session().await?;
        let asked = session.snapshot::<W>(claim.lease.id.into()).await?;
        let instance: W = asked.open()?;
        let queue = Queue::parse(&asked.wake_queue);
        let in_place = queue.state().and_then(|state| W::GRAPH.state_index(state))
            == Some(instance.view().1.index());
        let Some(reconciler) = self.serving(queue).filter(|_| in_place).cloned() else {
            // It has moved since it was claimed, or an upgrade has moved it. Have it sorted again.
            let wake = |snapshot: &Snapshot| Some(Queue::Unseen.at(snapshot.now));
            return claim
                .decide(|it, _| Ok(Change { wake: wake(it), ..Change::reviewing(W::GRAPH, it) }))
                .await;
        };
        let run = Run::of_reconciler(W::GRAPH, claim.lease.id, instance.state_name());
        let work = async move { reconciler(instance).await };
        let answer = claim.attempt(work).await;
        let finding = match run.end(&claim.context.store, answer) {
            None => return Ok(()),
            Some(Ok(Finding::Apply(events))) => {
                let arrivals = events.iter().map(|event| Arrival::new(event, Note::by(ACTOR)));
                let arrivals = arrivals.collect::<Result<_, _>>();
                Ok(Finding::Apply(arrivals.map_err(Error::unstorable(W::GRAPH.name))?))
            }
            Some(Ok(Finding::LookAgain(after))) => Ok(Finding::LookAgain(after)),
            Some(Ok(Finding::Escalate(error)) | Err(Failure { error, kind: Kind::Permanent })) => {
                Ok(Finding::Escalate(error))
            }
            Some(Err(failure)) => Err(failure),
        };
        let decided = claim.decide(|snapshot, recalled| {
            if (snapshot.token, &snapshot.hold) != (asked.token, &asked.hold) {
                return Ok(Change::reviewing(W::GRAPH, snapshot));
            }
            decide::<W>(snapshot, recalled, &finding)
        });
        decided.await
    }
}

impl<W: Workflow> Reconcilers<W> {
    fn serving(&self, queue: Queue<'_>) -> Option<&Reconciler<W>> {
        // A deadline's own event comes first.
        if matches!(queue, Queue::Overdue(state) if fires(W::GRAPH, state)) {
            return None;
        }
        let (held, state) =
            (matches!(queue, Queue::Held(_)), W::GRAPH.state_index(queue.state()?)?);
        self.0.get(&(held, Some(state))).or_else(|| self.0.get(&(held, None)))
    }
}

fn decide<W: Workflow>(
    snapshot: &Snapshot,
    recalled: &Recalled,
    finding: &Result<Finding<Arrival>, Failure>,
) -> Result<Change, Undecided> {
    let note = || Note::by(ACTOR);
    let mut decision = Decision::<W>::open(snapshot, recalled)?;
    let mut pause = default_pause(snapshot);
    match finding {
        Ok(Finding::Apply(arrivals)) if snapshot.hold.is_some() => {
            decision = decision.release(note(), arrivals)?;
        }
        Ok(Finding::Apply(arrivals)) => {
            for arrival in arrivals {
                decision = decision.deliver(arrival)?.0;
            }
            // Whatever the guard objected to may have changed.
            if decision.change().row.is_some() && decision.is_overdue() {
                decision = decision.fire_deadline(note())?;
            }
        }
        Ok(Finding::LookAgain(after)) => pause = *after,
        Ok(Finding::Escalate(cause)) => {
            let (_, mut change) = decision.finish();
            change.hold(NewEntry::new(EntryKind::Held, note()).because(cause), cause, snapshot.now);
            change.wake = Some(Queue::Escalated.at(snapshot.now));
            return Ok(change);
        }
        Err(Failure { error, kind }) => {
            decision.note(NewEntry::new(EntryKind::AttemptFailed, note()).because(error));
            if let Kind::After(after) = kind {
                pause = *after;
            }
        }
    }
    let was_released = snapshot.hold.is_some() && !decision.change().is_held();
    let queue = decision.queue().filter(|_| !was_released);
    let (_, mut change) = decision.finish();
    let again = later(snapshot.now, pause.max(MOMENT));
    change.wake = Some(queue.map_or_else(Wake::default, |queue| queue.at(again)));
    Ok(change)
}

/// The longer an instance has been waiting, the less often it is asked about.
fn default_pause(snapshot: &Snapshot) -> Duration {
    let since = snapshot.hold.as_ref().map(|hold| hold.since).or(snapshot.timing.deadline);
    let waited = since.map(|since| snapshot.now.duration_since(since).unsigned_abs());
    (waited.unwrap_or_default() / 4).clamp(Duration::from_secs(10), Duration::from_hours(1))
}

impl<W: Workflow> Clone for Reconcilers<W> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
