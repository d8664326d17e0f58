//! Long lists, a page at a time.

use std::fmt;
use std::str::FromStr;

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use uuid::Uuid;

use super::{Call, Error, Session};

/// The most items on a page.
const LIMIT: usize = 10_000;

/// Part of a list.
#[derive(Debug)]
#[non_exhaustive]
pub struct Page<T> {
    /// The items.
    pub items: Vec<T>,
    /// Where the next page starts, if there may be one.
    pub next: Option<Cursor>,
}

/// A place in a list. It prints and parses, so it can travel in a URL.
///
/// It marks a position, not a count, so items that come or go shift no other item.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cursor {
    pub(crate) time: Timestamp,
    pub(crate) id: Uuid,
    /// When the first page was read. What joins the list later is left out, so the list ends.
    pub(crate) until: Timestamp,
}

/// Text that no [`Cursor`] printed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("this is not the cursor of a page")]
#[non_exhaustive]
pub struct InvalidCursor;

/// The options of a call that returns a [`Page`]. `F` says which filters it has.
#[derive(Debug, Clone)]
pub struct Paging<F: Pager> {
    pub(crate) filter: F,
    pub(crate) after: Option<Cursor>,
    pub(crate) limit: usize,
}

/// A list that can be read in pages. Only this crate implements it.
pub trait Pager: Clone + Send + Sync + 'static {
    /// What is listed.
    type Item: Send;

    #[doc(hidden)]
    fn page<'s>(
        session: Reader<'s, '_>,
        paging: &'s Paging<Self>,
    ) -> impl Future<Output = Result<Page<Self::Item>, Error>> + Send;
}

/// Only this crate can make one, which seals [`Pager`].
pub struct Reader<'s, 'c>(pub(crate) &'s mut Session<'c>);

impl<F: Pager> Call<'static, Page<F::Item>, Paging<F>> {
    pub(crate) fn paging(store: &super::Store, filter: F) -> Self {
        Self::reading(store, Paging { filter, after: None, limit: 100 }, |mut session, paging| {
            Box::pin(async move { F::page(Reader(&mut session), &paging).await })
        })
    }
}

impl<'c, F: Pager> Call<'c, Page<F::Item>, Paging<F>> {
    /// How many items a page has at most: 100 unless set, and never more than 10,000.
    pub fn limit(mut self, limit: usize) -> Self {
        self.options.limit = limit.clamp(1, LIMIT);
        self
    }

    /// Starts after an earlier page of the same list. `None` starts at the beginning.
    pub fn after(mut self, cursor: impl Into<Option<Cursor>>) -> Self {
        self.options.after = cursor.into();
        self
    }

    /// Every item from here on, read a page at a time. No connection is held between pages.
    ///
    /// [`statewise::stream`](crate::stream) has the traits for reading it.
    #[must_use]
    pub fn stream(self) -> BoxStream<'c, Result<F::Item, Error>> {
        let pages = stream::try_unfold(Some(self.into_parts()), |next| async move {
            let Some((mut session, mut paging)) = next else { return Ok::<_, Error>(None) };
            session.restart();
            session.check().await?;
            let page = F::page(Reader(&mut session), &paging).await?;
            paging.after = page.next;
            let items = stream::iter(page.items).map(Ok);
            Ok(Some((items, page.next.map(|_| (session, paging)))))
        });
        pages.try_flatten().boxed()
    }
}

impl<F: Pager> Paging<F> {
    /// Where this page starts. A first page starts before everything, and reaches until `now`.
    pub(crate) fn start(&self, now: Timestamp) -> Cursor {
        self.after.unwrap_or(Cursor { time: Timestamp::MIN, id: Uuid::nil(), until: now })
    }

    /// Cuts a sorted list, read with one more than the limit, to a page.
    pub(crate) fn cut<T>(
        &self,
        items: &mut Vec<T>,
        start: Cursor,
        position: impl Fn(&T) -> (Timestamp, Uuid),
    ) -> Option<Cursor> {
        let more = items.len() > self.limit;
        items.truncate(self.limit);
        let (time, id) = items.last().filter(|_| more).map(position)?;
        Some(Cursor { time, id, ..start })
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (time, until) = (self.time.as_microsecond(), self.until.as_microsecond());
        write!(f, "{time}.{}.{until}", self.id.simple())
    }
}

impl FromStr for Cursor {
    type Err = InvalidCursor;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let time = |text: &str| Timestamp::from_microsecond(text.parse().ok()?).ok();
        let parse = || match text.trim().splitn(3, '.').collect::<Vec<_>>()[..] {
            [at, id, until] => {
                Some(Self { time: time(at)?, id: id.parse().ok()?, until: time(until)? })
            }
            _ => None,
        };
        parse().ok_or(InvalidCursor)
    }
}
