//! The connection breaks between a commit and its reply, or goes silent.
//! SQLite has no connection to break.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::time::Duration;

use statewise::{Creation, EntryKind, Envelope, Error, Failure, Store, Worker};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::database::{Database, eventually, soon};
use crate::orders::kinds;
use crate::tickets::{self, Event, Message, new_ticket, note, notes, numbered};

/// The actor of the write whose reply is lost.
const UNLUCKY: &str = "unlucky";

/// How PostgreSQL ends its reply once a statement has committed.
const READY: &[u8] = b"Z\0\0\0\x05I";

/// A relay in front of the test's database.
#[derive(Default)]
struct Network {
    loses_a_reply: AtomicBool,
    then_fails: AtomicBool,
    is_down: AtomicBool,
    /// Each one leaves the connections that were open before it silent for ever.
    failovers: AtomicU32,
}

impl Network {
    async fn before(db: &Database) -> (Arc<Self>, Store) {
        let server = db.url.split(['@', '/']).nth(3).unwrap().to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = db.url.replace(&server, &listener.local_addr().unwrap().to_string());
        let network = Arc::new(Self::default());
        let shared = network.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                let server = TcpStream::connect(&server).await.unwrap();
                tokio::spawn(shared.clone().relay(client, server));
            }
        });
        (network, Store::connect(&url).await.unwrap())
    }

    async fn relay(self: Arc<Self>, mut client: TcpStream, mut server: TcpStream) -> Option<()> {
        let (mut request, mut reply, mut losing) = (Vec::new(), Vec::new(), false);
        let failovers = self.failovers.load(SeqCst);
        loop {
            let read = tokio::select! {
                read = client.read_buf(&mut request) => read,
                read = server.read_buf(&mut reply) => read,
            };
            read.ok().filter(|&bytes| bytes > 0 && !self.is_down.load(SeqCst))?;
            if self.failovers.load(SeqCst) != failovers {
                std::future::pending::<()>().await;
            }
            let is_unlucky = request.windows(UNLUCKY.len()).any(|it| it == UNLUCKY.as_bytes());
            losing |= is_unlucky && self.loses_a_reply.swap(false, SeqCst);
            server.write_all(&request).await.ok()?;
            request = Vec::with_capacity(1 << 16);
            if !losing {
                client.write_all(&std::mem::take(&mut reply)).await.ok()?;
            } else if reply.ends_with(READY) {
                self.is_down.store(self.then_fails.load(SeqCst), SeqCst);
                return None;
            }
        }
    }

    async fn losing<T>(&self, call: impl IntoFuture<Output = T>) -> T {
        self.loses_a_reply.store(true, SeqCst);
        let result = call.await;
        assert!(!self.loses_a_reply.load(SeqCst), "no reply was lost");
        result
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL, which scripts/test provides"]
async fn a_call_finds_its_own_write() {
    let db = Database::postgres().await;
    let (network, store) = Network::before(&db).await;
    let creation = network.losing(store.create(numbered("acme", 1), "cart").actor(UNLUCKY)).await;
    let Creation::New(ticket) = creation.unwrap() else {
        panic!("it took its write for another's")
    };
    let ticket = network.losing(store.save(ticket.assign()).actor(UNLUCKY)).await.unwrap();
    let id = store.save(ticket.note("typed".into())).await.unwrap().id();
    let outcome = network.losing(store.deliver(id, note("keyless")).actor(UNLUCKY)).await.unwrap();
    assert_eq!(outcome.kind(), EntryKind::Applied);
    assert_eq!(notes(&db.store, id).await, ["typed", "keyless"]);
    assert_eq!(db.count("statewise_outbox").await, 3);
}

#[tokio::test]
#[ignore = "needs PostgreSQL, which scripts/test provides"]
async fn a_call_that_cannot_find_out_says_so() {
    let db = Database::postgres().await;
    let (network, store) = Network::before(&db).await;
    let store = store.with_timeout(Duration::from_secs(3));
    let id = tickets::open(&store).await;
    let deliver = || store.deliver(id, note("once")).key("evt").actor(UNLUCKY);
    network.then_fails.store(true, SeqCst);
    assert_fails!(network.losing(deliver()), Error::OutcomeUnknown { .. });
    let unsent = store.save(new_ticket());
    assert_fails!(unsent, Error::Unavailable(_) | Error::Timeout { .. });

    network.is_down.store(false, SeqCst);
    assert_eq!(deliver().await.unwrap().kind(), EntryKind::Duplicate);
    assert_eq!(notes(&db.store, id).await, ["once"]);
}

#[tokio::test]
#[ignore = "needs PostgreSQL, which scripts/test provides"]
async fn a_save_that_could_still_arrive_after_a_hold_does_not_claim_to_have_failed() {
    let db = Database::postgres().await;
    let (network, store) = Network::before(&db).await;
    let ticket = store.save(new_ticket()).await.unwrap();
    store.hold(ticket.id(), "support", "a question").await.unwrap();
    let save = store.save(ticket.assign()).actor(UNLUCKY);
    assert_fails!(network.losing(save), Error::OutcomeUnknown { .. });
}

#[tokio::test]
#[ignore = "needs PostgreSQL, which scripts/test provides"]
async fn a_worker_records_each_answer_once() {
    let db = Database::postgres().await;
    let (network, store) = Network::before(&db).await;
    let store = store.with_clock(&statewise::ManualClock::default());
    let id = store.save(new_ticket().assign()).await.unwrap().id();
    let worker = Worker::new(&store).handle(|envelope: Envelope<Message>| async move {
        match envelope.attempt {
            1 => Err(Failure::transient(UNLUCKY)),
            _ => Ok(Some(Event::HandOver { tenant: UNLUCKY.into() })),
        }
    });
    network.losing(worker.run_until_idle()).await.unwrap();
    network.losing(worker.advance(Duration::from_mins(1))).await.unwrap();

    let timeline = db.store.timeline(id).await.unwrap();
    assert_eq!(kinds(&timeline[2..]), [EntryKind::AttemptFailed, EntryKind::Rejected]);
    assert_eq!(db.count("statewise_outbox").await, 0);
}

#[tokio::test]
#[ignore = "needs PostgreSQL, which scripts/test provides"]
async fn calls_work_again_soon_after_every_connection_has_gone_silent() {
    let db = Database::postgres().await;
    let (network, store) = Network::before(&db).await;
    let store = store.with_timeout(Duration::from_secs(6));
    tickets::open(&store).await;
    let pool = store.pool::<sqlx::Postgres>().unwrap();
    drop(futures_util::future::try_join_all((0..10).map(|_| pool.acquire())).await.unwrap());
    eventually("the pool is full", async || pool.num_idle() == 10).await;

    network.failovers.fetch_add(1, SeqCst);
    let call = || soon("the call ends", store.save(new_ticket()).into_future());
    // The first may have gone out on a connection that was in use.
    if let Err(error) = call().await {
        assert!(error.is_retryable(), "{error}");
        call().await.unwrap();
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL, which scripts/test provides"]
async fn a_silent_connection_gives_up_its_place_in_the_pool() {
    let db = Database::postgres().await;
    let (network, store) = Network::before(&db).await;
    let options = store.pool::<sqlx::Postgres>().unwrap().connect_options().as_ref().clone();
    let pool = sqlx::postgres::PgPoolOptions::new().max_connections(1).test_before_acquire(false);
    let pool = pool.connect_lazy_with(options);
    let store = Store::from(pool.clone()).with_timeout(Duration::from_secs(6));
    let id = tickets::open(&store).await;
    let fail_over = async || {
        eventually("the connection is idle", async || pool.num_idle() == 1).await;
        network.failovers.fetch_add(1, SeqCst);
    };

    fail_over().await;
    assert_eq!(store.load_any(id).await.unwrap().id(), id);
    // A statement that is not shared may be slow, so it gets all of the call's time.
    fail_over().await;
    assert_fails!(store.history(id), Error::Unavailable(_));
    assert_eq!(store.history(id).await.unwrap().len(), 1);
}

/// Runs a call, ends its session when it first needs the history, and meanwhile runs `sql`.
async fn interrupted<T>(db: &Database, call: impl IntoFuture<Output = T>, sql: &str) -> T {
    let mut lock = db.begin().await;
    lock.execute("LOCK statewise_history").await;
    let end_its_session = async {
        let waiting =
            "pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'";
        eventually("the call waits", async || db.count(waiting).await == 1).await;
        db.execute(sql).await;
        db.execute(&format!("SELECT pg_terminate_backend(pid, 20000) FROM {waiting}")).await;
        lock.commit().await;
    };
    tokio::join!(call.into_future(), end_its_session).0
}

#[tokio::test]
#[ignore = "needs PostgreSQL, which scripts/test provides"]
async fn a_call_whose_session_the_server_ends_goes_on_in_another() {
    let db = Database::postgres().await;
    let id = tickets::open(&db.store).await;
    assert_eq!(interrupted(&db, db.store.history(id), "SELECT").await.unwrap().len(), 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL, which scripts/test provides"]
async fn what_changes_between_being_chosen_and_being_read_is_neither_listed_nor_purged() {
    let db = Database::postgres().await;
    let (store, day) = (&db.store, Duration::from_hours(24));
    store.save(new_ticket().assign().close()).await.unwrap();
    db.execute("DELETE FROM statewise_outbox").await;
    let set = |columns: &str| format!("UPDATE statewise_instances SET {columns}");
    let before = set("state = 'Closed', updated_at = '2020-01-01', deadline_at = '2020-01-01', \
                      held_by = 1, held_at = now(), hold_cause = 'a question'");
    let list = || store.list::<tickets::AnyTicket>();
    for (listing, change) in [
        (list().state("Closed"), "state = 'Open'"),
        (list().held(), "held_by = NULL, held_at = NULL, hold_cause = NULL"),
        (list().overdue(), "deadline_at = NULL"),
        (list().unchanged_for(day), "updated_at = now()"),
    ] {
        db.execute(&before).await;
        assert!(
            interrupted(&db, listing, &set(change)).await.unwrap().items.is_empty(),
            "{change}"
        );
    }

    db.execute(&set("updated_at = '2020-01-01', held_by = NULL, held_at = NULL")).await;
    let purge = || store.purge_finished::<tickets::AnyTicket>(day);
    assert_eq!(interrupted(&db, purge(), &set("updated_at = now()")).await.unwrap().changed, 0);
    db.execute(&set("updated_at = '2020-01-01'")).await;
    assert_eq!(purge().await.unwrap().changed, 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL, which scripts/test provides"]
async fn a_server_that_hangs_up_on_every_connection_is_unavailable() {
    let db = Database::postgres().await;
    let (network, store) = Network::before(&db).await;
    network.is_down.store(true, SeqCst);
    let store = store.with_timeout(Duration::from_millis(1500));
    assert_fails!(store.save(new_ticket()), Error::Unavailable(_));
}
