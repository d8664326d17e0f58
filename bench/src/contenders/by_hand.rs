//! The transaction that a careful engineer writes with sqlx: a locked read with the key check,
//! then the row, a history entry and an outbox message.

use statewise::Uuid;
use statewise::sqlx::pool::PoolOptions;
use statewise::sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use statewise::sqlx::{self, AssertSqlSafe, Executor, Pool, Postgres, Sqlite};

use super::Contender;
use crate::parcel::{self, Data, Message, PLACE, STATES};

const TABLES: &str = "
    CREATE TABLE parcels (id UUID PRIMARY KEY, number TEXT NOT NULL UNIQUE, state TEXT NOT NULL,
        version BIGINT NOT NULL, data TEXT NOT NULL);
    CREATE TABLE history (id UUID NOT NULL, version BIGINT NOT NULL, from_state TEXT NOT NULL,
        to_state TEXT NOT NULL, event TEXT NOT NULL, key TEXT,
        at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP, PRIMARY KEY (id, version));
    CREATE UNIQUE INDEX history_key ON history (id, key) WHERE key IS NOT NULL;
    CREATE TABLE outbox (message_id UUID PRIMARY KEY, id UUID NOT NULL, payload TEXT NOT NULL);";

pub struct ByHand<DB: sqlx::Database>(pub Pool<DB>);

impl ByHand<Postgres> {
    pub async fn postgres(url: &str) -> Self {
        let pool = Pool::<Postgres>::connect(url).await.unwrap();
        pool.execute(sqlx::raw_sql(TABLES)).await.unwrap();
        Self(pool)
    }
}

impl ByHand<Sqlite> {
    /// One connection, as is advised for SQLite's writer: more would only sleep on its lock.
    pub async fn sqlite(url: &str) -> Self {
        let options = (url.parse::<SqliteConnectOptions>().unwrap().create_if_missing(true))
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full);
        let pool = PoolOptions::new().max_connections(1).connect_with(options).await.unwrap();
        pool.execute(sqlx::raw_sql(AssertSqlSafe(TABLES.replace("UUID", "BLOB")))).await.unwrap();
        Self(pool)
    }
}

macro_rules! by_hand {
    ($database:ty, begin $begin:literal, lock $lock:literal) => {
        impl ByHand<$database> {
            /// Writes event `step`, and its message if `notify`. The version is the check.
            pub async fn write(
                &self,
                mut tx: sqlx::Transaction<'_, $database>,
                (id, step): (Uuid, usize),
                mut data: Data,
                key: Option<String>,
                notify: bool,
            ) {
                data.scans += 1;
                let (from, to, version) = (STATES[step], STATES[step + 1], step as i64);
                let update = "UPDATE parcels SET state = $2, data = $3, version = $4 + 1 \
                    WHERE id = $1 AND version = $4";
                let json = serde_json::to_string(&data).unwrap();
                let update = sqlx::query(update).bind(id).bind(to).bind(json).bind(version);
                assert_eq!(update.execute(&mut *tx).await.unwrap().rows_affected(), 1);

                let entry = "INSERT INTO history (id, version, from_state, to_state, event, key) \
                    VALUES ($1, $2 + 1, $3, $4, $5, $6)";
                let event = serde_json::to_string(&parcel::event(step)).unwrap();
                let entry = sqlx::query(entry).bind(id).bind(version).bind(from).bind(to);
                entry.bind(event).bind(key).execute(&mut *tx).await.unwrap();

                if notify {
                    let message = Message::Notify { number: data.number, place: PLACE.into() };
                    let message = serde_json::to_string(&message).unwrap();
                    let insert = sqlx::query("INSERT INTO outbox VALUES ($1, $2, $3)");
                    let insert = insert.bind(Uuid::now_v7()).bind(id).bind(message);
                    insert.execute(&mut *tx).await.unwrap();
                }
                tx.commit().await.unwrap();
            }

            pub async fn read_and_write(&self, id: Uuid, step: usize, notify: bool) {
                let (mut tx, key) = (self.0.begin_with($begin).await.unwrap(), parcel::key());
                let read = concat!(
                    "SELECT state, data, EXISTS (SELECT 1 FROM history WHERE id = $1 AND key = $2) \
                    FROM parcels WHERE id = $1 ",
                    $lock
                );
                let read = sqlx::query_as(read).bind(id).bind(&key).fetch_one(&mut *tx);
                let (state, data, seen): (String, String, bool) = read.await.unwrap();
                assert!(state == STATES[step] && !seen);
                let data = serde_json::from_str(&data).unwrap();
                self.write(tx, (id, step), data, Some(key), notify).await;
            }

            pub async fn count(&self, table: &str) -> usize {
                let count =
                    sqlx::query_scalar(AssertSqlSafe(format!("SELECT count(*) FROM {table}")));
                let count: i64 = count.fetch_one(&self.0).await.unwrap();
                count as usize
            }
        }

        impl Contender for ByHand<$database> {
            async fn create(&self) -> Uuid {
                let id = Uuid::now_v7();
                let data = parcel::data(id);
                let insert = sqlx::query("INSERT INTO parcels VALUES ($1, $2, $3, 0, $4)");
                let insert = insert.bind(id).bind(&data.number).bind(STATES[0]);
                insert.bind(serde_json::to_string(&data).unwrap()).execute(&self.0).await.unwrap();
                id
            }

            async fn deliver(&self, id: Uuid, step: usize) {
                self.read_and_write(id, step, true).await;
            }

            async fn stored(&self) -> usize {
                let entries = self.count("history").await;
                assert_eq!(entries, self.count("outbox").await);
                entries
            }
        }
    };
}

by_hand!(Postgres, begin "BEGIN", lock "FOR UPDATE");
by_hand!(Sqlite, begin "BEGIN IMMEDIATE", lock "");

impl<DB: sqlx::Database> Clone for ByHand<DB> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
