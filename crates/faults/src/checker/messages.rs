//! What the provider received, against what each history must have sent.

use anyhow::{Result, ensure};

use super::tables::{Entry, Instance};
use crate::protocol::Kind;
use crate::world::{Account, Ledger};

pub fn have_arrived(instance: &Instance, account: &Account) -> Result<()> {
    let mut owed: Vec<_> = instance.transitions().filter_map(|it| sent_by(instance, it)).collect();
    let mut arrived: Vec<_> = account.arrivals.iter().map(|(_, label)| label.clone()).collect();
    // A message that is on record as given up may have arrived, at any time.
    for entry in
        instance.entries.iter().filter(|it| it.kind == "withdrawn" || it.kind == "discarded")
    {
        let name = entry.subject();
        let may_be_given_up = ["Charge", "ReserveStock", "Ship"].contains(&name);
        ensure!(may_be_given_up && take(&mut owed, name), "{name} was {}", entry.kind);
        take(&mut arrived, name);
    }
    ensure!(arrived == owed, "it committed {owed:?}, but {arrived:?} arrived");

    // The provider confirms every even addition, however often it is asked.
    let numbers = |event| {
        instance.transitions().filter(move |it| it.subject() == event).filter_map(|it| it.n)
    };
    let answered = numbers("Add").filter(|n| n % 2 == 0).eq(numbers("Confirm"));
    ensure!(answered, "an answer was lost or applied twice");
    Ok(())
}

pub fn are_fenced(instance: &Instance, ledger: &Ledger) -> Result<()> {
    for entry in &instance.entries {
        let failed = || entry.detail.as_deref()?.strip_prefix("request ")?.parse().ok();
        let is_stale =
            entry.request.or_else(failed).is_some_and(|it| ledger.superseded.contains(&it));
        ensure!(!is_stale, "entry {} records an attempt whose lease was lost", entry.sequence);
    }
    Ok(())
}

/// The label of the message that a transition sends.
fn sent_by(instance: &Instance, entry: &Entry) -> Option<String> {
    let name = match (instance.row.kind, &*entry.to) {
        (Kind::Tally, _) if entry.subject() == "Add" => return Some(format!("Added {}", entry.n?)),
        _ if entry.from.as_ref() == Some(&entry.to) => return None,
        (Kind::Order, "Submitting") => "SubmitToProvider",
        (Kind::Order, "Cancelled") if entry.from.as_deref() != Some("Created") => {
            "CancelAtProvider"
        }
        (Kind::Checkout, "PaymentPending") => "Charge",
        (Kind::Checkout, "PaymentApproved") => "ReserveStock",
        (Kind::Checkout, "InventoryReserved") => "Ship",
        (Kind::Checkout, "Delivered") => "SendReceipt",
        (Kind::Checkout, "ReleasingStock") => "ReleaseStock",
        (Kind::Checkout, "Refunding") => "Refund",
        _ => return None,
    };
    Some(name.to_owned())
}

/// Removes one label, and says whether it was there.
fn take(labels: &mut Vec<String>, label: &str) -> bool {
    labels.iter().position(|it| it == label).map(|place| labels.remove(place)).is_some()
}
