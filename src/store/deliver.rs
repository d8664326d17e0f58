//! Delivering events from outside.

use super::observer::Observer;
use super::spans::Watch;
use super::{Address, Call, Error, Recording, Store};
use crate::decision::{Arrival, Decision, Outcome, Undecided};
use crate::machine::{Tagged, Workflow};

/// The options that [`Store::deliver`] has besides those of every [`Recording`].
#[derive(Debug, Default)]
pub struct Delivery {
    version: Option<u64>,
    unless_held: bool,
}

impl Store {
    /// Gives an event from outside the answer that the declaration has for it, and records that.
    ///
    /// A lost race is decided again on the fresh row. Deferred events run in the same write,
    /// before the event if they were already due, and after it if it frees them.
    ///
    /// # Errors
    ///
    /// An event that is not allowed is an [`Outcome`], not an error. After an error the key is
    /// not used up. Besides the errors of loading and of the database:
    ///
    /// - [`Error::NotFound`] if the instance does not exist yet.
    /// - [`Error::KeyReused`] if the key came before with another payload.
    /// - [`Error::ReferenceTaken`], [`Error::TooManyDeferred`] and [`Error::Unstorable`].
    ///
    /// # Examples
    ///
    /// ```
    /// use statewise::Outcome;
    /// use statewise::order::{Event, Order};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = statewise::Store::connect("sqlite::memory:").await?;
    /// # store.migrate().await?;
    /// # let data = statewise::order::Data::new("A-1", "customer-7", "EUR", [("MUG", 2, 1250)])?;
    /// let id = store.save(Order::new(data)).await?.id();
    /// let submit = || store.deliver(id, Event::SubmitRequested).key("evt-1");
    /// assert!(matches!(submit().await?, Outcome::Applied { to: "Submitting", .. }));
    /// assert!(matches!(submit().await?, Outcome::Duplicate { .. }));
    /// # Ok(()) }
    /// ```
    pub fn deliver<W, E>(
        &self,
        to: impl Into<Address<W>>,
        event: E,
    ) -> Call<'static, Outcome<W>, Recording<Delivery>>
    where
        W: Workflow<Event = E>,
        E: Tagged<Workflow = W>,
    {
        let (workflow, address) = (W::GRAPH.name, to.into());
        Call::writing(self, Recording::default(), move |mut session, options| {
            Box::pin(Watch::deliver(&address, event.name()).over(async move {
                let (note, Delivery { version, unless_held }) = options.checked(workflow)?;
                let arrival = Arrival::new(&event, note).map_err(Error::unstorable(workflow))?;
                let arrival = Arrival { version, ..arrival };
                let by_reference = matches!(address, Address::Reference(_));
                let id = session.resolve(address).await?.uuid();
                if by_reference {
                    Watch::found(id);
                }
                let key = arrival.note.key.as_deref();
                let decided = session.decide((workflow, id), key, |snapshot, recalled| {
                    if let Some(hold) = snapshot.hold.as_ref().filter(|_| unless_held) {
                        return Err(Undecided::Held(hold.cause.clone()));
                    }
                    let (decision, verdict) =
                        Decision::open(snapshot, recalled)?.deliver(&arrival)?;
                    let (instance, change) = decision.finish();
                    Ok(((instance, verdict), change))
                });
                let ((instance, verdict), written) = decided.await?;
                Observer::of(&session).answered(
                    &instance,
                    &written.change,
                    arrival.index,
                    &verdict,
                );
                Ok(verdict.with(written.rebase::<W>(instance)))
            }))
        })
    }
}

impl<T> Call<'_, T, Recording<Delivery>> {
    /// Makes a repeat of this event a duplicate. The sender's id for the event is a good key.
    ///
    /// Keys are per instance, are compared letter for letter, and last as long as its history.
    pub fn key(self, key: impl Into<String>) -> Self {
        self.with_key(key.into())
    }

    /// Rejects the event as stale unless the instance still has the version that the sender saw.
    ///
    /// An event that a hold stores is checked again when its turn comes.
    pub fn version(mut self, version: u64) -> Self {
        self.options.more.version = Some(version);
        self
    }

    /// Fails with [`Error::Held`] if the instance is held, instead of storing the event for later.
    ///
    /// A hold takes no version, so a person who acts on what they saw wants this as well.
    pub fn unless_held(mut self) -> Self {
        self.options.more.unless_held = true;
        self
    }
}
