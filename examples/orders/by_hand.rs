//! Code that knows an order's state calls its methods, and the compiler checks each call.

use std::io::Write;

use statewise::order::{Created, Message, Order};
use statewise::{Envelope, Error, Store, Worker};

use crate::{Result, print_timeline, two_mugs};

pub async fn a_whole_life(store: &Store, number: &str, out: &mut impl Write) -> Result {
    writeln!(out, "== An order from creation to fulfilment")?;
    let order = store.save(Order::new(two_mugs(number)?)).actor("shop").await?;
    // `order.fulfil(..)` here would not compile: `fulfil` is not allowed from `Created`.
    let order = store.save(order.submit()).actor("shop").reason("paid").await?;

    // The request to the provider was committed with that transition. A worker sends it.
    let send = |_: Envelope<Message>| async { Ok(None) };
    Worker::new(store).handle(send).run_until_idle().await?;

    let operation = format!("op-{number}");
    let order = order.accept(1, operation.clone())?.fulfil(1, operation, "TRACK-9".into())?;
    let order = store.save(order).actor("provider").await?;
    writeln!(out, "{number} was shipped as {}:", order.state().tracking_number)?;
    print_timeline(store, order.id(), out).await
}

pub async fn a_refusal_and_a_race(store: &Store, number: &str, out: &mut impl Write) -> Result {
    writeln!(out, "\n== A refused cancellation, and a lost race")?;
    let order = Order::new(two_mugs(number)?).reserve_stock();
    let order = store.save(order).actor("warehouse").await?;
    let refused = order.cancel().err().ok_or("an order with reserved stock was cancelled")?;
    writeln!(out, "{number} cannot be cancelled: {refused}")?;
    let order = store.save(refused.into_instance().release_stock()).actor("warehouse").await?;

    // The shop and support now each have a copy of the same version.
    let id = order.id();
    let copy: Order<Created> = store.load(id).await?;
    store.save(copy.cancel()?).actor("support").reason("the customer called").await?;
    match store.save(order.submit()).actor("shop").await {
        Err(lost @ Error::Conflict { .. }) => writeln!(out, "The shop submits too late: {lost}")?,
        Err(other) => return Err(other.into()),
        Ok(_) => return Err("both copies were saved".into()),
    }
    writeln!(out, "Requests to the provider: {}", store.outbox(id).await?.len())?;
    print_timeline(store, id, out).await
}
