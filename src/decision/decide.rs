//! The answer to each event that arrives from outside.

use std::collections::HashMap;

use jiff::Timestamp;

use super::{
    Arrival, Change, Entry, EntryKind, First, NewEntry, Note, Queue, Recorder, Snapshot, Verdict,
    Wake,
};
use crate::machine::graph::Answer;
use crate::machine::workflow::has_transition;
use crate::machine::{
    Fault, References, Refusal, RowError, Tagged, Unstorable, Workflow, limits, tagged,
};

/// A change in the making, and the instance as that change would leave it.
///
/// Each step takes the decision by value: after an error there is nothing left to write.
pub(crate) struct Decision<'a, W: Workflow> {
    pub instance: W,
    recorder: Recorder,
    snapshot: &'a Snapshot,
    recalled: &'a Recalled,
}

/// What the store has found out because a decision asked.
#[derive(Debug, Default)]
pub(crate) struct Recalled {
    /// Entries, by sequence number. One that is missing has been deleted by hand.
    pub entries: HashMap<u64, Option<Entry>>,
    /// Deferred events that cannot be applied, and why.
    pub spoiled: HashMap<u64, String>,
}

/// Why there is no decision.
#[derive(Debug)]
pub(crate) enum Undecided {
    /// Decide again with these entries recalled. Most decisions need none.
    Recall(Vec<u64>),
    /// Decide again with this deferred event spoiled. Its sender is long gone, and failing
    /// would fail every later caller too.
    Spoil(u64, String),
    Unloadable(RowError),
    Unstorable(Unstorable),
    KeyReused(String),
    TooManyDeferred,
    /// A step that only makes sense as a transition was refused.
    Refused(Refusal),
    /// The instance is held already, for this cause.
    Held(String),
    NotHeld,
    /// The instance is no longer as the one who asked saw it.
    Moved,
}

/// An event being offered to the instance.
struct Offer<E> {
    event: E,
    payload: String,
    note: Note,
    /// The entry that deferred it, if it is not new.
    deferred_at: Option<u64>,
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
        let actual = this.instance.view().0.version();
        if let Some(expected) = arrival.version.filter(|&expected| expected != actual) {
            let verdict =
                this.answer(offer, Answer::Reject, Refusal::Stale { expected, actual })?;
            return Ok((this, verdict));
        }
        if this.change().is_held() {
            this.defer(offer)?;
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

    fn offer(mut self, mut offer: Offer<W::Event>) -> Step<Self, Verdict> {
        let (from, index) = (self.instance.view().1.name(), offer.event.index());
        let refusal = match has_transition(self.instance.view().1, &offer.event) {
            Ok(()) => match self.instance.step(offer.event) {
                Ok(next) => {
                    self.instance = next;
                    let Offer { payload, note, deferred_at, .. } = offer;
                    self.recorder.record(&self.instance, &note, Some(payload), deferred_at)?;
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
        let answer = state.answer(body.data(), &offer.event, &refusal);
        let verdict = self.answer(offer, answer, refusal)?;
        Ok((self, verdict))
    }

    fn answer(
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
                self.defer(offer)?;
                Verdict::Deferred
            }
            Answer::Escalate | Answer::Alert => {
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

    fn defer(&mut self, offer: Offer<W::Event>) -> Result<(), Undecided> {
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

    /// The sender's next webhook may carry only the id that this event brings.
    fn register(&mut self, offer: &Offer<W::Event>) -> Result<(), Unstorable> {
        let mut references = References::default();
        W::event_references(&offer.event, &mut references);
        self.recorder.register(&self.instance, references, offer.deferred_at)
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

    fn offer_of(&self, arrival: &Arrival) -> Result<Offer<W::Event>, Unstorable> {
        let (event, payload) = arrival.stamped(self.snapshot.now)?;
        Ok(Offer { event, payload, note: arrival.note.clone(), deferred_at: None })
    }

    fn here(&self, entry: NewEntry) -> NewEntry {
        let (body, state) = self.instance.view();
        NewEntry { after: Some((body.version(), state.name().into())), ..entry }
    }
}

/// Looking back: at the entries of this change first, then at those that are stored.
impl<'a, W: Workflow> Decision<'a, W> {
    /// What became of the event that used up this one's key.
    fn first_under_key(&self, offer: &Offer<W::Event>) -> Result<Option<First>, Undecided> {
        let Some((sequence, key)) = self.snapshot.keyed.zip(offer.note.key.as_ref()) else {
            return Ok(None);
        };
        let stored = self.recall(sequence, &[])?;
        // Catching up may just have settled it.
        let entries = self.recorder.change.entries.iter();
        let first = match entries.rev().find(|entry| entry.deferred_at == Some(sequence)) {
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
    fn entered_by_same(&self, event: &W::Event) -> Result<Option<First>, Undecided> {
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
    fn written(&self, sequence: u64) -> Option<&NewEntry> {
        let index = sequence.checked_sub(self.snapshot.sequence + 1)?;
        self.recorder.change.entries.get(usize::try_from(index).ok()?)
    }

    /// A stored entry. If it has to be fetched, the `others` are fetched with it.
    fn recall(&self, sequence: u64, others: &[u64]) -> Result<&'a Entry, Undecided> {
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

    fn unloadable(&self, fault: Fault) -> Undecided {
        Undecided::Unloadable(self.snapshot.row.error(fault))
    }
}

impl<E: Tagged> Offer<E> {
    fn into_entry(self, kind: EntryKind) -> NewEntry {
        NewEntry {
            event: Some(self.event.name().into()),
            payload: Some(self.payload),
            deferred_at: self.deferred_at,
            ..NewEntry::new(kind, self.note)
        }
    }
}

impl From<Unstorable> for Undecided {
    fn from(error: Unstorable) -> Self {
        Self::Unstorable(error)
    }
}
