//! One call's way to the database: through the pool or the caller's connection, up to a deadline.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use sqlx::{SqlSafeStr, SqlStr};
use tokio::time::{Instant, sleep_until, timeout_at};
use uuid::Uuid;

use super::backend::{Dialect, Failure, Link, Lookup, Record, Sql, Trouble, Value, sql};
use super::lanes::Reply;
use super::request::{Request, Rows};
use super::{Error, Store};
use crate::decision::{Entry, Snapshot};

/// The most lookups that one request asks for.
const LOOKUPS: usize = 256;

pub(crate) struct Session<'c> {
    pub store: Store,
    /// The caller's own connection. Nothing is retried on it: a failure there ends a transaction.
    link: Option<&'c mut dyn Link>,
    /// No statement starts after this, which leaves the last one time to answer.
    pub deadline: Instant,
    pause: Duration,
}

impl<'c> Session<'c> {
    pub async fn open(store: Store) -> Result<Self, Error> {
        let mut session = Self::unchecked(store, None);
        session.check().await?;
        Ok(session)
    }

    pub fn unchecked(store: Store, link: Option<&'c mut dyn Link>) -> Self {
        let mut session = Self { store, link, deadline: Instant::now(), pause: Duration::ZERO };
        session.restart();
        session
    }

    /// Makes sure that the connection and the tables are ones that this store can use.
    pub async fn check(&mut self) -> Result<(), Error> {
        if self.link.as_ref().is_some_and(|link| link.dialect() != self.store.dialect()) {
            return Err(Error::WrongDatabase);
        }
        self.check_format().await
    }

    /// Starts the timeout anew, for the next step of a long job.
    pub fn restart(&mut self) {
        let shared = &self.store.shared;
        self.deadline = Instant::now() + shared.timeout.saturating_sub(shared.patience);
        self.pause = Duration::ZERO;
    }

    pub fn is_within(&self) -> bool {
        self.link.is_some()
    }

    /// In the caller's SQLite transaction, takes the write lock before anything is read.
    pub async fn intend_to_write(&mut self) -> Result<(), Error> {
        let dialects = (self.link.as_ref().map(|link| link.dialect()), self.store.dialect());
        if dialects == (Some(Dialect::Sqlite), Dialect::Sqlite) {
            self.query_text(include_str!("sqlite/lock.sql"), &[]).await?;
        }
        Ok(())
    }

    /// The store's clock.
    pub async fn now(&mut self) -> Result<Timestamp, Error> {
        match self.store.clock() {
            Some(clock) => Ok(clock.now()),
            None => self.real_now().await,
        }
    }

    /// The database's clock, even if the store has a manual one.
    pub async fn real_now(&mut self) -> Result<Timestamp, Error> {
        Ok(self.one(&sql!("now"), &[Value::Now(None)]).await?.required()?)
    }

    /// An instance, and what became of the event with this key.
    pub async fn read(
        &mut self,
        workflow: &'static str,
        id: Uuid,
        key: Option<&str>,
    ) -> Result<Option<Snapshot>, Error> {
        let key = key.map(str::to_owned);
        let lookup = Lookup { workflow, id: Some(id), key, ..Lookup::default() };
        let row = self.request(&Request::Read([lookup].into())).await?.pop();
        Ok(row.map(|(_, mut record)| record.snapshot(workflow)).transpose()?)
    }

    /// Instances, in the order of the ids.
    pub async fn read_many(
        &mut self,
        workflow: &'static str,
        ids: &[Uuid],
    ) -> Result<Vec<Option<Snapshot>>, Error> {
        let lookup = |&id| Lookup { workflow, id: Some(id), ..Lookup::default() };
        self.look_up(Request::Read, ids, lookup, |record| record.snapshot(workflow)).await
    }

    /// Entries of one instance, in the order of the sequence numbers.
    pub async fn entries(
        &mut self,
        workflow: &'static str,
        id: Uuid,
        sequences: &[u64],
    ) -> Result<Vec<Option<Entry>>, Error> {
        let base = Lookup { workflow, id: Some(id), ..Lookup::default() };
        let lookup = |&sequence| Lookup { sequence: Some(sequence), ..base.clone() };
        self.look_up(Request::Entries, sequences, lookup, Record::entry).await
    }

    /// One answer, or none, for each of the items.
    pub async fn look_up<'i, I, T>(
        &mut self,
        request: fn(Arc<[Lookup]>) -> Request,
        items: &'i [I],
        lookup: impl Fn(&'i I) -> Lookup,
        read: impl Fn(&mut Record) -> sqlx::Result<T>,
    ) -> Result<Vec<Option<T>>, Error> {
        let mut answers = Vec::with_capacity(items.len());
        for chunk in items.chunks(LOOKUPS) {
            let start = answers.len();
            answers.resize_with(start + chunk.len(), || None);
            let request = request(chunk.iter().map(&lookup).collect());
            for (index, mut record) in self.request(&request).await? {
                answers[start + index] = Some(read(&mut record)?);
            }
        }
        Ok(answers)
    }

