//! Why there is no page.

use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use statewise::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Problem {
    /// It does not exist, or is in a scope that the visitor may not see. Nothing tells which.
    NotFound,
    MayNotLook,
    MayNotAct,
    /// An address or a form that none of our pages made.
    Malformed,
    NotMigrated,
    Unavailable,
    OutcomeUnknown,
    Broken,
}

impl Problem {
    /// The status, the headline and what to do next.
    pub fn explain(self) -> (StatusCode, &'static str, &'static str) {
        match self {
            Self::NotFound => (
                StatusCode::NOT_FOUND,
                "Nothing here",
                "This does not exist, or it is not among the things that you may see.",
            ),
            Self::MayNotLook => (
                StatusCode::FORBIDDEN,
                "You have no access to this console",
                "Ask whoever runs the application to give you some.",
            ),
            Self::MayNotAct => {
                (StatusCode::FORBIDDEN, "You may look at this, but not act", "Nothing was changed.")
            }
            Self::Malformed => (
                StatusCode::BAD_REQUEST,
                "This request makes no sense",
                "The address may have been cut short. Start again from the overview.",
            ),
            Self::NotMigrated => (
                StatusCode::SERVICE_UNAVAILABLE,
                "The database has no statewise tables",
                "The application must call Store::migrate first.",
            ),
            Self::Unavailable => (
                StatusCode::SERVICE_UNAVAILABLE,
                "The database is not answering",
                "Try again in a moment.",
            ),
            Self::OutcomeUnknown => (
                StatusCode::SERVICE_UNAVAILABLE,
                "The database's answer was lost",
                "The action may have been done. Look at the timeline before you try again.",
            ),
            Self::Broken => (
                StatusCode::INTERNAL_SERVER_ERROR,
                "Something went wrong",
                "The details are in the application's log.",
            ),
        }
    }
}

/// The store's own words may quote stored values, so they go to the log alone.
impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let problem = match error {
            Error::NotFound { .. } => return Self::NotFound,
            Error::Unstorable { .. } => return Self::Malformed,
            Error::NotMigrated => Self::NotMigrated,
            Error::OutcomeUnknown { .. } => Self::OutcomeUnknown,
            _ if error.is_retryable() => Self::Unavailable,
            _ => Self::Broken,
        };
        tracing::error!(%error, "the console's call to the store failed");
        problem
    }
}

impl From<PathRejection> for Problem {
    fn from(_: PathRejection) -> Self {
        Self::NotFound
    }
}

impl From<QueryRejection> for Problem {
    fn from(_: QueryRejection) -> Self {
        Self::Malformed
    }
}

/// The gate finds it there and draws it, since only the gate has the visit at hand.
impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.explain().0, axum::Extension(self)).into_response()
    }
}
