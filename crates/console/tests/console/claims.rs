//! A workflow with one of everything that the console treats specially.

use statewise::{Envelope, Failure, Store, Worker};

use claim::{Claim, Data, Event, Id, Message};

pub const IBAN: &str = "XX99-SECRET-IBAN";
pub const CARD: &str = "4000 \"secret\" 0002";

/// Text that would break out of an element, an attribute, a title or the SVG.
pub const HOSTILE: &str = r#""'></title></text></svg><img class=pwned src=x onerror=alert(1)><script class=pwned>alert(1)</script>"#;

#[statewise::workflow(name = "claim", revision = 2)]
pub mod claim {
    use std::collections::BTreeMap;

    use statewise::{InstanceDraft, Timestamp};

    pub struct Data {
        #[scope]
        pub tenant: String,
        #[reference]
        #[sensitive]
        pub email: String,
        #[reference]
        pub number: String,
        #[sensitive]
        #[serde(alias = "account")]
        pub iban: String,
        pub limit: u128,
        pub notes: BTreeMap<String, String>,
    }

    #[statewise::data]
    pub enum Speed {
        Normal,
        Express,
    }

    pub enum State {
        #[initial]
        #[deadline("1h")]
        #[on_enter(acknowledge(data, outbox))]
        Open,
        Charged {
            pin: String,
            paid_with: String,
        },
        #[terminal]
        Approved,
    }

    pub enum Event {
        #[transition(from = [Open, Charged])]
        Comment { text: String },
        #[transition(from = Open, action = remind(outbox))]
        Remind,
        #[transition(from = Open, to = Charged { paid_with: event.card })]
        Charge {
            #[sensitive]
            card: String,
            #[sensitive]
            pin: String,
        },
        #[operator]
        #[transition(from = [Open, Charged], to = Approved, guard = within(data, event.amount))]
        Approve {
            amount: u128,
            code: String,
            speed: Speed,
            notify: bool,
            reason: Option<String>,
            #[actor]
            by: String,
            #[now]
            at: Timestamp,
        },
    }

    pub enum Message {
        Acknowledge {
            pay_to: String,
        },
        #[unordered]
        #[on_dead_letter(Comment { text: error })]
        Reminder,
    }

    fn acknowledge(data: &Data, outbox: &mut Outbox<Message>) {
        outbox.push(Message::Acknowledge { pay_to: data.iban.clone() });
    }

    fn remind(outbox: &mut Outbox<Message>) {
        outbox.push(Message::Reminder);
    }

    fn within(data: &Data, amount: &u128) -> Result<(), String> {
        let Data { limit, iban, .. } = data;
        if amount <= limit { Ok(()) } else { Err(format!("{iban} may get at most {limit}")) }
    }

    /// The first revision kept the account under the name that the number has now.
    #[upgrade(from = 1)]
    fn rename(claim: &mut InstanceDraft) {
        claim.data.rename("number", "iban");
        claim.data.rename("label", "number");
    }
}

pub fn data(tenant: &str, number: &str) -> Data {
    Data {
        tenant: tenant.into(),
        email: format!("secret-{number}@example.com"),
        number: number.into(),
        iban: IBAN.into(),
        limit: 500,
        notes: [].into(),
    }
}

pub async fn open(store: &Store, tenant: &str, number: &str) -> Id {
    store.save(Claim::new(data(tenant, number))).await.unwrap().id()
}

pub async fn comment(store: &Store, id: Id, text: &str) {
    store.deliver(id, Event::Comment { text: text.into() }).await.unwrap();
}

/// Makes a dead letter of every waiting message.
pub async fn fail_messages(store: &Store, error: &str) {
    let failure = Failure::permanent(error);
    let refuse = move |_: Envelope<Message>| std::future::ready(Err(failure.clone()));
    Worker::new(store).handle(refuse).run_until_idle().await.unwrap();
}

/// A held claim with a dead letter, and with [`HOSTILE`] wherever text can be.
pub async fn hostile(store: &Store) -> Id {
    let notes = [(HOSTILE.into(), HOSTILE.into())].into();
    let claim = Claim::new(Data { notes, ..data(HOSTILE, HOSTILE) });
    let id = store.save(claim).actor(HOSTILE).await.unwrap().id();
    let comment = store.deliver(id, Event::Comment { text: HOSTILE.into() }).key(HOSTILE);
    comment.actor(HOSTILE).reason(HOSTILE).metadata([HOSTILE]).await.unwrap();
    fail_messages(store, HOSTILE).await;
    store.hold(id, HOSTILE, HOSTILE).await.unwrap();
    id
}
