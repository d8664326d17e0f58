//! A loan application that a person reviews.

#[allow(clippy::module_inception)]
mod loan;

use loan::loan::{Data, Loan};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let data = Data { number: "L-1".into(), applicant: "member-1".into(), amount_cents: 500_000 };
    let loan = Loan::new(data).start_review().approve("reviewer-7".into())?.disburse();
    println!("{} is {}", loan.data().number, loan.state_name());
    Ok(())
}
