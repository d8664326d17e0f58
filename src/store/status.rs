//! Where one instance is, and how it got there.

use jiff::Timestamp;
use uuid::Uuid;

use super::backend::sql;
use super::{Call, Error, Session, Store};
use crate::decision::{Entry, Hold, Snapshot};
use crate::machine::{Fault, Id, Instance, Row, RowError, Workflow};

/// The most entries that one statement reads. A driver's row is many times the size of an entry.
const STRETCH: u64 = 1000;

/// An instance with what the store knows about it. It is there even if the row does not load.
#[derive(Debug)]
#[non_exhaustive]
pub struct Status<I: Instance> {
    /// The id.
    pub id: Id<I::Workflow>,
    /// The instance, or why its row does not load.
    pub instance: Result<I, RowError>,
    /// The name of the state: as declared if the row loads, else as stored.
    pub state: String,
    /// The events that have a transition from that state.
    pub allowed: Vec<&'static str>,
    /// The row as it is stored.
    pub row: Row,
    /// The value of the `#[scope]` field.
    pub scope: Option<String>,
    /// When it was created.
    pub created_at: Timestamp,
    /// When it entered its state.
    pub entered_at: Timestamp,
    /// When it took its latest transition, even one that stayed.
    pub updated_at: Timestamp,
    /// When its time in this state runs out.
    pub deadline: Option<Timestamp>,
    /// Whether that has passed.
    pub overdue: bool,
    /// Why it is stopped for review, if it is.
    pub hold: Option<Hold>,
    /// The sequence numbers of the timeline entries whose events are still deferred.
    pub deferred: Vec<u64>,
    /// When this was read, by the store's clock.
    pub as_of: Timestamp,
}

/// The options of [`Store::history`] and [`Store::timeline`]: which entries to read.
#[derive(Debug, Default)]
pub struct Excerpt {
    before: Option<u64>,
    latest: Option<u64>,
}

impl Store {
    /// An instance's state, since when, and what can happen next.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`]. A row that does not load is reported inside the status.
    ///
    /// # Examples
    ///
    /// ```
    /// use statewise::order::Order;
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = statewise::Store::connect("sqlite::memory:").await?;
    /// # store.migrate().await?;
    /// # let data = statewise::order::Data::new("A-1", "customer-7", "EUR", [("MUG", 2, 1250)])?;
    /// let id = store.save(Order::new(data).submit()).await?.id();
    /// let status = store.status(id).await?;
    /// assert_eq!(status.deadline, Some(status.entered_at + std::time::Duration::from_mins(5)));
    /// assert!(status.allowed.contains(&"ProviderAccepted"));
    /// # Ok(()) }
    /// ```
    pub fn status<W: Workflow>(&self, id: Id<W>) -> Call<'static, Status<W>> {
        Call::reading(self, (), move |mut session, ()| {
            Box::pin(async move { Ok(session.snapshot(id).await?.into()) })
        })
    }

    /// The creation or adoption, then each transition and upgrade, oldest first.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`].
    pub fn history<W: Workflow>(&self, id: Id<W>) -> Call<'static, Vec<Entry>, Excerpt> {
        self.entries(id, false)
    }

    /// The history with all that changed nothing: other events, holds and failed attempts.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`].
    ///
    /// # Examples
    ///
    /// ```
    /// use statewise::EntryKind;
    /// use statewise::order::{Event, Order};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = statewise::Store::connect("sqlite::memory:").await?;
    /// # store.migrate().await?;
    /// # let data = statewise::order::Data::new("A-1", "customer-7", "EUR", [("MUG", 2, 1250)])?;
    /// let id = store.save(Order::new(data)).await?.id();
    /// store.deliver(id, Event::RetryRequested).await?;
    /// assert_eq!(store.timeline(id).await?[1].kind, EntryKind::Rejected);
    /// assert_eq!(store.history(id).await?.len(), 1);
    /// # Ok(()) }
    /// ```
    pub fn timeline<W: Workflow>(&self, id: Id<W>) -> Call<'static, Vec<Entry>, Excerpt> {
        self.entries(id, true)
    }

    fn entries<W: Workflow>(&self, id: Id<W>, all: bool) -> Call<'static, Vec<Entry>, Excerpt> {
        let (workflow, id) = (W::GRAPH.name, id.uuid());
        Call::reading(self, Excerpt::default(), move |mut session, excerpt| {
            Box::pin(async move { session.timeline((workflow, id), all, excerpt).await })
        })
    }
}

impl Session<'_> {
    /// Reads backwards, so that what is appended meanwhile makes no difference.
    async fn timeline(
        &mut self,
        (workflow, id): (&'static str, Uuid),
        all: bool,
        Excerpt { before, latest }: Excerpt,
    ) -> Result<Vec<Entry>, Error> {
        let mut entries: Vec<Entry> = Vec::new();
        loop {
            let before = entries.last().map(|it| it.sequence).or(before).unwrap_or(u64::MAX);
            let wanted = latest.unwrap_or(u64::MAX) - entries.len() as u64;
            let values =
                [workflow.into(), id.into(), all.into(), before.into(), wanted.min(STRETCH).into()];
            let records = self.query(&sql!(shared "timeline"), &values).await?;
            let count = records.len() as u64;
            // It may also have been purged since the last stretch.
            if count == 0 && self.read(workflow, id, None).await?.is_none() {
                return Err(Error::not_found(workflow, id));
            }
            for mut record in records {
                entries.push(record.entry()?);
            }
            if count < STRETCH || count == wanted {
                entries.reverse();
                return Ok(entries);
            }
        }
    }
}

impl Call<'_, Vec<Entry>, Excerpt> {
    /// Only the entries before the one with this [sequence number](Entry::sequence).
    pub fn before(mut self, sequence: u64) -> Self {
        self.options.before = Some(sequence);
        self
    }

    /// Only the latest so many entries, still oldest first.
    pub fn latest(mut self, count: usize) -> Self {
        self.options.latest = Some(count as u64);
        self
    }
}

impl<I: Instance> From<Snapshot> for Status<I> {
    fn from(snapshot: Snapshot) -> Self {
        let any = snapshot.open::<I::Workflow>();
        let state = any.as_ref().map_or(&*snapshot.row.state, |any| any.view().1.name()).to_owned();
        let allowed = any.as_ref().map(Instance::allowed_events).unwrap_or_default();
        let narrow =
            |any| I::from_any(any).map_err(|_| snapshot.row.error(Fault::other_state::<I>()));
        Self {
            id: snapshot.row.id.into(),
            instance: any.and_then(narrow),
            state,
            allowed,
            overdue: snapshot.is_overdue(),
            row: snapshot.row,
            scope: snapshot.scope,
            created_at: snapshot.created_at,
            entered_at: snapshot.timing.entered_at,
            updated_at: snapshot.updated_at,
            deadline: snapshot.timing.deadline,
            hold: snapshot.hold,
            deferred: snapshot.deferred,
            as_of: snapshot.now,
        }
    }
}
