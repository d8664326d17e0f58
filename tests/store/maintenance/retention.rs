//! Purging, by age and by name.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use statewise::maintenance::{Obstacle, Purge};
use statewise::{Envelope, Error, Failure, ManualClock, Worker};

use super::editions::first::{self, AnyFirst};
use super::editions::third::{self, AnyThird};
use super::editions::{Sent, cast, claim, filed, paid};
use crate::database::Database;

on_both_databases![
    only_what_finished_long_enough_ago_goes_in_batches,
    a_named_instance_goes_with_its_keys_and_references,
    what_still_matters_is_skipped_and_reported,
    a_passed_dead_letter_goes_with_its_instance,
    old_code_purges_nothing_of_newer_code,
    a_purge_rolls_back_with_its_transaction,
    racing_writes_leave_an_instance_whole_or_gone,
    a_dropped_purge_leaves_each_instance_whole_or_gone,
    a_damaged_row_goes_by_name_and_is_reported_by_age_only_if_finished,
];

const DAY: Duration = Duration::from_hours(24);

async fn rows(db: &Database) -> Vec<i64> {
    let tables = ["instances", "history", "references", "outbox"];
    join_all(tables.map(async |table| db.count(&format!("statewise_{table}")).await)).await
}

async fn only_what_finished_long_enough_ago_goes_in_batches(db: Database) {
    let clock = ManualClock::default();
    let store = db.store.with_clock(&clock);
    join_all((0..5).map(|_| paid(&store))).await;
    let unfinished = store.save(claim(1)).await.unwrap().id();
    let late = store.save(claim(1).assess()).await.unwrap();
    // Another workflow's instance, with the id of one that goes.
    let twin = cast(paid(&store).await);
    let data = crate::orders::new_order().data().clone();
    store.save(statewise::order::Order::with_id(twin, data)).await.unwrap();
    let worker = Sent::default().worker::<AnyFirst>(&store);
    worker.advance(DAY * 3650).await.unwrap();
    let late = store.save(late.pay(1)).await.unwrap().id();
    clock.jump(DAY * 29);
    assert_eq!(store.purge_finished::<AnyFirst>(Duration::MAX).await.unwrap().changed, 0);
    assert_eq!(rows(&db).await[0], 9, "nothing is deleted by default");

    let progress = Arc::new(Mutex::new(vec![0]));
    let seen = progress.clone();
    let purge = store.purge_finished::<AnyFirst>(DAY * 30).batch(2);
    let report = purge.progress(move |it| seen.lock().unwrap().push(it.changed)).await.unwrap();
    assert_eq!(report.to_string(), "claim: 8 seen, 6 changed, no exceptions");
    assert!(progress.lock().unwrap().windows(2).all(|it| it[1] - it[0] <= 2));
    assert_eq!(rows(&db).await, [3, 5, 3, 0]);
    assert!(store.load_any(twin).await.is_ok() && store.load_any(unfinished).await.is_ok());

    clock.jump(DAY);
    assert_eq!(store.purge_finished::<AnyFirst>(DAY * 30).await.unwrap().changed, 1);
    assert!(matches!(store.load_any(late).await, Err(Error::NotFound { .. })));
}

async fn a_named_instance_goes_with_its_keys_and_references(db: Database) {
    let new = |euros| first::First::new(first::Data { number: "C-1".into(), euros });
    let id = db.store.create(new(1), "request-1").await.unwrap().into_any().id();
    db.store.deliver(id, first::Event::Pay { euros: 1 }).key("evt-1").await.unwrap();
    let stale: first::First<first::New> = db.store.load(id).await.unwrap();

    assert_eq!(db.store.purge(id).await.unwrap(), Purge::Done);
    assert!(matches!(db.store.save(stale.file()).await, Err(Error::Conflict { .. })));
    assert!(matches!(db.store.purge(id).await, Err(Error::NotFound { .. })));
    assert_eq!(rows(&db).await, [0; 4]);
    assert_ne!(db.store.create(new(2), "request-1").await.unwrap().into_any().id(), id);
}

async fn what_still_matters_is_skipped_and_reported(db: Database) {
    let store = &db.store;
    let dead = store.save(claim(1).file().expire()).await.unwrap().id();
    let refuse = |_: Envelope<first::Message>| async { Err(Failure::permanent("no such address")) };
    Worker::new(store).handle(refuse).run_until_idle().await.unwrap();
    let unsent = store.save(claim(1).file().expire()).await.unwrap().id();
    let held = paid(store).await;
    store.hold(held, "legal", "a lawsuit").await.unwrap();
    let waiting = store.save(claim(1)).await.unwrap();
    store.deliver(waiting.id(), first::Event::Pay { euros: 1 }).await.unwrap();
    let waiting = store.save(waiting.expire()).await.unwrap().id();

    let before = rows(&db).await;
    let report = store.purge_finished::<AnyFirst>(Duration::ZERO).await.unwrap();
    let mut found: Vec<_> = report.exceptions().map(|it| (cast(it.id), it.cause.clone())).collect();
    found.sort_by_key(|(id, _)| *id);
    let expected = [
        (dead, Obstacle::UnsentMessages),
        (unsent, Obstacle::UnsentMessages),
        (held, Obstacle::Held),
        (waiting, Obstacle::DeferredEvents),
    ];
    assert_eq!(found, expected);
    for (id, obstacle) in &expected[..3] {
        assert_eq!(store.purge(*id).await.unwrap(), Purge::Skipped(obstacle.clone()));
    }
    assert_eq!(rows(&db).await, before);
}

