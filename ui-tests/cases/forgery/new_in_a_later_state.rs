use statewise::order::{Cancelled, Data, Order};

pub fn run(data: Data) {
    let _ = Order::<Cancelled>::new(data);
}

fn main() {}
