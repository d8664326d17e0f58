//! What deadlines and reconciliation have in common: claiming instances from their queues, and
//! getting rid of those that cannot be attended to.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use jiff::Timestamp;

use super::attempt::{Recorded, record};
use super::job::{Context, Job, Task};
use super::{ACTOR, Failure};
use crate::decision::{Change, EntryKind, NewEntry, Note, Queue, Recalled, Snapshot, Undecided};
use crate::machine::graph::Graph;
use crate::store::{Error, Lease, Work};
use crate::telemetry::Watch;

/// Attends to the instances of some of a workflow's queues.
pub(super) trait Attendant: Send + Sync + 'static {
    const GRAPH: &'static Graph;

    fn takes(&self, queue: Queue<'_>) -> bool;

    fn attend(&self, claim: &Claim) -> impl Future<Output = Result<(), Error>> + Send;
}

/// One claimed instance.
pub(super) struct Claim {
    pub context: Arc<Context>,
    pub lease: Lease,
}

impl<A: Attendant> Job for A {
    fn graph(&self) -> &'static Graph {
        A::GRAPH
    }

    fn work(&self) -> Work {
        Work::Instances
    }

    fn run_once(
        self: Arc<Self>,
        context: Arc<Context>,
        most: usize,
    ) -> BoxFuture<'static, Result<Vec<Task>, Error>> {
        Box::pin(async move {
            let mut session = context.session().await?;
            let now = session.now().await?;
            let mut queues = session.outlook(A::GRAPH, now).await?;
            queues.retain(|it| it.is_due && self.takes(Queue::parse(&it.queue)));
            // So that one long queue starves no other.
            fastrand::shuffle(&mut queues);
            let mut leases = Vec::new();
            for outlook in queues {
                if leases.len() < most {
                    let room = most - leases.len();
                    leases.extend(
                        session.claim_instances(context.claimant, outlook.queue, room).await?,
                    );
                }
            }
            let task = |lease| -> Task {
                let (attendant, claim) = (self.clone(), Claim { context: context.clone(), lease });
                Box::pin(Watch::attend(A::GRAPH.name, claim.lease.id).over(async move {
                    match record(attendant.attend(&claim)).await? {
                        Recorded::Done | Recorded::Fenced => Ok(()),
                        Recorded::NeedsNewerCode => {
                            claim.context.session().await?.pass_by(lease).await
                        }
                        Recorded::Failed(failure) => Box::pin(claim.give_up(&failure)).await,
                    }
                }))
            };
            Ok(leases.into_iter().map(task).collect())
        })
    }

    fn next_due<'a>(
        &'a self,
        context: &'a Context,
        now: Timestamp,
    ) -> BoxFuture<'a, Result<Option<Timestamp>, Error>> {
        Box::pin(async move {
            let queues = context.session().await?.outlook(A::GRAPH, now).await?.into_iter();
            Ok(queues
                .filter(|it| self.takes(Queue::parse(&it.queue)))
                .filter_map(|it| it.next)
                .min())
        })
    }
}

impl Claim {
    /// Decides and writes under the lease, which that ends.
    pub async fn decide(
        &self,
        mut decide: impl FnMut(&Snapshot, &Recalled) -> Result<Change, Undecided>,
    ) -> Result<(), Error> {
        let Lease { claimant, id, token, .. } = self.lease;
        let mut session = self.context.session().await?;
        let decided = session.decide((claimant.graph.name, id), None, |snapshot, recalled| {
            Ok(((), Change { lease: Some(token), ..decide(snapshot, recalled)? }))
        });
        decided.await.map(drop)
    }

    /// Holds the instance for a person, without loading it.
    pub async fn give_up(&self, Failure { error, .. }: &Failure) -> Result<(), Error> {
        let decided = self.decide(|snapshot, _| {
            let mut change = Change::reviewing(self.lease.claimant.graph, snapshot);
            let kind =
                if snapshot.hold.is_some() { EntryKind::AttemptFailed } else { EntryKind::Held };
            change.hold(NewEntry::new(kind, Note::by(ACTOR)).because(error), error, snapshot.now);
            change.wake = Some(Queue::Escalated.at(snapshot.now));
            Ok(change)
        });
        record(decided).await.map(drop)
    }
}
