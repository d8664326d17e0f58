//! Old and new code on one database.

use std::time::Duration;

use futures_util::future::join_all;
use statewise::{EntryKind, Error, ManualClock, Store};

use super::editions::extended::{self, AnyExtended};
use super::editions::first::{self, AnyFirst};
use super::editions::third::{self, AnyThird};
use super::editions::{Sent, cast, claim, filed, paid};
use crate::database::{Database, eventually};

on_both_databases![
    an_optional_field_disturbs_nobody_until_it_is_filled,
    old_code_records_nothing_on_what_needs_newer_code,
    an_old_worker_passes_new_work_by_without_spinning,
    both_deployments_run_at_once_and_lose_nothing,
    old_code_does_not_guess_whether_an_event_repeats_a_newer_one,
    an_old_worker_passes_a_new_message_by_even_if_its_instance_loads,
];

async fn deliver(store: &Store, id: first::Id, events: impl IntoIterator<Item = extended::Event>) {
    for event in events {
        store.deliver(cast::<AnyExtended>(id), event).await.unwrap();
    }
}

async fn an_optional_field_disturbs_nobody_until_it_is_filled(db: Database) {
    let id = filed(&db.store).await;
    deliver(&db.store, id, [extended::Event::Touch]).await;
    assert!(!db.store.status(id).await.unwrap().row.data.contains("note"));
    db.store.deliver(id, first::Event::Touch).await.unwrap();

    deliver(&db.store, id, [extended::Event::Annotate]).await;
    assert!(matches!(db.store.load_any(id).await, Err(Error::NeedsNewerCode(_))));
}

async fn old_code_records_nothing_on_what_needs_newer_code(db: Database) {
    use extended::Event::{Annotate, Assess, Dispute};

    let store = &db.store;
    let [field, state, event, revision] = join_all([(); 4].map(|()| filed(store))).await[..] else {
        unreachable!()
    };
    deliver(store, field, [Annotate]).await;
    deliver(store, state, [Assess, Dispute]).await;
    deliver(store, event, [Dispute]).await;
    store.deliver(cast::<AnyThird>(revision), third::Event::Touch).await.unwrap();

    let entries = db.count("statewise_history").await;
    for id in [field, state, event, revision] {
        let before = store.status(id).await.unwrap().row;
        let error = store.deliver(id, first::Event::Assess).key("evt-1").await.unwrap_err();
        assert!(matches!(error, Error::NeedsNewerCode(_)) && error.is_retryable(), "{error}");
        assert_eq!(store.status(id).await.unwrap().row, before);
    }
    assert_eq!(db.count("statewise_history").await, entries);

    let retried = store.deliver(cast::<AnyExtended>(event), Assess).key("evt-1").await.unwrap();
    assert_eq!(retried.instance().state_name(), "Disputed");
}

async fn an_old_worker_passes_new_work_by_without_spinning(db: Database) {
    let clock = ManualClock::default();
    let store = db.store.with_clock(&clock);
    let id = store.save(claim(7).assess()).await.unwrap().id();
    deliver(&store, id, [extended::Event::Dispute]).await;
    let entries = db.count("statewise_history").await;
    clock.jump(Duration::from_hours(1));

    // A worker that claimed the same work again and again would never be idle.
    let (by_old, by_new) = (Sent::default(), Sent::default());
    let old = by_old.worker::<AnyFirst>(&store);
    tokio::time::timeout(Duration::from_secs(20), old.run_until_idle()).await.unwrap().unwrap();
    assert_eq!(by_old.all(), []);
    assert_eq!(db.count("statewise_history").await, entries);
    assert_eq!(db.count("statewise_outbox WHERE attempts = 0 AND dead_at IS NULL").await, 1);

    by_new.worker::<AnyExtended>(&store).run_until_idle().await.unwrap();
    assert_eq!(by_new.all(), [("CallLawyer".into(), 1)]);
    assert_eq!(store.status(id).await.unwrap().state, "Expired");
}

