//! Claiming work, keeping it, and leaving it to newer code.

use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;
use uuid::Uuid;

use super::backend::{Record, Sql, Value, sql};
use super::declarations::fingerprint;
use super::request::Request;
use super::{Error, Letter, ManualClock, Session, Work};
use crate::decision::{Change, Token, later};
use crate::machine::Workflow;
use crate::machine::graph::Graph;

static CLAIM_MESSAGES: Sql = sql!("claim_messages");
static CLAIM_INSTANCES: Sql = sql!("claim_instances");
static EXTEND_MESSAGE: Sql = sql!(shared "extend_message");
static EXTEND_INSTANCE: Sql = sql!(shared "extend_instance");

/// How long workers with the same declaration leave alone what one of them could not load. It is
/// not for ever, because a nested type can change without changing the declaration.
const PASSED_BY: Duration = Duration::from_mins(1);

/// Who claims, and for how long.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Claimant {
    pub graph: &'static Graph,
    pub lease_length: Duration,
    fingerprint: i64,
}

/// A claim on an instance, or on one of its messages.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Lease {
    pub claimant: Claimant,
    pub id: Uuid,
    /// That of the message, in its instance's outbox.
    pub position: Option<u64>,
    pub token: Token,
    /// When it was asked for, which is no later than the database began to count.
    pub since: Instant,
}

/// One queue of instances that wait for a worker.
pub(crate) struct Outlook {
    pub queue: String,
    pub is_due: bool,
    /// When the next that is not due yet will be.
    pub next: Option<Timestamp>,
}

impl Claimant {
    pub fn new(graph: &'static Graph, lease_length: Duration) -> Self {
        Self { graph, lease_length, fingerprint: fingerprint(graph) }
    }
}

impl Session<'_> {
    /// Leases the messages that have fallen due since `from`, each with the time of the claim.
    pub async fn claim_messages<W: Workflow>(
        &mut self,
        claimant: Claimant,
        most: usize,
        from: Option<Timestamp>,
    ) -> Result<Vec<(Letter<W>, Lease, Timestamp)>, Error> {
        let (token, since) = (Change::token(), Instant::now());
        let values = self.claim(claimant, token, most).into_iter().chain([from.into()]);
        let rows = self.request(&Request::Single(&CLAIM_MESSAGES, values.collect())).await?;
        let read = |(_, mut record)| {
            let letter = Letter::<W>::read(&mut record)?;
            let (id, position) = (letter.instance.uuid(), Some(letter.position));
            Ok((letter, Lease { claimant, id, position, token, since }, record.required()?))
        };
        rows.into_iter().map(read).collect()
    }

    /// Leases the due instances of one queue.
    pub async fn claim_instances(
        &mut self,
        claimant: Claimant,
        queue: String,
        most: usize,
    ) -> Result<Vec<Lease>, Error> {
        let (token, since) = (Change::token(), Instant::now());
        let values = self.claim(claimant, token, most).into_iter().chain([queue.into()]);
        let rows = self.request(&Request::Single(&CLAIM_INSTANCES, values.collect())).await?;
        let lease = |id| Lease { claimant, id, position: None, token, since };
        rows.into_iter().map(|(_, mut record)| Ok(lease(record.required()?))).collect()
    }

    /// Returns `false` if the lease has been lost.
    pub async fn renew(&mut self, lease: Lease) -> Result<bool, Error> {
        self.extend(lease, lease.claimant.lease_length, None).await
    }

    /// Ends a lease on a message early, so that it is claimed again at once.
    pub async fn release_message(&mut self, lease: Lease) -> Result<(), Error> {
        if self.extend(lease, Duration::ZERO, None).await? {
            self.store.shared.signals.wake(lease.claimant.graph.name, Work::Messages);
        }
        Ok(())
    }

    /// Leaves work to workers with another declaration, as if it had not been tried.
    pub async fn pass_by(&mut self, lease: Lease) -> Result<(), Error> {
        self.extend(lease, PASSED_BY, Some(lease.claimant.fingerprint)).await.map(drop)
    }

    /// When the next message that is not due yet will be.
    pub async fn next_message(
        &mut self,
        graph: &Graph,
        now: Timestamp,
    ) -> Result<Option<Timestamp>, Error> {
        let values = [graph.name.into(), now.into()];
        Ok(self.one(&sql!(shared "outlook_messages"), &values).await?.optional()?)
    }

    pub async fn outlook(&mut self, graph: &Graph, now: Timestamp) -> Result<Vec<Outlook>, Error> {
        let values = [graph.name.into(), now.into()];
        let records = self.query(&sql!(shared "outlook_instances"), &values).await?;
        let read = |mut it: Record| {
            Ok(Outlook { queue: it.required()?, is_due: it.required()?, next: it.optional()? })
        };
        records.into_iter().map(read).collect()
    }

    /// Work that another revision wrote is left to the deployment that can load it.
    fn claim(&self, claimant: Claimant, token: Token, most: usize) -> [Value<'static>; 8] {
        let Claimant { graph, lease_length, fingerprint } = claimant;
        [
            graph.name.into(),
            graph.oldest_revision.into(),
            graph.revision.into(),
            fingerprint.into(),
            token.into(),
            lease_length.into(),
            most.into(),
            Value::Now(self.store.clock().map(ManualClock::now)),
        ]
    }

    async fn extend(
        &mut self,
        lease: Lease,
        by: Duration,
        passed_by: Option<i64>,
    ) -> Result<bool, Error> {
        let until = later(self.real_now().await?, by);
        let workflow = lease.claimant.graph.name;
        let values =
            [workflow.into(), lease.id.into(), lease.token.into(), until.into(), passed_by.into()];
        let values: Vec<_> = values.into_iter().chain(lease.position.map(Value::from)).collect();
        // On a connection of its own: the row may be locked, and a lane must not wait for that.
        let sql = if lease.position.is_some() { &EXTEND_MESSAGE } else { &EXTEND_INSTANCE };
        Ok(!self.query(sql, &values).await?.is_empty())
    }
}
