//! What is logged and counted for a write. It all runs in the caller's task, under its span.
//!
//! Only names from the declaration and ids get out. An entry's key, actor, reason and detail stay
//! in the database with its payload, since any of them may quote it.

use jiff::Timestamp;
use uuid::Uuid;

use super::Session;
use super::spans::Step;
use crate::decision::{Change, EntryKind, Expect, NewEntry, Verdict};
use crate::machine::Workflow;
use crate::machine::graph::Graph;
use crate::telemetry::meters::{Handles, OUTCOMES};
use crate::telemetry::{Meters, TARGET};

/// Reports the writes of one call.
pub(crate) struct Observer<'a> {
    meters: &'a Meters,
    /// Whether the call is on the caller's connection, where it may yet be rolled back.
    within: bool,
}

impl<'a> Observer<'a> {
    pub fn of(session: &'a Session<'_>) -> Self {
        Self { meters: &session.store.shared.meters, within: session.is_within() }
    }

    /// A change was written at this time, or has lost.
    pub fn sent(&self, change: &Change, at: Option<Timestamp>) {
        let handles = self.meters.of(change.graph);
        let Some(at) = at else {
            // A creation that loses is a repeat, a settlement has only lost its lease, and a
            // guess has raced nobody.
            let saw_row = matches!(change.expect, Expect::Version(_) | Expect::Sequence(..));
            if saw_row && change.assumed.is_none() {
                tracing::debug!(target: TARGET, workflow = change.graph.name, instance = %change.id, "conflict");
                handles.inspect(|handles| handles.conflicts.increment(1));
            }
            return;
        };
        for entry in &change.entries {
            self.log(change.graph, change.id, entry.into(), entry.message.as_deref());
        }
        Step::summary(change).inspect(Step::record);
        handles.inspect(|handles| handles.count(change, at));
    }

    /// A delivery has its answer. A repeat under a key is the one answer that writes no entry.
    pub fn answered<W: Workflow>(
        &self,
        instance: &W,
        change: &Change,
        event: usize,
        verdict: &Verdict,
    ) {
        let is_new = |entry: &NewEntry| entry.event.is_some() && entry.deferred_by.is_none();
        if matches!(verdict, Verdict::Duplicate(_)) && !change.entries.iter().any(is_new) {
            let (graph, state) = (change.graph, Some(instance.view().1.name()));
            let name = Some(graph.events[event].variant.name);
            let step = Step { event: name, from: state, to: state, outcome: EntryKind::Duplicate };
            self.log(graph, change.id, step, None);
            step.record();
            self.meters.of(graph).inspect(|handles| handles.count_event(event, step.outcome));
        }
    }

    fn log(&self, graph: &Graph, id: Uuid, step: Step<'_>, message_name: Option<&str>) {
        use EntryKind::{AttemptFailed, DeadLetter, Escalated, Held};

        let Step { event, from, to, outcome } = step;
        macro_rules! log {
            ($level:ident) => {
                tracing::$level!(
                    target: TARGET, workflow = graph.name, instance = %id, event, message_name, from, to,
                    outcome = outcome.as_str(), in_transaction = self.within.then_some(true), "{}", outcome.as_str()
                )
            };
        }
        match outcome {
            Escalated | Held | AttemptFailed | DeadLetter => log!(warn),
            _ => log!(info),
        }
    }
}

impl Handles {
    fn count(&self, change: &Change, at: Timestamp) {
        let graph = change.graph;
        let message = |name: &str| self.messages.get(graph.message_index(name)?);
        let since = change.row.as_ref().and_then(|new| new.since);
        let (created_at, mut entered_at) = since.unwrap_or((at, at));
        let seconds = |since| at.duration_since(since).as_secs_f64().max(0.0);
        for entry in &change.entries {
            let event = entry.event.as_deref().and_then(|name| graph.event_index(name));
            event.inspect(|&event| self.count_event(event, entry.kind));
            match (entry.kind, entry.message.as_deref().and_then(message)) {
                (EntryKind::Created, _) => self.started.increment(1),
                (EntryKind::AttemptFailed, Some(message)) => message.retries.increment(1),
                (EntryKind::DeadLetter, Some(message)) => message.dead_letters.increment(1),
                _ => {}
            }
            let Some(index) = event.and_then(|event| transition(graph, event, entry)) else {
                continue;
            };
            self.transitions[index].increment(1);
            let taken = graph.transitions[index];
            if let Some(to) = taken.to.filter(|_| !graph.states[taken.from].terminal) {
                self.states[taken.from].record(seconds(std::mem::replace(&mut entered_at, at)));
                if graph.states[to].terminal {
                    self.states[to].record(seconds(created_at));
                }
            }
        }
        for emitted in change.messages.iter().filter_map(|it| message(it.name)) {
            emitted.emitted.increment(1);
        }
    }

    fn count_event(&self, event: usize, kind: EntryKind) {
        if let Some(outcome) = OUTCOMES.iter().position(|&it| it == kind) {
            self.events[event][outcome].increment(1);
        }
    }
}

/// The index of the transition that an entry records, if it records one.
fn transition(graph: &Graph, event: usize, entry: &NewEntry) -> Option<usize> {
    let from = graph.state_index(entry.from.as_deref()?)?;
    let to = graph.state_index(&entry.after.as_ref()?.1)?;
    graph.transitions.iter().position(|it| (it.event, it.from, it.target()) == (event, from, to))
}
