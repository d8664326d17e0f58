//! A fresh, real database for each test.

use std::time::Duration;

use sqlx::pool::PoolOptions;
use sqlx::{AssertSqlSafe, Executor, PgConnection, Postgres, Sqlite, Transaction};
use statewise::{Connection, Dialect, ManualClock, Store, Uuid};
use tempfile::TempDir;

/// Makes two tests of each `async fn(Database)`, one for each database.
macro_rules! on_both_databases {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            use $crate::database::Database;

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            async fn sqlite() {
                Box::pin(super::$test(Database::sqlite().await)).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 2)]
            #[ignore = "needs PostgreSQL, which scripts/test provides"]
            async fn postgres() {
                Box::pin(super::$test(Database::postgres().await)).await;
            }
        }
    )*};
}

/// Runs the same code on whichever pool a store has.
macro_rules! with_pool {
    ($store:expr, |$pool:ident| $body:expr) => {
        match ($store.pool::<sqlx::Postgres>(), $store.pool::<sqlx::Sqlite>()) {
            (Some($pool), _) => $body,
            (_, Some($pool)) => $body,
            _ => unreachable!("a store has one of the two"),
        }
    };
}

pub struct Database {
    /// A store whose tables are there.
    pub store: Store,
    pub url: String,
    _folder: Option<TempDir>,
}

/// A transaction of the application's.
pub enum Tx {
    Postgres(Transaction<'static, Postgres>),
    Sqlite(Transaction<'static, Sqlite>),
}

impl Database {
    pub async fn sqlite() -> Self {
        Self::empty(Dialect::Sqlite).await.migrated().await
    }

    pub async fn postgres() -> Self {
        Self::empty(Dialect::Postgres).await.migrated().await
    }

    /// A database without our tables.
    pub async fn empty(dialect: Dialect) -> Self {
        let (url, folder) = if dialect == Dialect::Sqlite {
            let folder = tempfile::tempdir().unwrap();
            (format!("sqlite:{}", folder.path().join("test.db").display()), Some(folder))
        } else {
            let server =
                std::env::var("STATEWISE_POSTGRES").expect("run this with scripts/postgres");
            let name = format!("test_{}", Uuid::now_v7().simple());
            let mut admin = <PgConnection as sqlx::Connection>::connect(&server).await.unwrap();
            admin.execute(AssertSqlSafe(format!("CREATE DATABASE {name}"))).await.unwrap();
            (format!("{}/{name}", server.rsplit_once('/').unwrap().0), None)
        };
        Self { store: Store::connect(&url).await.unwrap(), url, _folder: folder }
    }

    async fn migrated(self) -> Self {
        self.store.migrate().await.unwrap();
        self
    }

    pub fn is_postgres(&self) -> bool {
        self.store.dialect() == Dialect::Postgres
    }

    /// A store that shares nothing with `store` but the database, as another process would have.
    pub async fn other_process(&self) -> Store {
        Store::connect(&self.url).await.unwrap()
    }

    /// A store on the same pool, with a clock that stands still.
    pub fn with_clock(&self) -> (Store, ManualClock) {
        let clock = ManualClock::default();
        (self.store.with_clock(&clock), clock)
    }

    /// A store on a pool of the application's, of this size.
    pub async fn with_pool_of(&self, size: u32) -> Store {
        if self.is_postgres() {
            PoolOptions::<Postgres>::new()
                .max_connections(size)
                .connect(&self.url)
                .await
                .unwrap()
                .into()
        } else {
            PoolOptions::<Sqlite>::new()
                .max_connections(size)
                .connect(&self.url)
                .await
                .unwrap()
                .into()
        }
    }

    pub async fn execute(&self, sql: &str) {
        with_pool!(self.store, |pool| drop(
            pool.execute(sqlx::raw_sql(AssertSqlSafe(sql))).await.unwrap()
        ));
    }

    /// The number of rows in what follows `FROM`.
    pub async fn count(&self, from: &str) -> i64 {
        let sql = AssertSqlSafe(format!("SELECT count(*) FROM {from}"));
        with_pool!(self.store, |pool| sqlx::query_scalar(sql).fetch_one(pool).await.unwrap())
    }

    /// An id as a literal of this database's SQL.
    pub fn literal(&self, id: impl Into<Uuid>) -> String {
        format!("{}'{}'", if self.is_postgres() { "" } else { "x" }, id.into().simple())
    }

    pub async fn begin(&self) -> Tx {
        Tx::on(&self.store).await
    }
}

impl Tx {
    pub async fn on(store: &Store) -> Self {
        match store.pool::<Postgres>() {
            Some(pool) => Self::Postgres(pool.begin().await.unwrap()),
            None => Self::Sqlite(store.pool::<Sqlite>().unwrap().begin().await.unwrap()),
        }
    }

    /// What `within` takes.
    pub fn get(&mut self) -> &mut dyn Connection {
        match self {
            Self::Postgres(tx) => tx,
            Self::Sqlite(tx) => tx,
        }
    }

    pub async fn execute(&mut self, sql: &str) {
        let sql = sqlx::raw_sql(AssertSqlSafe(sql));
        match self {
            Self::Postgres(tx) => drop(tx.execute(sql).await.unwrap()),
            Self::Sqlite(tx) => drop(tx.execute(sql).await.unwrap()),
        }
    }

    pub async fn commit(self) {
        match self {
            Self::Postgres(tx) => tx.commit().await.unwrap(),
            Self::Sqlite(tx) => tx.commit().await.unwrap(),
        }
    }

    pub async fn rollback(self) {
        match self {
            Self::Postgres(tx) => tx.rollback().await.unwrap(),
            Self::Sqlite(tx) => tx.rollback().await.unwrap(),
        }
    }
}

/// Waits until a condition holds, and fails the test if it does not within 20 seconds.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    soon(what, wait).await;
}

/// Awaits something, and fails the test if that takes 20 seconds.
pub async fn soon<T>(what: &str, future: impl Future<Output = T>) -> T {
    let waited = tokio::time::timeout(Duration::from_secs(20), Box::pin(future)).await;
    waited.unwrap_or_else(|_| panic!("gave up waiting until {what}"))
}
