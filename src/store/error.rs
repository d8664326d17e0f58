//! Why a call to the store failed, shaped by what the caller does next.

use std::sync::Arc;
use std::time::Duration;

use uuid::Uuid;

use super::backend::{Failure, Trouble};
use crate::machine::{Refusal, RowError, Unstorable, limits};

/// Why a call to the store failed.
///
/// A failed call has written nothing, except that after [`OutcomeUnknown`](Self::OutcomeUnknown)
/// nobody can say. A call over many instances or letters keeps those that it had finished.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No instance has this id or reference, or not yet.
    #[error("there is no {workflow} with {address}, or not yet")]
    NotFound {
        /// The name of the workflow.
        workflow: &'static str,
        /// The id or reference, in words.
        address: String,
    },
    /// Several instances have this reference, in different scopes or fields.
    #[error("more than one {workflow} has {address}; name the scope and the field")]
    Ambiguous {
        /// The name of the workflow.
        workflow: &'static str,
        /// The reference, in words.
        address: String,
    },
    /// The instance is in another state than the type asked for.
    #[error("{workflow} {id} is in {actual}, not in {expected}")]
    WrongState {
        /// The name of the workflow.
        workflow: &'static str,
        /// The id of the instance.
        id: Uuid,
        /// The state asked for.
        expected: &'static str,
        /// The state that it is in.
        actual: &'static str,
    },
    /// Someone else wrote first, or the value comes from a transaction that was rolled back.
    #[error("{workflow} {id} is not stored as it was when it was read; load it again")]
    Conflict {
        /// The name of the workflow.
        workflow: &'static str,
        /// The id of the instance.
        id: Uuid,
    },
    /// The instance is stopped for review.
    #[error("{workflow} {id} is held until an operator resolves it: {cause:?}")]
    Held {
        /// The name of the workflow.
        workflow: &'static str,
        /// The id of the instance.
        id: Uuid,
        /// Why it is held.
        cause: String,
    },
    /// There is no hold to resolve.
    #[error("{workflow} {id} is not held")]
    NotHeld {
        /// The name of the workflow.
        workflow: &'static str,
        /// The id of the instance.
        id: Uuid,
    },
    /// The event that was to resolve a hold causes no transition.
    #[error("{workflow} {id} refuses the event: {reason}")]
    Refused {
        /// The name of the workflow.
        workflow: &'static str,
        /// The id of the instance.
        id: Uuid,
        /// Why.
        reason: Refusal,
    },
    /// The value was built by [`from_row`](crate::Instance::from_row), so nothing vouches for it.
    #[error("{workflow} {id} was built from a plain row; load it from the store, or adopt the row")]
    Detached {
        /// The name of the workflow.
        workflow: &'static str,
        /// The id of the instance.
        id: Uuid,
    },
    /// The key has been used for another event, or to create an instance with other data.
    #[error("{workflow} {id} has already seen key {key:?}, with another payload")]
    KeyReused {
        /// The name of the workflow.
        workflow: &'static str,
        /// The id of the instance that has the key.
        id: Uuid,
        /// The key.
        key: String,
    },
    /// Another instance has this reference.
    #[error("{workflow} {owner} already has {field} {value:?}")]
    ReferenceTaken {
        /// The name of the workflow.
        workflow: &'static str,
        /// The name of the reference field.
        field: &'static str,
        /// The value.
        value: String,
        /// The id of the instance that has it.
        owner: Uuid,
    },
    /// The instance already stores [`limits::DEFERRED_EVENTS`] events.
    #[error("{workflow} {id} already stores {} deferred events", limits::DEFERRED_EVENTS)]
    TooManyDeferred {
        /// The name of the workflow.
        workflow: &'static str,
        /// The id of the instance.
        id: Uuid,
    },
    /// A value or an argument would not load again equal, or is past a limit.
    #[error("{workflow}: {cause}")]
    Unstorable {
        /// The name of the workflow.
        workflow: &'static str,
        /// Which field, and why.
        cause: Unstorable,
    },
    /// A listing names a state that the workflow does not have.
    #[error("{workflow} has no state {name:?}; its states are {}", known.join(", "))]
    UnknownState {
        /// The name of the workflow.
        workflow: &'static str,
        /// The name that was given.
        name: String,
        /// The declared names.
        known: Vec<&'static str>,
    },
    /// What is stored is damaged, or belongs to a revision that this code does not upgrade.
    #[error(transparent)]
    Unloadable(Box<RowError>),
    /// Newer code stored something that this code does not know. Another process may know it.
    ///
    /// A name that was changed without an `#[alias]` looks the same.
    #[error("needs newer code, or an alias for a former name: {0}")]
    NeedsNewerCode(Box<RowError>),
    /// The tables are not there.
    #[error(
        "the statewise tables are missing; call `Store::migrate`, or run `Store::schema` yourself"
    )]
    NotMigrated,
    /// A later release of statewise has migrated the tables.
    #[error(
        "the statewise tables have format {found}, and this release knows {known}; upgrade statewise"
    )]
    NewerSchema {
        /// The format of the tables.
        found: u32,
        /// The latest format that this release knows.
        known: u32,
    },
    /// The database cannot go on with the caller's transaction, because of a concurrent one.
    #[error("a concurrent transaction got in the way; roll this one back and start it again")]
    RestartTransaction(#[source] Arc<sqlx::Error>),
    /// The call did not get its turn in time.
    #[error(
        "gave up after {after:?} of waiting for a connection or a lock; \
         if this task has a transaction open, pass it to the call with `.within(&mut tx)`"
    )]
    Timeout {
        /// The store's [timeout](crate::Store::with_timeout).
        after: Duration,
        /// The last failure on the way, if there was one.
        #[source]
        source: Option<Arc<sqlx::Error>>,
    },
    /// The write was sent, its reply was lost, and the database has not answered since.
    ///
    /// Repeating a call that has a key is safe. Otherwise load the instance and look. Inside a
    /// transaction, roll it back.
    #[error("the write to {workflow} {id} may or may not have committed: its reply was lost")]
    OutcomeUnknown {
        /// The name of the workflow.
        workflow: &'static str,
        /// The id of the instance.
        id: Uuid,
    },
    /// The URL is not one of a database that this build supports.
    #[error(
        "a database URL starts with `postgres://` or `sqlite:`, and needs the feature of that name"
    )]
    UnsupportedUrl,
    /// The connection given to `within` is to another kind of database than the store's.
    #[error("the connection given to `within` is to another kind of database than the store")]
    WrongDatabase,
    /// The database could not be reached.
    #[error("the database is unavailable: {0}")]
    Unavailable(Arc<sqlx::Error>),
    /// The database refused the statement.
    #[error("{0}")]
    Database(Arc<sqlx::Error>),
}

