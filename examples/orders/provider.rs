//! A simulated fulfilment provider, with the faults of a real one.

use std::collections::HashMap;
use std::io;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use statewise::order::Event;
use statewise::{ManualClock, Timestamp, Uuid};

/// What goes wrong with an order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    AnswersTooSlowly,
    CallsBackTwice,
    CallsBackOutOfOrder,
    NeverCallsBack,
}

pub struct Provider {
    clock: ManualClock,
    /// By order number.
    faults: HashMap<String, Fault>,
    books: Mutex<Books>,
}

#[derive(Clone)]
pub struct Callback {
    pub number: String,
    /// The provider's id for the event, which a repeat shares.
    pub id: String,
    pub event: Event,
    due: Timestamp,
}

#[derive(Default)]
struct Books {
    /// The order number of each request that came, repeats included.
    received: Vec<String>,
    /// By the id of the request.
    accepted: HashMap<Uuid, Operation>,
    callbacks: Vec<Callback>,
}

struct Operation {
    number: String,
    events: [Event; 2],
}

impl Provider {
    pub fn new(clock: &ManualClock, faults: impl IntoIterator<Item = (String, Fault)>) -> Self {
        Self { clock: clock.clone(), faults: faults.into_iter().collect(), books: Mutex::default() }
    }

    /// Takes a request on, unless it has seen its id before.
    pub fn submit(&self, request: Uuid, number: &str, attempt: u8) -> io::Result<()> {
        let mut books = self.books();
        books.received.push(number.to_owned());
        if books.accepted.contains_key(&request) {
            return Ok(());
        }
        let operation_id = format!("op-{request}");
        let tracking_number = format!("TRACK-{number}");
        let events = [
            Event::ProviderAccepted { attempt, operation_id: operation_id.clone() },
            Event::ProviderFulfilled { attempt, operation_id, tracking_number },
        ];
        let fault = self.faults.get(number).copied();
        // Which of the events it sends, one a minute.
        let sent: &[usize] = match fault {
            Some(Fault::CallsBackTwice) => &[0, 0, 1, 1],
            Some(Fault::CallsBackOutOfOrder) => &[1, 0],
            Some(Fault::NeverCallsBack) => &[],
            Some(Fault::AnswersTooSlowly) | None => &[0, 1],
        };
        books.callbacks.extend((1..).zip(sent).map(|(minutes, &index)| Callback {
            number: number.to_owned(),
            id: format!("{request}/{index}"),
            event: events[index].clone(),
            due: self.clock.now() + Duration::from_mins(minutes),
        }));
        books.accepted.insert(request, Operation { number: number.to_owned(), events });
        if fault == Some(Fault::AnswersTooSlowly) {
            // It has taken the request on, but the caller cannot know that.
            return Err(io::ErrorKind::TimedOut.into());
        }
        Ok(())
    }

    /// The webhooks that it sends now.
    pub fn call_back(&self) -> Vec<Callback> {
        let now = self.clock.now();
        self.books().callbacks.extract_if(.., |callback| callback.due <= now).collect()
    }

    /// What has happened to an order, if it has heard of it.
    pub fn look_up(&self, number: &str) -> Option<Vec<Event>> {
        let books = self.books();
        books.accepted.values().find(|it| it.number == number).map(|it| it.events.to_vec())
    }

    /// How many requests came for an order, and how many of them it took on.
    pub fn tally(&self, number: &str) -> (usize, usize) {
        let books = self.books();
        let received = books.received.iter().filter(|it| *it == number).count();
        (received, books.accepted.values().filter(|it| it.number == number).count())
    }

    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().expect("nothing panics while it holds the books")
    }
}
