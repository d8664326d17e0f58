//! Events as they really arrive.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;
use serde_json::json;
use statewise::{ParseError, Tagged, Timestamp, Workflow, limits};

use shipment::{AnyShipment, Event, Message, Sizes};

#[statewise::workflow(name = "shipment")]
mod shipment {
    use super::{BTreeMap, HashMap, HashSet, Timestamp};

    /// It has no `PartialEq`.
    #[statewise::data]
    pub struct Sizes(pub HashMap<String, u32>);

    pub struct Data {
        pub tags: HashSet<u32>,
    }

    pub enum State {
        #[initial]
        #[terminal]
        Open,
    }

    #[serde(rename_all_fields = "camelCase")]
    pub enum Event {
        #[ignore_in(_)]
        #[alias("Taken")]
        ProviderAccepted { operation_id: String, serial: Option<u128> },
        #[ignore_in(_)]
        Ping,
        #[ignore_in(_)]
        Signed {
            #[now]
            at: Timestamp,
            #[actor]
            by: String,
            #[actor]
            sender: Option<String>,
            #[sensitive]
            pin: u32,
        },
        #[ignore_in(_)]
        Measured { tags: HashSet<u32>, sizes: Sizes },
        #[ignore_in(_)]
        Annotated {
            #[serde(flatten)]
            notes: BTreeMap<String, String>,
        },
    }

    pub enum Message {
        Track { code: Option<String> },
    }
}

fn written(value: &impl Tagged) -> String {
    serde_json::to_string(value).unwrap()
}

/// Parses with `from_json` and with serde, which must agree, and writes the event again.
fn canonical(text: &str) -> String {
    let ours = written(&Event::from_json(text).unwrap());
    assert_eq!(written(&serde_json::from_str::<Event>(text).unwrap()), ours);
    ours
}

fn malformed_at(text: &str) -> String {
    assert!(serde_json::from_str::<Event>(text).is_err(), "{text}");
    match Event::from_json(text) {
        Err(ParseError::Malformed { path, .. }) => path,
        other => panic!("{other:?}"),
    }
}

