//! The workflow that every contender stores: a parcel that takes four events.

pub use parcel::*;

/// The states, in order. Event `n` leads from state `n` to the next.
pub const STATES: [&str; 5] = ["Created", "Packed", "Collected", "Sorted", "Delivered"];
pub const STEPS: usize = STATES.len() - 1;
pub const PLACE: &str = "depot-17";

#[statewise::workflow(name = "parcel")]
pub mod parcel {
    #[derive(Clone)]
    pub struct Data {
        #[reference]
        pub number: String,
        pub customer: String,
        pub total_cents: u64,
        pub scans: u32,
    }

    pub enum State {
        #[initial]
        Created,
        Packed,
        Collected,
        Sorted,
        #[terminal]
        Delivered,
    }

    #[derive(Clone)]
    pub enum Event {
        #[transition(from = Created, to = Packed, action = scan(data, event.place, outbox))]
        Pack { place: String },
        #[transition(from = Packed, to = Collected, action = scan(data, event.place, outbox))]
        Collect { place: String },
        #[transition(from = Collected, to = Sorted, action = scan(data, event.place, outbox))]
        Sort { place: String },
        #[transition(from = Sorted, to = Delivered, action = scan(data, event.place, outbox))]
        Deliver { place: String },
        #[transition(from = Created, action = scan(data, event.place, outbox))]
        Scan { place: String },
    }

    pub enum Message {
        Notify { number: String, place: String },
    }

    fn scan(data: &mut Data, place: &str, outbox: &mut Outbox<Message>) {
        data.scans += 1;
        outbox.push(Message::Notify { number: data.number.clone(), place: place.to_owned() });
    }
}

pub fn data(id: statewise::Uuid) -> Data {
    let number = format!("P-{}", id.simple());
    Data { number, customer: "customer-7".into(), total_cents: 12_500, scans: 0 }
}

pub fn new() -> Parcel<Created> {
    let id = Id::generate();
    Parcel::with_id(id, data(id.uuid()))
}

pub fn event(step: usize) -> Event {
    let place = PLACE.to_owned();
    match step {
        0 => Event::Pack { place },
        1 => Event::Collect { place },
        2 => Event::Sort { place },
        _ => Event::Deliver { place },
    }
}

/// A sender's id for an event.
pub fn key() -> String {
    format!("evt_{:016x}", fastrand::u64(..))
}
