use statewise::order::{Cancelled, Order};

pub fn run() {
    let _: Order<Cancelled> = Default::default();
}

fn main() {}
