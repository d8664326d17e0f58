//! Finding out before a deploy what the new code could not load.

use std::fmt;
use std::marker::PhantomData;

use futures_util::future::BoxFuture;
use uuid::Uuid;

use super::report::Cause;
use super::sweep::{Batch, Job};
use super::window::Window;
use super::{Report, Sweep};
use crate::decision::Snapshot;
use crate::machine::{Fault, Workflow, upgrade};
use crate::store::backend::Record;
use crate::store::{Call, Error, Letter, Session, Store, letters};

/// Something stored that this code cannot load.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stranded {
    /// What it is.
    pub item: Item,
    /// The name of its state, message or event, as stored.
    pub name: String,
    /// Why it does not load.
    pub fault: Fault,
}

/// A part of a stored instance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Item {
    /// The row.
    Row,
    /// The unsent message or dead letter with this id.
    Message(Uuid),
    /// The event that the timeline entry with this sequence number deferred.
    DeferredEvent(u64),
}

impl Store {
    /// Reports every row, message and deferred event of a workflow that this code cannot load.
    ///
    /// It runs the upgrade functions and the checks of loading, and writes nothing. So new code
    /// can ask the live database before it is deployed.
    ///
    /// # Errors
    ///
    /// The call fails only if the database does.
    pub fn preflight<W: Workflow>(&self) -> Call<'static, Report<Stranded>, Sweep<Stranded>> {
        Call::sweeping(self, W::GRAPH.name, Preflight::<W> { next: None, workflow: PhantomData })
    }
}

struct Preflight<W> {
    /// The instance and position of the next message, if the window's rows are done.
    next: Option<(Uuid, u64)>,
    workflow: PhantomData<W>,
}

impl<W: Workflow> Job for Preflight<W> {
    type Cause = Stranded;

    fn writes(&self) -> bool {
        false
    }

    fn step<'a>(
        &'a mut self,
        session: &'a mut Session<'_>,
        window: Window,
        size: usize,
    ) -> BoxFuture<'a, Result<Batch<Stranded>, Error>> {
        Box::pin(async move {
            let (workflow, mut batch) = (W::GRAPH.name, Batch::new());
            if self.next.is_none() {
                let query = window.select("SELECT id FROM statewise_instances", workflow);
                let ids = query.sql(" ORDER BY id").fetch(session, Record::required).await?;
                for snapshot in session.read_many(workflow, &ids).await?.into_iter().flatten() {
                    check_instance::<W>(session, &snapshot, &mut batch).await?;
                }
            }
            let query = window.page((letters::COLUMNS, "position"), workflow, self.next, size);
            let letters = query.fetch(session, Letter::<W>::read).await?;
            self.next =
                letters.get(size - 1).map(|it| (it.instance.uuid(), it.position.saturating_add(1)));
            batch.more = self.next.is_some();
            for letter in letters {
                if let Err(fault) = check_letter(&letter) {
                    let (item, name) = (Item::Message(letter.id), letter.name);
                    batch.report(letter.instance.uuid(), Stranded { item, name, fault });
                }
            }
            Ok(batch)
        })
    }
}

async fn check_instance<W: Workflow>(
    session: &mut Session<'_>,
    snapshot: &Snapshot,
    batch: &mut Batch<Stranded>,
) -> Result<(), Error> {
    let (id, deferred) = (snapshot.row.id, &snapshot.deferred);
    batch.seen += 1;
    if let Err(error) = snapshot.open::<W>() {
        batch.report(id, Stranded { item: Item::Row, name: error.state, fault: error.fault });
    }
    session.restart();
    // A missing entry is a matter for the audit, or its instance has just been purged.
    for entry in session.entries(W::GRAPH.name, id, deferred).await?.into_iter().flatten() {
        if let Err(fault) = entry.event::<W>() {
            let (item, name) = (Item::DeferredEvent(entry.sequence), entry.event);
            batch.report(id, Stranded { item, name: name.unwrap_or_default(), fault });
        }
    }
    Ok(())
}

fn check_letter<W: Workflow>(letter: &Letter<W>) -> Result<(), Fault> {
    if letter.passed {
        return Ok(());
    }
    // A worker claims only the messages of revisions whose rows it can load.
    upgrade::pending(W::GRAPH, letter.revision)?;
    if letter.withdrawn { Ok(()) } else { letter.message().map(drop) }
}

impl Stranded {
    fn subject(&self) -> String {
        let noun = match self.item {
            Item::Row => "row in",
            Item::Message(_) => "message",
            Item::DeferredEvent(_) => "deferred event",
        };
        format!("{noun} {:?}", self.name)
    }
}

impl Cause for Stranded {
    fn heading(&self) -> String {
        format!("{}: {}", self.subject(), self.fault.heading())
    }
}

impl fmt::Display for Stranded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.subject(), self.fault)
    }
}
