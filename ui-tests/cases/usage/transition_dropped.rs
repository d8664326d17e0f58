#![deny(unused_must_use)]

use statewise::order::{Created, Order};

pub fn run(order: Order<Created>) {
    order.submit();
}

fn main() {}
