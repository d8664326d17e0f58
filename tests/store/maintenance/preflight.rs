//! The check before a deploy.

use futures_util::TryStreamExt;
use futures_util::future::join_all;
use statewise::maintenance::Item;

use super::editions::extended::{self, AnyExtended};
use super::editions::first::AnyFirst;
use super::editions::green::AnyGreen;
use super::editions::third::AnyThird;
use super::editions::{cast, claim, filed, paid};
use crate::database::Database;
use crate::post::{AnyPost, note, posted};

on_both_databases![
    it_lists_rows_messages_and_deferred_events_by_cause,
    it_runs_the_upgrades_and_writes_nothing,
    it_finds_messages_that_no_worker_would_claim,
    a_report_stays_small_while_the_stream_has_everything,
    it_checks_each_message_of_a_long_outbox_once,
];

async fn it_lists_rows_messages_and_deferred_events_by_cause(db: Database) {
    use extended::Event::{Annotate, Dispute};

    let store = &db.store;
    let mut ids = Vec::new();
    for event in [Annotate, Annotate, Dispute] {
        let id = cast::<AnyExtended>(filed(store).await);
        store.deliver(id, event).await.unwrap();
        ids.push(id.uuid());
    }
    let disputed = cast::<AnyExtended>(store.save(claim(1).assess()).await.unwrap().id());
    store.deliver(disputed, Dispute).await.unwrap();
    paid(store).await;
    crate::orders::created(store).await;
    assert!(store.preflight::<AnyExtended>().await.unwrap().is_clean());

    for batch in [1, 2, 500] {
        let report = store.preflight::<AnyFirst>().batch(batch).await.unwrap();
        let groups: Vec<_> = report.groups.iter().map(|it| (&*it.cause, it.count)).collect();
        assert_eq!(
            groups,
            [
                (r#"row in "Filed": this code does not know what is stored at `data.note`"#, 2),
                (r#"deferred event "Dispute": this code knows no event named "Dispute""#, 1),
                (r#"row in "Disputed": this code knows no state named "Disputed""#, 1),
                (r#"message "CallLawyer": this code knows no message named "CallLawyer""#, 1),
            ]
        );
        let event = &report.groups[1].first[0];
        assert_eq!((report.seen, event.id, event.cause.item), (5, ids[2], Item::DeferredEvent(3)));
    }
}

async fn it_runs_the_upgrades_and_writes_nothing(db: Database) {
    filed(&db.store).await;
    for euros in [u32::MAX, u32::MAX - 1] {
        db.store.save(claim(euros)).await.unwrap();
    }
    let report = db.store.preflight::<AnyThird>().await.unwrap();
    let [group] = &report.groups[..] else { panic!("{report}") };
    assert_eq!(
        (&*group.cause, group.count),
        (r#"row in "New": the upgrade from revision 1 fails"#, 2)
    );
    assert!(report.to_string().contains("4294967295 euros are too many"), "{report}");
    assert_eq!(db.count("statewise_instances WHERE revision = 1").await, 3);
    assert_eq!(db.count("statewise_declarations WHERE revision <> 1").await, 0);
}

async fn it_finds_messages_that_no_worker_would_claim(db: Database) {
    filed(&db.store).await;
    db.execute(r#"UPDATE statewise_instances SET revision = 2, data = '{"cents":1}'"#).await;
    db.execute(r#"UPDATE statewise_outbox SET payload = '{"type":"Notify","cents":1}'"#).await;
    let report = db.store.preflight::<AnyGreen>().await.unwrap();
    let [group] = &report.groups[..] else { panic!("{report}") };
    assert!(group.cause.starts_with(r#"message "Notify": revision 1 wrote it"#), "{report}");
}

async fn a_report_stays_small_while_the_stream_has_everything(db: Database) {
    join_all((0..150).map(|_| filed(&db.store))).await;
    let report = db.store.preflight::<AnyGreen>().await.unwrap();
    let sizes: Vec<_> = report.groups.iter().map(|it| (it.count, it.first.len())).collect();
    assert_eq!(sizes, [(150, 100); 2]);
    let all = db.store.preflight::<AnyGreen>().batch(40).stream().try_collect::<Vec<_>>();
    assert_eq!(all.await.unwrap().len(), 300);

    db.execute("UPDATE statewise_instances SET state = 'X' || token").await;
    let report = db.store.preflight::<AnyFirst>().await.unwrap();
    let last = report.groups.last().unwrap();
    assert_eq!((report.groups.len(), &*last.cause, last.count), (101, "other causes", 50));
}

async fn it_checks_each_message_of_a_long_outbox_once(db: Database) {
    posted(&db.store, &[note(1); 5]).await;
    db.execute(r#"UPDATE statewise_outbox SET payload = '{"type":"Note"}'"#).await;
    for batch in [1, 2, 5] {
        let report = db.store.preflight::<AnyPost>().batch(batch).await.unwrap();
        assert_eq!((report.seen, report.exceptions().count()), (1, 5));
    }
}
