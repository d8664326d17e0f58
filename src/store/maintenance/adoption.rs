//! Importing the records of an existing table, in their present states.

use std::fmt;
use std::sync::Arc;

use uuid::Uuid;

use super::Legacy;
use crate::decision::{Change, Entry, EntryKind, Note, Recorder, Snapshot};
use crate::machine::{Fault, Unstorable, Workflow, json};
use crate::store::backend::{Lookup, Record};
use crate::store::request::Request;
use crate::store::{Call, Error, Recording, Session, Store};

/// How many records are checked and written before the next ones are looked at.
const BATCH: usize = 1000;

/// How often a record is tried that loses for no reason to be found afterwards.
const ROUNDS: u32 = 3;

/// What [`Store::adopt`] did. It prints as a summary, and a line for each refused record.
#[derive(Debug, Clone, Default)]
#[must_use = "some records may have been refused"]
#[non_exhaustive]
pub struct Adoption {
    /// How many records this call imported.
    pub adopted: usize,
    /// How many had been imported before. They are left as they now are.
    pub existing: usize,
    /// The others, in their order.
    pub refused: Vec<(Legacy, Unadoptable)>,
}

/// Why a record was not adopted.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unadoptable {
    /// Its status matches no state.
    #[error("its status is none of {}", known.join(", "))]
    UnknownState {
        /// The declared names.
        known: Vec<&'static str>,
    },
    /// It has a value for which its state, or the data, has no field.
    #[error("there is no field for the value at `{path}`")]
    Surplus {
        /// Where the value is.
        path: String,
    },
    /// It lacks a field, has a malformed one, or breaks an invariant.
    #[error(transparent)]
    Invalid(Fault),
    /// It would not load again equal, or is past a limit.
    #[error(transparent)]
    Unstorable(#[from] Unstorable),
    /// Another instance has one of its references.
    #[error("{owner} already has {field} {value:?}")]
    ReferenceTaken {
        /// The name of the reference field.
        field: &'static str,
        /// The value.
        value: String,
        /// The id of the instance that has it.
        owner: Uuid,
    },
    /// An instance that was not adopted has its id.
    #[error("an instance that was not adopted has its id")]
    IdTaken,
    /// It has changed since it was adopted, or two records have its id.
    #[error("its id was adopted before, with another status or other data")]
    Changed,
}

impl Store {
    /// Imports records in their present states, with their own ids and times.
    ///
    /// Each passes the checks of [`from_row`](crate::Instance::from_row). No entry hook runs, so no
    /// message is sent. Its references find it, its deadline counts from when it entered its
    /// state, and its history starts with an `adopted` entry.
    ///
    /// Adopting a record again changes nothing, so an import can be repeated or resumed. Give a
    /// large table a page at a time.
    ///
    /// # Errors
    ///
    /// The call fails only if the database does. Some records may then be in already.
    pub fn adopt<W: Workflow>(
        &self,
        records: impl IntoIterator<Item = Legacy>,
    ) -> Call<'static, Adoption, Recording> {
        let records: Vec<_> = records.into_iter().collect();
        Call::writing(self, Recording::default(), |mut session, options| {
            Box::pin(async move {
                let (note, ()) = options.checked(W::GRAPH.name)?;
                let mut adoption = Adoption::default();
                for batch in records.chunks(BATCH) {
                    let results = adopt::<W>(&mut session, batch, &note).await?;
                    for (record, result) in batch.iter().zip(results) {
                        match result {
                            Ok(Entered::Now) => adoption.adopted += 1,
                            Ok(Entered::Before) => adoption.existing += 1,
                            Err(cause) => adoption.refused.push((record.clone(), cause)),
                        }
                    }
                }
                Ok(adoption)
            })
        })
    }
}

enum Entered {
    Now,
    Before,
}

/// A record that has passed its checks.
struct Candidate<W> {
    index: usize,
    instance: W,
    change: Arc<Change>,
}

