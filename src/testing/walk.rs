//! Every state and event pair that the samples can try, and the transitions that they miss.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::fmt::{self, Display};
use std::ops::ControlFlow;

use super::Samples;
use crate::decision::EntryKind;
use crate::machine::Workflow;
use crate::machine::graph::{Graph, Transition};

/// What [`Samples::walk`] found. It prints as a list of the transitions never taken.
#[derive(Debug)]
#[must_use = "a walk checks nothing by itself; call `assert_complete`"]
pub struct Walk {
    graph: &'static Graph,
    /// By state and event.
    outcomes: BTreeMap<(usize, usize), Vec<EntryKind>>,
    taken: BTreeSet<usize>,
    sampled: BTreeSet<usize>,
    /// The states in which the limit on visits ended the search.
    crowded: Vec<&'static str>,
}

/// A transition that no sample took. It prints with the reason.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Untaken {
    /// The name of the source state.
    pub from: &'static str,
    /// The name of the event.
    pub event: &'static str,
    /// The name of the target state.
    pub to: &'static str,
    why: String,
}

impl<W: Workflow> Samples<W> {
    /// Delivers every sample in every state that the samples lead to.
    ///
    /// # Panics
    ///
    /// With the path taken, where the store would return an error: if a transition breaks an
    /// invariant, for one.
    #[track_caller]
    pub fn walk(&self) -> Walk {
        let (mut outcomes, mut taken) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
        let ControlFlow::Continue(crowded) = self.explore::<Infallible>(|trial| {
            let kinds = outcomes.entry((trial.state, trial.event)).or_default();
            let kind = trial.after.latest.outcome.as_ref().map(|(kind, _)| *kind);
            kinds.extend(kind.filter(|kind| !kinds.contains(kind)));
            taken.extend(&trial.after.latest.transitions);
            ControlFlow::Continue(())
        });
        let sampled = self.events.iter().map(|sample| sample.index).collect();
        Walk { graph: W::GRAPH, outcomes, taken, sampled, crowded }
    }
}

impl Walk {
    /// Checks that every transition was taken, and every event tried in every state.
    ///
    /// # Panics
    ///
    /// If not, with each transition that was never taken and the reason.
    #[track_caller]
    pub fn assert_complete(&self) {
        let is_complete = self.taken.len() == self.graph.transitions.len()
            && self.sampled.len() == self.graph.events.len();
        assert!(is_complete, "{self}");
    }

    /// The transitions that no sample took, in the order of their declaration.
    #[must_use]
    pub fn never_taken(&self) -> Vec<Untaken> {
        let transitions = self.graph.transitions.iter().enumerate();
        let missed = transitions.filter(|(index, _)| !self.taken.contains(index));
        missed.map(|(_, transition)| self.untaken(transition)).collect()
    }

    /// The different outcomes that an event had in a state, in the order first seen.
    ///
    /// # Panics
    ///
    /// If the workflow has no such state or event.
    #[must_use]
    #[track_caller]
    pub fn outcomes(&self, state: &str, event: &str) -> &[EntryKind] {
        let Some(pair) = self.graph.state_index(state).zip(self.graph.event_index(event)) else {
            panic!("{} has no state {state:?}, or no event {event:?}", self.graph.name)
        };
        self.outcomes.get(&pair).map_or(&[], Vec::as_slice)
    }

    fn untaken(&self, transition: &Transition) -> Untaken {
        let name = |state: usize| self.graph.states[state].variant.name;
        let (from, to) = (name(transition.from), name(transition.target()));
        let event = self.graph.events[transition.event].variant.name;
        let why = if !self.sampled.contains(&transition.event) {
            "the event has no sample".to_owned()
        } else if !self.outcomes.contains_key(&(transition.from, transition.event)) {
            format!("{from} was never reached")
        } else if let Some(guard) = transition.guard {
            format!("no sample got to `{guard}` and passed it")
        } else {
            "an earlier guard passed every sample".to_owned()
        };
        Untaken { from, event, to, why }
    }
}

impl Display for Walk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Graph { name, states, events, transitions, .. } = self.graph;
        write!(f, "{name}: took {} of {} transitions", self.taken.len(), transitions.len())?;
        let (tried, pairs) = (self.outcomes.len(), states.len() * events.len());
        write!(f, ", and tried {tried} of {pairs} state and event pairs")?;
        for untaken in self.never_taken() {
            write!(f, "\n  never taken: {untaken}")?;
        }
        for (_, event) in events.iter().enumerate().filter(|(it, _)| !self.sampled.contains(it)) {
            write!(f, "\n  no sample of {}", event.variant.name)?;
        }
        if !self.crowded.is_empty() {
            write!(f, "\n  `visits_per_state` ended the search in {}", self.crowded.join(", "))?;
        }
        Ok(())
    }
}

impl Display for Untaken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { from, event, to, why } = self;
        write!(f, "{event}: {from} -> {to} ({why})")
    }
}
