//! A call to the store that has not run yet, and its options.

use std::fmt;

use futures_util::future::BoxFuture;
use serde::Serialize;

use super::backend::{Connection, Link};
use super::{Error, Session, Store};
use crate::decision::Note;
use crate::machine::{Unstorable, json};

/// A call to the store. Set its options, then `.await` it for a `Result<T, Error>`.
///
/// `O` says which options the call has.
#[must_use = "a call does nothing until it is awaited"]
pub struct Call<'c, T, O = ()> {
    store: Store,
    link: Option<&'c mut dyn Link>,
    pub(super) options: O,
    writes: bool,
    run: Run<T, O>,
}

type Run<T, O> =
    Box<dyn for<'s> FnOnce(Session<'s>, O) -> BoxFuture<'s, Result<T, Error>> + Send + 'static>;

/// The options of a call that writes entries: who, why, and whatever else is worth recording.
#[derive(Debug, Default)]
pub struct Recording<O = ()> {
    note: Note,
    /// Metadata that JSON cannot hold. The call reports it when it runs.
    unstorable: Option<Unstorable>,
    pub(super) more: O,
}

impl<T, O> Call<'static, T, O> {
    pub(crate) fn reading(
        store: &Store,
        options: O,
        run: impl for<'s> FnOnce(Session<'s>, O) -> BoxFuture<'s, Result<T, Error>> + Send + 'static,
    ) -> Self {
        Self { store: store.clone(), link: None, options, writes: false, run: Box::new(run) }
    }

    pub(crate) fn writing(
        store: &Store,
        options: O,
        run: impl for<'s> FnOnce(Session<'s>, O) -> BoxFuture<'s, Result<T, Error>> + Send + 'static,
    ) -> Self {
        Self { writes: true, ..Self::reading(store, options, run) }
    }

    /// Runs the call in the application's own transaction, or on its own connection.
    ///
    /// What the call writes, messages included, then commits or rolls back with the rest. A
    /// conflict or a taken reference leaves the transaction usable.
    ///
    /// # Examples
    ///
    /// ```
    /// use statewise::order::Order;
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = statewise::Store::connect("sqlite::memory:").await?;
    /// # store.migrate().await?;
    /// # let data = statewise::order::Data::new("A-1", "customer-7", "EUR", [("MUG", 2, 1250)])?;
    /// # let pool = store.pool::<sqlx::Sqlite>().unwrap();
    /// let mut tx = pool.begin().await?;
    /// let order = store.save(Order::new(data)).within(&mut tx).await?;
    /// tx.rollback().await?;
    /// assert!(store.load_any(order.id()).await.is_err());
    /// # Ok(()) }
    /// ```
    pub fn within(self, connection: &mut (impl Connection + ?Sized)) -> Call<'_, T, O> {
        let Self { store, options, writes, run, .. } = self;
        Call { store, link: Some(connection.link().0), options, writes, run }
    }
}

impl<'c, T, O> Call<'c, T, O> {
    /// For a call that runs in some other way than by being awaited.
    pub(super) fn into_parts(self) -> (Session<'c>, O) {
        (Session::unchecked(self.store, self.link), self.options)
    }
}

impl<T, O> Call<'_, T, Recording<O>> {
    /// Records who is acting. It also fills a delivered event's `#[actor]` field.
    pub fn actor(mut self, actor: impl Into<String>) -> Self {
        self.options.note.actor = Some(actor.into());
        self
    }

    /// Records why.
    pub fn reason(mut self, reason: impl Into<String>) -> Self {
        self.options.note.reason = Some(reason.into());
        self
    }

    /// Records any other JSON, such as a request id.
    pub fn metadata(mut self, metadata: impl Serialize) -> Self {
        match json::encode("metadata", &metadata) {
            Ok(json) => self.options.note.metadata = Some(json),
            Err(error) => self.options.unstorable = Some(error),
        }
        self
    }

    pub(super) fn with_key(mut self, key: String) -> Self {
        self.options.note.key = Some(key);
        self
    }
}

impl<O> Recording<O> {
    pub(crate) fn checked(self, workflow: &'static str) -> Result<(Note, O), Error> {
        let checked = self.unstorable.map_or_else(|| self.note.check(), Err);
        checked.map(|()| (self.note, self.more)).map_err(Error::unstorable(workflow))
    }
}

impl<'c, T: 'c, O: Send + 'c> IntoFuture for Call<'c, T, O> {
    type Output = Result<T, Error>;
    type IntoFuture = BoxFuture<'c, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let Self { store, link, options, writes, run } = self;
        Box::pin(async move {
            let mut session = Session::unchecked(store, link);
            if writes {
                session.intend_to_write().await?;
            }
            session.check().await?;
            run(session, options).await
        })
    }
}

impl<T, O> fmt::Debug for Call<'_, T, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("within", &self.link.is_some()).finish_non_exhaustive()
    }
}
