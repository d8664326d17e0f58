//! Importing a table that has a status column.

use std::time::Duration;

use serde_json::json;
use statewise::maintenance::{Legacy, Unadoptable};
use statewise::{EntryKind, Fault, ManualClock, Timestamp, Uuid};

use super::editions::first::{self, AnyFirst};
use super::editions::{Sent, cast, filed};
use crate::database::Database;
use crate::orders::kinds;

on_both_databases![
    records_keep_their_ids_states_and_times,
    a_deadline_counts_from_when_the_record_entered_its_state,
    bad_records_are_reported_and_the_rest_go_in,
    adopting_again_changes_nothing,
    two_processes_may_adopt_the_same_table,
    adoption_joins_a_transaction,
    an_id_is_taken_even_by_an_instance_that_has_lost_its_history,
];

fn record(id: u128, status: &str) -> Legacy {
    Legacy::new(Uuid::from_u128(id), status, first::Data { number: format!("C-{id}"), euros: 7 })
}

fn id(id: u128) -> first::Id {
    cast(Uuid::from_u128(id))
}

async fn records_keep_their_ids_states_and_times(db: Database) {
    let [created, entered]: [Timestamp; 2] =
        ["2019-03-01T10:00:00Z", "2019-04-02T11:30:00.123456Z"].map(|it| it.parse().unwrap());
    let records = [
        record(0, "filed").field("euros", None::<u32>),
        record(1, "FILED"),
        record(2, " Filed "),
        record(u128::MAX, "paid").field("euros", 5).created_at(created).entered_at(entered),
    ];
    let adoption = db.store.adopt::<AnyFirst>(records).actor("migration").await.unwrap();
    assert_eq!(adoption.to_string(), "4 adopted, 0 there already, 0 refused");
    assert_eq!(db.count("statewise_instances WHERE state = 'Filed'").await, 3);
    assert_eq!(db.count("statewise_outbox").await, 0, "no entry hook runs");

    let status = db.store.status(id(u128::MAX)).await.unwrap();
    assert_eq!((status.created_at, status.entered_at), (created, entered));
    assert!(matches!(status.instance, Ok(AnyFirst::Paid(it)) if it.state().euros == 5));

    db.store.deliver(first::by_number("C-1"), first::Event::Assess).await.unwrap();
    let history = db.store.history(id(1)).await.unwrap();
    assert_eq!(kinds(&history), [EntryKind::Adopted, EntryKind::Applied]);
    assert_eq!(history[0].actor.as_deref(), Some("migration"));
    for batch in [1, 500] {
        let audit = db.store.audit::<AnyFirst>().batch(batch).await.unwrap();
        assert_eq!(audit.to_string(), "claim: 4 seen, no exceptions");
    }
}

async fn a_deadline_counts_from_when_the_record_entered_its_state(db: Database) {
    let clock = ManualClock::default();
    let store = db.store.with_clock(&clock);
    let earlier = clock.now() - Duration::from_mins(50);
    let records = [record(1, "filed").entered_at(earlier), record(2, "filed").created_at(earlier)];
    assert_eq!(store.adopt::<AnyFirst>(records).await.unwrap().adopted, 2);

    let worker = Sent::default().worker::<AnyFirst>(&store);
    for (minutes, expired) in [(9, 0), (1, 1), (49, 1), (1, 2)] {
        worker.advance(Duration::from_mins(minutes)).await.unwrap();
        assert_eq!(db.count("statewise_instances WHERE state = 'Expired'").await, expired);
    }
}

