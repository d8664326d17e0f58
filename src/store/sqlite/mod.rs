//! SQLite: connecting, binding and error codes.

mod binding;

use futures_util::future::BoxFuture;
use sqlx::pool::PoolConnection;
use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{ConnectOptions, Executor, SqlStr, Sqlite, SqliteConnection, SqlitePool, Transaction};

use super::backend::{
    Borrowed, Connection, Dialect, Failure, Link, Pool, Pooled, Record, Trouble, Value,
};

pub(super) async fn connect(url: &str) -> Result<SqlitePool, Failure> {
    let options: SqliteConnectOptions = url.parse().map_err(failure)?;
    let options = options.create_if_missing(true).synchronous(SqliteSynchronous::Full);
    // SQLite does not say which file it cannot open.
    let mut first = options.connect().await.map_err(|error| {
        let path = options.get_filename().display();
        failure(sqlx::Error::Configuration(format!("cannot open {path}: {error}").into()))
    })?;
    let file: String = sqlx::query_scalar("SELECT file FROM pragma_database_list WHERE seq = 0")
        .fetch_one(&mut first)
        .await
        .map_err(failure)?;
    if !file.is_empty() {
        sqlx::Connection::close(first).await.map_err(failure)?;
        return Ok(SqlitePoolOptions::new().connect_lazy_with(options));
    }
    // A database in memory vanishes with its last connection, so the pool owns one that it never
    // lends. Connections to it lock whole tables against each other, so one is lent at a time.
    let keeper = std::sync::Mutex::new(first);
    let pool = SqlitePoolOptions::new().max_connections(1).after_connect(move |_, _| {
        let _ = &keeper;
        Box::pin(async { Ok(()) })
    });
    Ok(pool.connect_lazy_with(options))
}

fn failure(error: sqlx::Error) -> Failure {
    // The low byte of an extended result code is the primary one.
    Failure::new(error, |code, message| match code.parse::<u32>().map(|code| code & 0xff) {
        // SQLITE_BUSY, SQLITE_LOCKED, SQLITE_PROTOCOL
        Ok(5 | 6 | 15) => Trouble::Contention,
        // SQLITE_IOERR: a commit that could not be synced may yet be in the log.
        Ok(10) => Trouble::Disconnected,
        // SQLite has no code for this, and does not translate its messages.
        _ if message.starts_with("no such table") && message.contains("statewise_") => {
            Trouble::NotMigrated
        }
        _ => Trouble::Other,
    })
}

impl Pool for SqlitePool {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn max_connections(&self) -> u32 {
        self.options().get_max_connections()
    }

    fn has_spare(&self) -> bool {
        !self.is_closed() && (self.num_idle() > 0 || self.size() < self.max_connections())
    }

    fn acquire(&self) -> BoxFuture<'static, Result<Box<dyn Pooled>, Failure>> {
        let connection = SqlitePool::acquire(self);
        Box::pin(async { Ok(Box::new(connection.await.map_err(failure)?) as Box<dyn Pooled>) })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(SqlitePool::close(self))
    }
}

impl Pooled for PoolConnection<Sqlite> {
    // A statement always ends here, so the connection is still good. It may also be the only one
    // that keeps the application's in-memory database alive.
    fn abandon(self: Box<Self>) {}
}

impl Link for SqliteConnection {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn fetch<'a>(
        &'a mut self,
        sql: SqlStr,
        values: &[Value<'_>],
    ) -> BoxFuture<'a, Result<Vec<Record>, Failure>> {
        let bound = binding::bind(sql, values);
        Box::pin(async move {
            let (sql, arguments) = bound.map_err(|error| failure(sqlx::Error::Encode(error)))?;
            let rows = sqlx::query_with(sql, arguments).fetch_all(self).await;
            Ok(rows.map_err(failure)?.into_iter().map(Record::new).collect())
        })
    }

    fn script(&mut self, sql: &'static str) -> BoxFuture<'_, Result<(), Failure>> {
        Box::pin(async move { self.execute(sqlx::raw_sql(sql)).await.map(drop).map_err(failure) })
    }
}

impl Connection for SqliteConnection {
    fn link(&mut self) -> Borrowed<'_> {
        Borrowed(self)
    }
}

impl Connection for PoolConnection<Sqlite> {
    fn link(&mut self) -> Borrowed<'_> {
        Borrowed(&mut **self)
    }
}

impl Connection for Transaction<'_, Sqlite> {
    fn link(&mut self) -> Borrowed<'_> {
        Borrowed(&mut **self)
    }
}
