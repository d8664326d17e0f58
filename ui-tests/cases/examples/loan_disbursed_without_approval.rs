#[allow(dead_code)]
#[path = "../../../examples/loan/loan.rs"]
mod example;

use example::loan::{Applied, Loan};

pub fn run(loan: Loan<Applied>) {
    let _ = loan.disburse();
}

fn main() {}
