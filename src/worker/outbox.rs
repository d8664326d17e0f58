//! Sending committed messages, at least once and in order within each instance.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use uuid::Uuid;

use super::Failure;
use super::claim::Claim;
use super::job::{Claimed, Context, Job, Task};
use super::sending::Sending;
use crate::machine::graph::Graph;
use crate::machine::{Id, Tagged, Workflow};
use crate::store::spans::Watch;
use crate::store::{Error, Work};

/// A message, as its handler gets it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Envelope<M: Tagged> {
    /// The id of the message. It is the same in every attempt, so the receiver can drop repeats.
    pub id: Uuid,
    /// The instance that emitted it.
    pub instance: Id<M::Workflow>,
    /// The message.
    pub message: M,
    /// Which attempt this is, from 1.
    pub attempt: u32,
    /// When the message was committed.
    pub created_at: Timestamp,
}

/// What a handler returns: an event to deliver with the acknowledgement, or none.
pub type Handled<E> = Result<Option<E>, Failure>;

pub(super) type Handler<W> = dyn Fn(Envelope<<W as Workflow>::Message>) -> BoxFuture<'static, Handled<<W as Workflow>::Event>>
    + Send
    + Sync;

pub(super) struct Sender<W: Workflow> {
    pub handler: Arc<Handler<W>>,
}

impl<W: Workflow> Job for Sender<W> {
    fn graph(&self) -> &'static Graph {
        W::GRAPH
    }

    fn work(&self) -> Work {
        Work::Messages
    }

    fn run_once(
        self: Arc<Self>,
        context: Arc<Context>,
        most: usize,
        from: Option<Timestamp>,
    ) -> BoxFuture<'static, Result<Claimed, Error>> {
        Box::pin(async move {
            let mut session = context.session().await?;
            let claimed = session.claim_messages::<W>(context.claimant, most, from).await?;
            let reached = claimed.iter().filter_map(|(letter, ..)| letter.due_at).max();
            let task = |(letter, lease, claimed_at)| -> Task {
                let sending = Sending { claim: Claim::new(&context, lease), letter, claimed_at };
                Box::pin(Watch::handle(&sending.letter).over(sending.run(self.handler.clone())))
            };
            Ok(Claimed { tasks: claimed.into_iter().map(task).collect(), reached })
        })
    }

    fn next_due<'a>(
        &'a self,
        context: &'a Context,
        now: Timestamp,
    ) -> BoxFuture<'a, Result<Option<Timestamp>, Error>> {
        Box::pin(async move { context.session().await?.next_message(W::GRAPH, now).await })
    }
}
