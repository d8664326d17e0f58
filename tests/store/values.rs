//! Whatever is accepted loads again equal. The rest is refused, and nothing is written.

use std::collections::HashMap;

use serde_json::{Value, json};
use specimen::{AnySpecimen, Data, Event, Specimen};
use statewise::{Creation, EntryKind, Error, limits};

use crate::database::Database;
use crate::tickets::{self, Ticket, note, reply};

on_both_databases![
    awkward_values_load_again_equal,
    payloads_are_compared_as_values,
    what_json_cannot_hold_is_refused,
    payloads_are_limited_in_size_and_depth,
    names_and_reasons_are_limited,
    the_longest_reference_fits_the_index_beside_the_longest_scope,
    deferred_events_are_limited,
];

#[statewise::workflow(name = "specimen")]
mod specimen {
    #[derive(Clone, Default, PartialEq)]
    pub struct Data {
        pub text: String,
        pub large: u64,
        pub huge: u128,
        pub reals: Vec<Option<f64>>,
        pub map: std::collections::HashMap<String, u8>,
        pub tree: serde_json::Value,
    }

    pub enum State {
        #[initial]
        Fresh,
        #[terminal]
        Kept { copy: Data },
    }

    #[derive(Clone, PartialEq)]
    pub enum Event {
        #[transition(from = Fresh, to = Kept)]
        Keep { copy: Data },
    }
}

async fn awkward_values_load_again_equal(db: Database) {
    let mut random = fastrand::Rng::with_seed(7);
    let reals = (0..2000).map(|_| f64::from_bits(random.u64(..))).filter(|it| it.is_finite());
    let data = Data {
        text: "nul \0, emoji 🦀, quotes '\", \\u0000 and \u{ffff}".into(),
        large: u64::MAX,
        huge: u128::MAX,
        reals: reals.chain([f64::MAX, f64::MIN_POSITIVE, 5e-324, 1.0]).map(Some).collect(),
        map: [("\0".into(), 1)].into(),
        tree: json!([1.0, 1, null, { "": [] }]),
    };
    let id = db.store.save(Specimen::new(data.clone())).await.unwrap().id();
    let event = Event::Keep { copy: data.clone() };
    db.store.deliver(id, event.clone()).metadata(&data.text).await.unwrap();

    let kept: Specimen<specimen::Kept> = db.store.load(id).await.unwrap();
    assert_eq!((kept.data(), &kept.state().copy), (&data, &data));
    let entry = db.store.history(id).await.unwrap().pop().unwrap();
    assert_eq!(entry.event::<AnySpecimen>().unwrap(), Some(event));
    assert_eq!(serde_json::from_str::<String>(entry.metadata.unwrap().get()).unwrap(), data.text);
}

async fn payloads_are_compared_as_values(db: Database) {
    // Each map has a hasher of its own, so equal ones serialise in different orders.
    let map = || (0..50).map(|n| (n.to_string(), n)).collect::<HashMap<_, _>>();
    let data = || Data { map: map(), ..Data::default() };
    let create = || db.store.create(Specimen::new(data()), "key");
    let id = create().await.unwrap().into_any().id();
    assert!(matches!(create().await.unwrap(), Creation::Existing(_)));
    for expected in [EntryKind::Applied, EntryKind::Duplicate] {
        let outcome = db.store.deliver(id, Event::Keep { copy: data() }).key("key").await;
        assert_eq!(outcome.unwrap().kind(), expected);
    }
}

async fn what_json_cannot_hold_is_refused(db: Database) {
    let id = db.store.save(Specimen::new(Data::default())).await.unwrap().id();
    for real in [f64::NAN, f64::INFINITY] {
        let data = Data { reals: vec![Some(real)], ..Data::default() };
        let save = db.store.save(Specimen::new(data.clone()));
        assert_fails!(save, Error::Unstorable { cause, .. } if cause.path == "data.reals[0]");
        assert_fails!(db.store.deliver(id, Event::Keep { copy: data }), Error::Unstorable { .. });
        let noted = db.store.save(Specimen::new(Data::default())).metadata(real);
        assert_fails!(noted, Error::Unstorable { cause, .. } if cause.path == "metadata");
    }
    assert_eq!(db.count("statewise_history").await, 1);
}

