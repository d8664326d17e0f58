#[allow(unused_imports)]
use serde::Deserialize;
use statewise::order::{Cancelled, Order};

pub fn run(json: serde_json::Value) {
    let _ = Order::<Cancelled>::deserialize(json);
}

fn main() {}
