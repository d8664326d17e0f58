use statewise::order::{Cancelled, Created, Order};

pub fn run(order: Order<Created>) {
    let _: Order<Cancelled> = order.cancel();
}

fn main() {}
