use statewise::{EntryKind, Outcome};

use super::*;

async fn store() -> Store {
    let store = Store::connect("sqlite::memory:").await.unwrap();
    store.migrate().await.unwrap();
    store
}

async fn approve(store: &Store, number: &str, person: &str) -> Outcome<v2::AnyLoan> {
    let forged = v2::Event::Approve { approver: "someone-else".into() };
    store.deliver(v2::by_number(number), forged).actor(person).await.unwrap()
}

#[test]
fn the_story_runs() {
    main().unwrap();
}

#[test]
fn no_change_strands_a_stored_loan() {
    statewise::assert_compatible::<v2::AnyLoan>("examples/loan/snapshot.json");
}

#[tokio::test]
async fn the_history_says_who_approved_and_why_and_it_is_not_the_applicant() {
    let store = store().await;
    let id = apply(&store, "L-1", 1).await.unwrap();
    approve_and_disburse(&store, id).await.unwrap();
    let timeline = store.timeline(id).await.unwrap();
    let [_, _, refused, approved, _] = &timeline[..] else { panic!("{timeline:?}") };
    assert_eq!((refused.kind, refused.actor.as_deref()), (EntryKind::Rejected, Some("member-1")));
    assert_eq!(
        (&*approved.to, approved.actor.as_deref(), approved.reason.as_deref()),
        ("Approved", Some("reviewer-7"), Some("income verified"))
    );
}

#[tokio::test]
async fn revision_2_takes_over_applications_in_flight() {
    let store = store().await;
    apply(&store, "small", 1).await.unwrap();
    apply(&store, "large", 4_000_000).await.unwrap();
    assert_eq!(approve(&store, "small", "reviewer-7").await.instance().state_name(), "Approved");

    for (person, state) in [
        ("member-1", "InReview"),
        ("reviewer-7", "AwaitingSecondApproval"),
        ("reviewer-7", "AwaitingSecondApproval"),
        ("member-1", "AwaitingSecondApproval"),
        ("reviewer-9", "Approved"),
    ] {
        let loan = approve(&store, "large", person).await.into_instance();
        assert_eq!((loan.state_name(), &*loan.data().currency), (state, "EUR"));
    }
    assert!(store.audit::<v2::AnyLoan>().await.unwrap().is_clean());
}

#[tokio::test]
async fn an_unsent_payout_gets_its_currency() {
    let store = store().await;
    let id = apply(&store, "L-1", 1).await.unwrap();
    approve_and_disburse(&store, id).await.unwrap();
    let letters = store.outbox(v2::Id::from(id.uuid())).await.unwrap();
    let v2::Message::PayOut { currency, .. } = letters[0].message().unwrap();
    assert_eq!(currency, "EUR");
}
