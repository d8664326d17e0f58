//! The starting points and events from which the kit explores a workflow.

use std::collections::{HashSet, VecDeque};
use std::fmt;
use std::ops::ControlFlow;

use super::scenario::arrival;
use super::{Scenario, given};
use crate::decision::{Arrival, Note};
use crate::machine::{Instance, Workflow};

/// Example events, and the instances to try them on.
///
/// Give at least one sample of each event, and more where guards tell them apart.
///
/// ```
/// use statewise::order::{Data, Event, Failed, Order};
/// use statewise::testing::Samples;
///
/// let data = Data::new("A-1001", "customer-7", "EUR", [("MUG", 2, 1250)])?;
/// let rejected = Event::ProviderRejected { attempt: 1, reason: "no such mug".into() };
/// let samples = Samples::new(move || Order::new(data.clone()), [Event::SubmitRequested, rejected]);
///
/// let order: Order<Failed> = samples.reach();
/// assert_eq!(order.state().reason, "no such mug");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Samples<W> {
    pub(super) starts: Vec<Box<dyn Fn() -> W>>,
    pub(super) events: Vec<Arrival>,
    pub(super) visits: usize,
}

/// One sample, delivered to one instance.
pub(super) struct Trial<'a, W> {
    pub state: usize,
    pub event: usize,
    pub after: &'a Scenario<W>,
    /// An index into the starts.
    start: usize,
}

impl<W: Workflow> Samples<W> {
    /// Samples for instances that `start` makes. It is a function since instances have no `Clone`.
    ///
    /// # Panics
    ///
    /// If the store would refuse one of the events, as it does one that holds a NaN.
    #[track_caller]
    pub fn new<I: Instance<Workflow = W>>(
        start: impl Fn() -> I + 'static,
        events: impl IntoIterator<Item = W::Event>,
    ) -> Self {
        let events = events.into_iter().map(|event| arrival::<W>(&event, Note::default()));
        match events.collect() {
            Ok(events) => Self { starts: Vec::new(), events, visits: 100 }.also_from(start),
            Err(error) => panic!("the store would refuse a sample: {error}"),
        }
    }

    /// Adds another starting point, for the paths that only other data takes.
    pub fn also_from<I: Instance<Workflow = W>>(mut self, start: impl Fn() -> I + 'static) -> Self {
        self.starts.push(Box::new(move || start().into_any()));
        self
    }

    /// How many different instances are explored in each state: 100 unless set.
    ///
    /// Without a limit, a workflow that counts something could be explored for ever.
    pub fn visits_per_state(mut self, visits: usize) -> Self {
        self.visits = visits;
        self
    }

    /// An instance in the state that its type names, brought there by the fewest real transitions.
    ///
    /// It is as if the typed methods had been called by hand: it can be saved, with its history
    /// and its messages.
    ///
    /// # Panics
    ///
    /// If the samples do not lead there.
    #[must_use]
    #[track_caller]
    pub fn reach<I: Instance<Workflow = W>>(&self) -> I {
        let state = W::GRAPH.states[I::STATE.unwrap_or(W::GRAPH.initial)].variant.name;
        match I::from_any(self.reach_any(state)) {
            Ok(instance) => instance,
            Err(any) => panic!("the same events led to {state} once, and then to {any:?}"),
        }
    }

    /// Like [`reach`](Self::reach), for the state with this name.
    ///
    /// # Panics
    ///
    /// If the samples do not lead there.
    #[must_use]
    #[track_caller]
    pub fn reach_any(&self, state: &str) -> W {
        let mut starts = self.starts.iter().map(|start| start());
        if let Some(there) = starts.find(|it| it.state_name() == state) {
            return there;
        }
        let found = self.explore(|trial| {
            if trial.after.state_name() == state {
                ControlFlow::Break((trial.start, trial.after.clone()))
            } else {
                ControlFlow::Continue(())
            }
        });
        let ControlFlow::Break((start, path)) = found else {
            panic!("the samples do not lead to {state}\n{}", self.walk())
        };
        let mut instance = self.starts[start]();
        let version = instance.version();
        for entry in path.timeline().iter().filter(|entry| entry.version > version) {
            if let Some(event) = path.or_fail(entry.event::<W>()) {
                instance = path.or_fail(instance.apply(event));
            }
        }
        instance
    }

    /// Delivers every sample to every instance that the samples lead to, nearest first.
    ///
    /// If `visit` never breaks, it returns the states that had more instances than were explored.
    #[track_caller]
    pub(super) fn explore<T>(
        &self,
        mut visit: impl FnMut(Trial<'_, W>) -> ControlFlow<T>,
    ) -> ControlFlow<T, Vec<&'static str>> {
        let mut seen = vec![HashSet::new(); W::GRAPH.states.len()];
        let mut queue: VecDeque<_> =
            self.starts.iter().map(|start| given(start())).enumerate().collect();
        while let Some((start, before)) = queue.pop_front() {
            let (state, row) = (before.instance().view().1.index(), &before.memory.snapshot.row);
            let is_new = seen[state].insert((row.state_data.clone(), row.data.clone()));
            if !is_new || seen[state].len() > self.visits {
                continue;
            }
            for sample in &self.events {
                let (mut after, event) = (before.clone(), sample.index);
                let name = W::GRAPH.events[event].variant.name;
                let delivered = after.deliver(sample);
                after.or_fail(delivered.map_err(|error| format!("{name} failed: {error}")));
                visit(Trial { state, event, after: &after, start })?;
                if !after.latest.transitions.is_empty() {
                    queue.push_back((start, after));
                }
            }
        }
        let states = W::GRAPH.states.iter().zip(seen);
        let crowded = states.filter(|(_, seen)| seen.len() > self.visits);
        ControlFlow::Continue(crowded.map(|(state, _)| state.variant.name).collect())
    }
}

impl<W> fmt::Debug for Samples<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (starts, events) = (self.starts.len(), self.events.len());
        f.debug_struct("Samples")
            .field("starts", &starts)
            .field("events", &events)
            .finish_non_exhaustive()
    }
}