async fn payloads_are_limited_in_size_and_depth(db: Database) {
    let nested = |depth| Data {
        tree: (0..depth).fold(Value::Null, |inner, _| json!([inner])),
        ..Data::default()
    };
    let sized = |bytes| Data { text: "x".repeat(bytes), ..Data::default() };
    // The data's own object is one level, and its other fields take some bytes.
    for data in [nested(limits::JSON_DEPTH - 1), sized(limits::JSON_BYTES - 100)] {
        let id = db.store.save(Specimen::new(data.clone())).await.unwrap().id();
        assert!(db.store.load_any(id).await.unwrap().data() == &data);
    }
    let id = db.store.save(Specimen::new(Data::default())).await.unwrap().id();
    for data in [nested(limits::JSON_DEPTH), sized(limits::JSON_BYTES)] {
        assert_fails!(db.store.save(Specimen::new(data.clone())), Error::Unstorable { .. });
        assert_fails!(db.store.deliver(id, Event::Keep { copy: data }), Error::Unstorable { .. });
    }
    assert_eq!(db.count("statewise_history").await, 3);
}

async fn names_and_reasons_are_limited(db: Database) {
    let id = tickets::open(&db.store).await;
    let deliver = || db.store.deliver(id, note("hello"));
    let (name, reason) = ("n".repeat(limits::NAME_BYTES), "r".repeat(limits::REASON_BYTES));
    let tag = |text| db.store.deliver(id, tickets::Event::Tag { text });
    let refused = [
        ("key", deliver().key(format!("{name}!"))),
        ("key", deliver().key("a\0b")),
        ("key", deliver().key(" ")),
        ("actor", deliver().actor(format!("{name}!"))),
        ("actor", deliver().actor("a\0b")),
        ("reason", deliver().reason(format!("{reason}!"))),
        ("tags", tag(format!("{name}!"))),
        ("tags", tag("a\0b".into())),
        ("tags", db.store.deliver(tickets::by_tags("a\0b"), note("hello"))),
    ];
    for (path, call) in refused {
        assert_fails!(call, Error::Unstorable { cause, .. } if cause.path == path);
    }
    assert_eq!(db.count("statewise_history").await, 1);
    deliver().key(&name).actor(&name).reason(reason).await.unwrap();
}

async fn the_longest_reference_fits_the_index_beside_the_longest_scope(db: Database) {
    // Random, because PostgreSQL compresses an index entry if it can.
    let mut random = fastrand::Rng::with_seed(7);
    let mut name = || (0..limits::NAME_BYTES).map(|_| random.alphanumeric()).collect::<String>();
    let (tenant, tag, key) = (name(), name(), name());
    let (scope, tags) = (Some(tenant.clone()), vec![tag.clone()]);
    let ticket = Ticket::new(tickets::Data { tenant: scope, tags, ..Default::default() });
    let id = db.store.create(ticket, key).await.unwrap().into_any().id();
    assert_eq!(db.store.find(tickets::by_tags(tag).in_scope(tenant)).await.unwrap().id(), id);
}

async fn deferred_events_are_limited(db: Database) {
    let id = tickets::open(&db.store).await;
    let mut tx = db.begin().await;
    for n in 0..limits::DEFERRED_EVENTS {
        db.store.deliver(id, reply(n.to_string())).within(tx.get()).await.unwrap();
    }
    tx.commit().await;
    let one_more = || db.store.deliver(id, reply("one more")).key("last");
    assert_fails!(one_more(), Error::TooManyDeferred { .. });
    assert_eq!(db.store.timeline(id).await.unwrap().len(), 1 + limits::DEFERRED_EVENTS);

    db.store.deliver(id, tickets::Event::Assign).await.unwrap();
    assert_eq!(one_more().await.unwrap().kind(), EntryKind::Applied);
    assert_eq!(tickets::notes(&db.store, id).await.len(), limits::DEFERRED_EVENTS + 1);
}
