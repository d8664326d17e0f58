//! An inbound EDI invoice: a long pipeline, where support and an auditor both have questions.
//!
//! `cargo run --example invoice` follows three invoices. The workflow itself is in `invoice.rs`.

mod invoice;
#[cfg(test)]
mod tests;

use std::time::Duration;

use invoice::invoice::{AnyInvoice, Data, Event, Invoice, Message, by_number};
use statewise::{Envelope, Error, Failure, Handled, ManualClock, Store, Worker};

/// What the checks and the ERP say about an invoice with nothing wrong, up to its routing.
const CHECKS: [Event; 5] = [
    Event::SyntaxPassed,
    Event::SemanticsPassed,
    Event::RulesPassed,
    Event::DetailsAdded,
    Event::SentToErp,
];

#[tokio::main]
async fn main() -> Result<(), Error> {
    // The manual clock saves the story from waiting. An application would `spawn` its worker.
    let clock = ManualClock::default();
    let store = Store::connect("sqlite::memory:").await?.with_clock(&clock);
    store.migrate().await?;
    let worker = Worker::new(&store).handle(send);
    let receive = async |supplier, number| {
        let data = Data::new(supplier, number, 125_000, "XX00 0000 0000", clock.now());
        store.save(Invoice::new(data)).await.map(|invoice| invoice.id())
    };
    let tell = async |id, event: Event| {
        println!("   {} is {}", event.name(), store.deliver(id, event).await?);
        worker.run_until_idle().await
    };

    println!(
        "1. INV-1234 from paper-mill passes every check. The ERP's answers come out of order."
    );
    let id = receive("paper-mill", "INV-1234").await?;
    for event in
        CHECKS.into_iter().chain([Event::ErpBooked, Event::ErpAcknowledged, Event::Archive])
    {
        tell(id, event).await?;
    }

    println!(
        "\n2. ink-works uses the same number. Its invoice breaks a rule, and cannot skip ahead."
    );
    let id = receive("ink-works", "INV-1234").await?;
    let broken = Event::RulesFailed { reason: "no such purchase order".into() };
    for event in [Event::SyntaxPassed, Event::SemanticsPassed, broken, Event::Archive] {
        tell(id, event).await?;
    }

    println!("\n3. The mailbox of box-plant is down, so its CONTRL is queued but never sent.");
    tell(receive("box-plant", "INV-77").await?, Event::SyntaxPassed).await?;
    worker.advance(Duration::from_hours(25)).await?;
    for status in store.list::<AnyInvoice>().overdue().await?.items {
        println!("   A day later, {} is overdue in {}.", name(&status.instance?), status.state);
    }

    println!("\n4. Support asks: where is INV-1234?");
    for id in store.search(by_number("INV-1234")).await? {
        let status = store.status(id).await?;
        let (state, since, next) = (status.state, status.entered_at, status.allowed.join(" or "));
        println!("   {} has been {state} since {since:.0}.", name(&status.instance?));
        println!("     What can happen next: {}.", if next.is_empty() { "nothing" } else { &next });
    }

    println!(
        "\n5. An auditor asks: did every invoice take a legal path, and which are not archived?"
    );
    let audit = store.audit::<AnyInvoice>().await?;
    println!("   Each history is checked, step by step, against the declaration that wrote it.");
    println!("     {audit}");
    for status in store.list::<AnyInvoice>().await?.items {
        if status.state != "Archived" {
            println!("   Not archived: {}, in {}.", name(&status.instance?), status.state);
        }
    }
    Ok(())
}

/// Stands in for the EDI gateway. Its answer to a CONTRL is what stops the 24-hour clock.
async fn send(envelope: Envelope<Message>) -> Handled<Event> {
    match envelope.message {
        Message::Contrl { supplier, .. } if supplier == "box-plant" => {
            Err(Failure::transient("the supplier's mailbox is down"))
        }
        Message::Contrl { supplier, accepted, .. } => {
            println!(
                "     CONTRL to {supplier}: {}",
                if accepted { "readable" } else { "unreadable" }
            );
            Ok(Some(Event::ContrlSent))
        }
        Message::Aperak { supplier, reason, .. } => {
            println!("     APERAK to {supplier}: {reason}");
            Ok(None)
        }
    }
}

fn name(invoice: &AnyInvoice) -> String {
    format!("{} from {}", invoice.data().number, invoice.data().supplier)
}