async fn adopt<W: Workflow>(
    session: &mut Session<'_>,
    records: &[Legacy],
    note: &Note,
) -> Result<Vec<Result<Entered, Unadoptable>>, Error> {
    session.restart();
    let now = session.now().await?;
    let mut pending = Vec::new();
    let mut check = |(index, record): (usize, &Legacy)| {
        let instance = record.rehydrate::<W>()?;
        let change = Arc::new(Recorder::adopt(&instance, note.clone(), record.times(now)?)?);
        pending.push(Candidate { index, instance, change });
        Ok(Entered::Now)
    };
    let mut results: Vec<_> = records.iter().enumerate().map(&mut check).collect();
    let mut rounds = 0..ROUNDS;
    while let Some(next) = pending.first() {
        rounds.next().ok_or(Error::Conflict { workflow: W::GRAPH.name, id: next.change.id })?;
        let written =
            session.commit_all(pending.iter().map(|it| it.change.clone()).collect()).await;
        let mut lost = Vec::new();
        for (candidate, written) in pending.drain(..).zip(written) {
            lost.extend(written?.is_none().then_some(candidate));
        }
        session.restart();
        let first = |it: &Candidate<W>| Lookup {
            workflow: W::GRAPH.name,
            id: Some(it.change.id),
            sequence: Some(1),
            ..Lookup::default()
        };
        let firsts = session.look_up(Request::Entries, &lost, first, Record::entry).await?;
        let ids: Vec<_> = lost.iter().map(|it| it.change.id).collect();
        let stored = session.read_many(W::GRAPH.name, &ids).await?;
        for (candidate, (first, stored)) in lost.into_iter().zip(firsts.into_iter().zip(stored)) {
            match candidate.explain_loss(session, first, stored).await? {
                Some(result) => results[candidate.index] = result,
                // Whatever was in its way has just been purged.
                None => pending.push(candidate),
            }
        }
    }
    Ok(results)
}

impl<W: Workflow> Candidate<W> {
    /// `first` is the first entry that is stored under the record's id.
    async fn explain_loss(
        &self,
        session: &mut Session<'_>,
        first: Option<Entry>,
        stored: Option<Snapshot>,
    ) -> Result<Option<Result<Entered, Unadoptable>>, Error> {
        session.restart();
        let cause = match first {
            Some(first) if first.kind != EntryKind::Adopted => Unadoptable::IdTaken,
            Some(first) if self.differs_from(&first) => Unadoptable::Changed,
            Some(_) if stored.is_some_and(|it| self.has_other_fields(&it)) => Unadoptable::Changed,
            Some(_) => return Ok(Some(Ok(Entered::Before))),
            None => match session.explain_save(&self.change).await? {
                Error::ReferenceTaken { field, value, owner, .. } => {
                    Unadoptable::ReferenceTaken { field, value, owner }
                }
                _ if session.read(W::GRAPH.name, self.change.id, None).await?.is_some() => {
                    Unadoptable::IdTaken
                }
                _ => return Ok(None),
            },
        };
        Ok(Some(Err(cause)))
    }

    /// What another revision adopted has another shape, so it cannot be compared.
    fn differs_from(&self, adopted: &Entry) -> bool {
        let (body, state) = self.instance.view();
        let data = adopted.payload.as_ref().and_then(|it| json::decode("data", it.get()).ok());
        adopted.revision == W::GRAPH.revision
            && !(W::GRAPH.state_index(&adopted.to) == Some(state.index())
                && data.is_some_and(|data| W::same_data(&data, body.data())))
    }

    /// The entry has the data alone, so a state's fields can be compared only until it moves on.
    fn has_other_fields(&self, Snapshot { row, .. }: &Snapshot) -> bool {
        let fields = |text| json::decode::<serde_json::Value>("state", text).ok();
        self.change.row.as_ref().is_some_and(|new| {
            (new.row.version, new.row.revision) == (row.version, row.revision)
                && new.row.state == row.state
                && fields(&new.row.state_data) != fields(&row.state_data)
        })
    }
}

impl From<Fault> for Unadoptable {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::UnknownField { path } => Self::Surplus { path },
            other => Self::Invalid(other),
        }
    }
}

impl fmt::Display for Adoption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { adopted, existing, refused } = self;
        write!(f, "{adopted} adopted, {existing} there already, {} refused", refused.len())?;
        (refused.iter())
            .try_for_each(|(it, cause)| write!(f, "\n  {} {:?}: {cause}", it.id(), it.status()))
    }
}
