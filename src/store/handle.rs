//! Opening a store, and its settings.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use tokio::sync::Mutex;

use super::backend::{Dialect, Pool};
use super::declarations::Declarations;
use super::guesses::Guesses;
use super::lanes::Lanes;
use super::signals::Signals;
use super::turns::Turns;
use super::{Error, ManualClock, Session};
use crate::telemetry::Meters;

const TIMEOUT: Duration = Duration::from_secs(30);

/// Instances of any number of workflows, in one database.
///
/// It is cheap to clone, and meant to be shared: calls that clones make at the same time go to
/// the database in one statement, and wake the workers of this process.
#[derive(Clone)]
pub struct Store {
    pub(crate) shared: Arc<Shared>,
}

pub(crate) struct Shared {
    pub pool: Arc<dyn Pool>,
    pub clock: Option<ManualClock>,
    pub timeout: Duration,
    /// How long a statement may take before its connection counts as dead.
    pub patience: Duration,
    pub reads: Arc<Lanes>,
    pub writes: Arc<Lanes>,
    pub turns: Turns,
    pub guesses: Guesses,
    /// Taken to retry a write that met a lock, so that all of those together occupy one lane.
    pub blocked: Mutex<()>,
    pub signals: Signals,
    pub meters: Meters,
    pub declarations: Declarations,
    pub format_checked: AtomicBool,
}

impl Store {
    /// Opens `postgres://user:password@host/database`, `sqlite:path.db` or `sqlite::memory:`.
    ///
    /// A SQLite file is created if need be, in a directory that must exist, and gets a write-ahead
    /// log that is synced at each commit. The pool has up to ten connections; for another, use
    /// `Store::from(pool)`.
    ///
    /// # Errors
    ///
    /// Fails at once if the URL is wrong or the database cannot be reached. The error never shows
    /// the password.
    ///
    /// # Examples
    ///
    /// ```
    /// use statewise::{Dialect, Store};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let store = Store::connect("sqlite::memory:").await?;
    /// store.migrate().await?;
    /// assert_eq!(store.dialect(), Dialect::Sqlite);
    /// # Ok(()) }
    /// ```
    pub async fn connect(url: &str) -> Result<Self, Error> {
        let (scheme, rest) = url.trim().split_once(':').ok_or(Error::UnsupportedUrl)?;
        let scheme = scheme.to_ascii_lowercase();
        let url = format!("{scheme}:{rest}");
        let open = async {
            match &*scheme {
                #[cfg(feature = "postgres")]
                "postgres" | "postgresql" => Ok(Self::from(super::postgres::connect(&url).await?)),
                #[cfg(feature = "sqlite")]
                "sqlite" => Ok(Self::from(super::sqlite::connect(&url).await?)),
                _ => Err(Error::UnsupportedUrl),
            }
        };
        let silence = |_| Err(super::backend::Failure::silence().into());
        let store: Self = tokio::time::timeout(TIMEOUT, open).await.unwrap_or_else(silence)?;
        Session::unchecked(store.clone(), None).enable_wal().await?;
        Ok(store)
    }

    /// A store on the same pool whose calls end within this time, instead of 30 seconds.
    ///
    /// A call waits and retries for two thirds of it, which leaves its last statement a third.
    /// Set it before cloning the store: the result shares no statements with the original.
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        let a_year = Duration::from_hours(365 * 24);
        Self::new(self.shared.pool.clone(), self.clock().cloned(), timeout.min(a_year))
    }

    /// A store on the same pool that reads this clock instead of the database's.
    #[must_use]
    pub fn with_clock(&self, clock: &ManualClock) -> Self {
        Self::new(self.shared.pool.clone(), Some(clock.clone()), self.shared.timeout)
    }

    /// Which kind of database this is.
    #[must_use]
    pub fn dialect(&self) -> Dialect {
        self.shared.pool.dialect()
    }

    /// The pool, for the application's own queries and transactions, if it is one of `DB`.
    #[must_use]
    pub fn pool<DB: sqlx::Database>(&self) -> Option<&sqlx::Pool<DB>> {
        (&*self.shared.pool as &dyn Any).downcast_ref()
    }

    /// Closes the pool, for every clone and for the application if it is the application's.
    pub async fn close(&self) {
        self.shared.pool.close().await;
    }

    pub(crate) fn clock(&self) -> Option<&ManualClock> {
        self.shared.clock.as_ref()
    }

    fn new(pool: Arc<dyn Pool>, clock: Option<ManualClock>, timeout: Duration) -> Self {
        let patience = timeout / 3;
        let [reads, writes] = Lanes::open(&pool, clock.as_ref(), patience);
        let shared = Shared {
            pool,
            clock,
            timeout,
            patience,
            reads,
            writes,
            turns: Turns::default(),
            guesses: Guesses::default(),
            blocked: Mutex::default(),
            signals: Signals::default(),
            meters: Meters::default(),
            declarations: Declarations::default(),
            format_checked: AtomicBool::new(false),
        };
        Self { shared: Arc::new(shared) }
    }
}

#[cfg(feature = "postgres")]
impl From<sqlx::PgPool> for Store {
    fn from(pool: sqlx::PgPool) -> Self {
        Self::new(Arc::new(pool), None, TIMEOUT)
    }
}

#[cfg(feature = "sqlite")]
impl From<sqlx::SqlitePool> for Store {
    fn from(pool: sqlx::SqlitePool) -> Self {
        Self::new(Arc::new(pool), None, TIMEOUT)
    }
}

// The pool is left out: its options hold the password.
impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("dialect", &self.dialect()).finish_non_exhaustive()
    }
}
