//! A range of ids, which is how long jobs cut their work into statements.

use uuid::Uuid;

use crate::store::backend::Record;
use crate::store::query::Query;
use crate::store::{Error, Session};

/// The ids from `first` to `last`, both included.
#[derive(Debug, Clone, Copy)]
pub(super) struct Window {
    pub first: Uuid,
    pub last: Uuid,
}

impl Window {
    pub fn only(id: Uuid) -> Self {
        Self { first: id, last: id }
    }

    /// Where the next window starts, unless this one reaches the end.
    pub fn next(self) -> Option<Uuid> {
        self.last.as_u128().checked_add(1).map(Uuid::from_u128)
    }

    /// Selects a workflow's rows in the window. `select` ends with the table's name.
    pub fn select(self, select: &'static str, workflow: &'static str) -> Query<'static> {
        (Query::default().sql(select).bind(" WHERE workflow = ", workflow))
            .bind(" AND id >= ", self.first)
            .bind(" AND id <= ", self.last)
    }

    /// Like [`select`](Self::select), for a table with any number of rows to an instance: a page
    /// of them in the order of its primary key, starting at an id and a value of `column`.
    pub fn page(
        self,
        (select, column): (&'static str, &'static str),
        workflow: &'static str,
        start: Option<(Uuid, u64)>,
        limit: usize,
    ) -> Query<'static> {
        let (id, number) = start.unwrap_or((self.first, 0));
        // Given `=`, SQLite drops the workflow from the order, and then sorts all of an instance's
        // rows for each page instead of reading them from the index.
        (Query::default().sql(select).bind(" WHERE workflow BETWEEN ", workflow))
            .bind(" AND ", workflow)
            .sql(" AND (id, workflow, ")
            .sql(column)
            .bind(") >= (", id)
            .bind(", ", workflow)
            .bind(", ", number)
            .bind(") AND id <= ", self.last)
            .sql(" ORDER BY id, workflow, ")
            .sql(column)
            .bind(" LIMIT ", limit)
    }
}

impl Session<'_> {
    /// The window from `first` that holds `size` instances, or all that are left.
    ///
    /// It counts those of every workflow. A statement that looked until it had found enough of one
    /// could read a whole table, and run into the timeout.
    pub(super) async fn window(&mut self, first: Uuid, size: usize) -> Result<Window, Error> {
        let query = (Query::default()
            .bind("SELECT id FROM statewise_instances WHERE id >= ", first))
        .bind(" ORDER BY id LIMIT 1 OFFSET ", size - 1);
        let last = query.fetch(self, Record::required).await?.pop();
        Ok(Window { first, last: last.unwrap_or(Uuid::max()) })
    }
}
