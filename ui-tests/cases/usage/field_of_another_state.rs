use statewise::order::{Order, Submitted};

pub fn run(order: Order<Submitted>) {
    println!("{}", order.state().tracking_number);
}

fn main() {}
