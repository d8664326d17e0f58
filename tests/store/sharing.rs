//! Concurrent calls share a statement, and that costs none of them a guarantee.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use statewise::{Creation, EntryKind, Error, Store};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use crate::checks::{race, racers};
use crate::database::{Database, Tx, eventually};
use crate::tickets::{self, Data, Event, Id, Ticket, new_ticket, note, numbered};

on_both_databases![
    concurrent_calls_share_statements,
    what_a_call_returns_is_already_committed,
    a_caller_that_fails_in_any_way_affects_no_other,
    processes_that_write_in_opposite_orders_do_not_deadlock,
    a_backlog_waits_and_is_written_in_bounded_statements,
    a_pool_of_one_connection_works,
    a_call_that_forgets_within_times_out_and_says_why,
    the_applications_own_queries_get_connections_under_load,
];

/// Whether any statement, told by its time, wrote more than this many entries.
async fn any_statement_wrote_over(db: &Database, entries: usize) -> bool {
    let from = "(SELECT at FROM statewise_history GROUP BY at HAVING count(*)";
    db.count(&format!("{from} > {entries}) statements")).await > 0
}

async fn note_all(store: &Store, ids: &[Id]) {
    for outcome in race(ids.iter().map(|&id| store.deliver(id, note("hello")))).await {
        assert_eq!(outcome.unwrap().kind(), EntryKind::Applied);
    }
}

/// Makes the commit fail, after the statement has returned its rows, if `doomed` is an actor in it.
async fn doom_commits(db: &Database) {
    let table = "CREATE TABLE doom (id bigint PRIMARY KEY, \
                 parent bigint REFERENCES doom (id) DEFERRABLE INITIALLY DEFERRED)";
    let trigger = "CREATE TRIGGER doom AFTER INSERT ON statewise_history \
                   FOR EACH ROW WHEN (NEW.actor = 'doomed')";
    let orphan = "INSERT INTO doom VALUES (NEW.token, 0);";
    db.execute(&if db.is_postgres() {
        format!(
            "{table}; CREATE FUNCTION doom() RETURNS trigger LANGUAGE plpgsql \
             AS $$ BEGIN {orphan} RETURN NULL; END $$; {trigger} EXECUTE FUNCTION doom()"
        )
    } else {
        format!("{table}; {trigger} BEGIN {orphan} END")
    })
    .await;
}

async fn concurrent_calls_share_statements(db: Database) {
    tickets::open_many(&db.store, 200).await;
    assert!(any_statement_wrote_over(&db, 10).await);
}

async fn what_a_call_returns_is_already_committed(db: Database) {
    doom_commits(&db).await;
    let other = db.other_process().await;
    let save_and_look = async |_| {
        let id = tickets::open(&db.store).await;
        other.load_any(id).await.unwrap();
    };
    join_all((0..100).map(save_and_look)).await;
    assert_fails!(db.store.save(new_ticket()).actor("doomed"), Error::Database(_));
    assert_eq!(db.count("statewise_instances").await, 100);
}

async fn a_caller_that_fails_in_any_way_affects_no_other(db: Database) {
    doom_commits(&db).await;
    let store = &db.store;
    let (good, bad) = (tickets::open_many(store, 50).await, tickets::open_many(store, 2).await);
    store.save(numbered("acme", 1)).await.unwrap();
    for _ in 0..5 {
        let twin = Ticket::with_id(bad[0], Data::default());
        tokio::join!(
            note_all(store, &good),
            async { assert_fails!(store.save(twin), Error::Conflict { .. }) },
            async { assert_fails!(store.save(numbered("acme", 1)), Error::ReferenceTaken { .. }) },
            async { assert_fails!(store.save(new_ticket()).actor("doomed"), Error::Database(_)) },
            async { assert_fails!(store.save(new_ticket()).actor("\0"), Error::Unstorable { .. }) },
            async {
                let panicking = store.deliver(bad[0], note(tickets::PANICS)).into_future();
                assert!(tokio::spawn(panicking).await.is_err());
            },
            async { drop(store.save(new_ticket()).into_future().now_or_never()) },
            async { drop(store.deliver(bad[1], note("dropped")).into_future().now_or_never()) },
            join_all((0..50).map(|_| store.save(new_ticket()).actor("good").into_future()))
                .map(|saved| assert!(saved.iter().all(Result::is_ok), "{saved:?}")),
        );
    }
    assert_eq!(db.count("statewise_instances WHERE version = 5").await, 50);
    assert_eq!(db.count("statewise_history WHERE actor = 'good'").await, 250);
    note_all(store, &bad).await;
}

async fn processes_that_write_in_opposite_orders_do_not_deadlock(mut db: Database) {
    let mut ids = tickets::open_many(&db.store, 40).await;
    let mut numbers: Vec<u64> = (0..40).collect();
    let stores = racers(&db, 6).await;
    let mut writers = JoinSet::new();
    for store in stores.clone() {
        ids.reverse();
        numbers.reverse();
        let ids = ids.clone();
        let create = |&number: &u64| store.create(numbered("acme", number), number.to_string());
        let creations: Vec<_> = numbers.iter().map(create).collect();
        writers.spawn(async move {
            let (created, ()) = tokio::join!(race(creations), note_all(&store, &ids));
            created.iter().filter(|it| matches!(it.as_ref().unwrap(), Creation::New(_))).count()
        });
    }
    assert_eq!(writers.join_all().await.into_iter().sum::<usize>(), 40);
    assert_eq!(db.count("statewise_instances WHERE version = 6").await, 40);
    if db.is_postgres() {
        // A deadlock would have been retried unseen. A session reports its own when it ends.
        let started = "SELECT pid FROM pg_stat_activity WHERE datname = current_database()";
        db.store = db.with_pool_of(1).await;
        join_all(stores.iter().map(Store::close)).await;
        let others = format!("({started} AND backend_type = 'client backend') sessions");
        eventually("the sessions end", async || db.count(&others).await == 1).await;
        let deadlocks = "pg_stat_database WHERE datname = current_database() AND deadlocks > 0";
        assert_eq!(db.count(deadlocks).await, 0);
    }
}

