//! The part of an instance that is the same in every state.

use super::reference::References;
use super::{Base, Id, Origin, Outbox, StateFields, Workflow};

/// An instance apart from its state's fields. It is boxed so that a transition moves a pointer.
pub struct Body<W: Workflow>(pub(crate) Box<Contents<W>>);

pub(crate) struct Contents<W: Workflow> {
    pub id: Id<W>,
    pub version: u64,
    pub data: W::Data,
    pub origin: Origin,
    /// The transitions since the origin.
    pub steps: Vec<Step<W>>,
    /// The messages since the origin: those of the creation, then those of each step.
    pub outbox: Outbox<W::Message>,
    /// How many of those messages the creation emitted.
    pub creation_messages: usize,
    /// The references of states that were left since the origin.
    pub passed_references: References,
}

pub(crate) struct Step<W: Workflow> {
    /// An index into the graph's transitions.
    pub transition: usize,
    pub event: W::Event,
    /// The length of the outbox after this step.
    pub messages: usize,
}

/// A value that only this crate can make, for methods that only this crate may call.
#[derive(Clone, Copy)]
pub struct Seal(pub(crate) ());

impl<W: Workflow> Body<W> {
    /// The body of a new instance. `on_enter` is the initial state's hook.
    pub fn new(
        id: Id<W>,
        data: W::Data,
        on_enter: impl FnOnce(&mut W::Data, &mut Outbox<W::Message>),
    ) -> Self {
        let mut body = Self::at(id, 0, data, Origin::New);
        let (data, outbox) = body.parts();
        on_enter(data, outbox);
        body.0.creation_messages = body.0.outbox.messages.len();
        body
    }

    pub(crate) fn at(id: Id<W>, version: u64, data: W::Data, origin: Origin) -> Self {
        Self(Box::new(Contents {
            id,
            version,
            data,
            origin,
            steps: Vec::new(),
            outbox: Outbox::default(),
            creation_messages: 0,
            passed_references: References::default(),
        }))
    }

    /// The id of the instance.
    #[must_use]
    pub fn id(&self) -> Id<W> {
        self.0.id
    }

    /// How many transitions it has had.
    #[must_use]
    pub fn version(&self) -> u64 {
        self.0.version
    }

    /// What it carries in every state.
    #[must_use]
    pub fn data(&self) -> &W::Data {
        &self.0.data
    }

    /// What actions and entry hooks may change.
    pub fn parts(&mut self) -> (&mut W::Data, &mut Outbox<W::Message>) {
        (&mut self.0.data, &mut self.0.outbox)
    }

    /// Called before leaving a state that has reference fields, so that they still find the
    /// instance if the state is never saved, or was saved before they were references.
    pub fn leaving(&mut self, state: &impl StateFields<W>) {
        state.references(&mut self.0.passed_references);
    }

    /// Ends a transition, after all of its hooks have run.
    #[inline]
    pub fn record(&mut self, transition: usize, event: W::Event) {
        let messages = self.0.outbox.messages.len();
        self.0.steps.push(Step { transition, event, messages });
        self.0.version += 1;
    }

    /// Forgets what has been saved, and stands on the write that saved it.
    pub(crate) fn rebase(&mut self, base: Base) {
        self.0.origin = Origin::Stored(Box::new(base));
        self.0.steps.clear();
        self.0.outbox.messages.clear();
        self.0.creation_messages = 0;
        self.0.passed_references = References::default();
    }
}
