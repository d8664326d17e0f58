//! One claimed message, from its handler to whatever becomes of it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use jiff::Timestamp;

use super::claim::{Claim, Recorded};
use super::job::MOMENT;
use super::outbox::Handler;
use super::runs::Run;
use super::{ACTOR, Envelope, Failure};
use crate::decision::{Arrival, Change, Decision, EntryKind, Fate, NewEntry, Note, Verdict};
use crate::machine::graph::Queueing;
use crate::machine::{Tagged, Workflow};
use crate::store::{Error, Letter};

pub(super) struct Sending<W> {
    pub claim: Claim,
    pub letter: Letter<W>,
    pub claimed_at: Timestamp,
}

impl<W: Workflow> Sending<W> {
    pub async fn run(self, handler: Arc<Handler<W>>) -> Result<(), Error> {
        self.claim.keep_during(self.send(handler)).await
    }

    async fn send(&self, handler: Arc<Handler<W>>) -> Result<(), Error> {
        let Self { claim, letter, .. } = self;
        if letter.withdrawn {
            let detail = format!("it was still unsent when {} was left", letter.state);
            let entry = self.entry(EntryKind::Withdrawn, &detail);
            return self.settle(Fate::Done, Some(entry)).await.map(drop);
        }
        // Decoding runs the application's upgrade functions and deserialisers.
        let message = match catch_unwind(AssertUnwindSafe(|| letter.message())) {
            Ok(Ok(message)) => message,
            Ok(Err(fault)) if fault.needs_newer_code() => return claim.pass_by().await,
            Ok(Err(fault)) => return self.fail(Failure::permanent(fault)).await,
            Err(panic) => return self.fail(Failure::permanent(Failure::of_panic(&*panic))).await,
        };
        let Letter { id, instance, attempts, created_at, .. } = *letter;
        let run = Run::of_handler(letter, &message);
        let envelope = Envelope { id, instance, message, attempt: attempts, created_at };
        let answer = claim.attempt(async move { handler(envelope).await }).await;
        match run.end(&claim.context.store, answer) {
            None => Ok(()),
            Some(Ok(None)) => self.settle(Fate::Done, None).await.map(drop),
            Some(Ok(Some(event))) => match Recorded::by(Box::pin(self.reply(event))).await? {
                Recorded::Done | Recorded::Fenced => Ok(()),
                Recorded::NeedsNewerCode => claim.pass_by().await,
                Recorded::Failed(failure) => self.fail(failure).await,
            },
            Some(Err(failure)) => self.fail(failure).await,
        }
    }

    /// Delivers the handler's answer, in the same write as the acknowledgement.
    async fn reply(&self, event: W::Event) -> Result<(), Error> {
        let arrival = Self::arrival(&event)?;
        let decided = self.claim.decide(|snapshot, recalled| {
            let (decision, _) = Decision::<W>::open(snapshot, recalled)?.deliver(&arrival)?;
            Ok(self.settling(decision.finish().1, Fate::Done))
        });
        decided.await
    }

    /// Boxed, so that the usual task stays small.
    async fn fail(&self, failure: Failure) -> Result<(), Error> {
        Box::pin(async {
            match self.record_failure(failure).await? {
                Recorded::Done => Ok(()),
                Recorded::NeedsNewerCode => self.claim.pass_by().await,
                // If the lease is still ours, the message was withdrawn while its attempt ran.
                // The next claim sees that, and records it.
                Recorded::Fenced | Recorded::Failed(_) => {
                    self.claim.context.session().await?.release_message(self.claim.lease).await
                }
            }
        })
        .await
    }

