//! What the consumer reads, and what it makes dead letters of.

use std::time::Duration;

use serde_json::json;
use statewise_kafka::Incoming;

use crate::world::{DEAD, Event, Id, Running, World, opened, step, tally};

#[tokio::test]
async fn each_format_is_read_and_a_repeat_under_its_id_changes_nothing() {
    let world = World::new(1).await;
    let id = Id::generate();
    let key = &id.to_string();
    let with_id =
        json!({ "workflowId": "A", "type": "STEP", "payload": { "n": 2 }, "eventId": 72 });
    world.send(key, opened(id, "A"), &[]).await;
    world.send(key, step(id, 1), &[]).await;
    for _ in 0..2 {
        world.send(key, with_id.to_string(), &[]).await;
        world.send(key, r#"{"n": 3}"#, &[("ce_type", "Step"), ("ce_id", "cloud")]).await;
        world.send(key, "4", &[("legacy", "old-4")]).await;
        world.send("B", opened("B", "B"), &[("ce_id", "start-B")]).await;
    }
    world.send(key, "", &[("legacy", "heartbeat")]).await;

    let consumer = Running::new(world.consumer().decode(|record| {
        Ok(match record.header("legacy") {
            None => None,
            Some("heartbeat") => Some(Incoming::skip()),
            Some(key) => {
                let n = str::from_utf8(record.payload())?.parse()?;
                Some(Incoming::deliver(tally::by_name("A"), Event::Step { n }).key(key))
            }
        })
    }));
    world.commits(11).await;
    consumer.stop().await;

    world.reach(&[id], 4).await;
    let history = world.store.history(id).await.unwrap();
    let keys: Vec<_> = history.iter().map(|entry| entry.key.as_deref().unwrap()).collect();
    assert_eq!(keys, ["events/0/0", "events/0/1", "72", "cloud", "old-4"]);
    world.store.find(tally::by_name("B")).await.unwrap();
    assert!(world.read(DEAD).await.is_empty());
}

#[tokio::test]
async fn what_cannot_be_used_becomes_a_dead_letter_with_its_bytes_and_the_reason() {
    let world = World::new(1).await;
    let id = world.tally().await;
    let typed = |name| json!({ "workflowId": id, "type": name }).to_string().into_bytes();
    let long_id = "k".repeat(2000);
    let unsound = opened("new", "U").replace(r#""count":0"#, &format!(r#""count":{}"#, u32::MAX));
    let cases: [(Vec<u8>, &str, &str, &str); _] = [
        (vec![0xff, 0], "", "undecodable", "UTF-8"),
        (vec![], "", "undecodable", "neither"),
        (b"[1]".into(), "", "undecodable", "neither"),
        (typed("Leap"), "", "undecodable", "the known ones are Step"),
        (typed("Step"), "", "undecodable", "`n`"),
        (b"panic".into(), "", "panicked", "a decoder with a bug"),
        (step(id, u32::MAX).into(), "", "panicked", "a hook with a bug"),
        (unsound.into(), "", "panicked", "an invariant with a bug"),
        (step(id, 7).into(), "", "rejected", "7 does not follow 0"),
        (step(id, 1).into(), &long_id, "unstorable", "limit"),
        (step("nobody", 1).into(), "", "not_found", "nobody"),
        (opened(id, "again").into(), "", "exists", "another record"),
        (opened("twin", &format!("T-{id}")).into(), "", "reference_taken", "already has"),
    ];
    for (value, event_id, ..) in &cases {
        world.send("key", value, &[("ce_id", event_id), ("theirs", "kept")]).await;
    }
    world.send("key", step(id, 1), &[]).await;

    let consumer = world.consumer().patience(Duration::from_millis(100)).decode(|record| {
        assert!(record.payload() != b"panic", "a decoder with a bug");
        Ok(None)
    });
    let consumer = Running::new(consumer);
    world.commits(14).await;
    consumer.stop().await;

    assert_eq!(world.count(id).await, Some(1));
    let letters = world.read(DEAD).await;
    assert_eq!(letters.len(), cases.len());
    for (offset, (value, _, kind, mention)) in cases.iter().enumerate() {
        let origin = format!("events/0/{offset}");
        let letter =
            letters.iter().find(|it| it.header("statewise_origin") == Some(&origin)).unwrap();
        assert_eq!((letter.key(), letter.payload()), (Some(&b"key"[..]), &value[..]));
        assert_eq!(letter.header("theirs"), Some("kept"));
        assert_eq!(letter.header("statewise_error"), Some(*kind));
        let reason = letter.header("statewise_reason").unwrap();
        assert!(reason.contains(mention), "{reason}");
    }
}

#[tokio::test]
async fn a_dead_letter_that_is_sent_back_twice_is_applied_once() {
    let world = World::new(1).await;
    let id = world.tally().await;
    for _ in 0..2 {
        world.send("key", step(id, 1), &[("statewise_origin", "events/5/81")]).await;
    }
    let consumer = Running::new(world.consumer());
    world.commits(2).await;
    consumer.stop().await;
    world.reach(&[id], 1).await;
}
