use statewise::order::{Fulfilled, Order};

pub fn run(order: Order<Fulfilled>) {
    let _ = order.cancel();
}

fn main() {}