    async fn record_failure(&self, Failure { error, kind }: Failure) -> Result<Recorded, Error> {
        let Self { claim, letter, claimed_at } = self;
        let since = letter.failing_since.unwrap_or(*claimed_at);
        let failing_for = claimed_at.duration_since(since).try_into().unwrap_or_default();
        if let Some(pause) = claim.context.settings.retry.pause(kind, letter.attempts, failing_for)
        {
            let entry = self.entry(EntryKind::AttemptFailed, &error);
            return self.settle(Fate::Retry { error, after: pause.max(MOMENT) }, Some(entry)).await;
        }
        match Recorded::by(self.bury(&error)).await? {
            Recorded::Failed(failure) => {
                let error = format!("{error}; and what follows from that failed: {failure}");
                Recorded::by(self.bury_without_hooks(&error)).await
            }
            recorded => Ok(recorded),
        }
    }

    /// Makes the message a dead letter, and raises its event. A failed undo holds the instance.
    async fn bury(&self, error: &str) -> Result<(), Error> {
        let message = self.letter.message().ok();
        let withdrawable = (message.as_ref())
            .is_some_and(|it| W::GRAPH.messages[it.index()].queueing == Queueing::WithdrawnOnExit);
        let event = message.and_then(|it| W::dead_letter_event(&it, &Note::clean(error)));
        let arrival = event.as_ref().map(Self::arrival).transpose()?;
        let decided = self.claim.decide(move |snapshot, recalled| {
            let mut decision = Decision::<W>::open(snapshot, recalled)?;
            decision.note(self.entry(EntryKind::DeadLetter, error));
            let mut passed = false;
            if let Some(arrival) = &arrival {
                let verdict;
                (decision, verdict) = decision.deliver(arrival)?;
                passed = matches!(verdict, Verdict::Applied { .. });
            }
            if let Some(cause) = self.failed_undo(error) {
                decision.hold(Note::by(ACTOR), &cause);
            }
            let (_, change) = decision.finish();
            // A deferred event may have left the state in this same write.
            passed |= withdrawable && change.row.as_ref().is_some_and(|new| new.withdraws);
            Ok(self.settling(change, Fate::Dead { error: error.to_owned(), passed }))
        });
        decided.await
    }

    /// For an instance that does not load, or an event that cannot be applied.
    async fn bury_without_hooks(&self, error: &str) -> Result<(), Error> {
        let decided = self.claim.decide(|snapshot, _| {
            let mut change = Change::reviewing(W::GRAPH, snapshot);
            change.entries.push(self.entry(EntryKind::DeadLetter, error));
            if let Some(cause) = self.failed_undo(error).filter(|_| snapshot.hold.is_none()) {
                let entry = NewEntry::new(EntryKind::Held, Note::by(ACTOR)).because(&cause);
                change.hold(entry, &cause, snapshot.now);
            }
            Ok(self.settling(change, Fate::Dead { error: error.to_owned(), passed: false }))
        });
        decided.await
    }

    /// Why the instance must be held, if the message comes from a state that undoes a step.
    fn failed_undo(&self, error: &str) -> Option<String> {
        let state = W::GRAPH.state_index(&self.letter.state)?;
        W::GRAPH.undoes(state).then(|| format!("the undo {} failed: {error}", self.letter.name))
    }

    /// Writes what becomes of the message, without reading its instance.
    async fn settle(&self, fate: Fate, entry: Option<NewEntry>) -> Result<Recorded, Error> {
        let change = Arc::new(self.letter.change(fate, entry));
        let written = self.claim.context.session().await?.commit(&change).await?;
        Ok(if written.is_some() { Recorded::Done } else { Recorded::Fenced })
    }

    fn settling(&self, change: Change, fate: Fate) -> Change {
        Change { settlement: Some(self.letter.settlement(fate)), ..change }
    }

    fn entry(&self, kind: EntryKind, detail: &str) -> NewEntry {
        self.letter.entry(kind, Note::by(ACTOR)).because(detail)
    }

    fn arrival(event: &W::Event) -> Result<Arrival, Error> {
        Arrival::new(event, Note::by(ACTOR)).map_err(Error::unstorable(W::GRAPH.name))
    }
}
