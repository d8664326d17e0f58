//! Looking back: at the entries of this change first, then at those that are stored.

use super::offer::Offer;
use super::{Decision, Undecided};
use crate::decision::{Entry, EntryKind, First, NewEntry};
use crate::machine::{Fault, Tagged, Workflow};

impl<'a, W: Workflow> Decision<'a, W> {
    /// What became of the event that used up this one's key.
    pub(super) fn first_under_key(
        &self,
        offer: &Offer<W::Event>,
    ) -> Result<Option<First>, Undecided> {
        let Some((sequence, key)) = self.snapshot.keyed.zip(offer.note.key.as_ref()) else {
            return Ok(None);
        };
        let stored = self.recall(sequence, &[])?;
        // Catching up may just have settled it.
        let entries = self.recorder.change.entries.iter();
        let first = match entries.rev().find(|entry| entry.deferred_by == Some(sequence)) {
            Some(entry) if entry.kind == EntryKind::Rejected => return Ok(None),
            Some(entry) => self.first(entry),
            None => First::from(stored),
        };
        match stored.event::<W>() {
            Ok(Some(event)) if W::same_event(&event, &offer.event) => Ok(Some(first)),
            Err(fault) if fault.needs_newer_code() => Err(self.unloadable(fault)),
            _ => Err(Undecided::KeyReused(key.clone())),
        }
    }

    /// What became of the event that led into this state, if it equals this one.
    pub(super) fn entered_by_same(&self, event: &W::Event) -> Result<Option<First>, Undecided> {
        let (body, state) = self.instance.view();
        let leads_here = |to: Option<usize>| to == Some(state.index());
        if !(W::GRAPH.transitions.iter()).any(|it| it.event == event.index() && leads_here(it.to)) {
            return Ok(None);
        }
        let change = &self.recorder.change;
        if let Some(count) = change.row.as_ref().and_then(|new| new.entered_by) {
            let mut steps = body.0.steps.iter().rev();
            let step = steps.find(|step| leads_here(W::GRAPH.transitions[step.transition].to));
            let same = step.is_some_and(|step| W::same_event(&step.event, event));
            return Ok(same.then(|| self.first(&change.entries[count - 1])));
        }
        let stored = self.recall(self.snapshot.entered_by, &[])?;
        match stored.event::<W>() {
            Ok(Some(entered)) if W::same_event(&entered, event) => Ok(Some(stored.into())),
            Err(fault)
                if fault.needs_newer_code() && stored.event.as_deref() == Some(event.name()) =>
            {
                Err(self.unloadable(fault))
            }
            _ => Ok(None),
        }
    }

    /// The entry with this sequence number, if it is one of this change.
    pub(super) fn written(&self, sequence: u64) -> Option<&NewEntry> {
        let index = sequence.checked_sub(self.snapshot.sequence + 1)?;
        self.recorder.change.entries.get(usize::try_from(index).ok()?)
    }

    /// A stored entry. If it has to be fetched, the `others` are fetched with it.
    pub(super) fn recall(&self, sequence: u64, others: &[u64]) -> Result<&'a Entry, Undecided> {
        let wanted = || others.iter().copied().filter(|&it| it != sequence).chain([sequence]);
        match self.recalled.entries.get(&sequence) {
            Some(Some(entry)) => Ok(entry),
            Some(None) => Err(self.unloadable(Fault::Malformed {
                path: "history".to_owned(),
                reason: format!("entry {sequence} is missing"),
            })),
            None => Err(Undecided::Recall(wanted().collect())),
        }
    }

    fn first(&self, entry: &NewEntry) -> First {
        let (version, state) = entry.after.clone().unwrap_or_default();
        First { kind: entry.kind, version, state: state.into_owned(), at: self.snapshot.now }
    }

    pub(super) fn unloadable(&self, fault: Fault) -> Undecided {
        Undecided::Unloadable(self.snapshot.row.error(fault))
    }
}
