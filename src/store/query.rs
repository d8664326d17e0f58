//! A statement whose conditions depend on a call's options.

use std::fmt::Write;

use sqlx::AssertSqlSafe;

use super::backend::{Record, Value};
use super::{Error, Session};

/// Fixed fragments of SQL, and the values bound between them.
#[derive(Debug, Clone, Default)]
pub(crate) struct Query<'a> {
    text: String,
    values: Vec<Value<'a>>,
}

impl<'a> Query<'a> {
    /// Adds a fragment. It is `'static` so that it cannot be a user's text.
    pub fn sql(mut self, fragment: &'static str) -> Self {
        self.text.push_str(fragment);
        self
    }

    /// Adds a fragment, then a parameter.
    pub fn bind(self, fragment: &'static str, value: impl Into<Value<'a>>) -> Self {
        let mut query = self.sql(fragment);
        query.values.push(value.into());
        // Writing to a `String` cannot fail.
        let _ = write!(query.text, "${}", query.values.len());
        query
    }

    /// Adds a fragment and a parameter if there is a value.
    pub fn bind_some(self, fragment: &'static str, value: Option<impl Into<Value<'a>>>) -> Self {
        match value {
            Some(value) => self.bind(fragment, value),
            None => self,
        }
    }

    pub async fn fetch<T>(
        self,
        session: &mut Session<'_>,
        read: impl Fn(&mut Record) -> sqlx::Result<T>,
    ) -> Result<Vec<T>, Error> {
        let records = session.query_text(AssertSqlSafe(self.text), &self.values).await?;
        Ok(records.into_iter().map(|mut record| read(&mut record)).collect::<Result<_, _>>()?)
    }
}