#[statewise::workflow(name = "invitation")]
mod invitation {
    pub struct Data;

    pub enum State {
        #[initial]
        #[on_enter(send(outbox))]
        Sending,
        #[terminal]
        Bounced,
    }

    pub enum Event {
        #[transition(from = Sending, to = Bounced)]
        Bounce,
    }

    pub enum Message {
        #[on_dead_letter(Bounce)]
        Invite,
    }

    fn send(outbox: &mut Outbox<Message>) {
        outbox.push(Message::Invite);
    }
}

async fn a_passed_dead_letter_goes_with_its_instance(db: Database) {
    let id = db.store.save(invitation::Invitation::new(invitation::Data)).await.unwrap().id();
    let refuse = |_: Envelope<invitation::Message>| async { Err(Failure::permanent("bounced")) };
    Worker::new(&db.store).handle(refuse).run_until_idle().await.unwrap();
    assert!(db.store.outbox(id).await.unwrap()[0].passed);
    assert_eq!(db.store.purge(id).await.unwrap(), Purge::Done);
    assert_eq!(rows(&db).await, [0; 4]);
}

async fn old_code_purges_nothing_of_newer_code(db: Database) {
    let newer = db.store.save(claim(1).assess()).await.unwrap().id();
    db.store.deliver(cast::<AnyThird>(newer), third::Event::Pay { cents: 1 }).await.unwrap();
    assert!(matches!(db.store.purge(newer).await, Err(Error::NeedsNewerCode(_))));
    let report = db.store.purge_finished::<AnyFirst>(Duration::ZERO).await.unwrap();
    assert!(matches!(report.groups[0].first[0].cause, Obstacle::Unloadable(_)), "{report}");

    // The other way round, an older row is judged as its upgrade leaves it.
    paid(&db.store).await;
    filed(&db.store).await;
    let report = db.store.purge_finished::<AnyThird>(Duration::ZERO).await.unwrap();
    assert_eq!(report.to_string(), "claim: 3 seen, 2 changed, no exceptions");
}

async fn a_purge_rolls_back_with_its_transaction(db: Database) {
    let (named, _aged) = (paid(&db.store).await, paid(&db.store).await);
    let mut tx = db.begin().await;
    assert_eq!(db.store.purge(named).within(tx.get()).await.unwrap(), Purge::Done);
    let by_age = db.store.purge_finished::<AnyFirst>(Duration::ZERO).within(tx.get());
    assert_eq!(by_age.await.unwrap().changed, 1);
    tx.rollback().await;
    assert_eq!(rows(&db).await, [2, 6, 2, 0]);
}

async fn racing_writes_leave_an_instance_whole_or_gone(db: Database) {
    let live = db.other_process().await;
    let race = async |round: usize| {
        let id = db.store.save(claim(1)).await.unwrap().id();
        let write = async {
            if round.is_multiple_of(2) {
                live.deliver(id, first::Event::File).await.map(drop)
            } else {
                live.hold(id, "legal", "a lawsuit").await
            }
        };
        match tokio::join!(db.store.purge(id), write) {
            (Ok(Purge::Done), Err(Error::NotFound { .. })) => 0,
            (Ok(Purge::Skipped(_)), Ok(())) => 1,
            other => panic!("{other:?}"),
        }
    };
    let mut kept = 0;
    for round in 0..10 {
        kept += join_all((round..round + 6).map(race)).await.into_iter().sum::<i64>();
    }
    assert_eq!(rows(&db).await[..3], [kept, kept * 2, kept]);
    assert!(db.store.audit::<AnyFirst>().await.unwrap().is_clean());
}

async fn a_dropped_purge_leaves_each_instance_whole_or_gone(db: Database) {
    join_all((0..40).map(|_| paid(&db.store))).await;
    for polls in 1..30 {
        let mut tx = db.begin().await;
        let purge = db.store.purge_finished::<AnyFirst>(Duration::ZERO).batch(2);
        let (mut purge, mut left) = (purge.within(tx.get()).into_future(), polls);
        let cut_short = std::future::poll_fn(|context| {
            left -= 1;
            let is_over = purge.as_mut().poll(context).is_ready() || left == 0;
            if is_over { std::task::Poll::Ready(()) } else { std::task::Poll::Pending }
        });
        cut_short.await;
        drop(purge);
        tx.commit().await;
        let rows = rows(&db).await;
        assert_eq!(rows, [rows[0], rows[0] * 3, rows[0], 0]);
    }
    assert!(rows(&db).await[0] < 40, "no attempt got as far as deleting");
}

async fn a_damaged_row_goes_by_name_and_is_reported_by_age_only_if_finished(db: Database) {
    let (unfinished, finished) =
        (db.store.save(claim(1)).await.unwrap().id(), paid(&db.store).await);
    db.execute("UPDATE statewise_instances SET data = '[]'").await;
    let report = db.store.purge_finished::<AnyThird>(Duration::ZERO).await.unwrap();
    assert_eq!(report.exceptions().map(|it| it.id).collect::<Vec<_>>(), [finished.uuid()]);
    assert_eq!(db.store.purge(unfinished).await.unwrap(), Purge::Done);
}
