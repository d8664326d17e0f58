//! What is written to a row, and what is refused on the way in or out.

use std::collections::{BTreeMap, HashSet};

use proptest::prelude::*;
use serde_json::{Value, json};
use statewise::{Fault, Instance, Row, limits};

use parcel::{AnyParcel, Booked, Data, Extra, Means, Parcel, Shipped};

#[statewise::workflow(name = "parcel")]
mod parcel {
    use super::{BTreeMap, HashSet, Value};

    #[statewise::data]
    #[derive(Clone, PartialEq)]
    #[serde(tag = "kind")]
    pub enum Means {
        Van { plate: String },
    }

    #[statewise::data]
    #[derive(Clone, Default, PartialEq)]
    pub struct Extra {
        pub floor: Option<u8>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub stops: Vec<Means>,
    }

    #[derive(Clone, Default, PartialEq)]
    #[invariant(not_negative(data.kilos))]
    pub struct Data {
        #[sensitive]
        #[serde(alias = "addressee")]
        pub recipient: String,
        #[serde(rename = "weight")]
        pub kilos: f64,
        pub serial: Option<u128>,
        pub count: Option<u64>,
        #[allow(clippy::option_option)]
        pub signed: Option<Option<bool>>,
        pub notes: Option<Value>,
        pub labels: Option<HashSet<String>>,
        pub sizes: Option<BTreeMap<u32, Extra>>,
        #[serde(default = "usual_tries")]
        pub tries: Option<u8>,
        #[serde(flatten)]
        pub extra: Extra,
    }

    pub enum State {
        #[initial]
        #[alias("New")]
        Booked,
        #[terminal]
        #[invariant(insured(data, state.cover))]
        Shipped { cover: u32 },
    }

    pub enum Event {
        #[transition(from = Booked, to = Shipped)]
        Ship { cover: u32 },
    }

    #[allow(clippy::unnecessary_wraps)]
    fn usual_tries() -> Option<u8> {
        Some(3)
    }

    fn not_negative(kilos: &f64) -> Result<(), &'static str> {
        if *kilos < 0.0 { Err("it is negative") } else { Ok(()) }
    }

    fn insured(data: &Data, cover: &u32) -> Result<(), &'static str> {
        if data.kilos > 0.0 && *cover == 0 { Err("it is not insured") } else { Ok(()) }
    }
}

fn shipped() -> Row {
    Parcel::new(Data { kilos: 2.0, ..Data::default() }).ship(50).to_row().unwrap()
}

fn with_state(state_data: &str) -> Row {
    Row { state_data: state_data.to_owned(), ..shipped() }
}

/// A row whose data has these fields besides the required ones.
fn with_data(mut fields: Value) -> Row {
    fields["recipient"] = json!("");
    fields["weight"] = fields.get("weight").cloned().unwrap_or(json!(2));
    Row { data: fields.to_string(), ..shipped() }
}

fn fault(row: &Row) -> Fault {
    let error = AnyParcel::from_row(row).unwrap_err();
    assert!(error.to_string().contains(&row.id.to_string()), "{error}");
    error.fault
}

fn malformed_at(row: &Row) -> String {
    match fault(row) {
        Fault::Malformed { path, .. } => path,
        other => panic!("{other:?}"),
    }
}

fn reloaded(data: &Data) -> Data {
    let row = Parcel::new(data.clone()).to_row().unwrap();
    Parcel::<Booked>::from_row(&row).unwrap().data().clone()
}

fn unstorable_at(data: Data) -> String {
    Parcel::new(data).to_row().unwrap_err().path
}

