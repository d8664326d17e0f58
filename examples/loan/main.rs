//! A loan application that a person reviews, and a second revision that takes over those in flight.
//!
//! Run it with `cargo run --example loan`.

mod loan;
mod revised;
#[cfg(test)]
mod tests;

use loan::loan as v1;
use revised::loan as v2;
use statewise::{Envelope, Error, Store, Worker};

#[tokio::main]
async fn main() -> Result<(), Error> {
    let store = Store::connect("sqlite::memory:").await?;
    store.migrate().await?;

    println!("Revision 1");
    let small = apply(&store, "L-1", 250_000).await?;
    approve_and_disburse(&store, small).await?;
    apply(&store, "L-2", 4_000_000).await?;
    println!("  L-1 is disbursed, its payout still unsent. L-2 is under review.");

    println!("\nBefore deploying revision 2\n  {}", store.preflight::<v2::AnyLoan>().await?);

    println!("\nRevision 2");
    let pay = |envelope: Envelope<v2::Message>| async move {
        println!("  the bank gets {:?}", envelope.message);
        Ok(None)
    };
    Worker::new(&store).handle(pay).run_until_idle().await?;
    for reviewer in ["reviewer-7", "reviewer-7", "reviewer-9"] {
        let approve = v2::Event::Approve { approver: String::new() };
        let approval = store.deliver(v2::by_number("L-2"), approve).actor(reviewer);
        println!("  {reviewer} approves L-2: {}", approval.reason("the collateral holds").await?);
    }
    println!("  upgrading the rest: {}", store.upgrade::<v2::AnyLoan>().await?);

    println!("\nThe history of L-2");
    let large = store.find(v2::by_number("L-2")).await?;
    for entry in store.history(large.id()).await? {
        println!("  {entry}");
    }
    println!("\nThe audit\n  {}", store.audit::<v2::AnyLoan>().await?);
    Ok(())
}

async fn apply(store: &Store, number: &str, amount_cents: u64) -> Result<v1::Id, Error> {
    let data = v1::Data { number: number.into(), applicant: "member-1".into(), amount_cents };
    // Calling `disburse` here would not compile: only `Loan<Approved>` has that method.
    Ok(store.save(v1::Loan::new(data).start_review()).await?.id())
}

async fn approve_and_disburse(store: &Store, id: v1::Id) -> Result<(), Error> {
    for person in ["member-1", "reviewer-7"] {
        // The store fills in the approver, from the actor.
        let approval = store.deliver(id, v1::Event::Approve { approver: String::new() });
        println!(
            "  {person} approves: {}",
            approval.actor(person).reason("income verified").await?
        );
    }
    let approved: v1::Loan<v1::Approved> = store.load(id).await?;
    store.save(approved.disburse()).await.map(drop)
}
