//! The traits that join a declaration to the library. Only the macro implements them.

use std::fmt::{Debug, Display};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserializer, Serialize};

use super::graph::{Answer, Graph};
use super::json::{self, Unstorable};
use super::rehydration::{Restoring, rehydrate};
use super::upgrade::{Draft, InstanceDraft};
use super::{Body, Fault, Id, Origin, References, Refusal, Refused, Row, RowError, Seal, Tagged};

/// A declared workflow. Its any-state enum stands for it, as in `store.counts::<AnyOrder>()`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not stand for a workflow",
    label = "expected the enum of all its states, such as `AnyOrder`"
)]
pub trait Workflow: Instance<Workflow = Self> {
    /// What an instance carries in every state.
    type Data: Serialize + DeserializeOwned + Debug + Send + Sync + 'static;
    /// What arrives.
    type Event: Tagged<Workflow = Self>;
    /// What leaves through the outbox.
    type Message: Tagged<Workflow = Self>;

    /// The declaration as plain data.
    const GRAPH: &'static Graph;

    /// Runs the typed method of an event. The graph has a transition for the pair.
    #[doc(hidden)]
    fn step(self, event: Self::Event) -> Result<Self, Refused<Self>>;

    /// Opens a row as the state that it names.
    #[doc(hidden)]
    fn restore(restoring: Restoring<'_, Self>) -> Result<Self, Fault>;

    /// Reads the fields of the state with this index, so that the source learns their types.
    #[doc(hidden)]
    fn read_state<'de, D: Deserializer<'de>>(state: usize, source: D) -> Result<(), D::Error>;

    /// Whether two events are equal as values, apart from the fields that the store fills.
    #[doc(hidden)]
    fn same_event(ours: &Self::Event, theirs: &Self::Event) -> bool;

    /// Whether two sets of data are equal as values.
    #[doc(hidden)]
    fn same_data(ours: &Self::Data, theirs: &Self::Data) -> bool;

    /// Adds the `#[reference]` fields of the data.
    #[doc(hidden)]
    fn data_references(_data: &Self::Data, _found: &mut References) {}

    /// Adds the `#[scope]` field of the data.
    #[doc(hidden)]
    fn scope(_data: &Self::Data, _found: &mut References) {}

    /// Adds the fields of an event that fill a state's reference, under the state field's name.
    #[doc(hidden)]
    fn event_references(_event: &Self::Event, _found: &mut References) {}

    /// Checks the invariants that hold in every state.
    #[doc(hidden)]
    fn invariant(_data: &Self::Data) -> Result<(), Fault> {
        Ok(())
    }

    /// The event that a message raises when it becomes a dead letter.
    #[doc(hidden)]
    fn dead_letter_event(_message: &Self::Message, _error: &str) -> Option<Self::Event> {
        None
    }

    /// Takes an instance from revision `from` to the next.
    #[doc(hidden)]
    fn upgrade(_from: u32, _instance: &mut InstanceDraft) -> Result<(), String> {
        Ok(())
    }

    /// Takes a stored event from revision `from` to the next.
    #[doc(hidden)]
    fn upgrade_event(_from: u32, _event: &mut Draft) -> Result<(), String> {
        Ok(())
    }

    /// Takes a stored message from revision `from` to the next.
    #[doc(hidden)]
    fn upgrade_message(_from: u32, _message: &mut Draft) -> Result<(), String> {
        Ok(())
    }
}

/// The events of the workflow of instance type `I`.
pub type EventOf<I> = <<I as Instance>::Workflow as Workflow>::Event;

/// The messages of the workflow of instance type `I`.
pub type MessageOf<I> = <<I as Instance>::Workflow as Workflow>::Message;

/// An instance of a workflow, in one state (`Order<Created>`) or in any (`AnyOrder`).
///
/// These methods are on a trait so that their names can never clash with an event's. `id`,
/// `version`, `data` and `state_name` need no import, and are here for code that serves any workflow.
///
/// ```
/// use statewise::Instance;
/// use statewise::order::{Data, Event, Order};
///
/// fn describe(instance: &impl Instance) -> String {
///     format!("{} at version {}", instance.state_name(), instance.version())
/// }
///
/// let order = Order::new(Data::new("A-1", "customer-7", "EUR", [("MUG", 2, 1250)])?);
/// assert!(order.check(&Event::RetryRequested).is_err());
/// assert_eq!(describe(&order.apply(Event::SubmitRequested)?), "Submitting at version 1");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an instance of a workflow",
    label = "expected a type like `Order<Created>` or `AnyOrder`, with one of its own states"
)]
pub trait Instance: Debug + Send + Sync + Sized + 'static {
    /// The workflow, which is also the instance's any-state type.
    type Workflow: Workflow;

    /// The index of the state, or `None` for the any-state type.
    #[doc(hidden)]
    const STATE: Option<usize>;

    /// Forgets the state at compile time.
    #[must_use]
    fn into_any(self) -> Self::Workflow;

    /// Recovers the state at compile time.
    ///
    /// # Errors
    ///
    /// Returns the instance if it is in another state.
    fn from_any(any: Self::Workflow) -> Result<Self, Self::Workflow>;

    #[doc(hidden)]
    fn view(&self) -> (&Body<Self::Workflow>, &dyn StateFields<Self::Workflow>);

    #[doc(hidden)]
    fn body_mut(&mut self, seal: Seal) -> &mut Body<Self::Workflow>;

    /// The id.
    #[must_use]
    fn id(&self) -> Id<Self::Workflow> {
        self.view().0.id()
    }

    /// How many transitions the instance has had, saved or not.
    #[must_use]
    fn version(&self) -> u64 {
        self.view().0.version()
    }

    /// What the instance carries in every state.
    #[must_use]
    fn data(&self) -> &<Self::Workflow as Workflow>::Data {
        self.view().0.data()
    }

    /// The name of the state, as it is stored.
    #[must_use]
    fn state_name(&self) -> &'static str {
        self.view().1.name()
    }

    /// The names of the events that have a transition from this state.
    ///
    /// A guard may still refuse one. [`check`](Self::check) asks the guards too.
    #[must_use]
    fn allowed_events(&self) -> Vec<&'static str> {
        Self::Workflow::GRAPH.events_from(self.view().1.index())
    }

    /// Whether the instance has reached an end.
    #[must_use]
    fn is_terminal(&self) -> bool {
        Self::Workflow::GRAPH.states[self.view().1.index()].terminal
    }

    /// Says whether an event would cause a transition, without trying it.
    ///
    /// # Errors
    ///
    /// Returns the reason why it would not.
    fn check(&self, event: &EventOf<Self>) -> Result<(), Refusal> {
        let (body, state) = self.view();
        has_transition(state, event)?;
        (state.guard(body.data(), event)).map_err(|reason| Refusal::Guard { reason })
    }

    /// Takes the transition of an event that is known only at run time.
    ///
    /// # Errors
    ///
    /// Returns the untouched instance if the state has no transition for the event, or if a
    /// guard refuses it.
    fn apply(self, event: EventOf<Self>) -> Result<Self::Workflow, Refused<Self::Workflow>> {
        match has_transition(self.view().1, &event) {
            Ok(()) => self.into_any().step(event),
            Err(refusal) => Err(Refused::new(self.into_any(), refusal)),
        }
    }

    /// The events of the transitions since the instance was made, loaded or saved, oldest first.
    fn unsaved_events(&self) -> impl Iterator<Item = &EventOf<Self>> {
        self.view().0.0.steps.iter().map(|step| &step.event)
    }

    /// The messages emitted since the instance was made, loaded or saved, oldest first.
    #[must_use]
    fn unsaved_messages(&self) -> &[MessageOf<Self>] {
        self.view().0.0.outbox.messages()
    }

    /// The instance as a plain row, for an application that keeps its own table.
    ///
    /// # Errors
    ///
    /// Refuses an instance that would not load again equal: one that breaks an invariant, holds
    /// what JSON cannot (such as NaN), or is past one of the [limits](crate::limits).
    fn to_row(&self) -> Result<Row, Unstorable> {
        Row::of(self)
    }

    /// Rehydrates an instance from a plain row.
    ///
    /// This checks the row's shape, not where it came from. So the store refuses to save the
    /// result, and whatever transitions make of it.
    ///
    /// # Errors
    ///
    /// Refuses a row that is another workflow's, names an unknown state or another than `Self`,
    /// has missing, mistyped or unknown fields, or breaks an invariant.
    fn from_row(row: &Row) -> Result<Self, RowError> {
        let any = rehydrate::<Self::Workflow>(row, Origin::Detached)?;
        Self::from_any(any).map_err(|_| row.error(Fault::other_state::<Self>()))
    }
}