async fn both_deployments_run_at_once_and_lose_nothing(db: Database) {
    let clock = ManualClock::default();
    let (old, new) = (db.store.with_clock(&clock), db.other_process().await.with_clock(&clock));
    let (by_old, by_new) = (Sent::default(), Sent::default());
    let workers = [by_old.worker::<AnyFirst>(&old), by_new.worker::<AnyExtended>(&new)]
        .map(|worker| worker.poll_interval(Duration::from_millis(5)).spawn());

    let one_claim = async |_| {
        let id = filed(&old).await;
        let by_new = deliver(&new, id, [extended::Event::Dispute]);
        let (touched, ()) = tokio::join!(old.deliver(id, first::Event::Touch), by_new);
        match touched {
            Ok(_) => {}
            Err(Error::NeedsNewerCode(_)) => deliver(&new, id, [extended::Event::Touch]).await,
            Err(error) => panic!("{error}"),
        }
        // This frees an event that only the new worker knows.
        let claim: first::First<first::Filed> = old.load(id).await.unwrap();
        old.save(claim.assess()).await.unwrap();
    };
    join_all((0..30).map(one_claim)).await;
    let all_are =
        async |state| db.count(&format!("statewise_instances WHERE state = '{state}'")).await == 30;
    eventually("all are disputed", async || all_are("Disputed").await).await;
    clock.jump(Duration::from_hours(1));
    eventually("all have expired", async || all_are("Expired").await).await;
    eventually("all is sent", async || db.count("statewise_outbox").await == 0).await;
    join_all(workers.map(statewise::RunningWorker::stop)).await;

    let sent = [by_old.all(), by_new.all()].concat();
    let firsts = |name| sent.iter().filter(|it| it.0.starts_with(name) && it.1 == 1).count();
    assert_eq!((firsts("Notify"), firsts("CallLawyer"), sent.len()), (30, 30, 60));
    assert_eq!(db.count("statewise_history WHERE event = 'Touch'").await, 30);
    let trouble = "statewise_history WHERE kind NOT IN ('created', 'applied', 'deferred')";
    assert_eq!(db.count(trouble).await, 0);
    assert!(old.audit::<AnyFirst>().await.unwrap().is_clean());
}

async fn old_code_does_not_guess_whether_an_event_repeats_a_newer_one(db: Database) {
    let id = paid(&db.store).await;
    let again = || db.store.deliver(id, first::Event::Pay { euros: 7 });
    let store_as = async |event: &str, fields: &str| {
        let payload = format!(r#"{{"type": "{event}", {fields}}}"#);
        let entry = format!("event = '{event}', payload = '{payload}', key = 'evt'");
        db.execute(&format!("UPDATE statewise_history SET {entry} WHERE sequence = 3")).await;
    };

    store_as("Pay", r#""euros": 7, "tip": 1"#).await;
    assert_fails!(again(), Error::NeedsNewerCode(_));
    assert_fails!(again().key("evt"), Error::NeedsNewerCode(_));

    // An event of another name is not this one, whatever it holds.
    store_as("Refund", r#""euros": 7"#).await;
    assert_eq!(again().await.unwrap().kind(), EntryKind::Rejected);

    // No later release would read this, so waiting for one is of no use.
    store_as("Pay", r#""euros": -7"#).await;
    assert_eq!(again().await.unwrap().kind(), EntryKind::Rejected);
    assert_fails!(again().key("evt"), Error::KeyReused { .. });
}

async fn an_old_worker_passes_a_new_message_by_even_if_its_instance_loads(db: Database) {
    filed(&db.store).await;
    let newer = r#"name = 'CallLawyer', payload = '{"type": "CallLawyer"}'"#;
    db.execute(&format!("UPDATE statewise_outbox SET {newer}")).await;
    let sent = Sent::default();
    sent.worker::<AnyFirst>(&db.store).run_until_idle().await.unwrap();
    sent.worker::<AnyExtended>(&db.store).run_until_idle().await.unwrap();
    assert_eq!(sent.all(), [("CallLawyer".into(), 1)]);
}
