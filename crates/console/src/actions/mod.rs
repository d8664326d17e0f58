//! What operators can do, and why it is sometimes refused.

mod event;
mod instance;
mod letters;
mod seen;

use axum::http::StatusCode;
use serde::Deserialize;
use statewise::limits::REASON_BYTES;
use statewise::{EntryKind, Error};

pub use event::{input_name, inputs};
pub use instance::{Action, perform};
pub use letters::{Settlement, settle};
pub use seen::{Seen, SeenLetter};

use crate::problem::Problem;

/// A submitted form. It is kept whole, to be shown again if the action is refused.
#[derive(Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Input(Vec<(String, String)>);

/// What an action did. It travels in the address of the next page, so it holds no text.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Report {
    pub done: Option<EntryKind>,
    /// How many dead letters were settled, how many were passed over, and whether any are left.
    pub settled: u64,
    pub skipped: u64,
    pub more: bool,
}

/// Why an action was not done.
#[derive(Debug)]
pub enum Refusal {
    /// The instance is no longer as the page showed it.
    Changed,
    /// The input or the workflow's rules are against it. The text has not been masked.
    Invalid(String),
    Problem(Problem),
}

impl Input {
    pub fn get(&self, name: &str) -> &str {
        self.0.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| &**value)
    }

    /// What the operator wrote, as against what the page put into the form.
    pub fn typed(&self) -> impl Iterator<Item = &str> {
        let is_typed = |key: &str| key == "reason" || key.starts_with(event::PREFIX);
        self.0
            .iter()
            .filter(move |(key, value)| is_typed(key) && !value.is_empty())
            .map(|it| &*it.1)
    }

    fn reason(&self) -> Result<&str, Refusal> {
        match self.get("reason").trim() {
            "" => Err(Refusal::Invalid("Give a reason. It is kept in the timeline.".to_owned())),
            reason if reason.len() > REASON_BYTES => {
                Err(Refusal::Invalid("The reason is too long.".to_owned()))
            }
            reason => Ok(reason),
        }
    }
}

impl Report {
    fn of(done: EntryKind) -> Self {
        Self { done: Some(done), ..Self::default() }
    }

    /// The address of a page that tells of this.
    pub fn on(self, page: String) -> String {
        let Self { done, settled, skipped, more } = self;
        let nonzero = |count: u64| if count == 0 { String::new() } else { count.to_string() };
        let query = [
            ("done", done.map_or("", EntryKind::as_str)),
            ("settled", &nonzero(settled)),
            ("skipped", &nonzero(skipped)),
            ("more", if more { "true" } else { "" }),
        ];
        crate::links::with_query(page, &query)
    }
}

impl Refusal {
    pub fn status(&self) -> StatusCode {
        match self {
            Self::Changed => StatusCode::CONFLICT,
            Self::Invalid(_) => StatusCode::UNPROCESSABLE_ENTITY,
            Self::Problem(problem) => problem.explain().0,
        }
    }
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

impl From<statewise::Refusal> for Refusal {
    fn from(refusal: statewise::Refusal) -> Self {
        match refusal {
            statewise::Refusal::Stale { .. } => Self::Changed,
            refusal => Self::Invalid(format!("The workflow refuses this: {refusal}.")),
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Invalid(match error {
            Error::Conflict { .. } | Error::Held { .. } | Error::NotHeld { .. } => {
                return Self::Changed;
            }
            Error::Refused { reason, .. } => return reason.into(),
            Error::Unstorable { cause, .. } => format!("This cannot be stored: {cause}."),
            Error::ReferenceTaken { field, .. } => format!("Another instance has this {field}."),
            Error::TooManyDeferred { .. } => "Too many events are waiting already.".to_owned(),
            Error::Unloadable(_) | Error::NeedsNewerCode(_) => {
                "This code cannot load what is stored for this instance.".to_owned()
            }
            error => return Self::Problem(error.into()),
        })
    }
}
