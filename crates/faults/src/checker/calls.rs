//! What callers were told, against what is stored.

use std::collections::HashMap;

use super::{Promise, Tables, Violations};
use crate::protocol::Report;
use crate::world::Try;

pub fn check(tables: &Tables, journal: &[Try], found: &mut Violations) {
    // The kinds of entry that each try wrote, and how often each call has used up its key.
    let mut written = vec![Vec::new(); journal.len()];
    let mut uses: HashMap<u64, i64> = HashMap::new();
    for entry in tables.entries() {
        let Some(place) = entry.actor.as_deref().and_then(place_in_journal) else { continue };
        let is_rejected = entry.kind == "rejected";
        let uses = uses.entry(journal[place].call).or_default();
        if entry.deferred_by.is_none() {
            written[place].push(&*entry.kind);
            *uses += i64::from(!is_rejected);
        } else {
            // A deferred event that is rejected in the end gives its key back.
            *uses -= i64::from(is_rejected);
        }
    }

    for (Try { call, report, .. }, kinds) in journal.iter().zip(written) {
        let is_true = match report {
            Report::Acknowledged { outcome, .. } if outcome == "duplicate" && kinds.is_empty() => {
                uses.contains_key(call)
            }
            Report::Acknowledged { outcome, .. } => kinds == [outcome],
            Report::Failed | Report::RolledBack | Report::Done => kinds.is_empty(),
            Report::OutcomeUnknown | Report::Abandoned | Report::Hung => kinds.len() <= 1,
        };
        if !is_true {
            found.add(
                Promise::CallsOnce,
                format!("call {call} said {report:?} and wrote {kinds:?}"),
            );
        }
        if *report == Report::Hung {
            found.add(Promise::NoHang, format!("call {call} outlasted its timeout"));
        }
    }
    for (call, uses) in uses.into_iter().filter(|&(_, uses)| uses > 1) {
        found.add(Promise::CallsOnce, format!("call {call} took effect {uses} times"));
    }
}

fn place_in_journal(actor: &str) -> Option<usize> {
    actor.strip_prefix("call-")?.split_once('.')?.1.parse().ok()
}
