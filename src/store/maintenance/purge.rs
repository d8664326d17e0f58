//! Deleting instances: finished ones by age, or one by name.

use std::marker::PhantomData;
use std::time::Duration;

use futures_util::future::BoxFuture;
use jiff::Timestamp;

use super::removal::Removal;
use super::report::Cause;
use super::sweep::{Batch, Job};
use super::window::Window;
use super::{Report, Sweep};
use crate::decision::Snapshot;
use crate::machine::{Fault, Id, Workflow};
use crate::store::backend::Record;
use crate::store::{Call, Error, Session, Store};

/// What [`Store::purge`] did.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use = "the instance may still be there"]
#[non_exhaustive]
pub enum Purge {
    /// The instance is gone.
    Done,
    /// Nothing was deleted.
    Skipped(Obstacle),
}

/// Why an instance was not purged.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    /// It is stopped for review.
    #[error("it is held")]
    Held,
    /// It has messages still to send, or dead letters that could be retried.
    #[error("it has messages still to send")]
    UnsentMessages,
    /// A row of the application's points at it, whatever the foreign key's `ON DELETE` says.
    #[error("a foreign key of table {table} points at it")]
    ForeignKey {
        /// The name of the application's table.
        table: String,
    },
    /// It has deferred events that have yet to be answered, and may hold it. Only by age.
    #[error("it has deferred events still to run")]
    DeferredEvents,
    /// It looks finished but does not load, so this code cannot be sure. Only by age.
    #[error("it does not load: {0}")]
    Unloadable(Fault),
    /// Someone was writing to it. The next run will get it. Only by age.
    #[error("it was being written")]
    Busy,
}

impl Store {
    /// Deletes the instances that have been in a terminal state for at least this long.
    ///
    /// An instance's row, history, keys, references and [passed](crate::Letter::passed) dead
    /// letters go together, in one statement for each batch. One that has an [`Obstacle`] stays
    /// whole and is reported. No row of the application's is ever deleted or changed.
    ///
    /// # Errors
    ///
    /// The call fails only if the database does. Earlier batches are then gone already.
    pub fn purge_finished<W: Workflow>(
        &self,
        older_than: Duration,
    ) -> Call<'static, Report<Obstacle>, Sweep<Obstacle>> {
        let job = ByAge::<W> { older_than, cutoff: None, workflow: PhantomData };
        Call::sweeping(self, W::GRAPH.name, job)
    }

    /// Deletes one instance, finished or not, as [`purge_finished`](Self::purge_finished) would.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`], or [`Error::NeedsNewerCode`] if newer code wrote the row. One that is
    /// damaged, or too old to load, is deleted.
    pub fn purge<W: Workflow>(&self, id: Id<W>) -> Call<'static, Purge> {
        Call::writing(self, (), move |mut session, ()| {
            Box::pin(async move {
                let workflow = W::GRAPH.name;
                let mut stored = Some(session.snapshot(id).await?);
                while let Some(snapshot) = stored {
                    match snapshot.open::<W>() {
                        Err(error) if error.fault.needs_newer_code() => return Err(error.into()),
                        _ if snapshot.hold.is_some() => return Ok(Purge::Skipped(Obstacle::Held)),
                        _ => {}
                    }
                    match session.remove(workflow, &[snapshot]).await?.pop() {
                        Some((_, Removal::Kept(Obstacle::Busy))) => session.pause().await?,
                        Some((_, Removal::Kept(obstacle))) => return Ok(Purge::Skipped(obstacle)),
                        Some((_, Removal::Deleted)) | None => break,
                    }
                    stored = session.read(workflow, id.uuid(), None).await?;
                }
                Ok(Purge::Done)
            })
        })
    }
}

struct ByAge<W> {
    older_than: Duration,
    cutoff: Option<Timestamp>,
    workflow: PhantomData<W>,
}

impl<W: Workflow> Job for ByAge<W> {
    type Cause = Obstacle;

    fn writes(&self) -> bool {
        true
    }

    fn step<'a>(
        &'a mut self,
        session: &'a mut Session<'_>,
        window: Window,
        _: usize,
    ) -> BoxFuture<'a, Result<Batch<Obstacle>, Error>> {
        Box::pin(async move {
            let workflow = W::GRAPH.name;
            let cutoff = match self.cutoff {
                Some(cutoff) => cutoff,
                None => session.now().await?.checked_sub(self.older_than).unwrap_or(Timestamp::MIN),
            };
            self.cutoff = Some(cutoff);
            let select = "SELECT id, updated_at, revision, state FROM statewise_instances";
            let candidate = |record: &mut Record| {
                let (id, updated_at, revision, state): (_, Timestamp, u32, String) = (
                    record.required()?,
                    record.required()?,
                    record.required()?,
                    record.required()?,
                );
                // An upgrade function may lead from any state to a terminal one.
                let may_be_finished = revision < W::GRAPH.revision || is_terminal::<W>(&state);
                Ok((updated_at <= cutoff && may_be_finished).then_some(id))
            };
            let rows = window.select(select, workflow).sql(" ORDER BY id");
            let rows = rows.fetch(session, candidate).await?;
            let mut batch = Batch { seen: rows.len(), ..Batch::new() };
            let ids: Vec<_> = rows.into_iter().flatten().collect();
            let mut due = Vec::new();
            for snapshot in session.read_many(workflow, &ids).await?.into_iter().flatten() {
                match is_due::<W>(&snapshot, cutoff) {
                    Ok(is_due) => due.extend(is_due.then_some(snapshot)),
                    Err(obstacle) => batch.report(snapshot.row.id, obstacle),
                }
            }
            for (id, removal) in session.remove(workflow, &due).await? {
                match removal {
                    Removal::Deleted => batch.changed += 1,
                    Removal::Kept(obstacle) => batch.report(id, obstacle),
                }
            }
            Ok(batch)
        })
    }
}

fn is_due<W: Workflow>(snapshot: &Snapshot, cutoff: Timestamp) -> Result<bool, Obstacle> {
    match snapshot.open::<W>() {
        _ if snapshot.updated_at > cutoff => Ok(false),
        Err(error) if is_terminal::<W>(&error.state) => Err(Obstacle::Unloadable(error.fault)),
        Ok(instance) if instance.is_terminal() => match snapshot {
            Snapshot { hold: Some(_), .. } => Err(Obstacle::Held),
            Snapshot { deferred_due: true, .. } => Err(Obstacle::DeferredEvents),
            _ => Ok(true),
        },
        _ => Ok(false),
    }
}

fn is_terminal<W: Workflow>(state: &str) -> bool {
    W::GRAPH.state_index(state).is_some_and(|index| W::GRAPH.states[index].terminal)
}

impl Cause for Obstacle {
    fn heading(&self) -> String {
        match self {
            Self::Unloadable(fault) => format!("it does not load: {}", fault.heading()),
            other => other.to_string(),
        }
    }
}
