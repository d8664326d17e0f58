//! Offering one event to the instance: a transition, or else the declared answer.

use super::{Decision, Step, Undecided};
use crate::decision::{Arrival, EntryKind, NewEntry, Note, Verdict};
use crate::machine::graph::Answer;
use crate::machine::workflow::has_transition;
use crate::machine::{References, Refusal, Tagged, Unstorable, Workflow, tagged};

/// An event being offered to the instance.
pub(super) struct Offer<E> {
    pub event: E,
    pub payload: String,
    pub note: Note,
    /// The entry that deferred it, if it is not new.
    pub deferred_by: Option<u64>,
}

impl<W: Workflow> Decision<'_, W> {
    pub(super) fn offer_of(&self, arrival: &Arrival) -> Result<Offer<W::Event>, Unstorable> {
        let (event, payload) = arrival.stamped(self.snapshot.now)?;
        Ok(Offer { event, payload, note: arrival.note.clone(), deferred_by: None })
    }

    pub(super) fn offer(mut self, mut offer: Offer<W::Event>) -> Step<Self, Verdict> {
        let (from, index) = (self.instance.view().1.name(), offer.event.index());
        let refusal = match has_transition(self.instance.view().1, &offer.event) {
            Ok(()) => match self.instance.step(offer.event) {
                Ok(next) => {
                    self.instance = next;
                    let Offer { payload, note, deferred_by, .. } = offer;
                    self.recorder.record(&self.instance, &note, Some(payload), deferred_by)?;
                    self.change().revise(|it, _| it.deferred_due = !it.deferred.is_empty());
                    let to = self.instance.view().1.name();
                    return Ok((self, Verdict::Applied { from, to }));
                }
                Err(refused) => {
                    let refusal;
                    (self.instance, refusal) = refused.into_parts();
                    offer.event =
                        tagged::reread(index, &offer.payload).map_err(Unstorable::from)?;
                    refusal
                }
            },
            Err(refusal) => {
                if let Some(first) = self.entered_by_same(&offer.event)? {
                    self.note(offer.into_entry(EntryKind::Duplicate));
                    return Ok((self, Verdict::Duplicate(first)));
                }
                refusal
            }
        };
        let (body, state) = self.instance.view();
        let answer = state.answer(body.data(), &offer.event);
        let verdict = self.answer(offer, answer, refusal)?;
        Ok((self, verdict))
    }

    pub(super) fn answer(
        &mut self,
        offer: Offer<W::Event>,
        answer: Answer,
        refusal: Refusal,
    ) -> Result<Verdict, Undecided> {
        Ok(match answer {
            Answer::Ignore => {
                self.note(offer.into_entry(EntryKind::Ignored));
                Verdict::Ignored
            }
            Answer::Reject => {
                self.note(offer.into_entry(EntryKind::Rejected).because(&refusal.to_string()));
                Verdict::Rejected(refusal)
            }
            Answer::Defer => {
                if offer.deferred_by.is_none() {
                    self.defer(offer, false)?;
                }
                Verdict::Deferred
            }
            Answer::Escalate | Answer::EscalateWithoutHold => {
                self.register(&offer)?;
                let (event, state) = (offer.event.name(), self.instance.view().1.name());
                let cause = match refusal {
                    Refusal::Guard { reason } => format!("{event} arrived in {state}: {reason}"),
                    _ => format!("{event} arrived in {state}"),
                };
                let entry = self.here(offer.into_entry(EntryKind::Escalated).because(&cause));
                let held = answer == Answer::Escalate;
                if held {
                    self.recorder.change.hold(entry, &cause, self.snapshot.now);
                } else {
                    self.change().entries.push(entry);
                }
                Verdict::Escalated { held }
            }
        })
    }

    /// The sender's next webhook may carry only the id that this event brings.
    pub(super) fn register(&mut self, offer: &Offer<W::Event>) -> Result<(), Unstorable> {
        let mut references = References::default();
        W::event_references(&offer.event, &mut references);
        self.recorder.register(&self.instance, references, offer.deferred_by)
    }
}

impl<E: Tagged> Offer<E> {
    pub fn into_entry(self, kind: EntryKind) -> NewEntry {
        NewEntry {
            event: Some(self.event.name().into()),
            payload: Some(self.payload),
            deferred_by: self.deferred_by,
            ..NewEntry::new(kind, self.note)
        }
    }
}
