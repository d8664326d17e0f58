//! The counters and histograms of a workflow. They are registered once, because looking one up by
//! its labels would cost each write more than the counting does.
//!
//! Every label comes from the declaration, so no input can add a series.

use std::cell::Cell;
use std::sync::{Arc, PoisonError, RwLock};

use metrics::{Counter, Histogram, IntoF64, Unit};
use metrics::{counter, describe_counter, describe_histogram, histogram};

use crate::decision::EntryKind;
use crate::machine::graph::{Event, Graph, Message, State, Transition};

/// Histogram buckets for times in a state and from start to finish, in seconds: 10 ms to 30 days.
pub const STATE_BUCKETS: &[f64] = &[
    0.01,
    0.1,
    0.5,
    1.0,
    5.0,
    15.0,
    60.0,
    300.0,
    900.0,
    3600.0,
    14_400.0,
    86_400.0,
    604_800.0,
    2_592_000.0,
];

/// Histogram buckets for the runs of handlers and reconcilers, in seconds: 1 ms to a minute.
pub const ATTEMPT_BUCKETS: &[f64] =
    &[0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0];

/// What can become of an event.
pub(crate) const OUTCOMES: [EntryKind; 6] = [
    EntryKind::Applied,
    EntryKind::Duplicate,
    EntryKind::Ignored,
    EntryKind::Deferred,
    EntryKind::Escalated,
    EntryKind::Rejected,
];

/// How the run of a handler or a reconciler can end.
pub(crate) const RESULTS: [&str; 4] = ["ok", "transient", "permanent", "cancelled"];

/// Stands where a handler has the name of its message.
pub(crate) const RECONCILER: &str = "reconciler";

/// A store's handles, by the addresses of the graph and of the recorder. So a recorder that is
/// installed late gets handles of its own.
#[derive(Default)]
pub(crate) struct Meters(RwLock<Vec<(Addresses, Option<Arc<Handles>>)>>);

type Addresses = (usize, usize);

/// Each list follows the graph's list of the same things.
pub(crate) struct Handles {
    pub started: Counter,
    pub conflicts: Counter,
    pub transitions: Vec<Counter>,
    pub events: Vec<[Counter; OUTCOMES.len()]>,
    /// The time in a state, or from the start to a terminal one.
    pub states: Vec<Histogram>,
    pub messages: Vec<MessageHandles>,
    pub reconciler: AttemptHandles,
}

pub(crate) struct MessageHandles {
    pub emitted: Counter,
    pub retries: Counter,
    pub dead_letters: Counter,
    pub attempts: AttemptHandles,
}

pub(crate) struct AttemptHandles {
    pub results: [Counter; RESULTS.len()],
    pub duration: Histogram,
}

impl Meters {
    /// `None` if no recorder is installed.
    pub(crate) fn of(&self, graph: &'static Graph) -> Option<Arc<Handles>> {
        let recorder = metrics::with_recorder(|recorder| std::ptr::from_ref(recorder).addr());
        let addresses = (std::ptr::from_ref(graph).addr(), recorder);
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, handles)) = known.iter().find(|(it, _)| *it == addresses) {
            return handles.clone();
        }
        drop(known);
        let handles = is_recorded(graph).then(|| Arc::new(Handles::register(graph)));
        self.0.write().unwrap_or_else(PoisonError::into_inner).push((addresses, handles.clone()));
        handles
    }
}

impl Handles {
    /// Every series starts at zero, or `increase()` would miss its first step.
    fn register(graph: &'static Graph) -> Self {
        describe();
        let workflow = graph.name;
        let name = |state: usize| graph.states[state].variant.name;
        let transition = |it: &Transition| {
            let (from, to) = (name(it.from), name(it.target()));
            let event = graph.events[it.event].variant.name;
            let labels = [("workflow", workflow), ("from", from), ("to", to), ("event", event)];
            counter!("statewise_transitions_total", &labels)
        };
        let event = |it: &Event| {
            OUTCOMES.map(|outcome| {
                let (event, outcome) = (it.variant.name, outcome.as_str());
                let labels = [("workflow", workflow), ("event", event), ("outcome", outcome)];
                counter!("statewise_events_total", &labels)
            })
        };
        let state = |it: &State| {
            let labels = [("workflow", workflow), ("state", it.variant.name)];
            if it.terminal {
                histogram!("statewise_instance_duration_seconds", &labels)
            } else {
                histogram!("statewise_state_duration_seconds", &labels)
            }
        };
        let message = |it: &Message| {
            let labels = [("workflow", workflow), ("message", it.variant.name)];
            MessageHandles {
                emitted: counter!("statewise_messages_total", &labels),
                retries: counter!("statewise_retries_total", &labels),
                dead_letters: counter!("statewise_dead_letters_total", &labels),
                attempts: AttemptHandles::register(workflow, it.variant.name),
            }
        };
        Self {
            started: counter!("statewise_instances_started_total", "workflow" => workflow),
            conflicts: counter!("statewise_conflicts_total", "workflow" => workflow),
            transitions: graph.transitions.iter().map(transition).collect(),
            events: graph.events.iter().map(event).collect(),
            states: graph.states.iter().map(state).collect(),
            messages: graph.messages.iter().map(message).collect(),
            reconciler: AttemptHandles::register(workflow, RECONCILER),
        }
    }
}

impl AttemptHandles {
    fn register(workflow: &'static str, handler: &'static str) -> Self {
        let labels = [("workflow", workflow), ("handler", handler)];
        let result = |result| {
            counter!("statewise_attempts_total", &[labels[0], labels[1], ("result", result)])
        };
        Self {
            results: RESULTS.map(result),
            duration: histogram!("statewise_attempt_duration_seconds", &labels),
        }
    }
}

/// The facade cannot be asked whether it has a recorder, but only a live handle looks at its value.
fn is_recorded(graph: &Graph) -> bool {
    struct Revision<'a>(u32, &'a Cell<bool>);

    impl IntoF64 for Revision<'_> {
        fn into_f64(self) -> f64 {
            self.1.set(true);
            self.0.into()
        }
    }

    let was_read = Cell::new(false);
    metrics::gauge!("statewise_revision", "workflow" => graph.name)
        .set(Revision(graph.revision, &was_read));
    was_read.get()
}

fn describe() {
    metrics::describe_gauge!(
        "statewise_revision",
        "The revision of the declaration in this process."
    );
    for (name, help) in [
        ("statewise_instances_started_total", "Instances created."),
        ("statewise_transitions_total", "Transitions taken."),
        ("statewise_events_total", "Events, by what became of them."),
        ("statewise_conflicts_total", "Writes that lost a race."),
        ("statewise_messages_total", "Messages put in the outbox."),
        ("statewise_retries_total", "Failed attempts after which a message is tried again."),
        ("statewise_dead_letters_total", "Messages that ran out of attempts."),
        ("statewise_attempts_total", "Runs of handlers and reconcilers, by how they ended."),
    ] {
        describe_counter!(name, help);
    }
    for (name, help) in [
        ("statewise_state_duration_seconds", "Time from entering a state to leaving it."),
        ("statewise_instance_duration_seconds", "Time from creation to a terminal state."),
        ("statewise_attempt_duration_seconds", "Time that a handler or a reconciler ran."),
    ] {
        describe_histogram!(name, Unit::Seconds, help);
    }
}
