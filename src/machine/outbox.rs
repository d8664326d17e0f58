//! Where hooks put messages.

/// The messages that an instance has emitted since it was last saved.
///
/// A hook that names `outbox` among its arguments gets `&mut Outbox<Message>`. What it pushes
/// commits with the transition or not at all, and a worker sends it afterwards.
#[derive(Debug)]
pub struct Outbox<M> {
    pub(crate) messages: Vec<M>,
}

impl<M> Outbox<M> {
    /// Adds a message after those already there.
    pub fn push(&mut self, message: M) {
        self.messages.push(message);
    }

    /// The messages, oldest first.
    #[must_use]
    pub fn messages(&self) -> &[M] {
        &self.messages
    }
}

/// An empty outbox, for calling a hook from a unit test.
impl<M> Default for Outbox<M> {
    fn default() -> Self {
        Self { messages: Vec::new() }
    }
}
