//! What the provider did for each checkout, against how the checkout ended.

use anyhow::{Result, ensure};

use super::tables::Instance;
use crate::protocol::Kind;
use crate::world::Account;

/// All that may have taken effect in a checkout that was cancelled or failed. A step whose outcome
/// was unknown is undone even if it never happened.
const UNDONE: &[&str] = &[
    "Refund",
    "Charge Refund",
    "Charge ReleaseStock Refund",
    "Charge ReserveStock ReleaseStock Refund",
    "Charge ReserveStock Ship ReleaseStock Refund",
];

pub fn is_balanced(instance: &Instance, account: &Account) -> Result<()> {
    let (state, effects) = (&*instance.row.state, account.effects.join(" "));
    let is_balanced = match state {
        _ if instance.row.kind != Kind::Checkout => true,
        "Completed" => effects == "Charge ReserveStock Ship SendReceipt",
        "PaymentFailed" => effects.is_empty(),
        "InventoryFailed" => effects == "Charge Refund",
        "Cancelled" if effects.is_empty() => {
            instance.transitions().all(|it| it.to != "PaymentPending")
        }
        _ => UNDONE.contains(&&*effects),
    };
    ensure!(is_balanced, "it ended in {state}, and the provider did {effects:?}");
    Ok(())
}
