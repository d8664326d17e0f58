//! Writing one change, and finding out for certain what became of it.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use tokio::time::{Instant, timeout_at};
use uuid::Uuid;

use super::backend::{Failure, Lookup, Record, Trouble, sql};
use super::lanes::Reply;
use super::observer::Observer;
use super::request::Request;
use super::{Error, Session};
use crate::decision::{Change, Expect, NewReference, Recalled, Snapshot, Undecided, saved};
use crate::machine::{Instance, graph::Graph};
use crate::telemetry::traced;

/// How many changes of one call wait for a statement at a time.
const IN_FLIGHT: usize = 512;

/// A change that is durable, or part of the caller's transaction.
pub(crate) struct Written {
    pub change: Arc<Change>,
    pub at: Timestamp,
}

impl Written {
    /// Makes the instance that the change was decided for ready for its next one.
    pub fn rebase<I: Instance>(&self, mut instance: I) -> I {
        saved(&mut instance, &self.change, self.at);
        instance
    }
}

impl Session<'_> {
    /// Writes a change. `None` means that what it expects is not stored, or a reference is taken.
    pub async fn commit(&mut self, change: &Arc<Change>) -> Result<Option<Written>, Error> {
        if change.row.is_some() {
            self.declare(change.graph).await?;
        }
        let mut in_doubt = false;
        let at = match self.write(change, &mut in_doubt).await {
            Ok(None) if in_doubt => self.find_write(change).await,
            result => result,
        };
        let unknown = Error::OutcomeUnknown { workflow: change.graph.name, id: change.id };
        let at = at.map_err(|error| if in_doubt { unknown } else { error })?;
        Observer::of(self).sent(change, at);
        if at.is_some() {
            self.store.shared.signals.announce(change);
        }
        Ok(at.map(|at| Written { change: change.clone(), at }))
    }

    /// Writes many changes, each with a timeout of its own, and with a result for each in order.
    pub async fn commit_all(
        &mut self,
        changes: Vec<Arc<Change>>,
    ) -> Vec<Result<Option<Written>, Error>> {
        if self.is_within() {
            let mut results = Vec::new();
            for change in &changes {
                self.restart();
                results.push(self.commit(change).await);
            }
            return results;
        }
        let store = self.store.clone();
        let commit = move |change: Arc<Change>| {
            let mut session = Session::unchecked(store.clone(), None);
            async move { session.commit(&change).await }
        };
        stream::iter(changes).map(commit).buffered(IN_FLIGHT).collect().await
    }

    /// Reads an instance, decides and writes. A lost race is decided again on the fresh row.
    ///
    /// A change that carries a lease fails with a conflict once the lease is lost.
    pub async fn decide<T>(
        &mut self,
        (workflow, id): (&'static str, Uuid),
        key: Option<&str>,
        mut decide: impl FnMut(&Snapshot, &Recalled) -> Result<(T, Change), Undecided>,
    ) -> Result<(T, Written), Error> {
        // A transaction that waited its turn could hold the lock that those ahead are waiting for.
        let shared = (!self.is_within()).then(|| self.store.shared.clone());
        let _turn = match &shared {
            Some(shared) => {
                let turn = timeout_at(self.deadline, shared.turns.take(workflow, id)).await;
                Some(turn.map_err(|_| self.timeout(None))?)
            }
            None => None,
        };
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
                return Ok((value, written));
            }
            lost = Some(change);
        }
        Err(self.timeout(None))
    }

    /// The first reference of a change that another instance has, and that instance.
    pub async fn taken_reference<'a>(
        &mut self,
        change: &'a Change,
    ) -> Result<Option<(&'a NewReference, Uuid)>, Error> {
        let owners = self.owners(change).await?;
        let taken =
            |(new, owner): (_, Option<Uuid>)| Some((new, owner.filter(|&it| it != change.id)?));
        Ok(change.references.iter().zip(owners).find_map(taken))
    }

    /// The instance, if any, that has each of the references of a change.
    pub async fn owners(&mut self, change: &Change) -> Result<Vec<Option<Uuid>>, Error> {
        let lookup = |new: &NewReference| Lookup {
            workflow: change.graph.name,
            field: Some(new.reference.field),
            value: Some(new.reference.value.clone()),
            scope: Some(new.scope.clone()),
            ..Lookup::default()
        };
        self.look_up(Request::Find, &change.references, lookup, Record::required).await
    }

    /// Sends a change until the database says that it is written or has lost.
    ///
    /// Sending it again after a lost reply is safe: if it was written, it no longer finds what it
    /// expects. And while the first is still running, the second finds its row busy.
    async fn write(
        &mut self,
        change: &Arc<Change>,
        in_doubt: &mut bool,
    ) -> Result<Option<Timestamp>, Error> {
        let request = Request::Write(change.clone());
        let (mut alone, mut last) = (false, None);
        loop {
            let reply = match &last {
                Some(Failure { trouble: Trouble::Contention, .. }) => {
                    self.send_blocked(&request).await
                }
                _ => self.send(&request, alone).await,
            };
            let failure = match reply {
                Reply::Rows(mut rows) => {
                    let Some((_, mut record)) = rows.pop() else { return Ok(None) };
                    if let Some(at) = record.optional()? {
                        return Ok(Some(at));
                    }
                    self.pause().await?;
                    continue;
                }
                Reply::FailedTogether => {
                    alone = true;
                    continue;
                }
                Reply::Expired => return Err(self.timeout(last)),
                Reply::Failed(failure) if failure.trouble == Trouble::Taken => return Ok(None),
                Reply::Failed(failure) => {
                    *in_doubt |= failure.trouble == Trouble::Disconnected;
                    failure
                }
                Reply::Unsent(failure) => failure,
            };
            self.endure(&failure).await?;
            last = Some(failure);
        }
    }

    /// Each try may wait for the lock again, so it goes alone, and only one at a time.
    async fn send_blocked(&mut self, request: &Request) -> Reply {
        let shared = self.store.shared.clone();
        let Ok(_turn) = timeout_at(self.deadline, shared.blocked.lock()).await else {
            return Reply::Expired;
        };
        self.send(request, true).await
    }

    /// When a change was written, going by the token in its entries.
    async fn find_write(&mut self, change: &Change) -> Result<Option<Timestamp>, Error> {
        // A typed value that lost only to a hold could still win once that is resolved, and the
        // copy that got no reply may still be on its way.
        if let Expect::Version(proof) = &change.expect {
            let (workflow, id) = (change.graph.name, change.id);
            if self.read(workflow, id, None).await?.is_some_and(|it| it.token == proof.token) {
                return Err(Error::OutcomeUnknown { workflow, id });
            }
        }
        let after = change.review().map_or(0, |review| review.sequence);
        let values =
            [change.graph.name.into(), change.id.into(), after.into(), change.token.into()];
        let found = self.query(&sql!(shared "written"), &values).await?.pop();
        Ok(found.map(|mut record| record.required()).transpose()?)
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
                let Some(deferred) = new.deferred_at.filter(|&it| it <= stored) else {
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

pub(super) fn reference_taken(graph: &Graph, new: &NewReference, owner: Uuid) -> Error {
    let (field, value) = (new.reference.field, new.reference.value.clone());
    Error::ReferenceTaken { workflow: graph.name, field, value, owner }
}
