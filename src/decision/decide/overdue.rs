//! What becomes of an instance that is past its deadline.

use jiff::Timestamp;

use super::{Decision, Undecided};
use crate::decision::{Arrival, Note, Queue};
use crate::machine::Workflow;
use crate::machine::graph::Answer;

impl<W: Workflow> Decision<'_, W> {
    /// Whether the instance is past the deadline of the entry that it was read in, and not held.
    pub fn is_overdue(&self) -> bool {
        let change = &self.recorder.change;
        !change.is_held() && self.deadline().is_some_and(|deadline| deadline <= self.snapshot.now)
    }

    /// Offers the deadline's event, if it has one.
    pub fn fire_deadline(mut self, note: Note) -> Result<Self, Undecided> {
        let (body, state) = self.instance.view();
        let index = state.index();
        let Some((event, at)) = state.deadline_event(body.data()).zip(self.deadline()) else {
            return Ok(self);
        };
        let offer = self.offer_of(&Arrival::new(&event, note)?)?;
        // The declared answers are for senders. A refused deadline just stays overdue.
        if let Err(refusal) = self.instance.check(&offer.event) {
            self.answer(offer, Answer::Reject, refusal)?;
            return Ok(self);
        }
        self.recorder.firing(at, index);
        self.offer(offer)?.0.catch_up()
    }

    /// Where the instance waits for a reconciler, once its deadline's event has had its chance.
    pub fn queue(&self) -> Option<Queue<'static>> {
        let state = &W::GRAPH.states[self.instance.view().1.index()];
        let name = state.variant.name;
        if self.recorder.change.is_held() {
            Some(Queue::Held(name))
        } else if !self.is_overdue() {
            None
        } else if state.deadline.is_none_or(|deadline| deadline.event.is_none()) {
            Some(Queue::Overdue(name))
        } else {
            // An event that fired may have moved a computed deadline to another past instant.
            (!self.recorder.has_fired()).then_some(Queue::Refused(name))
        }
    }

    fn deadline(&self) -> Option<Timestamp> {
        match &self.recorder.change.row {
            None => self.snapshot.timing.deadline,
            Some(new) => new.deadline.at.filter(|_| new.entered_by.is_none()),
        }
    }
}
