//! Messages that have not gone out: those that wait, and the dead letters.

use std::fmt::Display;
use std::marker::PhantomData;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::value::RawValue;
use uuid::Uuid;

use super::backend::Record;
use super::page::Reader;
use super::query::Query;
use super::scopes::Scopes;
use super::{Call, Error, Page, Pager, Paging, Recording, Store};
use crate::decision::{Change, EntryKind, Expect, Fate, NewEntry, Note, Settlement, Token};
use crate::machine::{Fault, Id, Workflow, tagged};

pub(super) const COLUMNS: &str = "SELECT id, position, message_id, name, payload, revision, state, attempts, \
    lease, queued, withdrawn, passed, created_at, due_at, failing_since, dead_at, error, trace \
    FROM statewise_outbox o";

pub(super) const SCOPE: &str = " AND (SELECT i.scope FROM statewise_instances i \
    WHERE i.id = o.id AND i.workflow = o.workflow)";

/// A message in the outbox.
#[derive(Debug)]
#[non_exhaustive]
pub struct Letter<W> {
    /// The id of the message, which is the same in every attempt.
    pub id: Uuid,
    /// The instance that emitted it.
    pub instance: Id<W>,
    /// The name of the message, as stored.
    pub name: String,
    /// The message, as stored.
    pub payload: Box<RawValue>,
    /// The state that the emitting transition led to.
    pub state: String,
    /// When it was committed.
    pub created_at: Timestamp,
    /// How many attempts have started.
    pub attempts: u32,
    /// When it is next tried. `None` if it is dead, or waits behind another.
    pub due_at: Option<Timestamp>,
    /// The error of the latest failed attempt.
    pub error: Option<String>,
    /// When it became a dead letter.
    pub dead_at: Option<Timestamp>,
    /// Whether the event that it raised has dealt with it. It can then no longer be retried.
    pub passed: bool,
    /// Whether the instance has left its state, so that it will not be tried again.
    pub withdrawn: bool,
    pub(crate) position: u64,
    pub(crate) revision: u32,
    pub(crate) lease: Token,
    pub(crate) queued: bool,
    pub(crate) failing_since: Option<Timestamp>,
    pub(crate) trace: Option<String>,
}

/// The filters of [`Store::dead_letters`].
#[derive(Debug)]
pub struct DeadLetters<W> {
    scopes: Scopes,
    workflow: PhantomData<fn() -> W>,
}

impl Store {
    /// The messages of an instance that have not gone out, dead letters included, oldest first.
    pub fn outbox<W: Workflow>(&self, id: Id<W>) -> Call<'static, Vec<Letter<W>>> {
        Call::reading(self, (), move |mut session, ()| {
            let query = select::<W>().bind(" AND id = ", id.uuid());
            Box::pin(async move {
                query.sql(" ORDER BY position").fetch(&mut session, Letter::read).await
            })
        })
    }

    /// Lists the messages that ran out of attempts, longest dead first.
    pub fn dead_letters<W: Workflow>(
        &self,
    ) -> Call<'static, Page<Letter<W>>, Paging<DeadLetters<W>>> {
        Call::paging(self, DeadLetters { scopes: Scopes::default(), workflow: PhantomData })
    }

    /// Queues dead letters again, with fresh attempts, and returns how many that was.
    ///
    /// It skips a letter that is not dead, has changed since it was read, or has been
    /// [passed](Letter::passed): sending that one now would break its instance's order.
    ///
    /// # Errors
    ///
    /// The call fails only if the database does, or its actor, reason or metadata is
    /// [`Error::Unstorable`]. Each letter is a write of its own, so some may be queued already.
    /// Making the call again skips those.
    pub fn retry<'a, W: Workflow>(
        &self,
        letters: impl IntoIterator<Item = &'a Letter<W>>,
    ) -> Call<'static, usize, Recording> {
        self.settle(letters.into_iter().filter(|it| !it.passed), &Fate::Revive, EntryKind::Retried)
    }

    /// Removes dead letters, so that later messages go out, and returns how many that was.
    ///
    /// The timeline keeps each payload. It skips a letter that is not dead or has changed since it
    /// was read.
    ///
    /// # Errors
    ///
    /// Those of [`retry`](Self::retry).
    pub fn discard<'a, W: Workflow>(
        &self,
        letters: impl IntoIterator<Item = &'a Letter<W>>,
    ) -> Call<'static, usize, Recording> {
        self.settle(letters.into_iter(), &Fate::Discard, EntryKind::Discarded)
    }

    fn settle<'a, W: Workflow>(
        &self,
        letters: impl Iterator<Item = &'a Letter<W>>,
        fate: &Fate,
        kind: EntryKind,
    ) -> Call<'static, usize, Recording> {
        let change = |letter: &Letter<W>| {
            letter.change(fate.clone(), Some(letter.entry(kind, Note::default())))
        };
        let changes: Vec<_> = letters.filter(|it| it.dead_at.is_some()).map(change).collect();
        Call::writing(self, Recording::default(), |mut session, options| {
            Box::pin(async move {
                let (note, ()) = options.checked(W::GRAPH.name)?;
                let changes = changes.into_iter().map(|mut change| {
                    change.entries.iter_mut().for_each(|entry| entry.note = note.clone());
                    Arc::new(change)
                });
                let written = session.commit_all(changes.collect()).await;
                written.into_iter().map(|it| it.map(|it| usize::from(it.is_some()))).sum()
            })
        })
    }
}

