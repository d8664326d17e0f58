//! A workflow that sends whatever it is told to, and two handlers for watching it go out.

use std::future::ready;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use post::{AnyPost, Event, Id, Message};
use statewise::{Envelope, Handled, Letter, Store, Worker};
use tokio::sync::{mpsc, oneshot};

use crate::database::soon;

#[statewise::workflow(name = "post")]
#[allow(clippy::module_inception, reason = "the module names the type")]
pub mod post {
    #[derive(Default)]
    pub struct Data {
        pub emitted: usize,
    }

    pub enum State {
        #[initial]
        Open,
        Moved {
            reason: String,
        },
        #[terminal]
        Closed,
    }

    pub enum Event {
        #[transition(from = [Open, Moved], action = emit(data, event.messages, outbox))]
        Emit { messages: Vec<Message> },
        #[transition(from = Open, to = Moved)]
        MoveOn { reason: String },
        #[transition(from = [Open, Moved], to = Closed, guard = has_emitted(data, event.after))]
        #[defer_in(Open)]
        Close { after: usize },
        #[transition(from = Open, action = explode())]
        Explode,
    }

    #[derive(Clone, Copy, PartialEq)]
    pub enum Message {
        Note {
            n: u32,
        },
        #[unordered]
        Receipt,
        #[withdraw_on_exit]
        Offer,
        #[on_dead_letter(MoveOn { reason: error })]
        Request,
        #[withdraw_on_exit]
        #[on_dead_letter(MoveOn { reason: error })]
        Bid,
        #[on_dead_letter(Explode)]
        Fuse,
        Fragile {
            #[serde(deserialize_with = "unless_13")]
            n: u32,
        },
    }

    fn emit(data: &mut Data, messages: &[Message], outbox: &mut Outbox<Message>) {
        data.emitted += messages.len();
        for &message in messages {
            outbox.push(message);
        }
    }

    #[allow(clippy::trivially_copy_pass_by_ref, reason = "hooks take references")]
    fn has_emitted(data: &Data, count: &usize) -> Result<(), &'static str> {
        if data.emitted >= *count { Ok(()) } else { Err("not yet") }
    }

    fn explode() {
        panic!("the action has a bug");
    }

    fn unless_13<'de, D: serde::Deserializer<'de>>(json: D) -> Result<u32, D::Error> {
        serde::Deserialize::deserialize(json).inspect(|&n| assert_ne!(n, 13, "unlucky"))
    }
}

pub fn note(n: u32) -> Message {
    Message::Note { n }
}

pub fn move_on() -> Event {
    Event::MoveOn { reason: "told to".into() }
}

/// A new instance that has committed these messages.
pub async fn posted(store: &Store, messages: &[Message]) -> Id {
    store.save(post::Post::new(post::Data::default()).emit(messages.to_vec())).await.unwrap().id()
}

pub async fn emit(store: &Store, id: Id, messages: &[Message]) {
    store.deliver(id, Event::Emit { messages: messages.to_vec() }).await.unwrap();
}

pub async fn dead_letters(store: &Store) -> Vec<Letter<AnyPost>> {
    store.dead_letters().await.unwrap().items
}

/// A handler that answers at once, and remembers what it was given.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<Envelope<Message>>>>);

impl Log {
    pub fn worker(
        &self,
        store: &Store,
        answer: impl Fn(&Envelope<Message>) -> Handled<Event> + Send + Sync + 'static,
    ) -> Worker {
        let log = self.clone();
        let handler = move |envelope| {
            let answer = answer(&envelope);
            log.0.lock().unwrap().push(envelope);
            ready(answer)
        };
        Worker::new(store).handle(handler).poll_interval(Duration::from_millis(10))
    }

    pub fn map<T>(&self, part: impl Fn(&Envelope<Message>) -> T) -> Vec<T> {
        self.0.lock().unwrap().iter().map(part).collect()
    }

    pub fn messages(&self) -> Vec<Message> {
        self.map(|envelope| envelope.message)
    }
}

/// Runs a worker that accepts everything until it is idle, and returns what it sent.
pub async fn drain(store: &Store) -> Vec<Message> {
    let log = Log::default();
    log.worker(store, |_| Ok(None)).run_until_idle().await.unwrap();
    log.messages()
}

/// A handler or a reconciler that waits for the test to answer in its place.
pub struct Desk<Q = Envelope<Message>, A = Handled<Event>> {
    sender: mpsc::UnboundedSender<Asked<Q, A>>,
    receiver: mpsc::UnboundedReceiver<Asked<Q, A>>,
}

/// A call that is running.
pub struct Asked<Q, A> {
    pub about: Q,
    answer: oneshot::Sender<A>,
}

impl<Q: Send, A: Send> Desk<Q, A> {
    pub fn new() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self { sender, receiver }
    }

    pub fn ask(&self) -> impl Fn(Q) -> oneshot::Receiver<A> + use<Q, A> {
        let sender = self.sender.clone();
        move |about| {
            let (answer, answered) = oneshot::channel();
            sender.send(Asked { about, answer }).ok();
            answered
        }
    }

    pub async fn next(&mut self) -> Asked<Q, A> {
        soon("the worker calls", self.receiver.recv()).await.unwrap()
    }

    pub fn is_empty(&self) -> bool {
        self.receiver.is_empty()
    }
}

impl Desk {
    pub fn worker(&self, store: &Store) -> Worker {
        let ask = self.ask();
        let handler = move |envelope| {
            let answered = ask(envelope);
            async { answered.await? }
        };
        Worker::new(store).handle(handler).poll_interval(Duration::from_millis(10))
    }
}

impl<Q, A> Asked<Q, A> {
    pub fn answer(self, answer: A) {
        assert!(self.answer.send(answer).is_ok(), "the call was cancelled");
    }

    pub async fn cancelled(mut self) {
        soon("the call is cancelled", self.answer.closed()).await;
    }
}
