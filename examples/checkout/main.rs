//! A checkout saga: charge, reserve stock, ship, and undo in reverse if a step fails.
//!
//! `cargo run --example checkout` tells five stories. The saga itself is in `checkout.rs`.

mod checkout;
mod services;
mod shop;
#[cfg(test)]
mod tests;

use std::time::Duration;

use checkout::checkout::{Event, Id};
use services::Trouble;
use shop::Shop;
use statewise::{Entry, EntryKind, Error, Resolution};

const HOUR: Duration = Duration::from_hours(1);
const DAY: Duration = Duration::from_hours(24);

#[tokio::main]
async fn main() -> Result<(), Error> {
    println!("1. A large order is approved. The warehouse is down at first, so it is asked again.");
    let shop = Shop::open(&[("ReserveStock", Trouble::Down(2))]).await?;
    let id = shop.buy(250_000).await?;
    shop.tell(id, Event::Approve, "reviewer-7").await?;
    shop.wait(2 * DAY).await?;
    shop.tell(id, Event::ParcelDelivered, "carrier").await?;
    shop.wait(30 * DAY).await?;
    show(&shop, id).await?;

    println!("2. The card is declined. No money was taken, so there is nothing to undo.");
    let shop = Shop::open(&[("Charge", Trouble::Refuses)]).await?;
    show(&shop, shop.buy(2500).await?).await?;

    println!("3. The payment service never answers. It may have taken the money, so we refund.");
    let shop = Shop::open(&[("Charge", Trouble::Silent)]).await?;
    let id = shop.buy(2500).await?;
    shop.wait(HOUR).await?;
    show(&shop, id).await?;

    println!(
        "4. The carrier stays down. Ship is withdrawn, and earlier steps are undone in reverse."
    );
    let shop = Shop::open(&[("Ship", Trouble::Down(u32::MAX))]).await?;
    let id = shop.buy(2500).await?;
    shop.wait(DAY).await?;
    show(&shop, id).await?;

    println!(
        "5. The stock has run out, and the refund fails too. The checkout waits for a person."
    );
    let troubles = [("ReserveStock", Trouble::Refuses), ("Refund", Trouble::Broken)];
    let shop = Shop::open(&troubles).await?;
    let id = shop.buy(2500).await?;
    shop.wait(HOUR).await?;
    shop.services.set("Refund", None);
    shop.store.retry(&shop.store.outbox(id).await?).actor("support").await?;
    shop.store.resolve(id, Resolution::Dismiss, "support", "refunds work again").await?;
    shop.wait(HOUR).await?;
    show(&shop, id).await
}

/// Prints a checkout's timeline, with the time since it began, and what the services did.
async fn show(shop: &Shop, id: Id) -> Result<(), Error> {
    let timeline = shop.store.timeline(id).await?;
    let same_failure = |a: &Entry, b: &Entry| {
        a.kind == EntryKind::AttemptFailed && (a.kind, &a.message) == (b.kind, &b.message)
    };
    for run in timeline.chunk_by(same_failure) {
        let entry = &run[0];
        let seconds = entry.at.duration_since(timeline[0].at).as_secs();
        let (days, hours) = (seconds / 86_400, seconds / 3600 % 24);
        let time = format!("{days:2}d {hours:02}:{:02}:{:02}", seconds / 60 % 60, seconds % 60);
        let times = if run.len() > 1 { format!(", {} times", run.len()) } else { String::new() };
        println!("   {time}  {}{times}", describe(entry));
    }
    let done = shop.services.done().join(", ");
    println!("   The services carried out: {}\n", if done.is_empty() { "nothing" } else { &done });
    Ok(())
}

fn describe(entry: &Entry) -> String {
    let subject = entry.event.as_deref().or(entry.message.as_deref()).unwrap_or("the checkout");
    match (&entry.from, entry.detail.as_ref().or(entry.reason.as_ref())) {
        (Some(from), _) => format!("{subject}: {from} -> {}", entry.to),
        (None, Some(why)) => format!("{subject}: {} ({why})", entry.kind),
        (None, None) => format!("{subject}: {}", entry.kind),
    }
}
