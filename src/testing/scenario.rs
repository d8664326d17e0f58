//! One instance, and the things that happen to it.

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::time::Duration;

use jiff::Timestamp;

use super::START;
use super::memory::Memory;
use crate::decision::{Arrival, Decision, Entry, EntryKind, Note, Recorder, Undecided, later};
use crate::machine::graph::Role;
use crate::machine::{Instance, Tagged, Workflow, tagged};
use crate::store::{Error, Resolution};
use crate::worker::attend_to_deadline;

/// Starts a [`Scenario`] as if the instance had just been saved.
///
/// ```
/// use statewise::order::{Data, Event, Order};
/// use statewise::testing::given;
///
/// let data = Data::new("A-1001", "customer-7", "EUR", [("MUG", 2, 1250)])?;
/// given(Order::new(data).submit())
///     .when(Event::RetryRequested)
///     .then_rejected()
///     .when(Event::CancelRequested)
///     .then_in("Cancelled");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Panics
///
/// If the store would refuse the instance, as it does one that breaks an invariant.
#[must_use]
#[track_caller]
pub fn given<I: Instance>(instance: I) -> Scenario<I::Workflow> {
    let instance = instance.into_any();
    let memory = instance.to_row().and_then(|row| {
        // One that comes from a store or a row has no creation to record.
        let change = match Recorder::save(&instance, &Note::default())? {
            Some(change) if instance.view().0.0.origin.base().is_none() => change,
            _ => Recorder::adopt(&instance, Note::default(), (START, START))?,
        };
        Ok(Memory::create(row, &change))
    });
    match memory {
        Ok(memory) => Scenario { memory, latest: Latest::default(), workflow: PhantomData },
        Err(error) => panic!("the store would refuse this instance: {error}"),
    }
}

/// An instance in memory, which answers events exactly as a stored one does.
///
/// A `when` method makes something happen, and a `then` method checks what came of it. Each
/// panics with the path taken so far: a `then` if it does not hold, and a `when` where the store
/// would return an error. The scenario prints as that path.
///
/// Messages are recorded but not sent, and no other instance competes for references.
#[derive(Debug)]
pub struct Scenario<W> {
    pub(super) memory: Memory,
    pub(super) latest: Latest,
    workflow: PhantomData<fn() -> W>,
}

/// The latest step, which expectations are about.
#[derive(Debug, Clone, Default)]
pub(super) struct Latest {
    /// How many messages there were before it.
    pub messages: usize,
    /// If it was an event: the outcome, and that in words.
    pub outcome: Option<(EntryKind, String)>,
    /// The transitions that it caused, as indices into the graph's.
    pub transitions: Vec<usize>,
}

impl<W: Workflow> Scenario<W> {
    /// Delivers an event, as [`Store::deliver`](crate::Store::deliver) does.
    ///
    /// The sender is whoever its `#[actor]` field names. A `#[now]` field gets the scenario's time.
    #[track_caller]
    pub fn when(&mut self, event: W::Event) -> &mut Self {
        self.when_keyed_if(None, event)
    }

    /// Delivers an event under an idempotency key.
    #[track_caller]
    pub fn when_keyed(&mut self, key: &str, event: W::Event) -> &mut Self {
        self.when_keyed_if(Some(key), event)
    }

    /// Lets time pass, and fires each deadline on the way at its own time.
    #[track_caller]
    pub fn when_time_passes(&mut self, duration: Duration) -> &mut Self {
        let result = self.pass_until(later(self.now(), duration));
        self.or_fail(result);
        self
    }

    /// Ends the hold, as [`Store::resolve`](crate::Store::resolve) does for `operator`.
    #[track_caller]
    pub fn when_resolved(&mut self, resolution: Resolution<W::Event>) -> &mut Self {
        let result = self.resolve(resolution);
        self.or_fail(result);
        self
    }

    /// The instance as it is now.
    #[must_use]
    #[track_caller]
    pub fn instance(&self) -> W {
        self.or_fail(self.memory.snapshot.open())
    }

    /// The name of its state.
    #[must_use]
    pub fn state_name(&self) -> &str {
        &self.memory.snapshot.row.state
    }

    /// Whether it is stopped for review.
    #[must_use]
    pub fn is_held(&self) -> bool {
        self.memory.snapshot.hold.is_some()
    }

