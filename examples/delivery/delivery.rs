//! The declaration of the delivery workflow.

/// A meal, from the order to the door.
#[statewise::workflow(name = "delivery")]
pub mod delivery {
    pub struct Data {
        pub meal: String,
        #[sensitive]
        pub phone: String,
        /// Zero if the customer pays at the door.
        pub paid_cents: u64,
    }

    pub enum State {
        #[initial]
        Created,
        #[on_enter(text_customer(data, outbox))]
        Confirmed,
        Preparing,
        PickedUp,
        #[on_enter(send_receipt(data, outbox))]
        Delivered,
        #[terminal]
        Refunded,
        #[terminal]
        #[on_enter(refund_if_paid(data, outbox))]
        Cancelled,
    }

    pub enum Event {
        #[transition(from = Created, to = Confirmed)]
        Confirm,
        #[transition(from = Confirmed, to = Preparing)]
        StartPreparing,
        #[transition(from = Preparing, to = PickedUp)]
        PickUp,
        /// A repeat in `Delivered` needs no answer here: it is a duplicate, and changes nothing.
        #[transition(from = PickedUp, to = Delivered)]
        Deliver,
        #[operator]
        #[transition(from = Delivered, to = Refunded)]
        Refund,
        #[operator]
        #[transition(from = [Created, Confirmed, Preparing], to = Cancelled)]
        Cancel,
    }

    #[derive(PartialEq)]
    pub enum Message {
        Text {
            #[sensitive]
            phone: String,
            text: String,
        },
        Receipt {
            meal: String,
        },
        Refund {
            cents: u64,
        },
    }

    impl Data {
        pub fn new(meal: &str, phone: &str, paid_cents: u64) -> Self {
            Self { meal: meal.into(), phone: phone.into(), paid_cents }
        }
    }

    fn text_customer(data: &Data, outbox: &mut Outbox<Message>) {
        let text = format!("Your {} is confirmed.", data.meal);
        outbox.push(Message::Text { phone: data.phone.clone(), text });
    }

    fn send_receipt(data: &Data, outbox: &mut Outbox<Message>) {
        outbox.push(Message::Receipt { meal: data.meal.clone() });
    }

    fn refund_if_paid(data: &Data, outbox: &mut Outbox<Message>) {
        if data.paid_cents > 0 {
            outbox.push(Message::Refund { cents: data.paid_cents });
        }
    }
}
