//! A worker sends requests to the provider, `deliver` takes its webhooks, and a reconciler asks
//! about the orders for which none came.

use std::future::ready;
use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use statewise::order::{self, Fulfilled, Message, Order, Submitting};
use statewise::{Envelope, Failure, Finding, ManualClock, Store, Timestamp, Worker};

use crate::provider::{Callback, Fault, Provider};
use crate::{Result, print_timeline, two_mugs};

const MINUTE: Duration = Duration::from_mins(1);

const FAULTS: [Fault; 4] = [
    Fault::AnswersTooSlowly,
    Fault::CallsBackTwice,
    Fault::CallsBackOutOfOrder,
    Fault::NeverCallsBack,
];

pub async fn run(
    store: &Store,
    mut next_number: impl FnMut() -> String,
    out: &mut impl Write,
) -> Result {
    // Minutes pass at once on this clock. It starts in the past, so that no row is from the future.
    let clock = ManualClock::at(Timestamp::now() - MINUTE * 10);
    let store = &store.with_clock(&clock);
    let faults = FAULTS.map(|fault| (next_number(), fault));
    let provider = Arc::new(Provider::new(&clock, faults.clone()));

    writeln!(out, "\n== A provider that is slow, repeats its callbacks and loses some")?;
    let mut orders = Vec::new();
    for (number, fault) in faults {
        writeln!(out, "{number} is submitted; the provider's fault: {fault:?}")?;
        let order = store.save(Order::new(two_mugs(&number)?).submit()).actor("shop").await?;
        orders.push((number, order.id()));
    }
    let worker = sending(Worker::new(store), provider.clone());
    for minute in 1..=6 {
        worker.advance(MINUTE).await?;
        for Callback { number, id, event, .. } in provider.call_back() {
            write!(out, "    minute {minute}  {number}  {:<17}  ", event.name())?;
            let delivery = store.deliver(order::by_number(number), event).key(id);
            writeln!(out, "{}", delivery.actor("provider").await?)?;
        }
    }

    writeln!(out, "\n== Finding what is stuck, and asking the provider about it")?;
    let stuck = store.list::<Order<Submitting>>().overdue().await?.items;
    reconciling(worker, provider.clone()).run_until_idle().await?;
    for status in stuck {
        let waited = status.as_of.duration_since(status.entered_at).as_mins();
        let number = status.instance?.data().number.clone();
        writeln!(out, "{number} was stuck in {} for {waited} minutes:", status.state)?;
        print_timeline(store, status.id, out).await?;
    }

    writeln!(out, "\n== The provider's books")?;
    for (number, id) in orders {
        let order: Order<Fulfilled> = store.load(id).await?;
        let (received, accepted) = provider.tally(&number);
        let parcel = &order.state().tracking_number;
        writeln!(out, "{number}: received {received}, accepted {accepted}, shipped as {parcel}")?;
        if accepted != 1 {
            return Err(format!("the provider accepted {number} {accepted} times").into());
        }
    }
    Ok(writeln!(out, "The provider accepted each request once.")?)
}

/// A message's id is the same in every attempt, so the provider can tell a repeat.
fn sending(worker: Worker, provider: Arc<Provider>) -> Worker {
    worker.handle(move |Envelope { id, message, .. }: Envelope<Message>| {
        let sent = match message {
            Message::SubmitToProvider { number, attempt, .. } => {
                provider.submit(id, &number, attempt)
            }
            Message::CancelAtProvider { .. } => Ok(()),
        };
        ready(sent.map(|()| None).map_err(Failure::transient))
    })
}

fn reconciling(worker: Worker, provider: Arc<Provider>) -> Worker {
    worker.reconcile(move |order: Order<Submitting>| {
        let events = provider.look_up(&order.data().number);
        ready(Ok(events.map_or(Finding::LookAgain(MINUTE * 5), Finding::Apply)))
    })
}
