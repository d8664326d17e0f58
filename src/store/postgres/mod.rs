//! PostgreSQL: connecting, binding and error codes.

mod binding;

use std::time::Duration;

use futures_util::future::BoxFuture;
use sqlx::pool::PoolConnection;
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{ConnectOptions, Executor, PgConnection, PgPool, Postgres, SqlStr, Transaction};

use super::backend::{
    Borrowed, Connection, Dialect, Failure, Link, Pool, Pooled, Record, Trouble, Value,
};

/// How long an idle connection has to answer before it is replaced.
const PING: Duration = Duration::from_secs(2);

pub(super) async fn connect(url: &str) -> Result<PgPool, Failure> {
    let options: PgConnectOptions = url.parse().map_err(failure)?;
    // A pool would keep trying a server that is down, and then report only its own timeout.
    let probe = options.connect().await.map_err(failure)?;
    sqlx::Connection::close(probe).await.map_err(failure)?;
    // After a failover the old connections may never answer. With sqlx's own ping, which has no
    // limit, each of them would hold up every call for the whole of the pool's timeout.
    let pool = PgPoolOptions::new().test_before_acquire(false).before_acquire(|connection, _| {
        Box::pin(async {
            let ping = tokio::time::timeout(PING, sqlx::Connection::ping(connection));
            ping.await.map_err(std::io::Error::from)?.map(|()| true)
        })
    });
    Ok(pool.connect_lazy_with(options))
}

/// Errors are sorted by SQLSTATE, since their text is translated.
fn failure(error: sqlx::Error) -> Failure {
    Failure::new(error, |code, _| match code {
        // serialization_failure, deadlock_detected, lock_not_available
        "40001" | "40P01" | "55P03" => Trouble::Contention,
        "23505" => Trouble::Taken,
        // undefined_table, undefined_function, undefined_object
        "42P01" | "42883" | "42704" => Trouble::NotMigrated,
        // statement_completion_unknown, too_many_connections
        "40003" | "53300" => Trouble::Disconnected,
        // The server is starting or stopping, or has ended the session.
        _ if code.starts_with("08") || code.starts_with("57P") => Trouble::Disconnected,
        _ => Trouble::Other,
    })
}

impl Pool for PgPool {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn max_connections(&self) -> u32 {
        self.options().get_max_connections()
    }

    fn has_spare(&self) -> bool {
        !self.is_closed() && (self.num_idle() > 0 || self.size() < self.max_connections())
    }

    fn acquire(&self) -> BoxFuture<'static, Result<Box<dyn Pooled>, Failure>> {
        let connection = PgPool::acquire(self);
        Box::pin(async { Ok(Box::new(connection.await.map_err(failure)?) as Box<dyn Pooled>) })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(PgPool::close(self))
    }
}

impl Pooled for PoolConnection<Postgres> {
    fn abandon(self: Box<Self>) {
        drop(self.detach());
    }
}

impl Link for PgConnection {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn fetch<'a>(
        &'a mut self,
        sql: SqlStr,
        values: &[Value<'_>],
    ) -> BoxFuture<'a, Result<Vec<Record>, Failure>> {
        let arguments = binding::arguments(values);
        Box::pin(async move {
            let arguments = arguments.map_err(|error| failure(sqlx::Error::Encode(error)))?;
            let rows = sqlx::query_with(sql, arguments).fetch_all(self).await;
            Ok(rows.map_err(failure)?.into_iter().map(Record::new).collect())
        })
    }

    fn script(&mut self, sql: &'static str) -> BoxFuture<'_, Result<(), Failure>> {
        Box::pin(async move { self.execute(sqlx::raw_sql(sql)).await.map(drop).map_err(failure) })
    }
}

impl Connection for PgConnection {
    fn link(&mut self) -> Borrowed<'_> {
        Borrowed(self)
    }
}

impl Connection for PoolConnection<Postgres> {
    fn link(&mut self) -> Borrowed<'_> {
        Borrowed(&mut **self)
    }
}

impl Connection for Transaction<'_, Postgres> {
    fn link(&mut self) -> Borrowed<'_> {
        Borrowed(&mut **self)
    }
}
