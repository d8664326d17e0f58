//! The loan application a year later: a renamed state, a new state and a new field.

/// Large loans now need a second approval, and each has a currency.
#[statewise::workflow(name = "loan", revision = 2)]
pub mod loan {
    use crate::loan::loan::four_eyes;

    const LARGE_CENTS: u64 = 1_000_000;

    pub struct Data {
        #[reference]
        pub number: String,
        pub applicant: String,
        pub amount_cents: u64,
        pub currency: String,
    }

    pub enum State {
        #[initial]
        Applied,
        #[alias("UnderReview")]
        #[deadline("5d")]
        InReview,
        AwaitingSecondApproval {
            first_approver: String,
        },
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
        #[transition(from = Applied, to = InReview)]
        StartReview,
        #[operator]
        #[transition(from = InReview, to = Approved, guard = may_decide_alone(data, event.approver))]
        #[transition(from = InReview, to = AwaitingSecondApproval { first_approver: event.approver },
                     guard = four_eyes(data.applicant, event.approver))]
        #[transition(from = AwaitingSecondApproval, to = Approved,
                     guard = six_eyes(data, state.first_approver, event.approver))]
        Approve {
            #[actor]
            approver: String,
        },
        #[operator]
        #[transition(from = [Applied, InReview, AwaitingSecondApproval], to = Rejected)]
        Reject,
        #[transition(from = Approved, to = Disbursed)]
        Disburse,
    }

    pub enum Message {
        PayOut { number: String, amount_cents: u64, currency: String },
    }

    /// Every earlier loan was in euros.
    #[upgrade(from = 1)]
    fn add_currency(old: &mut statewise::InstanceDraft) -> Result<(), statewise::Fault> {
        old.data.set("currency", "EUR")
    }

    #[upgrade_message(from = 1)]
    fn pay_out_in_euros(old: &mut statewise::Draft) -> Result<(), statewise::Fault> {
        old.fields.set("currency", "EUR")
    }

    fn may_decide_alone(data: &Data, approver: &str) -> Result<(), &'static str> {
        if data.amount_cents >= LARGE_CENTS {
            return Err("a large loan needs two approvals");
        }
        four_eyes(&data.applicant, approver)
    }

    fn six_eyes(data: &Data, first: &str, second: &str) -> Result<(), &'static str> {
        if first == second {
            return Err("the second approver must be another person");
        }
        four_eyes(&data.applicant, second)
    }

    fn pay_out(data: &Data, outbox: &mut Outbox<Message>) {
        let (number, currency) = (data.number.clone(), data.currency.clone());
        outbox.push(Message::PayOut { number, amount_cents: data.amount_cents, currency });
    }
}
