use statewise::testing::{Samples, TestStore, given};

use crate::delivery::delivery::{
    AnyDelivery, Created, Data, Delivered, Delivery, Event, Message, PickedUp,
};

fn ramen(paid_cents: u64) -> Delivery<Created> {
    Delivery::new(Data::new("ramen", "+1 555 0100", paid_cents))
}

fn text() -> Message {
    Message::Text { phone: "+1 555 0100".into(), text: "Your ramen is confirmed.".into() }
}

fn samples() -> Samples<AnyDelivery> {
    use Event::{Cancel, Confirm, Deliver, PickUp, Refund, StartPreparing};
    Samples::new(|| ramen(1450), [Confirm, StartPreparing, PickUp, Deliver, Refund, Cancel])
        .also_from(|| ramen(0))
}

#[test]
fn the_story_runs() {
    crate::main().unwrap();
}

#[test]
fn confirming_texts_the_customer() {
    given(ramen(1450)).when(Event::Confirm).then_in("Confirmed").then_emitted([text()]);
}

#[test]
fn cancelling_refunds_only_what_was_paid() {
    given(ramen(1450)).when(Event::Cancel).then_emitted([Message::Refund { cents: 1450 }]);
    given(ramen(0)).when(Event::Cancel).then_in("Cancelled").then_emitted([]);
}

#[test]
fn delivering_twice_sends_one_receipt() {
    let order: Delivery<PickedUp> = samples().reach();
    given(order)
        .when(Event::Deliver)
        .then_emitted([Message::Receipt { meal: "ramen".into() }])
        .when(Event::Deliver)
        .then_duplicate()
        .then_emitted([]);
}

#[test]
fn a_delivered_order_cannot_go_back() {
    let order: Delivery<Delivered> = samples().reach();
    given(order).when(Event::Confirm).then_rejected().when(Event::StartPreparing).then_rejected();
}

#[test]
fn every_transition_can_be_taken() {
    samples().walk().assert_complete();
}

#[test]
fn an_order_gets_at_most_one_receipt_or_refund() {
    samples().random_runs().check(|run| {
        run.messages().iter().filter(|it| !matches!(it, Message::Text { .. })).count() <= 1
    });
}

#[tokio::test]
async fn ordering_twice_with_one_key_gives_one_order_and_one_text() {
    let store: TestStore<AnyDelivery> = TestStore::new().await;
    let first = store.create(ramen(1450).confirm(), "tap-1").await.unwrap().into_any();
    let second = store.create(ramen(1450).confirm(), "tap-1").await.unwrap().into_any();
    assert_eq!(first.id(), second.id());

    store.run_until_idle().await;
    assert_eq!(store.sent(), [text()]);
}
