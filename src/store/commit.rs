//! Writing one change, and finding out for certain what became of it.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use tokio::time::timeout_at;
use uuid::Uuid;

use super::backend::{Failure, Lookup, Record, Trouble, sql};
use super::lanes::Reply;
use super::observer::Observer;
use super::request::Request;
use super::{Error, Session};
use crate::decision::{Change, Expect, Guess, NewReference, Snapshot, saved};
use crate::machine::{Instance, graph::Graph};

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

    /// Keeps the instance as a write has left it, for its next event to be decided on.
    ///
    /// Not in the caller's transaction, which may yet be rolled back.
    pub fn remember(&self, before: Option<Snapshot>, Written { change, at }: &Written) {
        if !self.is_within()
            && let Some(guess) = Guess::after(before, change, *at)
        {
            self.store.shared.guesses.keep((change.graph.name, change.id), guess);
        }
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
}

pub(super) fn reference_taken(graph: &Graph, new: &NewReference, owner: Uuid) -> Error {
    let (field, value) = (new.reference.field, new.reference.value.clone());
    Error::ReferenceTaken { workflow: graph.name, field, value, owner }
}
