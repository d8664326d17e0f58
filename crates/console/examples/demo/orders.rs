//! A shop and its fulfilment provider, both made up.

use statewise::order::{AnyOrder, Data, Event, Message, Order};
use statewise::{Envelope, Failure, Handled, Instance, Timestamp};

use crate::Fallible;
use crate::traffic::{Played, one_of, percent};

impl Played for AnyOrder {
    fn arrive(serial: u32, _: Timestamp) -> Fallible<Self> {
        let item = |_| {
            let sku = one_of(&["MUG-BLUE", "TEAPOT-1L", "SAUCER", "TRAY-OAK"]);
            (sku, fastrand::u32(1..5), fastrand::u64(4..90) * 100)
        };
        let customer = format!("customer-{}", fastrand::u16(..));
        let items = (0..fastrand::u8(1..3)).map(item);
        Ok(Order::new(Data::new(format!("A-{serial}"), customer, "EUR", items)?).into_any())
    }

    fn next(&self) -> Option<(Event, &'static str)> {
        match self {
            Self::Created(_) if percent(3) => Some((Event::CancelRequested, "shop")),
            Self::Created(_) => Some((Event::SubmitRequested, "shop")),
            Self::Submitted(order) if percent(50) => {
                let (attempt, operation_id) =
                    (order.data().attempts, order.state().operation_id.clone());
                let event = if percent(8) {
                    let reason = one_of(&["out of stock", "the address is incomplete"]);
                    Event::ProviderFailed { attempt, operation_id, reason }
                } else {
                    let tracking_number = format!("TRK{:09}", fastrand::u32(..1_000_000_000));
                    Event::ProviderFulfilled { attempt, operation_id, tracking_number }
                };
                Some((event, "provider"))
            }
            // The provider now and then changes its mind, which holds the order for review.
            Self::Failed(order) if percent(2) => {
                let (attempt, operation_id) =
                    (order.data().attempts, order.state().operation_id.clone()?);
                let tracking_number = "TRK-LATE".to_owned();
                Some((
                    Event::ProviderFulfilled { attempt, operation_id, tracking_number },
                    "provider",
                ))
            }
            Self::Failed(order) if order.data().attempts < 2 && percent(15) => {
                Some((Event::RetryRequested, "support-3"))
            }
            _ => None,
        }
    }
}

#[allow(clippy::unused_async, reason = "a handler is async, and a real one would wait")]
pub async fn send(envelope: Envelope<Message>) -> Handled<Event> {
    match envelope.message {
        _ if percent(20) => Err(Failure::transient("POST /v2/orders: 504 Gateway Timeout")),
        Message::SubmitToProvider { number, attempt, .. } => {
            let operation_id = format!("op-{}-{attempt}", number.trim_start_matches("A-"));
            Ok(Some(Event::ProviderAccepted { attempt, operation_id }))
        }
        Message::CancelAtProvider { .. } => Ok(None),
    }
}
