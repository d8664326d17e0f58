//! Orders in the states that tests start from.

use statewise::order::{Created, Data, Event, Id, Order, Submitted, Submitting};
use statewise::{Entry, EntryKind, Store};

/// A new order, with a number that no other has.
pub fn new_order() -> Order<Created> {
    let id = Id::generate();
    Order::with_id(
        id,
        Data::new(format!("A-{id}"), "customer-7", "EUR", [("MUG", 2, 1250)]).unwrap(),
    )
}

pub async fn created(store: &Store) -> Order<Created> {
    store.save(new_order()).await.unwrap()
}

pub async fn submitting(store: &Store) -> Order<Submitting> {
    store.save(new_order().submit()).await.unwrap()
}

pub async fn submitted(store: &Store, operation_id: &str) -> Order<Submitted> {
    store.save(new_order().submit().accept(1, operation_id.into()).unwrap()).await.unwrap()
}

pub fn accepted(operation_id: &str) -> Event {
    Event::ProviderAccepted { attempt: 1, operation_id: operation_id.into() }
}

pub fn fulfilled(operation_id: &str, tracking_number: &str) -> Event {
    let (operation_id, tracking_number) = (operation_id.into(), tracking_number.into());
    Event::ProviderFulfilled { attempt: 1, operation_id, tracking_number }
}

/// The state that each entry leads to.
pub fn path(entries: &[Entry]) -> Vec<&str> {
    entries.iter().map(|entry| &*entry.to).collect()
}

pub fn kinds(entries: &[Entry]) -> Vec<EntryKind> {
    entries.iter().map(|entry| entry.kind).collect()
}
