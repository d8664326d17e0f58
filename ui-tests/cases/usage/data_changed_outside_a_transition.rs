use statewise::order::{Created, Order};

pub fn run(order: Order<Created>) {
    order.data().attempts = 0;
}

fn main() {}