async fn a_backlog_waits_and_is_written_in_bounded_statements(db: Database) {
    let store = db.with_pool_of(1).await.with_timeout(Duration::from_mins(3));
    tickets::open(&store).await;
    for (calls, bytes, most_in_a_statement) in [(12, 1 << 19, 8), (2500, 0, 2000)] {
        let blocker = Tx::on(&store).await;
        let ticket = || Ticket::new(Data { notes: vec!["x".repeat(bytes)], ..Data::default() });
        let mut backlog: JoinSet<_> =
            (0..calls).map(|_| store.save(ticket()).into_future()).collect();
        assert!(timeout(Duration::from_millis(200), backlog.join_next()).await.is_err());
        blocker.rollback().await;
        assert_eq!(backlog.join_all().await.into_iter().flatten().count(), calls);
        assert!(!any_statement_wrote_over(&db, most_in_a_statement).await);
    }
}

async fn a_pool_of_one_connection_works(db: Database) {
    let store = db.with_pool_of(1).await;
    let ids = tickets::open_many(&store, 50).await;
    let transaction = async {
        let mut tx = Tx::on(&store).await;
        store.create(numbered("acme", 1), "cart").within(tx.get()).await.unwrap();
        store.deliver(ids[0], Event::Assign).within(tx.get()).await.unwrap();
        tx.commit().await;
    };
    tokio::join!(note_all(&store, &ids), transaction);
    assert_eq!(store.list::<tickets::AnyTicket>().await.unwrap().items.len(), 51);
}

async fn a_call_that_forgets_within_times_out_and_says_why(db: Database) {
    let store = db.with_pool_of(1).await.with_timeout(Duration::from_millis(900));
    let mut tx = Tx::on(&store).await;
    let id = db.store.save(new_ticket()).within(tx.get()).await.unwrap().id();
    for _ in 0..2 {
        let error = store.deliver(id, Event::Assign).await.unwrap_err();
        assert!(matches!(error, Error::Timeout { .. }) && error.to_string().contains(".within("));
        // The store has then checked its tables, so the second call gets as far as the queue.
        store.load_any(id).within(tx.get()).await.unwrap();
    }
    tx.commit().await;
    assert_eq!(db.store.load_any(id).await.unwrap().version(), 0);
}

async fn the_applications_own_queries_get_connections_under_load(db: Database) {
    for size in [1, 4] {
        let store = db.with_pool_of(size).await;
        let mut load = JoinSet::new();
        for store in std::iter::repeat_n(store.clone(), 16) {
            load.spawn(async move {
                loop {
                    tickets::open(&store).await;
                }
            });
        }
        let before = db.count("statewise_instances").await;
        eventually("the load runs", async || db.count("statewise_instances").await > before).await;
        for _ in 0..3 {
            let tx = timeout(Duration::from_secs(10), Tx::on(&store)).await;
            tx.expect("the store kept every connection").commit().await;
        }
        assert!(load.try_join_next().is_none());
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
#[ignore = "needs PostgreSQL, which scripts/test provides"]
async fn a_lock_of_an_open_transaction_delays_only_the_calls_that_need_it() {
    let db = Database::postgres().await;
    let store = &db.store;
    // More locked rows and keys than the pool has connections.
    let (locked, free) = (tickets::open_many(store, 15).await, tickets::open_many(store, 50).await);
    let mut tx = db.begin().await;
    let (mut for_rows, mut for_keys) = (JoinSet::new(), JoinSet::new());
    for (number, &id) in (0..).zip(&locked) {
        let create = || store.create(numbered("acme", number), number.to_string());
        store.deliver(id, note("first")).within(tx.get()).await.unwrap();
        create().within(tx.get()).await.unwrap();
        for_rows.spawn(store.deliver(id, note("second")).into_future());
        for_keys.spawn(create().into_future());
    }
    let others = async {
        for number in 100..120 {
            note_all(store, &free).await;
            store.create(numbered("acme", number), number.to_string()).await.unwrap();
            store.load_any(locked[0]).await.unwrap();
        }
    };
    let held = Duration::from_secs(10);
    let (others, ()) = tokio::join!(timeout(held, others), sleep(held));
    others.expect("calls that need no lock were delayed");
    assert!(for_rows.try_join_next().is_none() && for_keys.try_join_next().is_none());

    tx.commit().await;
    for outcome in for_rows.join_all().await {
        assert_eq!(outcome.unwrap().instance().data().notes, ["first", "second"]);
    }
    for creation in for_keys.join_all().await {
        assert!(matches!(creation.unwrap(), Creation::Existing(_)));
    }
}

#[test]
fn a_store_outlives_the_runtime_that_first_used_it() {
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let db = runtime().block_on(Database::sqlite());
    // Each runtime ends while the task that wrote still waits for more.
    let ids = [(); 3].map(|()| runtime().block_on(tickets::open(&db.store)));
    let loaded = runtime().block_on(db.store.load_many(ids).into_future());
    assert!(loaded.unwrap().iter().all(Result::is_ok));
}
