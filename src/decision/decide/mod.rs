//! The answer to each event that arrives from outside.

mod deferral;
mod offer;
mod overdue;
mod recall;
mod undecided;

pub(crate) use undecided::{Recalled, Undecided};

use super::{Arrival, Change, EntryKind, NewEntry, Note, Recorder, Snapshot, Verdict, Wake};
use crate::machine::graph::Answer;
use crate::machine::{Refusal, Workflow};

/// A change in the making, and the instance as that change would leave it.
///
/// Each step takes the decision by value: after an error there is nothing left to write.
pub(crate) struct Decision<'a, W: Workflow> {
    pub instance: W,
    recorder: Recorder,
    snapshot: &'a Snapshot,
    recalled: &'a Recalled,
}

type Step<T, V> = Result<(T, V), Undecided>;

impl<'a, W: Workflow> Decision<'a, W> {
    pub fn open(snapshot: &'a Snapshot, recalled: &'a Recalled) -> Result<Self, Undecided> {
        let instance = snapshot.open().map_err(Undecided::Unloadable)?;
        let recorder = Recorder::new(Change::reviewing(W::GRAPH, snapshot));
        Ok(Self { instance, recorder, snapshot, recalled })
    }

    pub fn change(&mut self) -> &mut Change {
        &mut self.recorder.change
    }

    pub fn finish(self) -> (W, Change) {
        (self.instance, self.recorder.change)
    }

    /// Answers a new event, after the deferred events that are due and before those that it frees.
    pub fn deliver(self, arrival: &Arrival) -> Step<Self, Verdict> {
        let mut this = self.catch_up()?;
        let offer = this.offer_of(arrival)?;
        if let Some(first) = this.first_under_key(&offer)? {
            return Ok((this, Verdict::Duplicate(first)));
        }
        if let Some(stale) = this.staleness(arrival.version) {
            return this.answer(offer, Answer::Reject, stale).map(|verdict| (this, verdict));
        }
        if this.change().is_held() {
            // Other events may run before this one does, and its sender has seen none of them.
            this.defer(offer, arrival.version.is_some())?;
            return Ok((this, Verdict::Deferred));
        }
        let (this, verdict) = this.offer(offer)?;
        Ok((this.catch_up()?, verdict))
    }

    /// Ends the hold. The resolving events go before those that were stored meanwhile.
    pub fn release(mut self, note: Note, events: &[Arrival]) -> Result<Self, Undecided> {
        self.note(NewEntry::new(EntryKind::Released, note));
        self.change().wake = Some(Wake::default());
        self.change().revise(|review, _| {
            review.hold = None;
            review.deferred_due = !review.deferred.is_empty();
        });
        for arrival in events {
            let offer = self.offer_of(arrival)?;
            self.instance.check(&offer.event).map_err(Undecided::Refused)?;
            self = self.offer(offer)?.0;
        }
        self.catch_up()
    }

    /// Writes an outdated row as the current revision has it.
    pub fn upgrade(mut self) -> Result<Self, Undecided> {
        self.recorder.record(&self.instance, &Note::default(), None, None)?;
        Ok(self)
    }

    /// Holds the instance, unless it is held already.
    pub fn hold(&mut self, note: Note, cause: &str) {
        if !self.change().is_held() {
            let entry = self.here(NewEntry::new(EntryKind::Held, note).because(cause));
            self.recorder.change.hold(entry, cause, self.snapshot.now);
        }
    }

    /// Records something that changes nothing.
    pub fn note(&mut self, entry: NewEntry) {
        let entry = self.here(entry);
        self.change().entries.push(entry);
    }

    fn staleness(&self, meant_for: Option<u64>) -> Option<Refusal> {
        let actual = self.instance.view().0.version();
        meant_for.filter(|&it| it != actual).map(|expected| Refusal::Stale { expected, actual })
    }

    fn here(&self, entry: NewEntry) -> NewEntry {
        let (body, state) = self.instance.view();
        NewEntry { after: Some((body.version(), state.name().into())), ..entry }
    }
}
