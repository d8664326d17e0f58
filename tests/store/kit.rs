//! The test kit against real databases.

use std::collections::HashSet;
use std::time::Duration;

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use statewise::order::{AnyOrder, Event, Message};
use statewise::testing::{START, TestStore, given};
use statewise::{Entry, EntryKind, Failure, Instance, Resolution};

use crate::database::Database;
use crate::orders::{accepted, fulfilled, new_order, submitting};

on_both_databases!(a_scenario_records_what_the_store_records);

/// Gives the same random events, waits and resolutions to a scenario and to a stored order.
async fn a_scenario_records_what_the_store_records(database: Database) {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut kinds = HashSet::new();
    for run in 0..30 {
        let store: TestStore<AnyOrder> = TestStore::on(&database.store).await;
        let (events, order) = (events(&format!("op-{run}")), new_order());
        let mut scenario =
            given(statewise::order::Order::with_id(order.id(), order.data().clone()));
        let id = store.save(order).await.unwrap().id();
        for _ in 0..30 {
            let choice = random.random_range(0..events.len() + 3);
            if let Some(event) = events.get(choice) {
                let key = format!("{choice}-{}", random.random_range(0..3));
                scenario.when_keyed(&key, event.clone());
                store.deliver(id, event.clone()).key(key).await.unwrap();
            } else if scenario.is_held() {
                scenario.when_resolved(Resolution::Dismiss);
                store.resolve(id, Resolution::Dismiss, "operator", "fine").await.unwrap();
            } else {
                scenario.when_time_passes(Duration::from_hours(100));
                store.advance(Duration::from_hours(100)).await;
            }
        }
        let timeline = store.timeline(id).await.unwrap();
        assert_eq!(comparable(scenario.timeline()), comparable(&timeline), "{scenario}");
        assert_eq!(scenario.instance().to_row().unwrap(), store.status(id).await.unwrap().row);
        assert_eq!(scenario.now(), store.now());
        kinds.extend(
            timeline.iter().map(|it| (it.kind, it.deferred_by.is_some(), it.actor.clone())),
        );

        store.run_until_idle().await;
        assert_eq!(scenario.messages(), store.sent());
        // The next run's clock starts over, and its worker must not find this order.
        database.execute("UPDATE statewise_instances SET wake_at = NULL").await;
    }
    let (worker, operator) = (Some("worker".to_owned()), Some("operator".to_owned()));
    for wanted in [
        (EntryKind::Duplicate, false, None),
        (EntryKind::Ignored, false, None),
        (EntryKind::Rejected, false, None),
        (EntryKind::Escalated, false, None),
        (EntryKind::Applied, true, None),
        (EntryKind::Applied, false, worker),
        (EntryKind::Released, false, operator),
    ] {
        assert!(kinds.contains(&wanted), "no run had {wanted:?}");
    }
}

fn events(operation: &str) -> Vec<Event> {
    let reason = || "out of stock".to_owned();
    vec![
        Event::SubmitRequested,
        Event::SubmitRequested,
        Event::StockReserved,
        Event::StockReleased,
        Event::RequestPublished,
        Event::RetryRequested,
        accepted(operation),
        fulfilled(operation, "TRACK-1"),
        fulfilled(operation, "TRACK-2"),
        Event::ProviderRejected { attempt: 1, reason: reason() },
        Event::ProviderRejected { attempt: 2, reason: reason() },
        Event::ProviderFailed { attempt: 1, operation_id: operation.into(), reason: reason() },
    ]
}

/// Whole entries, apart from the reason that only the store asks of a resolution.
fn comparable(timeline: &[Entry]) -> Vec<serde_json::Value> {
    let json = |entry| {
        let mut json = serde_json::to_value(entry).unwrap();
        json["reason"].take();
        json
    };
    timeline.iter().map(json).collect()
}

#[tokio::test]
async fn a_test_store_records_a_message_once_its_handler_has_succeeded() {
    let store = TestStore::new().await.handle(async |envelope: statewise::Envelope<Message>| {
        if envelope.attempt < 3 {
            Err(Failure::transient("down"))
        } else {
            Ok(Some(accepted("op-1")))
        }
    });
    let id = submitting(&store).await.id();
    store.run_until_idle().await;
    assert_eq!((store.sent(), store.now()), (Vec::new(), START));

    store.advance(Duration::from_mins(1)).await;
    assert!(matches!(store.sent()[..], [Message::SubmitToProvider { attempt: 1, .. }]));
    assert_eq!(store.load_any(id).await.unwrap().state_name(), "Submitted");
}
