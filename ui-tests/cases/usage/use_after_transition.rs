use statewise::order::{Created, Order};

pub fn run(order: Order<Created>) {
    let _ = order.submit();
    let _ = order.cancel();
}

fn main() {}
