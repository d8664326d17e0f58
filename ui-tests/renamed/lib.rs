//! Proves that the expansion needs no other dependency, and is clean under the workspace's lints.

/// An amount in minor units.
#[flows::data]
#[derive(Clone, PartialEq)]
pub struct Money(pub u64);

#[flows::workflow(name = "refund")]
pub mod refund {
    //! A refund that is paid at once if it is small.

    /// Why the customer wants it.
    #[flows::data]
    pub struct Complaint {
        /// Their own words.
        pub text: Option<String>,
    }

    /// What a refund carries.
    pub struct Data {
        /// How much.
        #[sensitive]
        pub amount: super::Money,
        /// Why.
        pub complaint: Complaint,
    }

    pub enum State {
        #[initial]
        Requested,
        #[deadline("2d", event = Approve)]
        InReview,
        #[terminal]
        Paid,
    }

    /// What can happen to it.
    pub enum Event {
        /// The amount is looked at.
        #[transition(from = Requested, to = Paid, guard = is_small(data.amount))]
        #[transition(from = Requested, to = InReview)]
        Assess,
        /// Someone agrees.
        #[transition(from = InReview, to = Paid)]
        Approve {
            /// When.
            #[now]
            at: flows::Timestamp,
        },
    }

    fn is_small(amount: &super::Money) -> Result<(), &'static str> {
        if amount.0 < 1000 { Ok(()) } else { Err("too large") }
    }
}

#[test]
fn a_renamed_dependency_declares_runs_and_stores() {
    use flows::Instance;
    use refund::{AnyRefund, Complaint, Data, Refund};

    let refund = Refund::new(Data { amount: Money(500), complaint: Complaint { text: None } });
    let row = refund.assess().to_row().unwrap();
    assert_eq!(row.data, r#"{"amount":500,"complaint":{}}"#);
    assert_eq!(AnyRefund::from_row(&row).unwrap().state_name(), "Paid");
}
