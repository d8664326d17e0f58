//! Creating the tables, and checking that they are the ones this release knows.
//!
//! sqlx's migrator is not used: it shares its table with the application's migrations, and has no
//! lock on SQLite.

use std::sync::atomic::Ordering;

use super::backend::{Dialect, Failure, Link, Sql, sql};
use super::{Error, Session, Store};

/// The script at index `n` takes the tables from format `n` to the next.
static MIGRATIONS: [Sql; FORMAT as usize] = [sql!("format_1")];
const FORMAT: u32 = 1;

impl Store {
    /// Creates the tables, or brings them up to this release's format.
    ///
    /// Any number of processes may call this at once, and at every start. It does not touch the
    /// application's own migrations. On SQLite it also turns on the write-ahead log.
    ///
    /// # Errors
    ///
    /// [`Error::NewerSchema`] if a later release has migrated the tables.
    pub async fn migrate(&self) -> Result<(), Error> {
        let mut session = Session::unchecked(self.clone(), None);
        session.enable_wal().await?;
        while session.format().await? < FORMAT {
            // A task of its own, so that dropping this future leaves no transaction open.
            let migration = tokio::spawn(migrate(self.clone()));
            match migration.await.unwrap_or_else(|_| Err(Failure::silence().into())) {
                Err(Error::RestartTransaction(_)) => session.pause().await?,
                result => return result,
            }
        }
        Ok(())
    }

    /// The SQL that [`migrate`](Self::migrate) runs, for those who run migrations with another tool.
    ///
    /// There is one script for each format of the tables. Run each once, in order.
    pub fn schema(dialect: Dialect) -> impl Iterator<Item = &'static str> {
        MIGRATIONS.iter().map(move |sql| sql.text(dialect))
    }
}

impl Session<'_> {
    /// Checks once for each store that the tables are there and of this release's format.
    pub async fn check_format(&mut self) -> Result<(), Error> {
        if !self.store.shared.format_checked.load(Ordering::Relaxed) {
            if self.format().await? < FORMAT {
                return Err(Error::NotMigrated);
            }
            self.store.shared.format_checked.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// The switch ignores SQLite's busy timeout, but `query` tries again.
    pub async fn enable_wal(&mut self) -> Result<(), Error> {
        if self.store.dialect() == Dialect::Sqlite {
            self.query_text("PRAGMA journal_mode = WAL", &[]).await?;
        }
        Ok(())
    }

    /// The format of the tables, or 0 if there are none.
    async fn format(&mut self) -> Result<u32, Error> {
        if !self.one(&sql!("has_tables"), &[]).await?.required::<bool>()? {
            return Ok(0);
        }
        match self.one(&sql!(shared "format"), &[]).await?.required()? {
            found if found > FORMAT => Err(Error::NewerSchema { found, known: FORMAT }),
            found => Ok(found),
        }
    }
}

async fn migrate(store: Store) -> Result<(), Error> {
    let mut connection = store.shared.pool.acquire().await?;
    let link = connection.link().0;
    let result = migrate_locked(store, link).await;
    if result.is_err() {
        // This fails if there was no transaction left to end.
        let _ = link.script("ROLLBACK").await;
    }
    result
}

async fn migrate_locked(store: Store, link: &mut dyn Link) -> Result<(), Error> {
    let dialect = store.dialect();
    link.script(sql!("begin_migration").text(dialect)).await?;
    let format = Session::unchecked(store, Some(link)).format().await?;
    for script in Store::schema(dialect).skip(format as usize) {
        link.script(script).await?;
    }
    Ok(link.script("COMMIT").await?)
}