/// A state's fields, with the hooks that only read them.
#[doc(hidden)]
pub trait StateFields<W: Workflow>: Send + Sync {
    /// The index of the state in the graph.
    fn index(&self) -> usize;

    /// Calls [`encode_state`].
    fn encode(&self) -> Result<String, Unstorable>;

    /// Runs the guards of an event that has a transition from this state.
    fn guard(&self, _data: &W::Data, _event: &W::Event) -> Result<(), String> {
        Ok(())
    }

    /// Evaluates the `when` of the declared answer with this index in the graph.
    fn condition(&self, _answer: usize, _data: &W::Data, _event: &W::Event) -> bool {
        true
    }

    /// Checks the invariants of this state.
    fn invariant(&self, _data: &W::Data) -> Result<(), Fault> {
        Ok(())
    }

    /// Adds the `#[reference]` fields.
    fn references(&self, _found: &mut References) {}

    /// Computes a deadline that is not a fixed duration.
    fn deadline(&self, _data: &W::Data) -> Option<Timestamp> {
        None
    }

    /// Builds the event that the deadline fires.
    fn deadline_event(&self, _data: &W::Data) -> Option<W::Event> {
        None
    }
}

impl<W: Workflow> dyn StateFields<W> + '_ {
    pub(crate) fn name(&self) -> &'static str {
        W::GRAPH.states[self.index()].variant.name
    }

    /// What becomes of an event that causes no transition.
    pub(crate) fn answer(&self, data: &W::Data, event: &W::Event) -> Answer {
        let pair = (self.index(), event.index());
        let declared = (W::GRAPH.answers.iter().enumerate())
            .filter(|(_, it)| (it.state, it.event) == pair)
            .find(|(index, it)| it.when.is_none() || self.condition(*index, data, event));
        declared.map_or_else(|| W::GRAPH.undeclared_answer(pair.0, pair.1), |(_, it)| it.answer)
    }
}

/// Writes a state's fields as JSON that is sure to load again.
#[doc(hidden)]
pub fn encode_state<S: Serialize + DeserializeOwned>(state: &S) -> Result<String, Unstorable> {
    json::encode_checked("state", state)
}

/// The fault of an invariant that does not hold. `path` names what the hook looked at.
pub(crate) fn broken_invariant(path: &str, reason: impl Display) -> Fault {
    Fault::Invariant { path: path.to_owned(), reason: reason.to_string() }
}

pub(crate) fn has_transition<W: Workflow>(
    state: &dyn StateFields<W>,
    event: &W::Event,
) -> Result<(), Refusal> {
    match W::GRAPH.transitions_of(state.index(), event.index()).next() {
        Some(_) => Ok(()),
        None => Err(Refusal::NoTransition { event: event.name(), state: state.name() }),
    }
}
