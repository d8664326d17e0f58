//! The provider's own books: what arrived, and what it did about it.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use serde_json::{Value, json};
use statewise::Uuid;

use crate::protocol::{Kind, Parcel};

#[derive(Default)]
pub struct Ledger {
    pub accounts: HashMap<Uuid, Account>,
    /// The requests that were answered only after a later attempt had shown their lease to be lost.
    pub superseded: HashSet<u64>,
    pub requests: u64,
    pub repeats: u64,
    /// Withdrawn commands that a stalled process sent after their undo, and that were refused.
    pub overtaken: u64,
    /// Failures, panics and hangs that handlers and reconcilers were made to have.
    pub misdeeds: u64,
    pub(super) attempts: HashMap<Uuid, Option<u32>>,
}

#[derive(Default)]
pub struct Account {
    /// Each message's id and label, in order of first arrival.
    pub arrivals: Vec<(Uuid, String)>,
    /// The commands of a checkout that took effect, in order.
    pub effects: Vec<String>,
    /// What the provider has said about the latest command.
    pub(super) answers: Vec<Value>,
}

impl Ledger {
    pub(super) fn arrivals(&self, instance: Uuid) -> usize {
        self.accounts.get(&instance).map_or(0, |account| account.arrivals.len())
    }

    /// Carries a message out, unless its id is known. Returns the events that report on it.
    pub(super) fn accept(&mut self, parcel: &Parcel, rng: &mut Rng) -> Option<(Kind, Vec<Value>)> {
        let account = self.accounts.entry(parcel.instance).or_default();
        if account.arrivals.iter().any(|(id, _)| *id == parcel.id) {
            self.repeats += 1;
            return None;
        }
        let name = parcel.message["type"].as_str()?;
        let label = parcel.message.get("n").map_or(name.to_owned(), |n| format!("{name} {n}"));
        account.arrivals.push((parcel.id, label));
        let is_undone = account.effects.iter().any(|it| it == "Refund" || it == "ReleaseStock");
        let (kind, answers) = match name {
            "Added" | "CancelAtProvider" => return None,
            "SubmitToProvider" => (Kind::Order, fulfil(parcel, rng)),
            "Charge" | "ReserveStock" | "Ship" if is_undone => {
                self.overtaken += 1;
                return None;
            }
            _ => (Kind::Checkout, account.obey(name, parcel, rng)),
        };
        account.answers.clone_from(&answers);
        Some((kind, answers))
    }
}

impl Account {
    fn obey(&mut self, command: &str, parcel: &Parcel, rng: &mut Rng) -> Vec<Value> {
        let (refuses, tracking_number) = (rng.u8(..10) == 0, parcel.id);
        let answers = match command {
            "Charge" if refuses => return vec![json!({ "type": "Declined", "reason": "expired" })],
            "ReserveStock" if refuses => return vec![json!({ "type": "OutOfStock" })],
            "Ship" if refuses => return vec![json!({ "type": "StepFailed", "reason": "too big" })],
            "Charge" => vec![json!({ "type": "Charged" })],
            "ReserveStock" => vec![json!({ "type": "StockReserved" })],
            "Ship" => vec![
                json!({ "type": "Shipped", "tracking_number": tracking_number }),
                json!({ "type": "ParcelDelivered" }),
            ],
            "ReleaseStock" => vec![json!({ "type": "StockReleased" })],
            "Refund" => vec![json!({ "type": "Refunded" })],
            // The customer, who has the receipt.
            _ => vec![json!({ "type": "Close" })],
        };
        self.effects.push(command.to_owned());
        answers
    }
}

fn fulfil(parcel: &Parcel, rng: &mut Rng) -> Vec<Value> {
    // Each event passes over the fields that it does not have.
    let event = |name| {
        let (attempt, id) = (&parcel.message["attempt"], parcel.id);
        json!({ "type": name, "attempt": attempt, "operation_id": id, "tracking_number": id, "reason": "no" })
    };
    let names: &[_] = match rng.u8(..10) {
        0 => &["ProviderRejected", "RetryRequested"],
        1 => &["ProviderAccepted", "ProviderFailed", "RetryRequested"],
        _ => &["ProviderAccepted", "ProviderFulfilled"],
    };
    names.iter().map(event).collect()
}
