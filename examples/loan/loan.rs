//! A loan application, as first deployed.

/// An application that a person reviews before any money leaves.
#[statewise::workflow(name = "loan")]
pub mod loan {
    pub struct Data {
        #[reference]
        pub number: String,
        pub applicant: String,
        pub amount_cents: u64,
    }

    pub enum State {
        #[initial]
        Applied,
        /// It waits for a person.
        #[deadline("5d")]
        UnderReview,
        Approved {
            approver: String,
        },
        #[terminal]
        Rejected,
        #[terminal]
        #[on_enter(pay_out(data, outbox))]
        Disbursed,
    }

    pub enum Event {
        #[transition(from = Applied, to = UnderReview)]
        StartReview,
        /// The store says who approves, so a request cannot claim to be someone else's.
        #[operator]
        #[transition(from = UnderReview, to = Approved,
                     guard = four_eyes(data.applicant, event.approver))]
        Approve {
            #[actor]
            approver: String,
        },
        #[operator]
        #[transition(from = [Applied, UnderReview], to = Rejected)]
        Reject,
        #[transition(from = Approved, to = Disbursed)]
        Disburse,
    }

    pub enum Message {
        PayOut { number: String, amount_cents: u64 },
    }

    pub fn four_eyes(applicant: &str, approver: &str) -> Result<(), &'static str> {
        if applicant == approver { Err("the approver may not be the applicant") } else { Ok(()) }
    }

    fn pay_out(data: &Data, outbox: &mut Outbox<Message>) {
        let (number, amount_cents) = (data.number.clone(), data.amount_cents);
        outbox.push(Message::PayOut { number, amount_cents });
    }
}
