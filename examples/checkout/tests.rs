//! The saga, failed at every step and in every way.

use statewise::{EntryKind, Resolution};

use crate::checkout::checkout::{APPROVAL_LIMIT_CENTS, AnyCheckout, Event, Id};
use crate::services::Trouble::{self, Broken, Down, Refuses, Silent};
use crate::shop::Shop;
use crate::{DAY, HOUR};

const OUT: Trouble = Down(u32::MAX);

/// The command, its trouble, the end, and all that the services carry out.
const FAILURES: [(&str, Trouble, &str, &str); 12] = [
    ("Charge", Refuses, "PaymentFailed", ""),
    ("Charge", Silent, "Failed", "Charge Refund"),
    ("Charge", OUT, "Failed", "Refund"),
    ("Charge", Broken, "Failed", "Refund"),
    ("ReserveStock", Refuses, "InventoryFailed", "Charge Refund"),
    ("ReserveStock", Silent, "Failed", "Charge ReserveStock ReleaseStock Refund"),
    ("ReserveStock", OUT, "Failed", "Charge ReleaseStock Refund"),
    ("ReserveStock", Broken, "Failed", "Charge ReleaseStock Refund"),
    ("Ship", Refuses, "Failed", "Charge ReserveStock ReleaseStock Refund"),
    ("Ship", Silent, "Failed", "Charge ReserveStock Ship ReleaseStock Refund"),
    ("Ship", OUT, "Failed", "Charge ReserveStock ReleaseStock Refund"),
    ("Ship", Broken, "Failed", "Charge ReserveStock ReleaseStock Refund"),
];

async fn checkout_with(troubles: &[(&'static str, Trouble)]) -> (Shop, Id) {
    let shop = Shop::open(troubles).await.unwrap();
    let id = shop.buy(2500).await.unwrap();
    (shop, id)
}

async fn outcome(shop: &Shop, id: Id) -> (&'static str, String) {
    (shop.store.load_any(id).await.unwrap().state_name(), shop.services.done().join(" "))
}

#[test]
fn the_stories_run() {
    crate::main().unwrap();
}

#[tokio::test]
async fn a_failure_at_any_step_undoes_what_may_have_happened_in_reverse() {
    for (command, trouble, end, done) in FAILURES {
        let (shop, id) = checkout_with(&[(command, trouble)]).await;
        shop.wait(2 * HOUR).await.unwrap();
        // A command that was given up stays unsent even when its service is back.
        shop.services.set(command, None);
        shop.wait(DAY).await.unwrap();
        assert_eq!(outcome(&shop, id).await, (end, done.into()), "{command} {trouble:?}");
        let unsent = shop.store.outbox(id).await.unwrap();
        assert_eq!(unsent.len(), usize::from(trouble == Broken), "{command} {trouble:?}");
        assert!(unsent.iter().all(|letter| letter.passed));
    }
}

#[tokio::test]
async fn short_outages_at_every_step_only_delay_it() {
    let troubles = ["Charge", "ReserveStock", "Ship", "SendReceipt"].map(|it| (it, Down(3)));
    let (shop, id) = checkout_with(&troubles).await;
    shop.wait(DAY).await.unwrap();
    shop.tell(id, Event::ParcelDelivered, "carrier").await.unwrap();
    shop.wait(14 * DAY).await.unwrap();
    let done = "Charge ReserveStock Ship SendReceipt";
    assert_eq!(outcome(&shop, id).await, ("Completed", done.into()));
}

#[tokio::test]
async fn a_lost_parcel_is_refunded() {
    let (shop, id) = checkout_with(&[]).await;
    shop.wait(10 * DAY).await.unwrap();
    let done = "Charge ReserveStock Ship ReleaseStock Refund";
    assert_eq!(outcome(&shop, id).await, ("Failed", done.into()));
}

#[tokio::test]
async fn an_undo_that_fails_for_good_holds_the_checkout_until_a_person_retries_it() {
    for (undo, state) in [("ReleaseStock", "ReleasingStock"), ("Refund", "Refunding")] {
        for trouble in [Broken, OUT] {
            let (shop, id) = checkout_with(&[("Ship", Refuses), (undo, trouble)]).await;
            shop.wait(2 * DAY).await.unwrap();
            let status = shop.store.status(id).await.unwrap();
            assert_eq!(status.state, state);
            assert!(status.hold.unwrap().cause.starts_with(&format!("the undo {undo} failed")));

            shop.services.set(undo, None);
            assert_eq!(shop.store.retry(&shop.store.outbox(id).await.unwrap()).await.unwrap(), 1);
            shop.store.resolve(id, Resolution::Dismiss, "support", "it works again").await.unwrap();
            shop.wait(HOUR).await.unwrap();
            let done = "Charge ReserveStock ReleaseStock Refund";
            assert_eq!(outcome(&shop, id).await, ("Failed", done.into()));
        }
    }
}

#[tokio::test]
async fn an_undo_that_is_never_confirmed_is_overdue_and_never_skipped() {
    let (shop, id) = checkout_with(&[("Ship", Refuses), ("ReleaseStock", Silent)]).await;
    shop.wait(30 * DAY).await.unwrap();
    let overdue = shop.store.list::<AnyCheckout>().overdue().await.unwrap().items;
    assert_eq!((overdue[0].id, &*overdue[0].state), (id, "ReleasingStock"));
    assert_eq!(shop.services.done(), ["Charge", "ReserveStock", "ReleaseStock"]);
}

#[tokio::test]
async fn cancelling_undoes_the_step_whose_outcome_is_unknown() {
    let cases =
        [("Charge", "Charge Refund"), ("ReserveStock", "Charge ReserveStock ReleaseStock Refund")];
    for (command, done) in cases {
        let (shop, id) = checkout_with(&[(command, Silent)]).await;
        shop.tell(id, Event::Cancel, "customer").await.unwrap();
        assert_eq!(outcome(&shop, id).await, ("Cancelled", done.into()));
    }
}

#[tokio::test]
async fn a_large_payment_that_nobody_approves_is_never_charged() {
    let shop = Shop::open(&[]).await.unwrap();
    let id = shop.buy(APPROVAL_LIMIT_CENTS + 1).await.unwrap();
    assert_eq!(outcome(&shop, id).await, ("AwaitingApproval", String::new()));
    shop.wait(2 * DAY).await.unwrap();
    assert_eq!(outcome(&shop, id).await, ("Cancelled", String::new()));
}

#[tokio::test]
async fn a_parcel_that_left_after_the_refund_is_escalated() {
    let (shop, id) = checkout_with(&[("Ship", Silent)]).await;
    shop.wait(DAY).await.unwrap();
    let late = shop.store.deliver(id, Event::Shipped { tracking_number: "PARCEL-9".into() });
    assert_eq!(late.await.unwrap().kind(), EntryKind::Escalated);
    assert!(shop.store.status(id).await.unwrap().hold.is_some());
}
