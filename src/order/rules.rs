//! The hooks of the order workflow.

use super::order::{Data, Fulfilled, MAX_ATTEMPTS, Message, Submitted};
use crate::Outbox;

pub fn within_limit(attempts: &u8) -> Result<(), String> {
    require(*attempts <= MAX_ATTEMPTS, || format!("an order has at most {MAX_ATTEMPTS} attempts"))
}

pub fn attempts_left(data: &Data) -> Result<(), String> {
    require(data.attempts < MAX_ATTEMPTS, || format!("all {MAX_ATTEMPTS} attempts have been used"))
}

pub fn not_reserved(data: &Data) -> Result<(), &'static str> {
    require(!data.stock_reserved, || "stock is reserved for this order")
}

pub fn answers_request(data: &Data, attempt: &u8) -> Result<(), String> {
    require(is_current(data, attempt), || {
        format!("this is about attempt {attempt}, but the order is at attempt {}", data.attempts)
    })
}

pub fn settles_operation(
    data: &Data,
    state: &Submitted,
    attempt: &u8,
    operation_id: &str,
) -> Result<(), String> {
    answers_request(data, attempt)?;
    require(state.operation_id == operation_id, || {
        format!("this is about operation {operation_id:?}, not {:?}", state.operation_id)
    })
}

pub fn is_current(data: &Data, attempt: &u8) -> bool {
    *attempt == data.attempts
}

pub fn is_earlier(data: &Data, attempt: &u8) -> bool {
    *attempt < data.attempts
}

pub fn is_same(ours: &str, theirs: &str) -> bool {
    ours == theirs
}

/// An order that the provider rejected has no operation.
pub fn is_same_if_any(ours: &Option<String>, theirs: &str) -> bool {
    ours.as_deref() == Some(theirs)
}

/// The store sees a plain repeat by itself, but not for an order adopted without its history.
pub fn confirms(state: &Fulfilled, operation_id: &str, tracking_number: &str) -> bool {
    state.operation_id == operation_id && state.tracking_number == tracking_number
}

pub fn set(flag: &mut bool, value: bool) {
    *flag = value;
}

pub fn count_attempt(data: &mut Data) {
    data.attempts = data.attempts.saturating_add(1);
}

pub fn ask_provider(data: &Data, outbox: &mut Outbox<Message>) {
    outbox.push(Message::SubmitToProvider {
        number: data.number.clone(),
        attempt: data.attempts,
        currency: data.currency.clone(),
        items: data.items.clone(),
    });
}

pub fn tell_provider(data: &Data, outbox: &mut Outbox<Message>) {
    if data.attempts > 0 {
        let (number, attempt) = (data.number.clone(), data.attempts);
        outbox.push(Message::CancelAtProvider { number, attempt });
    }
}

fn require<E>(holds: bool, reason: impl FnOnce() -> E) -> Result<(), E> {
    if holds { Ok(()) } else { Err(reason()) }
}
