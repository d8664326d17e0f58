//! One workflow as several deployments declare it.

use std::sync::{Arc, Mutex};

use statewise::{Id, Store, Tagged, Uuid, Worker, Workflow};

/// What is in production when each test starts.
#[statewise::workflow(name = "claim")]
pub mod first {
    pub struct Data {
        #[reference]
        pub number: String,
        pub euros: u32,
    }

    pub enum State {
        #[initial]
        New,
        #[on_enter(notify(data, outbox))]
        #[deadline("1h", event = Expire)]
        Filed,
        Assessed,
        #[terminal]
        Paid {
            euros: u32,
        },
        #[terminal]
        Expired,
    }

    pub enum Event {
        #[transition(from = New, to = Filed)]
        File,
        #[transition(from = [New, Filed, Assessed])]
        Touch,
        #[transition(from = [New, Filed], to = Assessed)]
        Assess,
        #[transition(from = Assessed, to = Paid)]
        #[defer_in(New, Filed)]
        #[escalate_in(Expired)]
        Pay { euros: u32 },
        #[transition(from = [New, Filed], to = Expired)]
        Expire,
    }

    pub enum Message {
        Notify { euros: u32 },
    }

    fn notify(data: &Data, outbox: &mut Outbox<Message>) {
        outbox.push(Message::Notify { euros: data.euros });
    }
}

/// The same revision with another state, event, message and optional field.
#[statewise::workflow(name = "claim")]
pub mod extended {
    pub struct Data {
        #[reference]
        pub number: String,
        pub euros: u32,
        pub note: Option<String>,
    }

    pub enum State {
        #[initial]
        New,
        #[deadline("1h", event = Expire)]
        Filed,
        Assessed,
        #[on_enter(call_lawyer(outbox))]
        #[deadline("1h", event = Expire)]
        Disputed,
        #[terminal]
        Paid {
            euros: u32,
        },
        #[terminal]
        Expired,
    }

    pub enum Event {
        #[transition(from = New, to = Filed)]
        File,
        #[transition(from = [New, Filed, Assessed])]
        Touch,
        #[transition(from = [New, Filed], action = annotate(data))]
        Annotate,
        #[transition(from = [New, Filed], to = Assessed)]
        Assess,
        #[transition(from = Assessed, to = Disputed)]
        #[defer_in(New, Filed)]
        Dispute,
        #[transition(from = Assessed, to = Paid)]
        #[defer_in(New, Filed)]
        Pay { euros: u32 },
        #[transition(from = [New, Filed, Disputed], to = Expired)]
        Expire,
    }

    pub enum Message {
        Notify { euros: u32 },
        CallLawyer,
    }

    fn annotate(data: &mut Data) {
        data.note = Some("urgent".into());
    }

    fn call_lawyer(outbox: &mut Outbox<Message>) {
        outbox.push(Message::CallLawyer);
    }
}

/// The same revision, cut down, with a state, an event and a message under new names.
#[statewise::workflow(name = "claim")]
pub mod renamed {
    pub struct Data {
        #[reference]
        pub number: String,
        pub euros: u32,
    }

    pub enum State {
        #[initial]
        #[alias("Filed")]
        Open,
        #[terminal]
        Paid { euros: u32 },
    }

    pub enum Event {
        #[transition(from = Open)]
        Touch,
        #[alias("Pay")]
        #[transition(from = Open, to = Paid)]
        Settle { euros: u32 },
    }

    pub enum Message {
        #[alias("Notify")]
        Tell { euros: u32 },
    }
}

/// A second revision that upgrades nothing, for a blue/green deployment.
#[statewise::workflow(name = "claim", revision = 2)]
pub mod green {
    pub struct Data {
        pub cents: u64,
    }

    pub enum State {
        #[initial]
        #[on_enter(notify(data, outbox))]
        #[deadline("1h", event = Expire)]
        Filed,
        #[terminal]
        Expired,
    }

