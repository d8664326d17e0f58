//! Sending committed messages, at least once and in order within each instance.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use uuid::Uuid;

use super::attempt::{Recorded, attempt, record};
use super::job::{Context, Job, MOMENT, Task};
use super::{ACTOR, Failure};
use crate::decision::{Arrival, Decision, EntryKind, Fate, NewEntry, Note, Verdict};
use crate::machine::graph::Graph;
use crate::machine::{Id, Tagged, Workflow};
use crate::store::{Error, Letter, Work};
use crate::telemetry::{Run, Watch};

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

type Handler<W> = dyn Fn(Envelope<<W as Workflow>::Message>) -> BoxFuture<'static, Handled<<W as Workflow>::Event>>
    + Send
    + Sync;

pub(super) struct Sender<W: Workflow> {
    pub handler: Arc<Handler<W>>,
}

/// One claimed message.
struct Sending<W> {
    context: Arc<Context>,
    letter: Letter<W>,
    claimed_at: Timestamp,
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
    ) -> BoxFuture<'static, Result<Vec<Task>, Error>> {
        Box::pin(async move {
            let claimed = context.session().await?.claim_messages(context.claimant, most).await?;
            let task = |(letter, claimed_at)| -> Task {
                let sending = Sending::<W> { context: context.clone(), letter, claimed_at };
                Box::pin(Watch::handle(&sending.letter).over(sending.run(self.handler.clone())))
            };
            Ok(claimed.into_iter().map(task).collect())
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

impl<W: Workflow> Sending<W> {
    async fn run(self, handler: Arc<Handler<W>>) -> Result<(), Error> {
        let Self { context, letter, .. } = &self;
        if letter.withdrawn {
            return self.withdraw().await;
        }
        let message = match letter.message() {
            Ok(message) => message,
            Err(fault) if fault.needs_newer_code() => return self.pass_by().await,
            Err(fault) => return Box::pin(self.fail(Failure::permanent(fault))).await,
        };
        let Letter { id, instance, attempts, created_at, .. } = *letter;
        let run = Run::of_handler(letter, &message);
        let envelope = Envelope { id, instance, message, attempt: attempts, created_at };
        let lease = context.claimant.lease_on(letter);
        let answer = attempt(context, lease, async move { handler(envelope).await }).await;
        match run.end(&context.store, answer) {
            None => Ok(()),
            Some(Ok(None)) => self.settle(Fate::Done, None).await.map(drop),
            Some(Ok(Some(event))) => match record(Box::pin(self.reply(event))).await? {
                Recorded::Done | Recorded::Fenced => Ok(()),
                Recorded::NeedsNewerCode => self.pass_by().await,
                Recorded::Failed(failure) => Box::pin(self.fail(failure)).await,
            },
            Some(Err(failure)) => Box::pin(self.fail(failure)).await,
        }
    }

    /// Delivers the handler's answer, in the same write as the acknowledgement.
    async fn reply(&self, event: W::Event) -> Result<(), Error> {
        let arrival =
            Arrival::new(&event, Note::by(ACTOR)).map_err(Error::unstorable(W::GRAPH.name))?;
        let mut session = self.context.session().await?;
        let decided = session.decide(self.instance(), None, |snapshot, recalled| {
            let (decision, _) = Decision::<W>::open(snapshot, recalled)?.deliver(&arrival)?;
            let (_, mut change) = decision.finish();
            change.settlement = Some(self.letter.settlement(Fate::Done));
            Ok(((), change))
        });
        decided.await.map(drop)
    }

    async fn fail(&self, Failure { error, kind }: Failure) -> Result<(), Error> {
        let Self { context, letter, claimed_at } = self;
        let since = letter.failing_since.unwrap_or(*claimed_at);
        let failing_for = claimed_at.duration_since(since).try_into().unwrap_or_default();
        let settled = if let Some(pause) =
            context.settings.retry.pause(kind, letter.attempts, failing_for)
        {
            let entry = self.entry(EntryKind::AttemptFailed).because(&error);
            self.settle(Fate::Retry { error, after: pause.max(MOMENT) }, Some(entry)).await?
        } else {
            match record(self.bury(&error)).await? {
                Recorded::Done => true,
                Recorded::Fenced => false,
                Recorded::NeedsNewerCode => return self.pass_by().await,
                Recorded::Failed(failure) => {
                    let error = format!("{error}; and what follows from that failed: {failure}");
                    let entry = self.entry(EntryKind::DeadLetter).because(&error);
                    self.settle(Fate::Dead { error, passed: false }, Some(entry)).await?
                }
            }
        };
        // If the lease is still ours, the message was withdrawn while its attempt ran.
        if settled { Ok(()) } else { self.withdraw().await }
    }

    /// Makes the message a dead letter, and raises its event. A failed undo holds the instance.
    async fn bury(&self, error: &str) -> Result<(), Error> {
        let (graph, letter) = (W::GRAPH, &self.letter);
        let event =
            letter.message().ok().and_then(|it| W::dead_letter_event(&it, &Note::clean(error)));
        let arrival = event.map(|event| Arrival::new(&event, Note::by(ACTOR))).transpose();
        let arrival = arrival.map_err(Error::unstorable(graph.name))?;
        let undoes = graph.state_index(&letter.state).is_some_and(|state| graph.undoes(state));
        let mut session = self.context.session().await?;
        let decided = session.decide(self.instance(), None, |snapshot, recalled| {
            let mut decision = Decision::<W>::open(snapshot, recalled)?;
            decision.note(self.entry(EntryKind::DeadLetter).because(error));
            let mut passed = false;
            if let Some(arrival) = &arrival {
                let verdict;
                (decision, verdict) = decision.deliver(arrival)?;
                passed = matches!(verdict, Verdict::Applied { .. });
            }
            if undoes {
                decision
                    .hold(Note::by(ACTOR), &format!("the undo {} failed: {error}", letter.name));
            }
            let (_, mut change) = decision.finish();
            change.settlement =
                Some(letter.settlement(Fate::Dead { error: error.to_owned(), passed }));
            Ok(((), change))
        });
        decided.await.map(drop)
    }

    async fn withdraw(&self) -> Result<(), Error> {
        let detail = format!("it was still unsent when {} was left", self.letter.state);
        let entry = self.entry(EntryKind::Withdrawn).because(&detail);
        self.settle(Fate::Done, Some(entry)).await.map(drop)
    }

    async fn pass_by(&self) -> Result<(), Error> {
        self.context.session().await?.pass_by(self.context.claimant.lease_on(&self.letter)).await
    }

    /// Returns `false` if the lease has been lost, or the message withdrawn.
    async fn settle(&self, fate: Fate, entry: Option<NewEntry>) -> Result<bool, Error> {
        let change = Arc::new(self.letter.change(fate, entry));
        Ok(self.context.session().await?.commit(&change).await?.is_some())
    }

    fn entry(&self, kind: EntryKind) -> NewEntry {
        self.letter.entry(kind, Note::by(ACTOR))
    }

    fn instance(&self) -> (&'static str, Uuid) {
        (W::GRAPH.name, self.letter.instance.uuid())
    }
}
