//! Rewriting every outdated row, so that old upgrade functions and aliases can go.

use std::marker::PhantomData;

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use uuid::Uuid;

use super::report::Cause;
use super::sweep::{Batch, Job};
use super::window::Window;
use super::{Report, Sweep};
use crate::decision::Decision;
use crate::machine::Workflow;
use crate::store::backend::Record;
use crate::store::{Call, Error, Session, Store};

/// How many instances are upgraded at a time. Live calls share their statements.
const IN_FLIGHT: usize = 128;

impl Store {
    /// Rewrites each row of an earlier revision, or with a former name of its state.
    ///
    /// Each gets an `upgraded` entry, and keeps its version, times, hold, deferred events and
    /// messages. A race with a live call is decided again on the fresh row, though a value loaded
    /// before the upgrade must be loaded again before it can be saved. To resume after an
    /// interruption, make the call again: rows that are up to date are not even loaded.
    ///
    /// # Errors
    ///
    /// The call fails only if the database does. A row that does not load, or whose upgrade cannot
    /// be stored, is left as it is and reported with its error.
    pub fn upgrade<W: Workflow>(&self) -> Call<'static, Report<Error>, Sweep<Error>> {
        Call::sweeping(self, W::GRAPH.name, Upgrade::<W>(PhantomData))
    }
}

struct Upgrade<W>(PhantomData<W>);

impl<W: Workflow> Job for Upgrade<W> {
    type Cause = Error;

    fn writes(&self) -> bool {
        true
    }

    fn step<'a>(
        &'a mut self,
        session: &'a mut Session<'_>,
        window: Window,
        _: usize,
    ) -> BoxFuture<'a, Result<Batch<Error>, Error>> {
        Box::pin(async move {
            let query =
                window.select("SELECT id, revision, state FROM statewise_instances", W::GRAPH.name);
            let rows = query.sql(" ORDER BY id").fetch(session, id_if_outdated::<W>).await?;
            let mut batch = Batch { seen: rows.len(), ..Batch::new() };
            for (id, result) in upgrade_all::<W>(session, rows.into_iter().flatten()).await {
                match result {
                    Ok(written) => batch.changed += usize::from(written),
                    // It has just been purged.
                    Err(Error::NotFound { .. }) => {}
                    Err(error) if heading(&error).is_some() => batch.report(id, error),
                    Err(error) => return Err(error),
                }
            }
            Ok(batch)
        })
    }
}

impl Cause for Error {
    fn heading(&self) -> String {
        heading(self).unwrap_or_else(|| self.to_string())
    }
}

/// The heading of an error that is about one instance and not about the database.
fn heading(error: &Error) -> Option<String> {
    match error {
        Error::Unloadable(error) | Error::NeedsNewerCode(error) => Some(error.fault.heading()),
        Error::Unstorable { cause, .. } => Some(format!("`{}` cannot be stored", cause.path)),
        Error::ReferenceTaken { field, .. } => Some(format!("another instance has its {field}")),
        _ => None,
    }
}

fn id_if_outdated<W: Workflow>(record: &mut Record) -> sqlx::Result<Option<Uuid>> {
    let (id, revision, state): (_, u32, String) =
        (record.required()?, record.required()?, record.required()?);
    let is_current =
        revision == W::GRAPH.revision && W::GRAPH.states.iter().any(|it| it.variant.name == state);
    Ok((!is_current).then_some(id))
}

async fn upgrade_all<W: Workflow>(
    session: &mut Session<'_>,
    ids: impl Iterator<Item = Uuid>,
) -> Vec<(Uuid, Result<bool, Error>)> {
    if session.is_within() {
        let mut results = Vec::new();
        for id in ids {
            session.restart();
            results.push((id, upgrade::<W>(session, id).await));
        }
        return results;
    }
    let store = session.store.clone();
    let upgrade = move |id| {
        let store = store.clone();
        async move { (id, upgrade::<W>(&mut Session::unchecked(store, None), id).await) }
    };
    stream::iter(ids).map(upgrade).buffered(IN_FLIGHT).collect().await
}

/// Returns `false` if someone else got there first.
async fn upgrade<W: Workflow>(session: &mut Session<'_>, id: Uuid) -> Result<bool, Error> {
    let decided = session.decide((W::GRAPH.name, id), None, |snapshot, recalled| {
        let (_, mut change) = Decision::<W>::open(snapshot, recalled)?.upgrade()?.finish();
        let rewrites = change.row.is_some();
        if rewrites && !change.is_held() {
            // The new revision may have a transition for an event that the old one deferred.
            change.revise(|review, _| review.deferred_due = !review.deferred.is_empty());
        }
        Ok((rewrites, change))
    });
    Ok(decided.await?.0)
}
