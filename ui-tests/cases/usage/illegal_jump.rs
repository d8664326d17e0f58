use statewise::order::{Created, Order};

pub fn run(order: Order<Created>) {
    let order = order.fulfil(1, "op-1".into(), "TRACK-9".into()).unwrap();
    println!("{}", order.state().tracking_number);
}

fn main() {}
