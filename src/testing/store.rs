//! A real store for one test, with a clock and a worker that the test drives.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use tempfile::TempDir;

use super::START;
use crate::machine::{Tagged, Workflow, tagged};
use crate::store::{ManualClock, Store};
use crate::worker::{Envelope, Handled, Worker};

/// A [`Store`] with a manual clock, a worker that runs only when told to, and a record of the
/// messages that it sent. It has all the methods of a store.
///
/// ```
/// use std::time::Duration;
///
/// use statewise::order::{AnyOrder, Data, Message, Order};
/// use statewise::testing::TestStore;
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let store: TestStore<AnyOrder> = TestStore::new().await;
/// let data = Data::new("A-1001", "customer-7", "EUR", [("MUG", 2, 1250)])?;
/// let order = store.save(Order::new(data).submit()).await?;
///
/// store.advance(Duration::from_mins(5)).await;
/// assert!(matches!(store.sent()[..], [Message::SubmitToProvider { attempt: 1, .. }]));
/// assert!(store.status(order.id()).await?.overdue);
/// # Ok(()) }
/// ```
#[must_use]
pub struct TestStore<W> {
    store: Store,
    clock: ManualClock,
    worker: Worker,
    /// The index and the JSON of each message, since messages need not be `Clone`.
    sent: Arc<Mutex<Vec<(usize, String)>>>,
    workflow: PhantomData<fn() -> W>,
    folder: Option<TempDir>,
}

impl<W: Workflow> TestStore<W> {
    /// A store on a new SQLite file, which is removed when this is dropped.
    ///
    /// Until [`handle`](Self::handle) says otherwise, sending a message always works.
    ///
    /// # Panics
    ///
    /// If the file cannot be created.
    pub async fn new() -> Self {
        // A database in memory has one connection, so a test with a transaction would hang on it.
        let folder = tempfile::tempdir().expect("a temporary folder");
        let url = format!("sqlite:{}", folder.path().join("test.db").display());
        let store = Store::connect(&url).await.expect("a temporary database");
        Self { folder: Some(folder), ..Self::on(&store).await }
    }

    /// The same on a database of your own, which should be this test's alone.
    ///
    /// # Panics
    ///
    /// If it cannot be migrated.
    pub async fn on(store: &Store) -> Self {
        let clock = ManualClock::at(START);
        let store = store.with_clock(&clock);
        store.migrate().await.expect("the tables of the test's store");
        let (worker, sent) = (Worker::new(&store), Arc::default());
        let this = Self { store, clock, worker, sent, workflow: PhantomData, folder: None };
        this.handle(|_| async { Ok(None) })
    }

    /// Sends messages through this handler, as [`Worker::handle`] does.
    pub fn handle<M, F>(self, handler: impl Fn(Envelope<M>) -> F + Send + Sync + 'static) -> Self
    where
        M: Tagged<Workflow = W>,
        W: Workflow<Message = M>,
        F: Future<Output = Handled<W::Event>> + Send + 'static,
    {
        let sent = self.sent.clone();
        let recording = move |envelope: Envelope<M>| {
            let (index, json) = (envelope.message.index(), tagged::encode(&envelope.message));
            let (handling, sent) = (handler(envelope), sent.clone());
            async move {
                let answer = handling.await?;
                sent.lock().unwrap_or_else(PoisonError::into_inner).push((index, json?));
                Ok(answer)
            }
        };
        self.worker(|worker| worker.handle(recording))
    }

    /// Sets the worker up further: with reconcilers, a retry policy or other workflows.
    pub fn worker(self, set_up: impl FnOnce(Worker) -> Worker) -> Self {
        Self { worker: set_up(self.worker), ..self }
    }

    /// Sends messages, fires deadlines and runs reconcilers until nothing more is due.
    ///
    /// # Panics
    ///
    /// If the database fails.
    pub async fn run_until_idle(&self) {
        self.advance(Duration::ZERO).await;
    }

    /// Moves the clock forward, and runs the worker wherever something is due on the way.
    ///
    /// # Panics
    ///
    /// If the database fails.
    pub async fn advance(&self, by: Duration) {
        self.worker.advance(by).await.expect("the test's worker");
    }

    /// The messages whose handler has succeeded, in that order.
    ///
    /// # Panics
    ///
    /// If one does not load again, which the store has already ruled out.
    #[must_use]
    pub fn sent(&self) -> Vec<W::Message> {
        let sent = self.sent.lock().unwrap_or_else(PoisonError::into_inner);
        let messages = sent.iter().map(|(index, json)| tagged::reread(*index, json));
        messages.collect::<Result<_, _>>().expect("a message that was stored")
    }

    /// The time, which begins at [`START`].
    #[must_use]
    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// The clock, to move it without the worker, as if the application were down.
    #[must_use]
    pub fn clock(&self) -> &ManualClock {
        &self.clock
    }
}

impl<W> Deref for TestStore<W> {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

impl<W> fmt::Debug for TestStore<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("TestStore");
        fields.field("now", &self.clock.now()).field("folder", &self.folder).finish_non_exhaustive()
    }
}