impl<W: Workflow> Call<'_, Page<Letter<W>>, Paging<DeadLetters<W>>> {
    /// Only those of instances whose `#[scope]` field has this value.
    pub fn in_scope(self, scope: impl Display) -> Self {
        self.in_scopes([scope])
    }

    /// Only those of instances in any of these scopes, and so none if there are none.
    pub fn in_scopes(mut self, scopes: impl IntoIterator<Item = impl Display>) -> Self {
        self.options.filter.scopes = Scopes::only(scopes);
        self
    }
}

impl<W: Workflow> Letter<W> {
    /// The message as a value of today's declaration.
    ///
    /// # Errors
    ///
    /// Fails if the declaration no longer has such a message, or does not have it yet.
    pub fn message(&self) -> Result<W::Message, Fault> {
        tagged::decode((self.revision, &self.name, self.payload.get()), W::upgrade_message)
    }

    pub(crate) fn read(record: &mut Record) -> sqlx::Result<Self> {
        Ok(Self {
            instance: record.required::<Uuid>()?.into(),
            position: record.required()?,
            id: record.required()?,
            name: record.required()?,
            payload: record.required()?,
            revision: record.required()?,
            state: record.required()?,
            attempts: record.required()?,
            lease: record.required()?,
            queued: record.required()?,
            withdrawn: record.required()?,
            passed: record.required()?,
            created_at: record.required()?,
            due_at: record.optional()?,
            failing_since: record.optional()?,
            dead_at: record.optional()?,
            error: record.optional()?,
            trace: record.optional()?,
        })
    }

    pub(crate) fn settlement(&self, fate: Fate) -> Settlement {
        Settlement { position: self.position, lease: self.lease, queued: self.queued, fate }
    }

    /// A change that touches nothing but this message and the timeline, so it needs no read.
    pub(crate) fn change(&self, fate: Fate, entry: Option<NewEntry>) -> Change {
        Change {
            settlement: Some(self.settlement(fate)),
            entries: entry.into_iter().collect(),
            ..Change::new(W::GRAPH, self.instance.uuid(), Expect::Present)
        }
    }

    /// An entry about this message. One that ends it unsent keeps its payload.
    pub(crate) fn entry(&self, kind: EntryKind, note: Note) -> NewEntry {
        let ends = matches!(kind, EntryKind::Discarded | EntryKind::Withdrawn);
        NewEntry {
            message: Some(self.name.clone()),
            payload: ends.then(|| self.payload.get().to_owned()),
            ..NewEntry::new(kind, note)
        }
    }
}

impl<W: Workflow> Pager for DeadLetters<W> {
    type Item = Letter<W>;

    async fn page<'s>(
        Reader(session): Reader<'s, '_>,
        paging: &'s Paging<Self>,
    ) -> Result<Page<Letter<W>>, Error> {
        let scopes = &paging.filter.scopes;
        scopes.check(W::GRAPH)?;
        let start = paging.start(session.now().await?);
        let query = (scopes.confine(select::<W>(), SCOPE))
            .bind(" AND dead_at <= ", start.until)
            .bind(" AND (dead_at, message_id) > (", start.time)
            .bind(", ", start.id)
            .bind(") ORDER BY dead_at, message_id LIMIT ", paging.limit + 1);
        let mut items = query.fetch(session, Letter::read).await?;
        let next = paging.cut(&mut items, start, |it| (it.dead_at.unwrap_or(start.until), it.id));
        Ok(Page { items, next })
    }
}

// Deriving these would demand `Clone` of the workflow's type, which never has it.
impl<W> Clone for Letter<W> {
    fn clone(&self) -> Self {
        Self {
            name: self.name.clone(),
            payload: self.payload.clone(),
            state: self.state.clone(),
            error: self.error.clone(),
            trace: self.trace.clone(),
            ..*self
        }
    }
}

impl<W> Clone for DeadLetters<W> {
    fn clone(&self) -> Self {
        Self { scopes: self.scopes.clone(), workflow: PhantomData }
    }
}

fn select<W: Workflow>() -> Query<'static> {
    Query::default().sql(COLUMNS).bind(" WHERE workflow = ", W::GRAPH.name)
}
