//! The readers of rows and events on damaged input: an error or a sound value, never a panic.
//!
//! `STATEWISE_FUZZ=1000000` tries that many inputs on each.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};
use statewise::{Instance, Row, Timestamp};

use cargo::{AnyCargo, Event};

#[statewise::workflow(name = "cargo", revision = 2)]
mod cargo {
    use super::{BTreeMap, Timestamp, Value};

    #[statewise::data]
    #[derive(Clone)]
    #[serde(tag = "kind")]
    pub enum Means {
        Van { plate: String },
        Ship,
    }

    #[statewise::data]
    pub struct Route {
        pub stops: Vec<Means>,
        pub floor: Option<i8>,
    }

    pub struct Data {
        #[serde(alias = "nr")]
        pub number: String,
        pub kilos: f64,
        pub serial: Option<u128>,
        pub notes: Option<Value>,
        pub sizes: BTreeMap<u32, (char, bool)>,
        #[serde(flatten)]
        pub route: Route,
    }

    pub enum State {
        #[initial]
        #[alias("New")]
        Packed,
        #[terminal]
        Shipped { by: Means, at: Timestamp },
    }

    pub enum Event {
        #[transition(from = Packed, to = Shipped)]
        Ship {
            by: Means,
            #[now]
            at: Timestamp,
            #[actor]
            who: String,
            serial: Option<u128>,
        },
        #[transition(from = Packed)]
        Reroute {
            #[serde(flatten)]
            route: Route,
        },
        #[transition(from = Packed)]
        Ping,
    }

    #[upgrade(from = 1)]
    fn weigh_in_kilos(old: &mut statewise::InstanceDraft) -> Result<(), statewise::Fault> {
        let grams: f64 = old.data.get("kilos")?;
        old.data.set("kilos", grams / 1000.0)
    }
}

/// What a reader is most likely to trip over.
#[rustfmt::skip]
const AWKWARD: &[&str] = &[
    "null", "true", "-0", "-1", "1.0", "1e999", "1e-999", "18446744073709551616", "\"\"", "\"é\"",
    "340282366920938463463374607431768211456", "\"\\u0000\"", "\"\\ud800\"", "[]", "{}", "[[]]",
    "{\"kind\":0}", "\"Ship\"", "\"type\"", "\"nr\"", "\"-009999-01-01T00:00:00Z\"",
    "{\"$serde_json::private::RawValue\":\"1\"}", "{\"$serde_json::private::RawValue\":1}",
];

fn inputs() -> u64 {
    std::env::var("STATEWISE_FUZZ").map_or(5000, |count| count.parse().unwrap())
}

/// Writes JSON with one part in `odds` dropped, doubled or replaced.
fn damaged(value: &Value, odds: u32, rng: &mut Rng) -> String {
    let mut parts = |parts: Vec<(Option<&String>, &Value)>| {
        let mut written = Vec::new();
        for (key, value) in parts {
            let key = key.map_or(String::new(), |key| damaged(&json!(key), odds * 3, rng) + ":");
            let copies = [0, 2].get(rng.usize(..odds as usize * 3)).copied().unwrap_or(1);
            written.extend((0..copies).map(|_| key.clone() + &damaged(value, odds, rng)));
        }
        rng.shuffle(&mut written);
        written.join(",")
    };
    let text = match value {
        Value::Array(items) => format!("[{}]", parts(items.iter().map(|it| (None, it)).collect())),
        Value::Object(map) => {
            format!("{{{}}}", parts(map.iter().map(|(k, v)| (Some(k), v)).collect()))
        }
        leaf => leaf.to_string(),
    };
    match rng.u32(..odds * 4) {
        0 | 1 => AWKWARD[rng.usize(..AWKWARD.len())].to_owned(),
        2 => text.chars().take(rng.usize(..text.len())).chain([rng.char(..)]).collect(),
        3 => {
            let depth = [1, 100, 127, 3000][rng.usize(..4)];
            format!("{}{text}{}", "[".repeat(depth), "]".repeat(depth))
        }
        _ => text,
    }
}

/// Runs `read` on each seed, and makes sure that the damage is neither always nor never fatal.
fn fuzz(read: impl Fn(&mut Rng) -> bool) {
    let accepted = (0..inputs()).filter(|&seed| read(&mut Rng::with_seed(seed))).count() as u64;
    assert!((inputs() / 20..inputs() * 9 / 10).contains(&accepted), "{accepted} were accepted");
}

#[test]
fn a_damaged_row_is_refused_or_loads_and_can_be_written_again() {
    let data = json!({
        "number": "C-1", "kilos": 2.5, "serial": 7, "notes": { "a": [1, { "b": null }] },
        "sizes": { "1": ["é", true] }, "stops": [{ "kind": "Van", "plate": "X" }, { "kind": "Ship" }],
        "floor": -1,
    });
    let shipped = json!({ "by": { "kind": "Ship" }, "at": "2027-01-01T00:00:00Z" });
    let states =
        [("Packed", json!({})), ("New", json!({})), ("Shipped", shipped), ("\0", json!(1))];
    fuzz(|rng| {
        let (state, fields) = &states[rng.usize(..states.len())];
        let row = Row {
            workflow: "cargo".into(),
            id: statewise::Uuid::nil(),
            version: [0, 1, 1, u64::MAX >> 1, u64::MAX][rng.usize(..5)],
            revision: [0, 1, 1, 2, 2, 2, 2, u32::MAX][rng.usize(..8)],
            state: (*state).into(),
            state_data: damaged(fields, 30, rng),
            data: damaged(&data, 30, rng),
        };
        let loaded = AnyCargo::from_row(&row).map_err(|error| error.to_string());
        // What is nested past the limit may load, but is never written.
        if let Ok(Ok(written)) = loaded.as_ref().map(Instance::to_row) {
            let again = AnyCargo::from_row(&written).map(|it| it.to_row().unwrap());
            assert_eq!(again, Ok(written), "{row:?}");
        }
        loaded.is_ok()
    });
}

#[test]
fn a_damaged_event_is_refused_or_parses_and_can_be_written_again() {
    let van = json!({ "kind": "Van", "plate": "X" });
    let events = [
        json!({ "type": "Ship", "by": van, "at": "2027-01-01T00:00:00Z", "who": "x", "serial": 7 }),
        json!({ "type": "REROUTE", "stops": [van], "floor": 3 }),
        json!({ "type": "ping", "unknown": [van] }),
    ];
    fuzz(|rng| {
        let text = damaged(&events[rng.usize(..events.len())], 8, rng);
        let ours = Event::from_json(&text).map_err(|error| error.to_string());
        let serdes = serde_json::from_str::<Event>(&text).map_err(|error| error.to_string());
        for event in ours.iter().chain(&serdes) {
            let written = serde_json::to_string(event).unwrap();
            let again = Event::from_json(&written).map(|it| serde_json::to_string(&it).unwrap());
            assert_eq!(again, Ok(written), "{text}");
        }
        ours.is_ok()
    });
}
