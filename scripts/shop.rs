//! The outside project of `scripts/package`: an order, and a workflow of its own for the macro.

use statewise::order::{Data, Event, Message, Order};
use statewise::{Envelope, Handled, Store, Worker};

#[statewise::workflow(name = "gift")]
mod gift {
    pub struct Data {}

    pub enum State {
        #[initial]
        Chosen,
        #[terminal]
        Wrapped,
    }

    pub enum Event {
        #[transition(from = Chosen, to = Wrapped)]
        Wrap,
    }
}

async fn provider(_: Envelope<Message>) -> Handled<Event> {
    Ok(Some(Event::ProviderAccepted { attempt: 1, operation_id: "op-1".into() }))
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let store = Store::connect("sqlite::memory:").await?;
    store.migrate().await?;

    let gift = store.save(gift::Gift::new(gift::Data {}).wrap()).await?;
    assert_eq!(store.load_any(gift.id()).await?.state_name(), "Wrapped");

    let data = Data::new("A-1", "customer-7", "EUR", [("MUG", 2, 1250)])?;
    let id = store.save(Order::new(data).submit()).await?.id();
    Worker::new(&store).handle(provider).run_until_idle().await?;

    let (operation_id, tracking_number) = ("op-1".into(), "TRACK-9".into());
    let fulfilled = Event::ProviderFulfilled { attempt: 1, operation_id, tracking_number };
    let outcome = store.deliver(id, fulfilled).await?;
    assert_eq!(outcome.instance().state_name(), "Fulfilled");
    println!("{outcome}");
    Ok(())
}