    pub enum Event {
        #[transition(from = Filed, to = Expired)]
        Expire,
    }

    pub enum Message {
        Notify { cents: u64 },
    }

    fn notify(data: &Data, outbox: &mut Outbox<Message>) {
        outbox.push(Message::Notify { cents: data.cents });
    }
}

/// Two revisions on: the second counts in cents, and the third has a currency and a new name.
#[statewise::workflow(name = "claim", revision = 3)]
pub mod third {
    use statewise::{Draft, Fault, Fields, InstanceDraft};

    pub struct Data {
        #[reference]
        pub number: String,
        pub cents: u32,
        pub currency: String,
    }

    pub enum State {
        #[initial]
        New,
        #[deadline("2h", event = Expire)]
        Open,
        Assessed,
        #[terminal]
        Paid {
            cents: u32,
        },
        #[terminal]
        Expired,
    }

    pub enum Event {
        #[transition(from = New, to = Open)]
        File,
        #[transition(from = [New, Open, Assessed])]
        Touch,
        #[transition(from = Open, to = Assessed)]
        Assess,
        #[transition(from = Assessed, to = Paid)]
        #[defer_in(New, Open)]
        Pay { cents: u32 },
        #[transition(from = Open, to = Expired)]
        Expire,
    }

    pub enum Message {
        Notify { cents: u32 },
    }

    #[upgrade(from = 1)]
    fn count_in_cents(old: &mut InstanceDraft) -> Result<(), String> {
        to_cents(&mut old.data)?;
        to_cents(&mut old.state.fields)
    }

    #[upgrade_event(from = 1)]
    #[upgrade_message(from = 1)]
    fn pay_in_cents(old: &mut Draft) -> Result<(), String> {
        to_cents(&mut old.fields)
    }

    #[upgrade(from = 2)]
    fn add_currency(old: &mut InstanceDraft) -> Result<(), Fault> {
        if old.state.name == "Filed" {
            old.state.name = "Open".into();
        }
        old.data.set("currency", "EUR")
    }

    fn to_cents(fields: &mut Fields) -> Result<(), String> {
        let Some(euros) = fields.get::<Option<u32>>("euros").map_err(|it| it.to_string())? else {
            return Ok(());
        };
        fields.remove("euros");
        let cents = euros.checked_mul(100).ok_or(format!("{euros} euros are too many"))?;
        fields.set("cents", cents).map_err(|it| it.to_string())
    }
}

/// A claim of the first edition, with a number that no other has.
pub fn claim(euros: u32) -> first::First<first::New> {
    let id = Id::generate();
    first::First::with_id(id, first::Data { number: format!("C-{id}"), euros })
}

/// A claim with an unsent message and a running deadline.
pub async fn filed(store: &Store) -> first::Id {
    store.save(claim(7).file()).await.unwrap().id()
}

/// A finished claim with nothing to send.
pub async fn paid(store: &Store) -> first::Id {
    store.save(claim(7).assess().pay(7)).await.unwrap().id()
}

/// The id as another edition has it.
pub fn cast<W>(id: impl Into<Uuid>) -> Id<W> {
    id.into().into()
}

/// The messages that a worker has sent, as `Debug` shows them, with the number of each attempt.
#[derive(Clone, Default)]
pub struct Sent(Arc<Mutex<Vec<(String, u32)>>>);

impl Sent {
    pub fn worker<W>(&self, store: &Store) -> Worker
    where
        W: Workflow<Message: Tagged<Workflow = W>>,
    {
        let sent = self.clone();
        Worker::new(store).handle::<W::Message, W, _>(move |envelope| {
            sent.0.lock().unwrap().push((format!("{:?}", envelope.message), envelope.attempt));
            async { Ok(None) }
        })
    }

    pub fn all(&self) -> Vec<(String, u32)> {
        self.0.lock().unwrap().clone()
    }

    pub fn messages(&self) -> Vec<String> {
        self.all().into_iter().map(|(message, _)| message).collect()
    }
}
