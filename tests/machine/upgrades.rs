//! Rows that earlier revisions wrote.

use statewise::{Fault, Instance, Row, Uuid, Workflow};

use claim::{AnyClaim, Claim, Review};

#[statewise::workflow(name = "claim", revision = 5)]
mod claim {
    use statewise::{Fault, InstanceDraft};

    pub struct Data {
        pub cents: u64,
        pub serial: u128,
    }

    pub enum State {
        #[initial]
        Filed,
        #[terminal]
        #[alias("Checking")]
        Review { desk: String },
    }

    pub enum Event {
        #[transition(from = Filed, to = Review)]
        Assign { desk: String },
    }

    #[upgrade(from = 4)]
    fn add_desk(old: &mut InstanceDraft) -> Result<(), Fault> {
        if old.state.name == "Pending" {
            old.state.name = "Checking".into();
            old.state.fields.set("desk", "general")?;
        }
        Ok(())
    }

    #[upgrade(from = 2)]
    fn rename_amount(old: &mut InstanceDraft) {
        old.data.rename("amount", "euros");
    }

    #[upgrade(from = 3)]
    fn use_cents(old: &mut InstanceDraft) -> Result<(), Fault> {
        let euros: u64 = old.data.get("euros")?;
        old.data.remove("euros");
        old.data.set("cents", euros * 100)
    }
}

fn row(revision: u32, fields: &str) -> Row {
    Row {
        workflow: "claim".into(),
        id: Uuid::nil(),
        version: 1,
        revision,
        state: "Pending".into(),
        state_data: "{}".into(),
        data: format!(r#"{{{fields},"serial":{}}}"#, u128::MAX),
    }
}

fn fault(row: &Row) -> Fault {
    AnyClaim::from_row(row).unwrap_err().fault
}

#[test]
fn upgrades_chain_from_whichever_revision_wrote_the_row() {
    for old in [row(2, r#""amount":7"#), row(3, r#""euros":7"#), row(4, r#""cents":700"#)] {
        let claim = Claim::<Review>::from_row(&old).unwrap();
        assert_eq!((claim.data().cents, claim.data().serial), (700, u128::MAX));
        assert_eq!((claim.state().desk.as_str(), claim.version()), ("general", 1));
        assert_eq!(claim.to_row().unwrap().revision, 5);
    }
}

#[test]
fn a_revision_before_the_chain_is_left_alone() {
    assert_eq!(AnyClaim::GRAPH.oldest_revision, 2);
    assert_eq!(fault(&row(1, r#""amount":7"#)), Fault::OlderRevision { stored: 1, oldest: 2 });
}

#[test]
fn a_failed_upgrade_says_which_and_why() {
    let fault = fault(&row(2, r#""amount":"seven""#));
    assert!(matches!(&fault, Fault::Upgrade { from: 3, reason } if reason.contains("euros")));
}

#[test]
fn a_field_that_an_upgrade_leaves_behind_is_not_lost() {
    let fault = fault(&row(3, r#""euros":7,"note":"x""#));
    assert_eq!(fault, Fault::UnknownField { path: "data.note".into() });
}
