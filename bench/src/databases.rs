//! Fresh databases.

use statewise::sqlx::{self, AssertSqlSafe, Connection, Executor, PgConnection};
use statewise::{Store, Uuid};
use tempfile::TempDir;

/// A database that is removed when this is dropped, or with the throwaway server.
pub struct Database {
    pub url: String,
    _folder: Option<TempDir>,
}

impl Database {
    pub async fn postgres() -> Self {
        let server = std::env::var("STATEWISE_POSTGRES").expect("run this with scripts/bench");
        let name = format!("bench_{}", Uuid::now_v7().simple());
        let mut admin = PgConnection::connect(&server).await.unwrap();
        admin.execute(AssertSqlSafe(format!("CREATE DATABASE {name}"))).await.unwrap();
        Self { url: format!("{}/{name}", server.rsplit_once('/').unwrap().0), _folder: None }
    }

    /// Beside the benchmark's own files, since a temporary folder may be in memory.
    pub fn sqlite() -> Self {
        let folder = tempfile::tempdir_in(concat!(env!("CARGO_MANIFEST_DIR"), "/target")).unwrap();
        let url = format!("sqlite:{}", folder.path().join("bench.db").display());
        Self { url, _folder: Some(folder) }
    }

    /// A store with default settings.
    pub async fn store(&self) -> Store {
        let store = Store::connect(&self.url).await.unwrap();
        store.migrate().await.unwrap();
        store
    }
}

/// Runs the same code on whichever pool a store has.
macro_rules! with_pool {
    ($store:expr, |$pool:ident| $body:expr) => {
        match ($store.pool::<statewise::sqlx::Postgres>(), $store.pool::<statewise::sqlx::Sqlite>())
        {
            (Some($pool), _) => $body,
            (_, Some($pool)) => $body,
            _ => unreachable!("a store has one of the two"),
        }
    };
}
pub(crate) use with_pool;

/// The number of rows in what follows `FROM`.
pub async fn count(store: &Store, from: &str) -> usize {
    let sql = AssertSqlSafe(format!("SELECT count(*) FROM {from}"));
    let count: i64 =
        with_pool!(store, |pool| sqlx::query_scalar(sql).fetch_one(pool).await.unwrap());
    count as usize
}

pub async fn execute(store: &Store, sql: &str) {
    with_pool!(store, |pool| drop(pool.execute(sqlx::raw_sql(AssertSqlSafe(sql))).await.unwrap()));
}
