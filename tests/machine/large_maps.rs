//! Looking for unknown fields in a map of many values.

use std::cell::Cell;
use std::collections::BTreeMap;

use serde_json::{Value, json};
use statewise::{Fault, Instance, Row, RowError};

use stock::{AnyStock, Data, Stock};

const SHELVES: usize = 1000;

thread_local!(static READS: Cell<usize> = const { Cell::new(0) });

#[statewise::data]
pub struct Shelf {
    #[serde(alias = "amount", deserialize_with = "counted")]
    count: u32,
}

#[statewise::workflow(name = "stock")]
mod stock {
    pub struct Data {
        pub shelves: super::BTreeMap<String, super::Shelf>,
    }
    pub enum State {
        #[initial]
        #[terminal]
        Counted,
    }
    pub enum Event {}
}

fn counted<'de, D: serde::Deserializer<'de>>(source: D) -> Result<u32, D::Error> {
    READS.set(READS.get() + 1);
    serde::Deserialize::deserialize(source)
}

fn load(shelf: impl Fn(usize) -> Value) -> Result<AnyStock, RowError> {
    let shelves: Value = (0..SHELVES).map(|n| (format!("s{n}"), shelf(n))).collect();
    let row = Stock::new(Data { shelves: BTreeMap::new() }).to_row().unwrap();
    AnyStock::from_row(&Row { data: json!({ "shelves": shelves }).to_string(), ..row })
}

#[test]
fn a_renamed_field_does_not_cost_a_read_of_the_map_for_each_value() {
    assert_eq!(load(|n| json!({ "amount": n })).unwrap().data().shelves["s7"].count, 7);
    assert!(READS.get() <= 2 * SHELVES, "{} reads", READS.get());
}

#[test]
fn an_unknown_field_in_one_value_is_still_found() {
    let error = load(|n| json!({ "amount": n, "lot": (n == 777).then_some(1) })).unwrap_err();
    assert_eq!(error.fault, Fault::UnknownField { path: "data.shelves.s777.lot".into() });
}
