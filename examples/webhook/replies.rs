//! The HTTP status of each outcome and error.
//!
//! A sender stops repeating an event once it sees a 2xx. So an event that is safely stored gets
//! one even if it changed nothing, and an event that may yet succeed never does.

use std::fmt::Display;

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use statewise::order::AnyOrder;
use statewise::{Error, Instance, Outcome, Refusal};

pub fn status_of(outcome: &Outcome<AnyOrder>) -> StatusCode {
    match outcome {
        Outcome::Applied { .. } | Outcome::Duplicate { .. } | Outcome::Ignored { .. } => {
            StatusCode::OK
        }
        Outcome::Deferred { .. } | Outcome::Escalated { .. } => StatusCode::ACCEPTED,
        Outcome::Rejected { reason: Refusal::Stale { .. }, .. } => StatusCode::PRECONDITION_FAILED,
        Outcome::Rejected { .. } => StatusCode::CONFLICT,
    }
}

pub fn order(order: &AnyOrder) -> Value {
    json!({
        "id": order.id(),
        "number": order.data().number,
        "state": order.state_name(),
        "version": order.version(),
        "allowed": order.allowed_events(),
    })
}

/// A request that failed.
pub struct Problem {
    status: StatusCode,
    message: String,
    retryable: bool,
}

impl Problem {
    pub fn bad_request(message: impl Display) -> Self {
        Self { status: StatusCode::BAD_REQUEST, message: message.to_string(), retryable: false }
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let retryable = error.is_retryable();
        let status = match error {
            Error::NotFound { .. } => StatusCode::NOT_FOUND,
            Error::Unstorable { .. } => StatusCode::BAD_REQUEST,
            Error::KeyReused { .. } => StatusCode::UNPROCESSABLE_ENTITY,
            Error::ReferenceTaken { .. } => StatusCode::CONFLICT,
            Error::TooManyDeferred { .. } => StatusCode::TOO_MANY_REQUESTS,
            _ if retryable => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::INTERNAL_SERVER_ERROR,
        };
        // What is wrong on our side is for our log, not for the caller.
        let message = if status.is_server_error() {
            eprintln!("{error}");
            "the order store failed".to_owned()
        } else {
            error.to_string()
        };
        Self { status, message, retryable }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let retry_after = self.retryable.then_some([(header::RETRY_AFTER, "5")]);
        (self.status, retry_after, Json(json!({ "error": self.message }))).into_response()
    }
}
