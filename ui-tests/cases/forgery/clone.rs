use statewise::order::{Created, Order};

pub fn run(order: Order<Created>) {
    let _ = order.clone();
}

fn main() {}
