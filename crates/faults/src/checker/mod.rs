//! Compares the tables with the journal of calls and the provider's ledger.
//!
//! It reads with its own SQL and knows the workflows from its own tables of rules, so a mistake in
//! the library cannot vouch for itself.

mod calls;
mod histories;
mod messages;
mod sagas;
mod tables;

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;

pub use tables::Tables;

use crate::world::{Account, World};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Promise {
    /// An acknowledged call is there exactly once, and one that failed is not there.
    CallsOnce,
    /// Each history is a legal path without gaps, and leads to its row.
    LegalHistory,
    /// Nothing is recorded under a lease that was lost.
    Fencing,
    /// No call outlasts its timeout.
    NoHang,
    /// The committed messages, and no others, first arrived in order.
    MessagesArrive,
    /// A saga that failed is undone exactly.
    SagasUndone,
    /// Once the faults stop, everything comes to an end.
    NothingStuck,
}

/// The broken promises, each with its cases.
#[derive(Default)]
pub struct Violations(BTreeMap<Promise, Vec<String>>);

/// Checks every promise. The last three can hold only in a world that has settled.
pub async fn check(world: &World) -> Result<(Tables, Violations)> {
    let tables = Tables::read(&world.database).await?;
    let (journal, ledger) = (world.journal.lock().unwrap(), world.ledger.lock().unwrap());
    let mut found = Violations::default();
    calls::check(&tables, &journal, &mut found);
    let empty = Account::default();
    for (id, instance) in &tables.instances {
        let account = ledger.accounts.get(id).unwrap_or(&empty);
        let results = [
            (Promise::LegalHistory, histories::is_legal(instance)),
            (Promise::NothingStuck, histories::has_ended(instance)),
            (Promise::Fencing, messages::are_fenced(instance, &ledger)),
            (Promise::MessagesArrive, messages::have_arrived(instance, account)),
            (Promise::SagasUndone, sagas::is_balanced(instance, account)),
        ];
        for (promise, result) in results {
            if let Err(error) = result {
                found.add(promise, format!("{:?} {id}: {error}", instance.row.kind));
            }
        }
    }
    for id in ledger.accounts.keys().filter(|id| !tables.instances.contains_key(id)) {
        found.add(Promise::MessagesArrive, format!("{id} sent messages, but does not exist"));
    }
    Ok((tables, found))
}

impl Violations {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn of(&self, promise: Promise) -> &[String] {
        self.0.get(&promise).map_or(&[], Vec::as_slice)
    }

    fn add(&mut self, promise: Promise, case: String) {
        self.0.entry(promise).or_default().push(case);
    }
}

impl fmt::Display for Violations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (promise, cases) in &self.0 {
            writeln!(f, "{promise:?} is broken {} times, such as:", cases.len())?;
            cases.iter().take(5).try_for_each(|case| writeln!(f, "  {case}"))?;
        }
        Ok(())
    }
}
