//! One instance's row and history in memory.
//!
//! This stands in for a backend, so like a backend it knows no rules: it reads snapshots and
//! writes changes. With one instance and one writer, no change can lose.

use jiff::Timestamp;
use serde_json::value::RawValue;

use super::START;
use crate::decision::{Change, Entry, EntryKind, NewEntry, Recalled, Snapshot, Undecided};
use crate::machine::Row;
use crate::store::{Error, wanted};

#[derive(Debug, Clone)]
pub struct Memory {
    pub snapshot: Snapshot,
    pub timeline: Vec<Entry>,
    /// The name and the JSON of each message that was emitted.
    pub messages: Vec<(&'static str, String)>,
    workflow: &'static str,
    wake_at: Option<Timestamp>,
}

impl Memory {
    /// Stores the change that creates an instance with this row.
    pub fn create(row: Row, change: &Change) -> Self {
        let snapshot = Snapshot { row, ..Snapshot::blank(START) };
        let (timeline, messages, workflow) = (Vec::new(), Vec::new(), change.graph.name);
        let mut memory = Self { snapshot, timeline, messages, workflow, wake_at: None };
        memory.write(change);
        memory
    }

    /// Reads, decides and writes.
    pub fn decide<T>(
        &mut self,
        key: Option<&str>,
        decide: impl Fn(&Snapshot, &Recalled) -> Result<(T, Change), Undecided>,
    ) -> Result<T, Error> {
        let latest = self.timeline.iter().rfind(|it| key.is_some() && it.key.as_deref() == key);
        let used_up =
            latest.filter(|it| !matches!(it.kind, EntryKind::Rejected | EntryKind::Created));
        self.snapshot.keyed = used_up.map(|entry| entry.sequence);
        let mut recalled = Recalled::default();
        loop {
            let undecided = match decide(&self.snapshot, &recalled) {
                Ok((value, change)) => {
                    self.write(&change);
                    return Ok(value);
                }
                Err(undecided) => undecided,
            };
            for sequence in wanted(undecided, self.workflow, self.snapshot.row.id, &mut recalled)? {
                let entry = self.timeline.iter().find(|entry| entry.sequence == sequence);
                recalled.entries.insert(sequence, entry.cloned());
            }
        }
    }

    /// When a worker without reconcilers would next look at the instance.
    pub fn next_look(&self) -> Option<Timestamp> {
        self.wake_at.filter(|_| self.snapshot.wake_queue.is_empty())
    }

    fn write(&mut self, change: &Change) {
        let entries = (self.snapshot.sequence + 1..).zip(&change.entries);
        let entries: Vec<_> = entries.map(|(at, new)| self.entry(change, at, new)).collect();
        self.messages.extend(change.messages.iter().map(|it| (it.name, it.payload.clone())));
        let stored = &mut self.snapshot;
        stored.apply(change, stored.now);
        if let Some(wake) = &change.wake {
            let deferred = stored.deferred_due.then_some(stored.now);
            self.wake_at = wake.at.or(deferred).or(stored.timing.deadline);
        }
        self.timeline.extend(entries);
    }

    fn entry(&self, change: &Change, sequence: u64, new: &NewEntry) -> Entry {
        let row = &self.snapshot.row;
        let (version, to) = new.after.clone().unwrap_or((row.version, row.state.clone().into()));
        let json = |text: &Option<String>| RawValue::from_string(text.clone()?).ok();
        Entry {
            id: change.id,
            sequence,
            version,
            revision: change.graph.revision,
            kind: new.kind,
            from: new.from.as_deref().map(str::to_owned),
            to: to.into_owned(),
            event: new.event.as_deref().map(str::to_owned),
            message: new.message.clone(),
            payload: json(&new.payload),
            key: new.note.key.clone(),
            actor: new.note.actor.clone(),
            reason: new.note.reason.clone(),
            metadata: json(&new.note.metadata),
            detail: new.detail.clone(),
            deferred_by: new.deferred_by,
            at: self.snapshot.now,
        }
    }
}