#[test]
fn any_spelling_of_the_name_and_any_extra_fields_give_one_event() {
    let expected = r#"{"type":"ProviderAccepted","operationId":"op-1"}"#;
    for name in ["ProviderAccepted", "provider_accepted", "PROVIDER_ACCEPTED", "taken"] {
        assert_eq!(
            canonical(&format!(r#"{{"type":"{name}","operationId":"op-1","x":[]}}"#)),
            expected
        );
        assert_eq!(
            canonical(&format!(r#"{{"x":1,"operationId":"op-1","type":"{name}"}}"#)),
            expected
        );
    }
    assert_eq!(canonical(r#"{"id":7,"type":"ping","more":{}}"#), r#"{"type":"Ping"}"#);
    assert_eq!(canonical(r#"{"type":"ping","more":{}}"#), r#"{"type":"Ping"}"#);
}

#[test]
fn an_unknown_name_lists_the_known_ones() {
    let text = r#"{"type":"Pong"}"#;
    let expected = r#"unknown type "Pong"; the known ones are ProviderAccepted, Ping, Signed, Measured, Annotated"#;
    assert_eq!(Event::from_json(text).unwrap_err().to_string(), expected);
    assert!(serde_json::from_str::<Event>(text).unwrap_err().to_string().starts_with(expected));
}

#[test]
fn a_malformed_event_names_the_field() {
    assert_eq!(malformed_at(r#"{"type":"Taken"}"#), "event.operationId");
    assert_eq!(malformed_at(r#"{"operationId":7,"type":"Taken"}"#), "event.operationId");
    assert_eq!(malformed_at(r#"{"type":"Measured","tags":[1,"2"]}"#), "event.tags[1]");
    assert_eq!(malformed_at(r#"{"operationId":"op-1"}"#), "event.type");
    assert_eq!(malformed_at(r#"{"type":3}"#), "event.type");
    for not_an_object in ["", "[\"Ping\"]", "\"Ping\"", r#"{"type":"Ping"} x"#] {
        assert_eq!(malformed_at(not_an_object), "event");
    }
}

#[test]
fn an_event_past_the_size_limit_is_not_read() {
    let text = " ".repeat(limits::JSON_BYTES + 1);
    assert_eq!(Event::from_json(&text).unwrap_err(), ParseError::TooLarge { bytes: text.len() });
}

#[test]
fn the_largest_numbers_survive() {
    let text = format!(r#"{{"type":"ProviderAccepted","operationId":"","serial":{}}}"#, u128::MAX);
    assert_eq!(canonical(&text), text);
    let tag_last = format!(r#"{{"operationId":"","serial":{},"type":"Taken"}}"#, u128::MAX);
    assert_eq!(written(&Event::from_json(&tag_last).unwrap()), text);
}

#[test]
fn an_event_can_be_flattened_into_an_envelope() {
    #[derive(Deserialize)]
    struct Envelope {
        key: String,
        #[serde(flatten)]
        event: Event,
    }

    let texts = [
        r#"{"key":"k","type":"taken","operationId":"op-1"}"#,
        r#"{"operationId":"op-1","type":"taken","key":"k"}"#,
        r#"{"type":"ping","key":"k","x":1}"#,
    ];
    for text in texts {
        let envelope: Envelope = serde_json::from_str(text).unwrap();
        assert_eq!((envelope.key.as_str(), written(&envelope.event)), ("k", canonical(text)));
    }
}

#[test]
fn a_flattened_map_does_not_collect_the_tag() {
    let text = r#"{"type":"Annotated","door":"blue"}"#;
    assert_eq!(canonical(text), text);
}

#[test]
fn a_payload_cannot_say_when_it_came_or_from_whom() {
    let forged = json!({"type": "Signed", "at": "2030-01-01T00:00:00Z", "by": "a", "sender": "a", "pin": 4711});
    let blank = r#"{"type":"Signed","at":"1970-01-01T00:00:00Z","by":"","pin":4711}"#;
    assert_eq!(canonical(&forged.to_string()), blank);
    assert_eq!(canonical(r#"{"type":"Signed","pin":4711}"#), blank);
}

#[test]
fn stamped_fields_do_not_count_when_events_are_compared() {
    let signed = |pin| Event::Signed { at: Timestamp::MIN, by: String::new(), sender: None, pin };
    let mut stamped = signed(4711);
    assert!(!stamped.stamp(Timestamp::UNIX_EPOCH, None), "`by` needs an actor");
    assert!(stamped.stamp(Timestamp::UNIX_EPOCH, Some("support")));
    assert_eq!(
        format!("{stamped:?}"),
        r#"Signed { at: 1970-01-01T00:00:00Z, by: "support", sender: Some("support"), pin: <redacted> }"#
    );
    assert!(AnyShipment::same_event(&stamped, &signed(4711)));
    assert!(!AnyShipment::same_event(&stamped, &signed(1)));
    assert!(!AnyShipment::same_event(&stamped, &Event::Ping));
    assert!(!AnyShipment::same_event(&Event::Ping, &stamped));
    assert!(AnyShipment::same_event(&Event::Ping, &Event::Ping));
}

#[test]
fn sets_and_maps_are_compared_as_values() {
    let measured = |tags, sizes| Event::Measured {
        tags: (0..tags).collect(),
        sizes: Sizes((0..sizes).map(|it: u32| (it.to_string(), it)).collect()),
    };
    assert!(AnyShipment::same_event(&measured(50, 50), &measured(50, 50)));
    assert!(!AnyShipment::same_event(&measured(50, 50), &measured(49, 50)));
    assert!(!AnyShipment::same_event(&measured(50, 50), &measured(50, 49)));

    let data = |tags| shipment::Data { tags: (0..tags).collect() };
    assert!(AnyShipment::same_data(&data(50), &data(50)));
    assert!(!AnyShipment::same_data(&data(50), &data(49)));
}

#[test]
fn messages_are_written_and_read_as_events_are() {
    let message = Message::from_json(r#"{"type":"TRACK"}"#).unwrap();
    assert_eq!((message.name(), written(&message).as_str()), ("Track", r#"{"type":"Track"}"#));
}
