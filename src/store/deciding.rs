//! Reading an instance, deciding and writing, until the write does not lose.

use std::sync::Arc;

use tokio::time::{Instant, timeout_at};
use uuid::Uuid;

use super::commit::{Written, reference_taken};
use super::{Error, Session};
use crate::decision::{Change, Recalled, Snapshot, Undecided};
use crate::telemetry::traced;

impl Session<'_> {
    /// Reads an instance, decides and writes. A lost race is decided again on the fresh row.
    ///
    /// A change that carries a lease fails with a conflict once the lease is lost.
    pub async fn decide<T>(
        &mut self,
        (workflow, id): (&'static str, Uuid),
        key: Option<&str>,
        mut decide: impl FnMut(&Snapshot, &Recalled) -> Result<(T, Change), Undecided>,
    ) -> Result<(T, Written), Error> {
        let shared = self.store.shared.clone();
        // A transaction that waited its turn could hold the lock that those ahead are waiting for.
        let _turn = if self.is_within() {
            None
        } else {
            let turn = timeout_at(self.deadline, shared.turns.take(workflow, id)).await;
            Some(turn.map_err(|_| self.timeout(None))?)
        };
        let mut guessed_wrong = false;
        // A transaction does not guess: its snapshot may be older than what this store wrote last.
        if let Some(guess) = shared.guesses.take((workflow, id)).filter(|_| !self.is_within())
            && let Some((value, change)) = guess.decide(key, &mut decide)
        {
            if let Some(written) = self.commit(&Arc::new(traced(change))).await? {
                self.remember(Some(guess.into_snapshot()), &written);
                return Ok((value, written));
            }
            guessed_wrong = true;
        }
        let mut recalled = Recalled::default();
        let mut lost: Option<Arc<Change>> = None;
        while Instant::now() < self.deadline {
            let snapshot = self.read(workflow, id, key).await?;
            let snapshot = snapshot.ok_or_else(|| Error::not_found(workflow, id))?;
            let unmoved =
                |it: &Arc<Change>| it.review().map(|it| it.sequence) == Some(snapshot.sequence);
            if let Some(change) = lost.take().filter(unmoved) {
                self.explain_loss(&change, &mut recalled).await?;
            }
            let (value, change) = loop {
                match decide(&snapshot, &recalled) {
                    Ok((value, change)) => break (value, Arc::new(traced(change))),
                    Err(undecided) => {
                        let sequences = wanted(undecided, workflow, id, &mut recalled)?;
                        let entries = self.entries(workflow, id, &sequences).await?;
                        recalled.entries.extend(sequences.into_iter().zip(entries));
                    }
                }
            };
            if change.is_empty() {
                return Ok((value, Written { change, at: snapshot.now }));
            }
            if let Some(written) = self.commit(&change).await? {
                // Where others write too, the next guess would likely waste a statement as well.
                if !guessed_wrong {
                    self.remember(Some(snapshot), &written);
                }
                return Ok((value, written));
            }
            lost = Some(change);
        }
        Err(self.timeout(None))
    }

    /// Finds out why a change lost although nothing happened to its instance.
    async fn explain_loss(
        &mut self,
        change: &Change,
        recalled: &mut Recalled,
    ) -> Result<(), Error> {
        let (workflow, id) = (change.graph.name, change.id);
        match self.taken_reference(change).await? {
            Some((new, owner)) => {
                let error = reference_taken(change.graph, new, owner);
                let stored = change.review().map_or(0, |review| review.sequence);
                let Some(deferred) = new.deferred_by.filter(|&it| it <= stored) else {
                    return Err(error);
                };
                recalled.spoiled.insert(deferred, error.to_string());
                Ok(())
            }
            None if change.lease.is_some() || change.settlement.is_some() => {
                Err(Error::Conflict { workflow, id })
            }
            None => self.pause().await,
        }
    }
}

/// The entries that a decision needs before it is tried again, or why there is no decision.
pub(crate) fn wanted(
    undecided: Undecided,
    workflow: &'static str,
    id: Uuid,
    recalled: &mut Recalled,
) -> Result<Vec<u64>, Error> {
    match undecided {
        Undecided::Recall(sequences) => Ok(sequences),
        Undecided::Spoil(sequence, reason) => {
            recalled.spoiled.insert(sequence, reason);
            Ok(Vec::new())
        }
        Undecided::Unloadable(error) => Err(error.into()),
        Undecided::Unstorable(cause) => Err(Error::Unstorable { workflow, cause }),
        Undecided::KeyReused(key) => Err(Error::KeyReused { workflow, id, key }),
        Undecided::TooManyDeferred => Err(Error::TooManyDeferred { workflow, id }),
        Undecided::Refused(reason) => Err(Error::Refused { workflow, id, reason }),
        Undecided::Held(cause) => Err(Error::Held { workflow, id, cause }),
        Undecided::NotHeld => Err(Error::NotHeld { workflow, id }),
        Undecided::Moved => Err(Error::Conflict { workflow, id }),
    }
}
