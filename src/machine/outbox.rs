//! Where hooks put messages.

/// The messages that an instance has emitted since it was last saved.
///
/// A hook that names `outbox` among its arguments gets `&mut Outbox<Message>`. What it pushes
/// commits with the transition or not at all, and a worker sends it afterwards.
///
/// ```
/// fn greet(name: &str, outbox: &mut statewise::Outbox<String>) {
///     outbox.push(format!("Hello, {name}"));
/// }
///
/// // A hook is a plain function, so a unit test can call it.
/// let mut outbox = statewise::Outbox::default();
/// greet("customer-7", &mut outbox);
/// assert_eq!(outbox.messages(), ["Hello, customer-7"]);
/// ```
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
