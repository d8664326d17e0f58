//! A throwaway database, and plain SQL on it. No `Store` reads for the world or the checker.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use futures_util::TryStreamExt;
use serde::de::DeserializeOwned;
use statewise::sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode};
use statewise::sqlx::{self, AssertSqlSafe, Connection, Executor, PgConnection, SqliteConnection};
use statewise::{Dialect, Store, Uuid};
use tempfile::TempDir;
use tokio::process::Command;

pub struct Database {
    pub url: String,
    pub dialect: Dialect,
    _folder: TempDir,
}

/// A connection of its own each time, since the faults break connections.
pub enum Session {
    Postgres(PgConnection),
    Sqlite(SqliteConnection),
}

macro_rules! on_either {
    ($session:expr, |$connection:ident| $body:expr) => {
        match $session {
            Session::Postgres($connection) => $body,
            Session::Sqlite($connection) => $body,
        }
    };
}

impl Database {
    /// A new database with the library's tables, as `edit` leaves their SQL.
    pub async fn create(dialect: Dialect, edit: impl Fn(String) -> Result<String>) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let url = if dialect == Dialect::Sqlite {
            format!("sqlite:{}", folder.path().join("faults.db").display())
        } else {
            let (server, name) = (variable("STATEWISE_POSTGRES")?, Uuid::now_v7().simple());
            let mut admin = Session::Postgres(PgConnection::connect(&server).await?);
            admin.execute(&format!("CREATE DATABASE faults_{name}")).await?;
            format!("{}/faults_{name}", server.rsplit_once('/').context("the URL has no path")?.0)
        };
        let database = Self { url, dialect, _folder: folder };
        database.session().await?.execute(&edit(Store::schema(dialect).collect())?).await?;
        Ok(database)
    }

    pub async fn session(&self) -> Result<Session> {
        if self.dialect == Dialect::Postgres {
            return Ok(Session::Postgres(PgConnection::connect(&self.url).await?));
        }
        let options = (self.url.parse::<SqliteConnectOptions>()?.create_if_missing(true))
            .journal_mode(SqliteJournalMode::Wal)
            .busy_timeout(Duration::from_secs(30));
        Ok(Session::Sqlite(SqliteConnection::connect_with(&options).await?))
    }

    pub async fn transitions(&self) -> Result<u64> {
        self.session()
            .await?
            .number("SELECT coalesce(sum(version), 0) FROM statewise_instances")
            .await
    }

    /// How many messages, and instances that are unfinished or held, are left.
    pub(super) async fn unsettled(&self) -> Result<u64> {
        let count = "SELECT count(*) + (SELECT count(*) FROM statewise_outbox) \
            FROM statewise_instances WHERE deadline_at IS NOT NULL OR wake_at IS NOT NULL";
        self.session().await?.number(count).await
    }

    /// Runs `pg_ctl` in immediate mode on the server that `scripts/postgres` started for this run.
    pub(super) async fn control(command: &str) -> Result<()> {
        let data = PathBuf::from(variable("STATEWISE_POSTGRES_DATA")?);
        let owner = data.metadata()?;
        let status = Command::new(variable("STATEWISE_POSTGRES_BIN")? + "/pg_ctl")
            .args([command, "-w", "-t", "300", "-m", "immediate", "-D", ".", "-l", "../log"])
            .current_dir(&data)
            .uid(owner.uid())
            .gid(owner.gid())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status();
        ensure!(status.await?.success(), "pg_ctl {command} failed");
        Ok(())
    }
}

impl Session {
    pub async fn execute(&mut self, sql: &str) -> Result<()> {
        let sql = sqlx::raw_sql(AssertSqlSafe(sql));
        Ok(on_either!(self, |connection| connection.execute(sql).await.map(drop))?)
    }

    pub async fn number(&mut self, query: &str) -> Result<u64> {
        let sql = AssertSqlSafe(format!("SELECT CAST(({query}) AS bigint)"));
        let number: i64 = on_either!(self, |it| sqlx::query_scalar(sql).fetch_one(it).await?);
        Ok(number.try_into()?)
    }

    /// Rows that start with an instance's id. They travel as JSON, which both databases can write.
    pub async fn rows<T: DeserializeOwned>(&mut self, columns: &str, from: &str) -> Result<Vec<T>> {
        let sql = AssertSqlSafe(match self {
            Self::Postgres(_) => {
                format!("SELECT json_build_array(id, {columns})::text FROM {from}")
            }
            Self::Sqlite(_) => format!("SELECT json_array(hex(id), {columns}) FROM {from}"),
        });
        let texts = on_either!(self, |it| sqlx::query_scalar::<_, String>(sql).fetch(it));
        let parse = |text: String| async move { Ok(serde_json::from_str(&text)?) };
        texts.err_into::<anyhow::Error>().and_then(parse).try_collect().await
    }
}

fn variable(name: &str) -> Result<String> {
    std::env::var(name).context("run this with scripts/faults, which starts a throwaway PostgreSQL")
}
