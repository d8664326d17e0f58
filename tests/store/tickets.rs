//! A small workflow with what the order lacks: a scope, a cycle, and hooks that can go wrong.

use statewise::Store;
pub use ticket::*;

/// The text of a note that makes the action panic.
pub const PANICS: &str = "panic";
/// The text of a note that breaks the invariant.
pub const INVALID: &str = "invalid";

#[statewise::workflow(name = "ticket")]
mod ticket {
    #[derive(Clone, Default, PartialEq)]
    #[invariant(valid(data.notes))]
    pub struct Data {
        #[scope]
        pub tenant: Option<String>,
        #[reference]
        pub number: Option<u64>,
        #[reference]
        pub tags: Vec<String>,
        pub notes: Vec<String>,
    }

    pub enum State {
        #[initial]
        #[alias("New")]
        Open,
        #[on_enter(notify(outbox))]
        Assigned,
        #[terminal]
        Closed,
    }

    #[derive(Clone, PartialEq)]
    pub enum Event {
        #[transition(from = Open, to = Assigned)]
        Assign,
        #[transition(from = Assigned, to = Open)]
        Reopen,
        #[transition(from = Assigned, to = Closed)]
        #[defer_in(Open)]
        Close,
        #[transition(from = [Open, Assigned], action = add(data.notes, event.text, outbox))]
        Note { text: String },
        #[transition(from = Assigned, action = add(data.notes, event.text, outbox))]
        #[defer_in(Open)]
        Reply { text: String },
        #[transition(from = [Open, Assigned], action = add(data.tags, event.text, outbox))]
        Tag { text: String },
        #[transition(from = Assigned, action = add(data.tags, event.text, outbox))]
        #[defer_in(Open)]
        Label { text: String },
        #[transition(from = Open, action = hand_over(data, event.tenant))]
        HandOver { tenant: String },
        #[transition(from = Assigned)]
        #[defer_in(Open)]
        Sign {
            #[actor]
            by: String,
            #[now]
            at: statewise::Timestamp,
        },
    }

    pub enum Message {
        Notify,
    }

    fn valid(notes: &[String]) -> Result<(), &'static str> {
        if notes.iter().any(|it| it == super::INVALID) { Err("a note is invalid") } else { Ok(()) }
    }

    fn add(list: &mut Vec<String>, text: &str, outbox: &mut Outbox<Message>) {
        list.push(text.to_owned());
        notify(outbox);
        assert_ne!(text, super::PANICS, "the hook was asked to panic");
    }

    fn hand_over(data: &mut Data, tenant: &str) {
        data.tenant = Some(tenant.to_owned());
    }

    fn notify(outbox: &mut Outbox<Message>) {
        outbox.push(Message::Notify);
    }
}

pub fn new_ticket() -> Ticket<Open> {
    Ticket::new(Data::default())
}

/// A new ticket of a tenant, with a number.
pub fn numbered(tenant: &str, number: u64) -> Ticket<Open> {
    Ticket::new(Data { tenant: Some(tenant.into()), number: Some(number), ..Data::default() })
}

pub async fn open(store: &Store) -> Id {
    store.save(new_ticket()).await.unwrap().id()
}

pub async fn open_many(store: &Store, count: usize) -> Vec<Id> {
    futures_util::future::join_all((0..count).map(|_| open(store))).await
}

pub async fn notes(store: &Store, id: Id) -> Vec<String> {
    store.load_any(id).await.unwrap().data().notes.clone()
}

pub fn note(text: impl Into<String>) -> Event {
    Event::Note { text: text.into() }
}

pub fn reply(text: impl Into<String>) -> Event {
    Event::Reply { text: text.into() }
}
