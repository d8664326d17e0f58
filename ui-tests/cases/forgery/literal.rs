use statewise::order::{Cancelled, Order};

pub fn run() {
    let _ = Order { body: None.unwrap(), state: Cancelled {} };
}

fn main() {}
