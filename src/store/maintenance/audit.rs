//! Proving that every instance took a legal path to where it is.

use futures_util::future::BoxFuture;
use uuid::Uuid;

use super::sweep::{Batch, Job};
use super::trail::{Mark, Rules, Trail};
use super::window::Window;
use super::{Discrepancy, Report, Standing, Sweep};
use crate::machine::Workflow;
use crate::store::backend::Record;
use crate::store::query::Query;
use crate::store::{Call, Error, Session, Store};

/// How many entries a batch reads, for each instance that it may have.
const ENTRIES: usize = 8;

const ROWS: &str = "SELECT id, (SELECT h.sequence FROM statewise_history h \
    WHERE h.id = i.id AND h.workflow = i.workflow LIMIT 1) IS NOT NULL FROM statewise_instances i";

/// Each entry comes with its row, because only what one statement reads is sure to agree.
const MARKS: &str = "SELECT h.*, i.state, i.version, i.sequence FROM (\
    SELECT id, token, revision, kind, from_state, event, to_state, version, sequence \
    FROM statewise_history";

impl Store {
    /// Proves of every instance of a workflow, or else reports, that:
    ///
    /// - its entries and versions have no gaps,
    /// - each entry was a step of the revision that wrote it,
    /// - each starts where the one before it ended, and
    /// - the last agrees with the row.
    ///
    /// It writes and locks nothing, and live traffic causes no false alarm. Its memory depends on
    /// neither the number of instances nor the length of a history.
    ///
    /// # Errors
    ///
    /// The call fails only if the database does.
    pub fn audit<W: Workflow>(&self) -> Call<'static, Report<Discrepancy>, Sweep<Discrepancy>> {
        let workflow = W::GRAPH.name;
        let audit = Audit { workflow, rules: Rules::default(), next: None, trail: None };
        Call::sweeping(self, workflow, audit)
    }
}

struct Audit {
    workflow: &'static str,
    rules: Rules,
    /// The entry that the window's next batch starts with.
    next: Option<Mark>,
    /// The entries before that one, if its instance has any.
    trail: Option<Trail>,
}

impl Job for Audit {
    type Cause = Discrepancy;

    fn writes(&self) -> bool {
        false
    }

    fn step<'a>(
        &'a mut self,
        session: &'a mut Session<'_>,
        window: Window,
        size: usize,
    ) -> BoxFuture<'a, Result<Batch<Discrepancy>, Error>> {
        Box::pin(async move {
            let mut batch = Batch::new();
            if self.next.is_none() {
                let query = window.select(ROWS, self.workflow).sql(" ORDER BY id");
                let rows: Vec<(Uuid, bool)> =
                    query.fetch(session, |it| Ok((it.required()?, it.required()?))).await?;
                batch.seen = rows.len();
                for (id, _) in rows.into_iter().filter(|&(_, has_history)| !has_history) {
                    batch.report(id, Discrepancy::NoHistory);
                }
            }
            let limit = size * ENTRIES;
            let page = self.read(session, window, limit + 1).await?;
            // A declaration is stored before its first entry, which may be newer than our rules.
            if !page.iter().all(|(mark, _)| self.rules.allow(mark)) {
                self.rules = rules(session, self.workflow).await?;
            }
            self.follow(page, limit, &mut batch);
            batch.more = self.next.is_some();
            Ok(batch)
        })
    }
}

impl Audit {
    async fn read(
        &self,
        session: &mut Session<'_>,
        window: Window,
        limit: usize,
    ) -> Result<Vec<(Mark, Option<Standing>)>, Error> {
        let start = self.next.as_ref().map(|mark| (mark.id, mark.after.sequence));
        (window.page((MARKS, "sequence"), self.workflow, start, limit))
            .bind(
                ") h LEFT JOIN statewise_instances i ON i.id = h.id AND i.workflow = ",
                self.workflow,
            )
            .bind(" AND i.id >= ", window.first)
            .bind(" AND i.id <= ", window.last)
            .sql(" ORDER BY h.id, h.sequence")
            .fetch(session, mark)
            .await
    }

    /// Follows a page. An entry past the limit only tells whether the one before it was the last
    /// of its instance, and starts the next page.
    fn follow(
        &mut self,
        mut page: Vec<(Mark, Option<Standing>)>,
        limit: usize,
        batch: &mut Batch<Discrepancy>,
    ) {
        let expected = self.next.take();
        self.next = page.drain(limit.min(page.len())..).next().map(|(mark, _)| mark);
        if let Some(expected) = expected.filter(|_| self.trail.is_some())
            && page.first().is_none_or(|(it, _)| (it.id, it.token) != (expected.id, expected.token))
        {
            // The instance was purged between two pages, and its id may be in use again.
            self.trail = None;
            self.next = Some(Mark { after: Standing::default(), ..expected });
            return;
        }
        let mut page = page.into_iter().peekable();
        while let Some((mark, row)) = page.next() {
            let mut trail = self.trail.take().unwrap_or_default();
            let mut found = trail.follow(&mark, &self.rules);
            let next = page.peek().map(|(next, _)| next).or(self.next.as_ref());
            if next.is_some_and(|next| next.id == mark.id) {
                self.trail = Some(trail);
            } else {
                found.extend(trail.end(row));
            }
            for discrepancy in found {
                batch.report(mark.id, discrepancy);
            }
        }
    }
}

async fn rules(session: &mut Session<'_>, workflow: &'static str) -> Result<Rules, Error> {
    let select = "SELECT revision, transitions FROM statewise_declarations WHERE workflow = ";
    let read = |record: &mut Record| Ok((record.required()?, record.json()?));
    let mut rules = Rules::default();
    for (revision, steps) in Query::default().bind(select, workflow).fetch(session, read).await? {
        rules.add(revision, steps.unwrap_or_default());
    }
    Ok(rules)
}

fn mark(record: &mut Record) -> sqlx::Result<(Mark, Option<Standing>)> {
    let standing = |state, record: &mut Record| {
        Ok::<_, sqlx::Error>(Standing {
            state,
            version: record.required()?,
            sequence: record.required()?,
        })
    };
    let mark = Mark {
        id: record.required()?,
        token: record.required()?,
        revision: record.required()?,
        kind: record.required()?,
        from: record.optional()?,
        event: record.optional()?,
        after: standing(record.required()?, record)?,
    };
    let state = record.optional()?;
    Ok((mark, state.map(|state| standing(state, record)).transpose()?))
}