    /// Runs a request that is safe to repeat, and repeats it while the trouble may pass.
    pub async fn request(&mut self, request: &Request) -> Result<Rows, Error> {
        let (mut alone, mut last) = (false, None);
        loop {
            match self.send(request, alone).await {
                Reply::Rows(rows) => return Ok(rows),
                Reply::FailedTogether => alone = true,
                Reply::Expired => return Err(self.timeout(last)),
                Reply::Failed(failure) | Reply::Unsent(failure) => {
                    self.endure(&failure).await?;
                    last = Some(failure);
                }
            }
        }
    }

    /// Runs a request once.
    pub async fn send(&mut self, request: &Request, alone: bool) -> Reply {
        let (shared, end) = (&self.store.shared, self.end());
        let Some(link) = &mut self.link else {
            // A lone caller stays on one connection, whose cache is warm.
            let writer = request.writes() || shared.writes.is_idle();
            let lanes = if writer { &shared.writes } else { &shared.reads };
            return lanes.submit(request.clone(), alone, self.deadline).await;
        };
        let run = Request::run(std::slice::from_ref(request), *link, shared.clock.as_ref(), true);
        match timeout_at(end, run).await {
            Ok(Ok(mut rows)) => Reply::Rows(rows.pop().unwrap_or_default()),
            Ok(Err(failure)) => Reply::Failed(failure),
            Err(_) => Reply::Failed(Failure::silence()),
        }
    }

    /// Runs a statement that is safe to repeat on a connection of its own, since it may be slow.
    pub async fn query(&mut self, sql: &Sql, values: &[Value<'_>]) -> Result<Vec<Record>, Error> {
        self.query_text(sql.text(self.store.dialect()), values).await
    }

    /// The same for a statement that is written for this database.
    pub async fn query_text(
        &mut self,
        sql: impl SqlSafeStr,
        values: &[Value<'_>],
    ) -> Result<Vec<Record>, Error> {
        let sql = sql.into_sql_str();
        loop {
            match self.query_once(sql.clone(), values).await? {
                Ok(records) => return Ok(records),
                Err(failure) => self.endure(&failure).await?,
            }
        }
    }

    /// The row of a statement that returns exactly one.
    pub async fn one(&mut self, sql: &Sql, values: &[Value<'_>]) -> Result<Record, Error> {
        Ok(self.query(sql, values).await?.pop().ok_or(sqlx::Error::RowNotFound)?)
    }

    async fn query_once(
        &mut self,
        sql: SqlStr,
        values: &[Value<'_>],
    ) -> Result<Result<Vec<Record>, Failure>, Error> {
        let end = self.end();
        let silence = |_| Err(Failure::silence());
        if let Some(link) = &mut self.link {
            return Ok(timeout_at(end, link.fetch(sql, values)).await.unwrap_or_else(silence));
        }
        let acquired = timeout_at(self.deadline, self.store.shared.pool.acquire()).await;
        let mut connection = match acquired.map_err(|_| self.timeout(None))? {
            Ok(connection) => connection,
            Err(failure) => return Ok(Err(failure)),
        };
        let fetch = connection.link().0.fetch(sql, values);
        let result = timeout_at(end, fetch).await.unwrap_or_else(silence);
        if result.as_ref().is_err_and(|failure| failure.trouble == Trouble::Disconnected) {
            connection.abandon();
        }
        Ok(result)
    }

    /// Waits out a failure that may pass, and reports any other.
    pub async fn endure(&mut self, failure: &Failure) -> Result<(), Error> {
        if self.is_within() || !failure.is_transient() {
            return Err(failure.clone().into());
        }
        self.pause().await.map_err(|_| self.timeout(Some(failure.clone())))
    }

    /// Waits a little longer each time, holding no connection. The first time it does not wait.
    pub async fn pause(&mut self) -> Result<(), Error> {
        let until = Instant::now() + self.pause.mul_f32(0.5 + fastrand::f32());
        if until >= self.deadline {
            return Err(self.timeout(None));
        }
        if !self.pause.is_zero() {
            sleep_until(until).await;
        }
        self.pause = (self.pause * 2).clamp(Duration::from_millis(1), Duration::from_millis(100));
        Ok(())
    }

    pub fn timeout(&self, last: Option<Failure>) -> Error {
        match last {
            Some(Failure { trouble: Trouble::Disconnected, source })
                if !matches!(*source, sqlx::Error::PoolTimedOut) =>
            {
                Error::Unavailable(source)
            }
            _ => Error::Timeout {
                after: self.store.shared.timeout,
                source: last.map(|it| it.source),
            },
        }
    }

    fn end(&self) -> Instant {
        self.deadline + self.store.shared.patience
    }
}
