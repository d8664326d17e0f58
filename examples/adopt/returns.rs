//! The process that the team's status column has stood for.

/// A customer sends goods back.
#[statewise::workflow(name = "return")]
pub mod rma {
    pub struct Data {
        #[reference]
        pub number: String,
        pub cents: u64,
    }

    pub enum State {
        #[initial]
        Draft,
        #[on_enter(send_label(outbox))]
        #[deadline("30d", event = Close)]
        Submitted,
        #[terminal]
        Refunded {
            #[reference]
            refund_id: String,
        },
        /// The old code had two words for this.
        #[terminal]
        #[alias("Cancelled")]
        Closed,
    }

    pub enum Event {
        #[transition(from = Draft, to = Submitted)]
        Submit,
        #[transition(from = Submitted, to = Refunded)]
        Refund { refund_id: String },
        #[transition(from = [Draft, Submitted], to = Closed)]
        Close,
    }

    pub enum Message {
        SendShippingLabel,
    }

    fn send_label(outbox: &mut Outbox<Message>) {
        outbox.push(Message::SendShippingLabel);
    }
}