#[test]
fn a_row_is_plain_and_leaves_absent_options_out() {
    let row = shipped();
    assert_eq!(
        (&*row.workflow, &*row.state, row.version, row.revision),
        ("parcel", "Shipped", 1, 1)
    );
    assert_eq!(row.state_data, r#"{"cover":50}"#);
    // Left out, `tries` would load as its default.
    assert_eq!(row.data, r#"{"recipient":"","weight":2.0,"tries":null}"#);

    let parcel = Parcel::<Shipped>::from_row(&row).unwrap();
    assert_eq!((parcel.id().uuid(), parcel.version(), parcel.state().cover), (row.id, 1, 50));
    assert_eq!(parcel.to_row().unwrap(), row);
}

#[test]
fn a_row_of_another_workflow_state_or_revision_is_refused() {
    let other = Row { workflow: "order".into(), ..shipped() };
    assert_eq!(fault(&other), Fault::OtherWorkflow { expected: "parcel" });
    let unknown = Row { state: "Lost".into(), ..shipped() };
    assert_eq!(fault(&unknown), Fault::UnknownName { kind: "state", name: "Lost".into() });
    let newer = Row { revision: 2, ..shipped() };
    assert_eq!(fault(&newer), Fault::NewerRevision { stored: 2, ours: 1 });
    let error = Parcel::<Booked>::from_row(&shipped()).unwrap_err();
    assert_eq!(error.fault, Fault::OtherState { expected: "Booked" });
}

#[test]
fn missing_or_mistyped_fields_are_named() {
    assert_eq!(malformed_at(&with_state("{}")), "state.cover");
    assert_eq!(malformed_at(&with_state(r#"{"cover":"50"}"#)), "state.cover");
    assert_eq!(malformed_at(&with_state(r#"{"cover":-1}"#)), "state.cover");
    assert_eq!(malformed_at(&with_data(json!({"labels": ["a", 1]}))), "data.labels[1]");
    for not_an_object in ["", "null", "[50]", r#"{"cover":50} x"#] {
        assert_eq!(malformed_at(&with_state(not_an_object)), "state");
    }
}

#[test]
fn fields_that_saving_would_erase_are_refused_wherever_they_are() {
    let van = json!({"kind": "Van", "plate": "A"});
    let painted = json!({"kind": "Van", "plate": "B", "colour": "red"});
    let cases = [
        (with_state(r#"{"cover":50,"by":"air"}"#), "state.by"),
        (Row { state: "Booked".into(), ..shipped() }, "state.cover"),
        (with_data(json!({"lift": true})), "data.lift"),
        (with_data(json!({"stops": [van, painted]})), "data.stops[1].colour"),
        (with_data(json!({"sizes": {"1": {"floor": 1, "lift": 0}}})), "data.sizes.1.lift"),
    ];
    for (row, path) in cases {
        assert_eq!(fault(&row), Fault::UnknownField { path: path.into() });
    }
    assert!(fault(&with_data(json!({"stops": [{"kind": "Drone"}]}))).needs_newer_code());
}

#[test]
fn an_unknown_field_is_not_hidden_by_a_known_one_with_other_digits() {
    #[statewise::workflow(name = "address")]
    mod address {
        pub struct Data {
            #[serde(alias = "line1")]
            pub street: String,
        }
        pub enum State {
            #[initial]
            #[terminal]
            Known,
        }
        pub enum Event {}
    }

    let row = address::Address::new(address::Data { street: String::new() }).to_row().unwrap();
    let row = Row { data: r#"{"line1":"a","line2":"b"}"#.into(), ..row };
    let error = address::AnyAddress::from_row(&row).unwrap_err();
    assert_eq!(error.fault, Fault::UnknownField { path: "data.line2".into() });
}

#[test]
fn an_unknown_field_is_not_hidden_by_an_alias_around_it() {
    #[statewise::workflow(name = "visit")]
    mod visit {
        pub struct Data {
            #[serde(alias = "details")]
            pub extra: super::Extra,
        }
        pub enum State {
            #[initial]
            #[terminal]
            Known,
        }
        pub enum Event {}
    }

    let row = visit::Visit::new(visit::Data { extra: Extra::default() }).to_row().unwrap();
    let known = Row { data: r#"{"details":{"floor":1}}"#.into(), ..row.clone() };
    assert_eq!(visit::AnyVisit::from_row(&known).unwrap().data().extra.floor, Some(1));
    let row = Row { data: r#"{"details":{"floor":1,"lift":true}}"#.into(), ..row };
    let error = visit::AnyVisit::from_row(&row).unwrap_err();
    assert_eq!(error.fault, Fault::UnknownField { path: "data.details.lift".into() });
}

#[test]
fn former_names_and_values_not_worth_writing_still_load() {
    let data = r#"{ "weight": 1, "addressee": "support", "stops": [], "floor": null }"#.to_owned();
    let row = Row { state: "New".into(), data, ..with_state("{}") };
    let parcel = Parcel::<Booked>::from_row(&row).unwrap();
    assert_eq!((&*parcel.data().recipient, parcel.data().tries), ("support", Some(3)));
    assert_eq!(parcel.to_row().unwrap().state, "Booked");
}

#[test]
fn a_broken_invariant_neither_loads_nor_saves() {
    let broken =
        |path: &str, reason: &str| Fault::Invariant { path: path.into(), reason: reason.into() };
    assert_eq!(fault(&with_data(json!({"weight": -1}))), broken("data.weight", "it is negative"));
    assert_eq!(fault(&with_state(r#"{"cover":0}"#)), broken("state.cover", "it is not insured"));
    assert_eq!(unstorable_at(Data { kilos: -1.0, ..Data::default() }), "data.weight");
}

#[test]
fn extreme_values_load_again_equal() {
    let data = Data {
        recipient: "\0 📦 \"\\ \u{2028}".into(),
        serial: Some(u128::MAX),
        count: Some(u64::MAX),
        signed: Some(Some(false)),
        labels: Some((0..50).map(|it| it.to_string()).collect()),
        extra: Extra { floor: Some(0), stops: vec![Means::Van { plate: "\0".into() }] },
        ..Data::default()
    };
    assert_eq!(reloaded(&data), data);
}

#[test]
fn what_json_cannot_hold_is_refused_with_its_path() {
    for kilos in [f64::NAN, f64::INFINITY] {
        assert_eq!(unstorable_at(Data { kilos, ..Data::default() }), "data.weight");
    }
    assert_eq!(unstorable_at(Data { signed: Some(None), ..Data::default() }), "data.signed");
    assert_eq!(unstorable_at(Data { notes: Some(Value::Null), ..Data::default() }), "data.notes");
    let recipient = "x".repeat(limits::JSON_BYTES);
    assert_eq!(unstorable_at(Data { recipient, ..Data::default() }), "data");
}

#[test]
fn nesting_is_stored_up_to_the_limit() {
    let nested = |arrays| {
        let notes = (0..arrays).fold(json!(1), |inner, _| json!([inner]));
        Data { notes: Some(notes), ..Data::default() }
    };
    let deepest = nested(limits::JSON_DEPTH - 1);
    assert_eq!(reloaded(&deepest), deepest);
    assert_eq!(unstorable_at(nested(limits::JSON_DEPTH)), "data.notes");

    let abyss = format!(r#"{{"cover":1,"x":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    assert!(AnyParcel::from_row(&with_state(&abyss)).is_err());
}

#[test]
fn debug_output_masks_sensitive_fields() {
    let parcel = Parcel::new(Data { recipient: "12 Mill Lane".into(), ..Data::default() });
    let shown = format!("{:?}", parcel.ship(5).into_any());
    assert!(shown.contains("recipient: <redacted>") && shown.contains("Shipped { cover: 5 }"));
    assert!(!shown.contains("Mill"), "{shown}");
}

proptest! {
    #[test]
    fn any_finite_float_and_any_text_load_again_equal(bits: u64, recipient: String) {
        let kilos = f64::from_bits(bits).abs();
        prop_assume!(kilos.is_finite());
        let data = Data { recipient, kilos, ..Data::default() };
        prop_assert_eq!(reloaded(&data), data);
    }
}
