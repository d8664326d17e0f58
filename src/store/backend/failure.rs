//! A failed statement, sorted by what can be done about it.

use std::sync::Arc;

/// Shared, because one statement can fail many callers.
#[derive(Debug, Clone)]
pub(crate) struct Failure {
    pub trouble: Trouble,
    pub source: Arc<sqlx::Error>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trouble {
    /// It met a lock or a concurrent write, and did nothing. Another try may work.
    Contention,
    /// It met a unique key, and did nothing.
    Taken,
    /// The connection broke or went silent. A statement that was sent may have committed.
    Disconnected,
    /// Our tables are not there.
    NotMigrated,
    /// It did nothing, and would fail again.
    Other,
}

impl Failure {
    /// `by_code` sorts what the database itself reports.
    pub fn new(error: sqlx::Error, by_code: fn(&str, &str) -> Trouble) -> Self {
        use sqlx::Error;

        let trouble = match &error {
            Error::Database(error) => by_code(&error.code().unwrap_or_default(), error.message()),
            Error::Io(_)
            | Error::Tls(_)
            | Error::Protocol(_)
            | Error::WorkerCrashed
            | Error::PoolTimedOut => Trouble::Disconnected,
            Error::TypeNotFound { .. } => Trouble::NotMigrated,
            _ => Trouble::Other,
        };
        Self { trouble, source: Arc::new(error) }
    }

    /// The database did not answer, or the task that waited for it is gone.
    pub fn silence() -> Self {
        let error =
            std::io::Error::new(std::io::ErrorKind::TimedOut, "the database did not answer");
        Self { trouble: Trouble::Disconnected, source: Arc::new(error.into()) }
    }

    pub fn is_transient(&self) -> bool {
        matches!(self.trouble, Trouble::Contention | Trouble::Disconnected)
    }
}
