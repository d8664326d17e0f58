//! Storing events that must wait, and offering them again.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::offer::Offer;
use super::{Decision, Step, Undecided};
use crate::decision::{Entry, EntryKind, NewEntry, Note, Verdict};
use crate::machine::graph::Answer;
use crate::machine::{Unstorable, Workflow, limits, tagged};

/// The detail of a deferred entry whose sender named a version. It is stored, so it cannot change.
const PINNED: &str = "meant for this version only";

impl<W: Workflow> Decision<'_, W> {
    /// Offers the deferred events in order of arrival, and starts over after each transition.
    pub fn catch_up(mut self) -> Result<Self, Undecided> {
        let mut next = 0;
        while let Some(review) = self.recorder.change.review().filter(|it| it.deferred_due) {
            let Some(&sequence) = review.deferred.get(next) else {
                self.change().revise(|review, _| review.deferred_due = false);
                self.change().wake.get_or_insert_default();
                break;
            };
            let verdict;
            (self, verdict) = self.offer_again(sequence)?;
            match verdict {
                Verdict::Deferred => next += 1,
                settled => {
                    self.change().revise(|review, _| review.deferred.retain(|&it| it != sequence));
                    if matches!(settled, Verdict::Applied { .. }) {
                        next = 0;
                    }
                }
            }
        }
        Ok(self)
    }

    /// Stores a new event. A `pinned` one will apply only to the version that it finds now.
    pub(super) fn defer(&mut self, offer: Offer<W::Event>, pinned: bool) -> Result<(), Undecided> {
        let stored = self.change().review().map_or(0, |review| review.deferred.len());
        if stored >= limits::DEFERRED_EVENTS {
            return Err(Undecided::TooManyDeferred);
        }
        self.register(&offer)?;
        let entry = offer.into_entry(EntryKind::Deferred);
        self.note(if pinned { entry.because(PINNED) } else { entry });
        self.change().revise(|review, sequence| review.deferred.push(sequence));
        Ok(())
    }

    fn offer_again(mut self, sequence: u64) -> Step<Self, Verdict> {
        if let Some(ours) = self.written(sequence) {
            let payload = ours.payload.clone().unwrap_or_default();
            let name = ours.event.as_deref().unwrap_or_default();
            let event = tagged::decode((W::GRAPH.revision, name, &payload), W::upgrade_event);
            let (event, note) = (event.map_err(Unstorable::from)?, ours.note.clone());
            return self.offer(Offer { event, payload, note, deferred_by: Some(sequence) });
        }
        let stored = self.recall(sequence, &self.snapshot.deferred)?;
        if let Some(reason) = self.recalled.spoiled.get(&sequence) {
            self.escalate_spoiled(stored, reason);
            return Ok((self, Verdict::Escalated { held: true }));
        }
        // A panic takes this decision with it, so nothing half done is seen again.
        match catch_unwind(AssertUnwindSafe(|| self.offer_stored(stored))) {
            Ok(Err(Undecided::Unstorable(error))) => {
                Err(Undecided::Spoil(sequence, error.to_string()))
            }
            Ok(step) => step,
            Err(panic) => Err(Undecided::Spoil(sequence, Note::of_panic(&*panic))),
        }
    }

    fn offer_stored(mut self, stored: &Entry) -> Step<Self, Verdict> {
        let sequence = stored.sequence;
        let event = match stored.event::<W>() {
            Ok(Some(event)) => event,
            Err(fault) if fault.needs_newer_code() => return Err(self.unloadable(fault)),
            Err(fault) => return Err(Undecided::Spoil(sequence, fault.to_string())),
            Ok(None) => return Err(Undecided::Spoil(sequence, "it has no payload".to_owned())),
        };
        let payload = tagged::encode(&event)?;
        let offer = Offer { event, payload, note: stored.note(), deferred_by: Some(sequence) };
        let meant_for = (stored.detail.as_deref() == Some(PINNED)).then_some(stored.version);
        match self.staleness(meant_for) {
            Some(stale) => self.answer(offer, Answer::Reject, stale).map(|verdict| (self, verdict)),
            None => self.offer(offer),
        }
    }

    fn escalate_spoiled(&mut self, stored: &Entry, reason: &str) {
        let name = stored.event.clone().unwrap_or_default();
        let cause = format!("the deferred {name} cannot be applied: {reason}");
        let entry = self.here(NewEntry {
            event: Some(name.into()),
            payload: stored.payload.as_ref().map(|json| json.get().to_owned()),
            deferred_by: Some(stored.sequence),
            ..NewEntry::new(EntryKind::Escalated, stored.note()).because(&cause)
        });
        self.recorder.change.hold(entry, &cause, self.snapshot.now);
    }
}
