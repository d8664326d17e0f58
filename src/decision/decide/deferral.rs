//! Storing events that must wait, and offering them again.

use super::offer::Offer;
use super::{Decision, Step, Undecided};
use crate::decision::{Entry, EntryKind, NewEntry, Verdict};
use crate::machine::{Unstorable, Workflow, limits, tagged};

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

    pub(super) fn defer(&mut self, offer: Offer<W::Event>) -> Result<(), Undecided> {
        if offer.deferred_at.is_some() {
            return Ok(());
        }
        let stored = self.change().review().map_or(0, |review| review.deferred.len());
        if stored >= limits::DEFERRED_EVENTS {
            return Err(Undecided::TooManyDeferred);
        }
        self.register(&offer)?;
        self.note(offer.into_entry(EntryKind::Deferred));
        self.change().revise(|review, sequence| review.deferred.push(sequence));
        Ok(())
    }

    fn offer_again(mut self, sequence: u64) -> Step<Self, Verdict> {
        let offer = if let Some(ours) = self.written(sequence) {
            let payload = ours.payload.clone().unwrap_or_default();
            let name = ours.event.as_deref().unwrap_or_default();
            let event = tagged::decode((W::GRAPH.revision, name, &payload), W::upgrade_event);
            let event = event.map_err(Unstorable::from)?;
            Offer { event, payload, note: ours.note.clone(), deferred_at: Some(sequence) }
        } else {
            let stored = self.recall(sequence, &self.snapshot.deferred)?;
            if let Some(reason) = self.recalled.spoiled.get(&sequence) {
                self.escalate_spoiled(stored, reason);
                return Ok((self, Verdict::Escalated { held: true }));
            }
            let event = match stored.event::<W>() {
                Ok(Some(event)) => event,
                Err(fault) if fault.needs_newer_code() => return Err(self.unloadable(fault)),
                Err(fault) => return Err(Undecided::Spoil(sequence, fault.to_string())),
                Ok(None) => return Err(Undecided::Spoil(sequence, "it has no payload".to_owned())),
            };
            let payload = tagged::encode(&event)?;
            Offer { event, payload, note: stored.note(), deferred_at: Some(sequence) }
        };
        let is_stored = sequence <= self.snapshot.sequence;
        self.offer(offer).map_err(|undecided| match undecided {
            Undecided::Unstorable(error) if is_stored => {
                Undecided::Spoil(sequence, error.to_string())
            }
            other => other,
        })
    }

    fn escalate_spoiled(&mut self, stored: &Entry, reason: &str) {
        let name = stored.event.clone().unwrap_or_default();
        let cause = format!("the deferred {name} cannot be applied: {reason}");
        let entry = self.here(NewEntry {
            event: Some(name.into()),
            payload: stored.payload.as_ref().map(|json| json.get().to_owned()),
            deferred_at: Some(stored.sequence),
            ..NewEntry::new(EntryKind::Escalated, stored.note()).because(&cause)
        });
        self.recorder.change.hold(entry, &cause, self.snapshot.now);
    }
}
