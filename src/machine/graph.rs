//! A declaration as plain data.
//!
//! The macro writes one [`Graph`] per workflow, and everything that needs the transition table
//! reads it there. States, events and messages are numbered in the order of their declaration.
//!
//! These structs are for reading. Only the macro builds them, and any release may add a field, so
//! end a pattern with `..`.
//!
//! ```
//! use statewise::{Workflow, order::AnyOrder};
//!
//! let graph = AnyOrder::GRAPH;
//! let failed = graph.state_index("Failed").unwrap();
//! let event = graph.states[failed].deadline.unwrap().event.unwrap();
//! assert_eq!(graph.events[event].variant.name, "CancelRequested");
//! ```

use std::time::Duration;

/// Everything that a workflow declares, apart from the code of its hooks.
#[derive(Debug)]
pub struct Graph {
    /// The name under which instances are stored.
    pub name: &'static str,
    /// Which edition of the declaration this is. The first is 1.
    pub revision: u32,
    /// The oldest revision from which a chain of upgrade functions leads to this one.
    pub oldest_revision: u32,
    /// The fields of `Data`.
    pub data: &'static [Field],
    /// The states.
    pub states: &'static [State],
    /// The index of the state in which an instance starts.
    pub initial: usize,
    /// The events.
    pub events: &'static [Event],
    /// The messages.
    pub messages: &'static [Message],
    /// One transition per source state, in the order in which guards are tried.
    pub transitions: &'static [Transition],
    /// The declared answers to events that cause no transition, in the order in which they are tried.
    pub answers: &'static [DeclaredAnswer],
    /// The answer where a state has neither a transition nor a declared answer for an event.
    pub otherwise: Answer,
}

/// What states, events and messages have in common: each is a variant of an enum.
#[derive(Debug)]
pub struct Variant {
    /// The name, as declared and as stored.
    pub name: &'static str,
    /// Former names, which still load.
    pub aliases: &'static [&'static str],
    /// The fields.
    pub fields: &'static [Field],
}

/// A field of the data, or of a state, an event or a message.
#[derive(Debug)]
pub struct Field {
    /// The name in JSON.
    pub name: &'static str,
    /// Former names in JSON, which still load.
    pub aliases: &'static [&'static str],
    /// The type, as the declaration spells it.
    pub type_name: &'static str,
    /// Whether JSON without this field loads.
    pub optional: bool,
    /// Whether the value is masked where people look at it.
    pub sensitive: bool,
    /// What else the field is for.
    pub role: Role,
}

/// What a field means to the store.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Nothing: it is only stored.
    Plain,
    /// It finds the instance.
    Reference,
    /// It names the tenant or partner within which references are unique.
    Scope,
    /// The store fills it with the time at which the event arrived.
    Now,
    /// The store fills it with the sender of the event.
    Actor,
}

/// A state.
#[derive(Debug)]
pub struct State {
    /// Its name and fields.
    pub variant: Variant,
    /// Whether an instance ends here.
    pub terminal: bool,
    /// Whether ending here means that a saga was given up.
    pub aborted: bool,
    /// The index of the state that undoes this step of a saga.
    pub undone_by: Option<usize>,
    /// How long an instance may stay.
    pub deadline: Option<Deadline>,
}

/// When an instance becomes overdue in a state, and what happens then.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Deadline {
    /// The time allowed from entering the state, or `None` if a hook computes an instant.
    pub after: Option<Duration>,
    /// The duration as declared (`5m`), or the name of the hook.
    pub label: &'static str,
    /// The index of the event that fires.
    pub event: Option<usize>,
}

/// An event.
#[derive(Debug)]
pub struct Event {
    /// Its name and fields.
    pub variant: Variant,
    /// Whether an operator may send it by hand.
    pub operator: bool,
}

/// A message.
#[derive(Debug)]
pub struct Message {
    /// Its name and fields.
    pub variant: Variant,
    /// How it queues with the other messages of its instance.
    pub queueing: Queueing,
}

