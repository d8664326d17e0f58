//! History as JSON Lines.

use futures_util::TryStreamExt;
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::editions::first::{self, AnyFirst};
use super::editions::{claim, filed};
use crate::database::Database;

on_both_databases![each_entry_is_one_line, every_entry_comes_once_and_in_order];

async fn each_entry_is_one_line(db: Database) {
    let (id, _other) = (filed(&db.store).await, filed(&db.store).await);
    let early = db.store.deliver(id, first::Event::Pay { euros: 5 });
    early.key("evt-1").actor("bank").reason("two\nlines").await.unwrap();
    db.execute("UPDATE statewise_history SET metadata = '{\n\"by\": \"hand\"}'").await;

    let mut text = Vec::new();
    assert_eq!(db.store.export().of(id).write_to(&mut text).await.unwrap(), 3);
    let text = String::from_utf8(text).unwrap();
    let lines: Vec<Value> = text.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let fields = ["workflow", "id", "kind", "payload", "key", "reason", "metadata"];
    assert_eq!(
        json!(fields.map(|name| &lines[2][name])),
        json!(["claim", id, "deferred", {"type": "Pay", "euros": 5}, "evt-1", "two\nlines", {"by": "hand"}])
    );

    let full = db.store.export().of(id).write_to(&mut [0; 10][..]).await.unwrap_err();
    assert_eq!(full.kind(), std::io::ErrorKind::WriteZero);
}

async fn every_entry_comes_once_and_in_order(db: Database) {
    crate::orders::created(&db.store).await;
    join_all((0..510).map(|_| db.store.save(claim(1)).into_future())).await;
    db.store.save((0..1100).fold(claim(7), |it, _| it.touch())).await.unwrap();

    let mut tx = db.begin().await;
    let entries = db.store.export::<AnyFirst>().within(tx.get()).stream();
    let places: Vec<_> = entries.map_ok(|it| (it.id, it.sequence)).try_collect().await.unwrap();
    assert_eq!(places.len(), 1611);
    assert!(places.is_sorted_by(|a, b| a < b));
}
