use statewise::order::Order;
use statewise::{Instance, Row};

pub struct Shipped;

fn load<I: Instance>(row: &Row) -> Option<I> {
    I::from_row(row).ok()
}

pub fn run(row: &Row) -> Option<Order<Shipped>> {
    load(row)
}

fn main() {}
