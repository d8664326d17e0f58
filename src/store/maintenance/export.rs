//! A workflow's history as JSON Lines.

use std::io::{self, Write};
use std::marker::PhantomData;

use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use serde::Serialize;
use uuid::Uuid;

use super::window::Window;
use crate::decision::Entry;
use crate::machine::{Id, Workflow};
use crate::store::backend::Record;
use crate::store::{Connection, Error, Session, Store};

/// How many instances a window has, and how many entries a page.
const PAGE: usize = 500;

const ENTRIES: &str = "SELECT id, sequence, version, revision, kind, from_state, to_state, \
    event, message, payload, key, actor, reason, metadata, detail, deferred_by, at \
    FROM statewise_history";

/// An export that has not run yet.
#[must_use = "an export does nothing until it is written or streamed"]
pub struct Export<'c, W> {
    session: Session<'c>,
    /// Where the next window starts, if there is one.
    rest: Option<Uuid>,
    /// The window being read, and the entry that its next page starts with.
    place: Option<(Window, Option<(Uuid, u64)>)>,
    workflow: PhantomData<fn() -> W>,
}

#[derive(Serialize)]
struct Line<'a> {
    workflow: &'a str,
    #[serde(flatten)]
    entry: &'a Entry,
}

impl Store {
    /// Exports the timeline of every instance of a workflow, by id and then by sequence number.
    ///
    /// It reads a page at a time, so its memory is flat. Payloads are as stored, with
    /// `#[sensitive]` fields unmasked.
    pub fn export<W: Workflow>(&self) -> Export<'static, W> {
        let session = Session::unchecked(self.clone(), None);
        Export { session, rest: Some(Uuid::nil()), place: None, workflow: PhantomData }
    }
}

impl<'c, W: Workflow> Export<'c, W> {
    /// Only the entries of this instance.
    pub fn of(self, id: Id<W>) -> Self {
        Self { rest: None, place: Some((Window::only(id.uuid()), None)), ..self }
    }

    /// Reads through the application's own transaction, such as one that fixes a snapshot.
    pub fn within(self, connection: &mut (impl Connection + ?Sized)) -> Export<'_, W> {
        let Self { session, rest, place, workflow } = self;
        let session = Session::unchecked(session.store, Some(connection.link().0));
        Export { session, rest, place, workflow }
    }

    /// Writes each [`Entry`] as a line of JSON, with the workflow's name added, and counts them.
    ///
    /// The writer gets a page at a time, so it needs no buffer. If it must not block, use
    /// [`stream`](Self::stream).
    ///
    /// # Errors
    ///
    /// Those of the writer, and those of the database as [`io::ErrorKind::Other`].
    pub async fn write_to(mut self, mut writer: impl Write) -> io::Result<u64> {
        let mut count = 0;
        while let Some(entries) = self.page().await.map_err(io::Error::other)? {
            let mut text = String::new();
            for entry in &entries {
                let line = serde_json::to_string(&Line { workflow: W::GRAPH.name, entry })?;
                // Stored JSON keeps its text, in which a line break can only be white space.
                text.push_str(&line.replace(['\n', '\r'], " "));
                text.push('\n');
            }
            writer.write_all(text.as_bytes())?;
            count += entries.len() as u64;
        }
        writer.flush().map(|()| count)
    }

    /// The entries as values.
    #[must_use]
    pub fn stream(self) -> BoxStream<'c, Result<Entry, Error>> {
        let pages = stream::try_unfold(self, |mut export| async {
            let page = export.page().await?;
            Ok::<_, Error>(page.map(|entries| (stream::iter(entries).map(Ok), export)))
        });
        pages.try_flatten().boxed()
    }

    async fn page(&mut self) -> Result<Option<Vec<Entry>>, Error> {
        self.session.restart();
        self.session.check().await?;
        let (window, start) = match (self.place, self.rest) {
            (Some(place), _) => place,
            (None, Some(first)) => {
                let window = self.session.window(first, PAGE).await?;
                self.rest = window.next();
                (window, None)
            }
            (None, None) => return Ok(None),
        };
        let query = window.page((ENTRIES, "sequence"), W::GRAPH.name, start, PAGE);
        let entries = query.fetch(&mut self.session, Record::entry).await?;
        let next = entries.get(PAGE - 1).map(|last| (last.id, last.sequence.saturating_add(1)));
        self.place = next.map(|next| (window, Some(next)));
        Ok(Some(entries))
    }
}

impl<W> std::fmt::Debug for Export<'_, W> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Export").finish_non_exhaustive()
    }
}
