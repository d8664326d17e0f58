#[allow(dead_code)]
#[path = "../../../examples/invoice/invoice.rs"]
mod example;

use example::invoice::{Invoice, Received};

pub fn run(invoice: Invoice<Received>) {
    let _ = invoice.archive();
}

fn main() {}
