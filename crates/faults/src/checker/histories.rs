//! Each history, against the rules of its workflow.

use anyhow::{Result, ensure};

use super::tables::Instance;
use crate::protocol::Kind;

/// The event, the states that it may come from, and those that it may lead to. None means it stays.
type Rule = (&'static str, &'static [&'static str], &'static [&'static str]);

const ORDER: &[Rule] = &[
    ("SubmitRequested", &["Created"], &["Submitting"]),
    ("RequestPublished", &["Submitting"], &[]),
    ("ProviderAccepted", &["Submitting"], &["Submitted"]),
    ("ProviderRejected", &["Submitting"], &["Failed"]),
    ("ProviderFulfilled", &["Submitted"], &["Fulfilled"]),
    ("ProviderFailed", &["Submitted"], &["Failed"]),
    ("RetryRequested", &["Failed"], &["Submitting"]),
    ("CancelRequested", &["Created", "Submitting", "Submitted", "Failed"], &["Cancelled"]),
];

const CHECKOUT: &[Rule] = &[
    ("Place", &["Created"], &["PaymentPending", "AwaitingApproval"]),
    ("Approve", &["AwaitingApproval"], &["PaymentPending"]),
    ("Charged", &["PaymentPending"], &["PaymentApproved"]),
    ("Declined", &["PaymentPending"], &["PaymentFailed"]),
    ("StockReserved", &["PaymentApproved"], &["InventoryReserved"]),
    ("OutOfStock", &["PaymentApproved"], &["Refunding"]),
    ("Shipped", &["InventoryReserved"], &["Shipping"]),
    ("ParcelDelivered", &["Shipping"], &["Delivered"]),
    ("Close", &["Delivered"], &["Completed"]),
    ("StepFailed", &["PaymentPending"], &["Refunding"]),
    ("StepFailed", &["PaymentApproved", "InventoryReserved", "Shipping"], &["ReleasingStock"]),
    ("Cancel", &["Created", "AwaitingApproval"], &["Cancelled"]),
    ("Cancel", &["PaymentPending"], &["Refunding"]),
    ("Cancel", &["PaymentApproved"], &["ReleasingStock"]),
    ("StockReleased", &["ReleasingStock"], &["Refunding"]),
    ("Refunded", &["Refunding"], &["InventoryFailed", "Cancelled", "Failed"]),
];

const TALLY: &[Rule] = &[
    ("Add", &["Open", "Closed"], &[]),
    ("Confirm", &["Open", "Closed"], &[]),
    ("Close", &["Open"], &["Closed"]),
];

pub fn is_legal(instance: &Instance) -> Result<()> {
    let row = &instance.row;
    let (rules, mut state) = rules(row.kind);
    let (mut version, mut sequence) = (0, 0);
    for entry in &instance.entries {
        sequence += 1;
        ensure!((entry.kind == "created") == (sequence == 1), "entry {sequence} is {}", entry.kind);
        if entry.kind == "applied" {
            let allows = |(event, from, to): &Rule| {
                let leads_there =
                    if to.is_empty() { entry.to == state } else { to.contains(&&*entry.to) };
                *event == entry.subject() && from.contains(&state) && leads_there
            };
            let is_legal = entry.from.as_deref() == Some(state) && rules.iter().any(allows);
            ensure!(is_legal, "{} led from {state} to {}", entry.subject(), entry.to);
            (version, state) = (version + 1, &entry.to);
        }
        let (stored, due) =
            ((entry.sequence, entry.version, &*entry.to), (sequence, version, state));
        ensure!(stored == due, "an entry has sequence, version and state {stored:?}, not {due:?}");
    }
    let (stored, due) = ((row.sequence, row.version, &*row.state), (sequence, version, state));
    ensure!(stored == due, "the row has sequence, version and state {stored:?}, not {due:?}");
    let adds = instance.transitions().filter(|entry| entry.subject() == "Add").count() as u64;
    ensure!(row.count.unwrap_or(0) == adds, "the count is {:?} after {adds} additions", row.count);
    Ok(())
}

pub fn has_ended(Instance { row, unsent, .. }: &Instance) -> Result<()> {
    let leads_on = |(_, from, to): &Rule| from.contains(&&*row.state) && !to.is_empty();
    ensure!(!rules(row.kind).0.iter().any(leads_on), "it is still in {}", row.state);
    ensure!(row.hold.is_none(), "it is still held: {:?}", row.hold);
    ensure!(row.deferred.is_none(), "it still defers {:?}", row.deferred);
    ensure!(unsent.is_empty(), "it has not sent {unsent:?}");
    Ok(())
}

/// The rules, and the initial state.
fn rules(kind: Kind) -> (&'static [Rule], &'static str) {
    match kind {
        Kind::Order => (ORDER, "Created"),
        Kind::Checkout => (CHECKOUT, "Created"),
        Kind::Tally => (TALLY, "Open"),
    }
}