/// How a message queues with the other messages of its instance.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Queueing {
    /// It waits for earlier messages, and later ones wait for it.
    Ordered,
    /// It is ordered, and withdrawn if still unsent when the instance leaves its state.
    WithdrawnOnExit,
    /// It waits for nothing, and nothing waits for it.
    Unordered,
}

/// What one event does in one state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Transition {
    /// The index of the event.
    pub event: usize,
    /// The index of the source state.
    pub from: usize,
    /// The index of the state entered, or `None` if the instance stays where it is.
    pub to: Option<usize>,
    /// The name of the typed method.
    pub method: &'static str,
    /// The name of the guard.
    pub guard: Option<&'static str>,
}

/// What becomes of an event that causes no transition.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// It is late but harmless.
    Ignore,
    /// It is early: it is stored, and offered again after each transition.
    Defer,
    /// It contradicts what we know: the instance is held for review.
    Escalate,
    /// It is escalated, but the instance is not held.
    EscalateWithoutHold,
    /// The sender is told that it is not allowed.
    Reject,
}

/// The answer that one state gives to one event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DeclaredAnswer {
    /// The index of the event.
    pub event: usize,
    /// The index of the state.
    pub state: usize,
    /// What becomes of the event.
    pub answer: Answer,
    /// The name of the condition under which this answer is given.
    pub when: Option<&'static str>,
}

impl Graph {
    /// The index of the state with this name or alias.
    #[must_use]
    pub fn state_index(&self, name: &str) -> Option<usize> {
        (self.states.iter()).position(|state| state.variant.is_named(name))
    }

    /// The index of the event with this name or alias.
    #[must_use]
    pub fn event_index(&self, name: &str) -> Option<usize> {
        (self.events.iter()).position(|event| event.variant.is_named(name))
    }

    /// The index of the message with this name or alias.
    #[must_use]
    pub fn message_index(&self, name: &str) -> Option<usize> {
        (self.messages.iter()).position(|message| message.variant.is_named(name))
    }

    /// The transitions that an event has from a state.
    pub fn transitions_of(&self, state: usize, event: usize) -> impl Iterator<Item = &Transition> {
        (self.transitions.iter()).filter(move |it| it.from == state && it.event == event)
    }

    /// What becomes of an event that takes no transition, where no declared answer applies.
    pub(crate) fn undeclared_answer(&self, state: usize, event: usize) -> Answer {
        let refused_by_guard = self.transitions_of(state, event).next().is_some();
        // An event deferred at the end would wait for ever.
        let stranded = self.otherwise == Answer::Defer && self.states[state].terminal;
        if refused_by_guard || stranded { Answer::Reject } else { self.otherwise }
    }

    /// The names of the events that have a transition from a state.
    pub(crate) fn events_from(&self, state: usize) -> Vec<&'static str> {
        let from_here = self.transitions.iter().filter(|it| it.from == state);
        let mut events: Vec<usize> = from_here.map(|it| it.event).collect();
        events.sort_unstable();
        events.dedup();
        (events.into_iter().map(|it| self.events[it].variant.name)).collect()
    }

    /// Whether a state undoes some step of a saga.
    pub(crate) fn undoes(&self, state: usize) -> bool {
        self.states.iter().any(|it| it.undone_by == Some(state))
    }
}

impl Variant {
    /// The name, then the aliases.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    /// Whether this is its name or an alias, letter for letter.
    #[must_use]
    pub fn is_named(&self, name: &str) -> bool {
        self.names().any(|known| known == name)
    }

    /// Whether this is its name or an alias, apart from letter case, spaces and separators.
    pub(crate) fn answers_to(&self, name: &str) -> bool {
        fn folded(name: &str) -> impl Iterator<Item = char> {
            let is_separator = |c: char| c.is_whitespace() || matches!(c, '_' | '-' | '.');
            (name.chars().filter(move |&c| !is_separator(c))).flat_map(char::to_lowercase)
        }
        self.names().any(|known| folded(known).eq(folded(name)))
    }
}

impl Transition {
    /// The index of the state that the instance is in afterwards.
    #[must_use]
    pub fn target(&self) -> usize {
        self.to.unwrap_or(self.from)
    }
}
