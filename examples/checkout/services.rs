//! Stand-ins for the payment service, the warehouse and the carrier, which misbehave on request.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use statewise::{Envelope, Failure, Handled, Uuid};

use super::checkout::checkout::{Event, Message};

/// What a service does with a command, other than carry it out and answer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Trouble {
    /// It says no: the card is declined, the shelf is empty.
    Refuses,
    /// It carries the command out, and never answers.
    Silent,
    /// It cannot be reached for this many attempts.
    Down(u32),
    /// It will never understand the command.
    Broken,
}

/// All of the services. Clones share one ledger.
#[derive(Clone, Default)]
pub struct Services(Arc<Mutex<Ledger>>);

#[derive(Default)]
struct Ledger {
    troubles: HashMap<&'static str, Trouble>,
    seen: HashSet<Uuid>,
    done: Vec<&'static str>,
}

impl Services {
    /// Sets the trouble that the command with this name meets from now on.
    pub fn set(&self, command: &'static str, trouble: Option<Trouble>) {
        let troubles = &mut self.0.lock().unwrap().troubles;
        match trouble {
            Some(trouble) => troubles.insert(command, trouble),
            None => troubles.remove(command),
        };
    }

    /// The commands that were carried out, in order.
    pub fn done(&self) -> Vec<&'static str> {
        self.0.lock().unwrap().done.clone()
    }

    /// The worker's handler. A real one would make an HTTP call here, or publish to a broker.
    pub fn call(&self, envelope: &Envelope<Message>) -> Handled<Event> {
        let mut ledger = self.0.lock().unwrap();
        let trouble = ledger.troubles.get(envelope.message.name()).copied();
        match trouble {
            Some(Trouble::Refuses) => return Ok(Some(refusal(&envelope.message))),
            Some(Trouble::Broken) => return Err(Failure::permanent("400 Bad Request")),
            Some(Trouble::Down(attempts)) if envelope.attempt <= attempts => {
                return Err(Failure::transient("503 Service Unavailable"));
            }
            _ => {}
        }
        // A message can arrive twice, with the same id.
        if ledger.seen.insert(envelope.id) {
            ledger.done.push(envelope.message.name());
        }
        Ok(confirmation(&envelope.message).filter(|_| trouble != Some(Trouble::Silent)))
    }
}

fn confirmation(command: &Message) -> Option<Event> {
    Some(match command {
        Message::Charge { .. } => Event::Charged,
        Message::ReserveStock { .. } => Event::StockReserved,
        Message::Ship { number } => Event::Shipped { tracking_number: format!("PARCEL-{number}") },
        Message::ReleaseStock { .. } => Event::StockReleased,
        Message::Refund { .. } => Event::Refunded,
        Message::SendReceipt { .. } => return None,
    })
}

fn refusal(command: &Message) -> Event {
    match command {
        Message::Charge { .. } => Event::Declined { reason: "the card has expired".into() },
        Message::ReserveStock { .. } => Event::OutOfStock,
        _ => Event::StepFailed { reason: format!("{} was refused", command.name()) },
    }
}
