//! The audit: what it catches, and what it must not mistake for tampering.

use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::join_all;
use futures_util::{StreamExt, TryStreamExt};
use statewise::maintenance::{Legacy, Purge};

use super::editions::extended::{self, AnyExtended};
use super::editions::first::{self, AnyFirst};
use super::editions::renamed::AnyRenamed;
use super::editions::third::{self, AnyThird};
use super::editions::{cast, claim, filed, paid};
use crate::database::Database;

on_both_databases![
    each_kind_of_tampering_is_caught,
    a_state_changed_by_hand_is_caught_after_it_has_moved_on,
    each_entry_is_judged_by_the_revision_that_wrote_it,
    a_long_history_is_followed_across_batches,
    an_instance_replaced_between_batches_is_no_exception,
    live_traffic_causes_no_false_alarm,
    an_adoption_into_a_state_that_was_never_declared_is_caught,
];

async fn causes(db: &Database, batch: usize) -> Vec<String> {
    let exceptions = db.store.audit::<AnyFirst>().batch(batch).stream();
    exceptions.map_ok(|it| it.cause.to_string()).try_collect().await.unwrap()
}

async fn each_kind_of_tampering_is_caught(db: Database) {
    let cases: [(&str, &[&str]); 10] = [
        (
            "UPDATE statewise_instances SET state = 'Expired' WHERE @",
            &[
                r#"the row is in "Expired" at version 2 after entry 3, but the history ends in "Paid""#,
            ],
        ),
        (
            "UPDATE statewise_instances SET version = 9 WHERE @",
            &["the row is in \"Paid\" at version 9"],
        ),
        (
            "DELETE FROM statewise_history WHERE @ AND sequence = 3",
            &["history ends in \"Assessed\""],
        ),
        (
            "DELETE FROM statewise_history WHERE @ AND sequence = 2",
            &["entries 2 to 2 are missing", "version 2, not 1", r#"had reached "New""#],
        ),
        (
            "DELETE FROM statewise_history WHERE @ AND sequence = 1",
            &["entries 1 to 1 are missing", r#"had reached "nowhere""#],
        ),
        (
            "UPDATE statewise_history SET event = 'Expire' WHERE @ AND sequence = 2",
            &[r#"entry 2 is not a step of revision 1: "Expire" from "New" to "Assessed""#],
        ),
        (
            "UPDATE statewise_history SET from_state = 'Filed' WHERE @ AND sequence = 2",
            &[r#"entry 2 starts from "Filed", but the history had reached "New""#],
        ),
        ("UPDATE statewise_history SET kind = 'oops' WHERE @ AND sequence = 3", &["the row is in"]),
        ("DELETE FROM statewise_history WHERE @", &["the row has no history"]),
        ("DELETE FROM statewise_instances WHERE @", &["the history has no row"]),
    ];
    paid(&db.store).await;
    for (sql, expected) in cases {
        let id = paid(&db.store).await;
        let this = format!("id = {}", db.literal(id));
        db.execute(&sql.replace('@', &this)).await;
        for batch in [1, 500] {
            let found = causes(&db, batch).await;
            let all_match = found.iter().zip(expected).all(|(found, it)| found.contains(it));
            assert!(all_match && found.len() == expected.len(), "{sql}: {found:#?}");
        }
        let report = db.store.audit::<AnyFirst>().await.unwrap();
        assert!(!report.is_clean() && report.exceptions().all(|it| it.id == id.uuid()));
        for table in ["statewise_history", "statewise_instances"] {
            db.execute(&format!("DELETE FROM {table} WHERE {this}")).await;
        }
    }
    assert_eq!(causes(&db, 500).await, [""; 0]);
}

async fn a_state_changed_by_hand_is_caught_after_it_has_moved_on(db: Database) {
    let id = filed(&db.store).await;
    db.execute("UPDATE statewise_instances SET state = 'Assessed'").await;
    db.store.deliver(id, first::Event::Pay { euros: 7 }).await.unwrap();
    let expected = r#"entry 3 starts from "Assessed", but the history had reached "Filed""#;
    assert_eq!(causes(&db, 500).await, [expected]);
}

async fn each_entry_is_judged_by_the_revision_that_wrote_it(db: Database) {
    let store = &db.store;
    filed(store).await;
    assert_eq!(store.upgrade::<AnyRenamed>().await.unwrap().changed, 1);

    // Revision 3 has no way from New to Assessed.
    let shortcut = store.save(claim(7).assess()).await.unwrap().id();
    store.deliver(cast::<AnyThird>(shortcut), third::Event::Pay { cents: 1 }).await.unwrap();
    let added = cast::<AnyExtended>(filed(store).await);
    store.deliver(added, extended::Event::Annotate).await.unwrap();
    // Its rejection is recorded in Open, while its row stays in Filed.
    let outdated = cast::<AnyThird>(filed(store).await);
    store.deliver(outdated, third::Event::File).await.unwrap();
    store.hold(outdated, "support", "a look").await.unwrap();
    assert_eq!(
        store.audit::<AnyThird>().await.unwrap().to_string(),
        "claim: 4 seen, no exceptions"
    );

    db.execute("UPDATE statewise_history SET revision = 3 WHERE event = 'Assess'").await;
    let expected = r#"entry 2 is not a step of revision 3: "Assess" from "New" to "Assessed""#;
    assert_eq!(causes(&db, 500).await, [expected]);
}

async fn touched(db: &Database, times: usize) -> first::Id {
    db.store.save((0..times).fold(claim(7), |it, _| it.touch())).await.unwrap().id()
}

async fn a_long_history_is_followed_across_batches(db: Database) {
    for times in [7, 8, 15, 100, 0] {
        touched(&db, times).await;
    }
    assert_eq!(causes(&db, 1).await, [""; 0]);
    assert_eq!(causes(&db, 3).await, [""; 0]);
    db.execute("DELETE FROM statewise_history WHERE sequence = 65").await;
    let expected = ["entries 65 to 65 are missing", "entry 66 has version 65, not 64"];
    assert_eq!(causes(&db, 1).await, expected);
}

async fn an_instance_replaced_between_batches_is_no_exception(db: Database) {
    let id = touched(&db, 20).await;
    // An exception in its first batch, at which the stream pauses.
    db.execute("UPDATE statewise_history SET event = 'Pay' WHERE sequence = 2").await;
    let mut audit = db.store.audit::<AnyFirst>().batch(1).stream();
    assert!(audit.next().await.is_some());

    assert_eq!(db.store.purge(id).await.unwrap(), Purge::Done);
    let record = Legacy::new(id, "assessed", claim(1).data());
    assert_eq!(db.store.adopt::<AnyFirst>([record]).await.unwrap().adopted, 1);
    let again: first::First<first::Assessed> = db.store.load(id).await.unwrap();
    db.store.save((0..20).fold(again, |it, _| it.touch())).await.unwrap();
    assert_eq!(audit.try_collect::<Vec<_>>().await.unwrap(), []);
}

async fn live_traffic_causes_no_false_alarm(db: Database) {
    let (live, done) = (db.other_process().await, AtomicBool::new(false));
    let traffic = async |writer: usize| {
        for round in 0..4 {
            let id = live.save(claim(7)).await.unwrap().id();
            for _ in 0..12 {
                live.deliver(id, first::Event::Touch).await.unwrap();
            }
            if (writer + round).is_multiple_of(2) {
                assert_eq!(live.purge(id).await.unwrap(), Purge::Done);
            } else {
                live.deliver(cast::<AnyThird>(id), third::Event::File).await.unwrap();
            }
        }
    };
    let writers = async {
        join_all((0..6).map(traffic)).await;
        done.store(true, Ordering::SeqCst);
    };
    let audits = async {
        while !done.load(Ordering::SeqCst) {
            assert_eq!(causes(&db, 1).await, [""; 0]);
            assert_eq!(causes(&db, 500).await, [""; 0]);
        }
    };
    tokio::join!(writers, audits);
    assert_eq!(db.store.audit::<AnyFirst>().await.unwrap().seen, 12);
}

async fn an_adoption_into_a_state_that_was_never_declared_is_caught(db: Database) {
    let record = Legacy::new(first::Id::generate(), "assessed", claim(1).data());
    assert_eq!(db.store.adopt::<AnyFirst>([record]).await.unwrap().adopted, 1);
    db.execute("UPDATE statewise_history SET to_state = 'Lost'").await;
    let report = db.store.audit::<AnyFirst>().await.unwrap();
    let causes: Vec<_> = report.groups.iter().map(|group| &*group.cause).collect();
    let illegal = r#"revision 1 has no step "adopted" in "Lost""#;
    assert_eq!(causes, [illegal, "the row disagrees with its history"]);
}