async fn bad_records_are_reported_and_the_rest_go_in(db: Database) {
    let live = filed(&db.store).await;
    let with_data = |id, data| Legacy::new(Uuid::from_u128(id), "new", data);
    let records = [
        record(1, "new"),
        record(2, "on hold"),
        record(3, "paid"),
        record(4, "filed").field("euros", 5),
        with_data(5, json!({"number": "C-5", "euros": -1})),
        with_data(6, json!({"number": format!("C-{live}"), "euros": 1})),
        record(live.uuid().as_u128(), "filed"),
        record(8, "paid").field("euros", f64::NAN),
        record(9, "new").created_at(Timestamp::now()).entered_at(Timestamp::UNIX_EPOCH),
        record(10, "assessed"),
    ];
    let adoption = db.store.adopt::<AnyFirst>(records).await.unwrap();
    assert_eq!((adoption.adopted, db.count("statewise_instances").await), (2, 3), "{adoption}");

    assert!(adoption.to_string().contains(r#""on hold": its status"#), "{adoption}");
    let refused: Vec<_> =
        adoption.refused.iter().map(|(it, why)| (it.id().as_u128(), why)).collect();
    let malformed = |why: &Unadoptable, at| matches!(why, Unadoptable::Invalid(Fault::Malformed { path, .. }) if path == at);
    let [
        (2, unknown),
        (3, lacking),
        (4, Unadoptable::Surplus { path }),
        (5, negative),
        (6, Unadoptable::ReferenceTaken { field: "number", owner, .. }),
        (_, Unadoptable::IdTaken),
        (8, Unadoptable::Unstorable(_)),
        (9, Unadoptable::Unstorable(_)),
    ] = refused[..]
    else {
        panic!("{adoption}")
    };
    assert_eq!(unknown.to_string(), "its status is none of New, Filed, Assessed, Paid, Expired");
    assert!(malformed(lacking, "state.euros") && malformed(negative, "data.euros"));
    assert_eq!((&**path, *owner), ("state.euros", live.uuid()));
}

async fn adopting_again_changes_nothing(db: Database) {
    let table = |rows| (1..=rows).map(|id| record(id, "filed"));
    assert_eq!(db.store.adopt::<AnyFirst>(table(1100)).await.unwrap().adopted, 1100);
    db.store.deliver(id(1), first::Event::Assess).await.unwrap();

    let again = db.store.adopt::<AnyFirst>(table(1101).chain([record(2, "new")])).await.unwrap();
    assert_eq!((again.adopted, again.existing), (1, 1100));
    assert!(matches!(again.refused[..], [(_, Unadoptable::Changed)]), "{again}");
    assert_eq!(db.store.status(id(1)).await.unwrap().state, "Assessed");
    assert_eq!(db.count("statewise_history").await, 1102);

    let paid = |euros: u32| db.store.adopt::<AnyFirst>([record(0, "paid").field("euros", euros)]);
    assert_eq!((paid(5).await.unwrap().adopted, paid(5).await.unwrap().existing), (1, 1));
    assert!(matches!(paid(6).await.unwrap().refused[..], [(_, Unadoptable::Changed)]));
}

async fn two_processes_may_adopt_the_same_table(db: Database) {
    let other = db.other_process().await;
    let table = || (1..=200).map(|id| record(id, "filed"));
    let (ours, theirs) =
        tokio::join!(db.store.adopt::<AnyFirst>(table()), other.adopt::<AnyFirst>(table().rev()));
    let (ours, theirs) = (ours.unwrap(), theirs.unwrap());
    assert_eq!((ours.adopted + theirs.adopted, ours.existing + theirs.existing), (200, 200));
}

async fn adoption_joins_a_transaction(db: Database) {
    let clash = Legacy::new(Uuid::from_u128(2), "new", json!({"number": "C-1", "euros": 1}));
    let records = [record(1, "new"), clash, record(1, "new"), record(3, "new")];
    for (commits, stored) in [(false, 0), (true, 2)] {
        let mut tx = db.begin().await;
        let adoption = db.store.adopt::<AnyFirst>(records.clone()).within(tx.get()).await.unwrap();
        assert_eq!((adoption.adopted, adoption.existing, adoption.refused.len()), (2, 1, 1));
        if commits {
            tx.commit().await;
        } else {
            tx.rollback().await;
        }
        assert_eq!(db.count("statewise_instances").await, stored);
    }
}

async fn an_id_is_taken_even_by_an_instance_that_has_lost_its_history(db: Database) {
    let live = filed(&db.store).await.uuid().as_u128();
    db.execute("DELETE FROM statewise_history").await;
    let adoption = db.store.adopt::<AnyFirst>([record(live, "new")]).await.unwrap();
    assert!(matches!(adoption.refused[..], [(_, Unadoptable::IdTaken)]), "{adoption}");
}
