//! What deadlines and reconciliation have in common: claiming instances from their queues, and
//! getting rid of those that cannot be attended to.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use jiff::Timestamp;

use super::claim::{Claim, Recorded};
use super::job::{Claimed, Context, Job, Task};
use super::{ACTOR, Failure};
use crate::decision::{Change, EntryKind, NewEntry, Note, Queue};
use crate::machine::graph::Graph;
use crate::store::spans::Watch;
use crate::store::{Error, Work};

/// Attends to the instances of some of a workflow's queues.
pub(super) trait Attendant: Send + Sync + 'static {
    const GRAPH: &'static Graph;

    fn takes(&self, queue: Queue<'_>) -> bool;

    fn attend(&self, claim: &Claim) -> impl Future<Output = Result<(), Error>> + Send;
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
        _from: Option<Timestamp>,
    ) -> BoxFuture<'static, Result<Claimed, Error>> {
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
                let (attendant, claim) = (self.clone(), Claim::new(&context, lease));
                let run = async move { claim.keep_during(attend(&*attendant, &claim)).await };
                Box::pin(Watch::attend(A::GRAPH.name, lease.id).over(run))
            };
            Ok(Claimed { tasks: leases.into_iter().map(task).collect(), reached: None })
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

async fn attend(attendant: &impl Attendant, claim: &Claim) -> Result<(), Error> {
    match Recorded::by(attendant.attend(claim)).await? {
        Recorded::Done | Recorded::Fenced => Ok(()),
        Recorded::NeedsNewerCode => claim.pass_by().await,
        Recorded::Failed(failure) => Box::pin(give_up(claim, &failure)).await,
    }
}

/// Holds the instance for a person, without loading it.
async fn give_up(claim: &Claim, Failure { error, .. }: &Failure) -> Result<(), Error> {
    let decided = claim.decide(|snapshot, _| {
        let mut change = Change::reviewing(claim.lease.claimant.graph, snapshot);
        let kind = if snapshot.hold.is_some() { EntryKind::AttemptFailed } else { EntryKind::Held };
        change.hold(NewEntry::new(kind, Note::by(ACTOR)).because(error), error, snapshot.now);
        change.wake = Some(Queue::Escalated.at(snapshot.now));
        Ok(change)
    });
    Recorded::by(decided).await.map(drop)
}
