//! A food delivery: messages on entering a state, and requests that arrive twice.
//!
//! `cargo run --example delivery` tells two stories. The workflow itself is in `delivery.rs`.

mod delivery;
#[cfg(test)]
mod tests;

use delivery::delivery::{Data, Delivery, Event, Message};
use statewise::{Creation, Envelope, Error, Handled, Store, Worker};

#[tokio::main]
async fn main() -> Result<(), Error> {
    let store = Store::connect("sqlite::memory:").await?;
    store.migrate().await?;
    // An application would `spawn` its worker. The story runs it between steps, to keep its order.
    let worker = Worker::new(&store).handle(send);
    let tell = async |id, event: Event| {
        println!("   {} is {}", event.name(), store.deliver(id, event).await?);
        worker.run_until_idle().await
    };

    println!("1. A customer taps \"order\" twice. Both requests carry the same key.");
    let ramen = || Delivery::new(Data::new("ramen", "+1 555 0100", 1450));
    let id = store.create(ramen(), "tap-1").await?.into_any().id();
    if let Creation::Existing(first) = store.create(ramen(), "tap-1").await? {
        println!("   The second request finds the first one's order, in {}.", first.state_name());
    }
    for event in [Event::Confirm, Event::StartPreparing, Event::PickUp, Event::Deliver] {
        tell(id, event).await?;
    }
    println!("   The courier's phone repeats itself, and the restaurant confirms far too late.");
    tell(id, Event::Deliver).await?;
    tell(id, Event::Confirm).await?;

    println!("\n2. Two orders are cancelled. The first was paid in advance, the second was not.");
    for paid_cents in [990, 0] {
        let order =
            store.save(Delivery::new(Data::new("salad", "+1 555 0101", paid_cents))).await?;
        tell(order.id(), Event::Cancel).await?;
    }
    Ok(())
}

/// Stands in for the text message gateway, the mail server and the payment provider.
async fn send(envelope: Envelope<Message>) -> Handled<Event> {
    match envelope.message {
        Message::Text { phone, text } => println!("     text to {phone}: {text}"),
        Message::Receipt { meal } => println!("     receipt for the {meal}"),
        Message::Refund { cents } => println!("     refund of {cents} cents"),
    }
    Ok(None)
}