impl Error {
    /// Whether the same request may succeed later, so that a sender should be told to try again.
    #[must_use]
    pub fn is_retryable(&self) -> bool {
        matches!(
            self,
            Self::NotFound { .. }
                | Self::Conflict { .. }
                | Self::Held { .. }
                | Self::TooManyDeferred { .. }
                | Self::NeedsNewerCode(_)
                | Self::RestartTransaction(_)
                | Self::Timeout { .. }
                | Self::OutcomeUnknown { .. }
                | Self::Unavailable(_)
        )
    }

    pub(crate) fn not_found(workflow: &'static str, id: Uuid) -> Self {
        Self::NotFound { workflow, address: format!("id {id}") }
    }

    pub(crate) fn unstorable(workflow: &'static str) -> impl Fn(Unstorable) -> Self {
        move |cause| Self::Unstorable { workflow, cause }
    }
}

impl From<RowError> for Error {
    fn from(error: RowError) -> Self {
        if error.fault.needs_newer_code() {
            Self::NeedsNewerCode(Box::new(error))
        } else {
            Self::Unloadable(Box::new(error))
        }
    }
}

/// So that `?` works on the application's own queries beside calls to the store.
impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        Self::Database(Arc::new(error))
    }
}

impl From<Failure> for Error {
    fn from(Failure { trouble, source }: Failure) -> Self {
        match trouble {
            Trouble::Contention => Self::RestartTransaction(source),
            Trouble::Disconnected => Self::Unavailable(source),
            Trouble::NotMigrated => Self::NotMigrated,
            Trouble::Taken | Trouble::Other => Self::Database(source),
        }
    }
}
