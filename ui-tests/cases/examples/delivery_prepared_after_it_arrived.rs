#[allow(dead_code)]
#[path = "../../../examples/delivery/delivery.rs"]
mod example;

use example::delivery::{Delivered, Delivery};

pub fn run(delivery: Delivery<Delivered>) {
    let _ = delivery.start_preparing();
}

fn main() {}