    /// Every message that it has emitted, oldest first.
    #[must_use]
    #[track_caller]
    pub fn messages(&self) -> Vec<W::Message> {
        let decode = |(name, json): &(&str, String)| {
            tagged::decode((W::GRAPH.revision, name, json), W::upgrade_message)
        };
        self.or_fail(self.memory.messages.iter().map(decode).collect())
    }

    /// What [`Store::timeline`](crate::Store::timeline) would return.
    #[must_use]
    pub fn timeline(&self) -> &[Entry] {
        &self.memory.timeline
    }

    /// The time, which begins at [`START`].
    #[must_use]
    pub fn now(&self) -> Timestamp {
        self.memory.snapshot.now
    }

    pub(super) fn deliver(&mut self, arrival: &Arrival) -> Result<(), Error> {
        self.begin_step();
        let key = arrival.note.key.as_deref();
        let (instance, verdict) = self.memory.decide(key, |snapshot, recalled| {
            let (decision, verdict) = Decision::<W>::open(snapshot, recalled)?.deliver(arrival)?;
            let (instance, change) = decision.finish();
            Ok(((instance, verdict), change))
        })?;
        self.latest.transitions =
            instance.view().0.0.steps.iter().map(|it| it.transition).collect();
        let outcome = verdict.with(instance);
        self.latest.outcome = Some((outcome.kind(), outcome.to_string()));
        Ok(())
    }

    pub(super) fn pass_until(&mut self, end: Timestamp) -> Result<(), Error> {
        self.begin_step();
        while let Some(due) = self.memory.next_look().filter(|&due| due <= end) {
            self.memory.snapshot.now = self.now().max(due);
            self.memory.decide(None, |snapshot, recalled| {
                attend_to_deadline::<W>(snapshot, recalled).map(|change| ((), change))
            })?;
        }
        self.memory.snapshot.now = self.now().max(end);
        Ok(())
    }

    pub(super) fn resolve(&mut self, resolution: Resolution<W::Event>) -> Result<(), Error> {
        self.begin_step();
        let event = match resolution {
            Resolution::Apply(event) => Some(arrival::<W>(&event, Note::by("operator"))?),
            Resolution::Dismiss => None,
        };
        self.memory.decide(None, |snapshot, recalled| {
            snapshot.hold.as_ref().ok_or(Undecided::NotHeld)?;
            let decision = Decision::<W>::open(snapshot, recalled)?;
            Ok(((), decision.release(Note::by("operator"), event.as_slice())?.finish().1))
        })
    }

    #[track_caller]
    pub(super) fn or_fail<T>(&self, result: Result<T, impl Display>) -> T {
        match result {
            Ok(value) => value,
            Err(error) => panic!("{error}\n{self}"),
        }
    }

    #[track_caller]
    #[allow(clippy::needless_pass_by_value, reason = "the store takes events by value too")]
    fn when_keyed_if(&mut self, key: Option<&str>, event: W::Event) -> &mut Self {
        let note = Note { key: key.map(str::to_owned), ..Note::default() };
        let result = arrival::<W>(&event, note).and_then(|arrival| self.deliver(&arrival));
        self.or_fail(result.map_err(|error| format!("{} failed: {error}", event.name())));
        self
    }

    fn begin_step(&mut self) {
        self.latest = Latest { messages: self.memory.messages.len(), ..Latest::default() };
    }
}

/// A clone goes its own way from here.
impl<W> Clone for Scenario<W> {
    fn clone(&self) -> Self {
        Self { memory: self.memory.clone(), latest: self.latest.clone(), workflow: PhantomData }
    }
}

impl<W: Workflow> Display for Scenario<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the path taken:")?;
        self.timeline().iter().try_for_each(|entry| write!(f, "\n  {entry}"))
    }
}

/// An event from the sender that its `#[actor]` field names, if it names one.
pub(super) fn arrival<W: Workflow>(event: &W::Event, note: Note) -> Result<Arrival, Error> {
    let mut fields = W::GRAPH.events[event.index()].variant.fields.iter();
    let named = fields.find(|field| field.role == Role::Actor).and_then(|field| {
        serde_json::to_value(event).ok()?.get(field.name)?.as_str().map(str::to_owned)
    });
    let note = Note { actor: named.or(note.actor), ..note };
    Arrival::new(event, note).map_err(Error::unstorable(W::GRAPH.name))
}
