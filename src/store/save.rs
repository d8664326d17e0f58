//! Saving typed values.

use std::sync::Arc;

use uuid::Uuid;

use super::commit::reference_taken;
use super::spans::Watch;
use super::{Call, Error, Recording, Session, Store};
use crate::decision::{Change, Decision, Expect, Guess, Note, Recorder, Undecided};
use crate::machine::{Instance, Origin, Workflow, json};
use crate::telemetry::traced;

/// What [`Store::create`] did.
#[derive(Debug)]
pub enum Creation<I: Instance> {
    /// This call created the instance.
    New(I),
    /// An earlier call with the same key did. Here it is, in its present state.
    Existing(I::Workflow),
}

impl Store {
    /// Stores a new instance, or the transitions that a loaded one has taken since.
    ///
    /// The row, an entry for each transition, the messages, the deadline and the references are
    /// written by one statement. The value comes back ready for its next transition.
    ///
    /// # Errors
    ///
    /// A failed call consumes the value, so load it again. Besides the database's errors:
    ///
    /// - [`Error::Conflict`] if someone else wrote first, or the value comes from a transaction
    ///   that was rolled back.
    /// - [`Error::Held`], [`Error::ReferenceTaken`], [`Error::Unstorable`] and [`Error::Detached`].
    ///
    /// # Examples
    ///
    /// ```
    /// use statewise::order::Order;
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = statewise::Store::connect("sqlite::memory:").await?;
    /// # store.migrate().await?;
    /// # let data = statewise::order::Data::new("A-1", "customer-7", "EUR", [("MUG", 2, 1250)])?;
    /// let order = store.save(Order::new(data)).await?;
    /// let order = store.save(order.submit().mark_published()).actor("shop").await?;
    /// assert_eq!((order.state_name(), order.version()), ("Submitting", 2));
    /// # Ok(()) }
    /// ```
    pub fn save<I: Instance>(&self, instance: I) -> Call<'static, I, Recording> {
        Call::writing(self, Recording::default(), |mut session, options| {
            Box::pin(Watch::save(&instance).over(async move {
                let (note, ()) = options.checked(I::Workflow::GRAPH.name)?;
                let change = change_of(&instance, &note)?;
                let before = session.store.shared.guesses.take((change.graph.name, change.id));
                loop {
                    if let Some(written) = session.commit(&change).await? {
                        session.remember(before.map(Guess::into_snapshot), &written);
                        return Ok(written.rebase(instance));
                    }
                    session.make_way::<I::Workflow>(&change).await?;
                }
            }))
        })
    }

    /// Stores a new instance once, however often a client repeats its request with this key.
    ///
    /// Keys are unique within the workflow, or within the instance's scope if it has one.
    ///
    /// # Errors
    ///
    /// [`Error::KeyReused`] if the key created an instance with other data, [`Error::Conflict`] if
    /// the instance is not new, and those of [`save`](Self::save).
    ///
    /// # Examples
    ///
    /// ```
    /// use statewise::Creation;
    /// use statewise::order::Order;
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = statewise::Store::connect("sqlite::memory:").await?;
    /// # store.migrate().await?;
    /// # let data = statewise::order::Data::new("A-1", "customer-7", "EUR", [("MUG", 2, 1250)])?;
    /// let first = store.create(Order::new(data.clone()), "cart-1").await?.into_any();
    /// let again = store.create(Order::new(data), "cart-1").await?;
    /// assert!(matches!(again, Creation::Existing(order) if order.id() == first.id()));
    /// # Ok(()) }
    /// ```
    pub fn create<I: Instance>(
        &self,
        instance: I,
        key: impl Into<String>,
    ) -> Call<'static, Creation<I>, Recording> {
        let call = Call::writing(self, Recording::default(), |mut session, options| {
            Box::pin(Watch::save(&instance).over(async move {
                let (workflow, id) = (I::Workflow::GRAPH.name, instance.view().0.id().uuid());
                let (note, ()) = options.checked(workflow)?;
                if matches!(instance.view().0.0.origin, Origin::Stored(_)) {
                    return Err(Error::Conflict { workflow, id });
                }
                let change = change_of(&instance, &note)?;
                if let Some(written) = session.commit(&change).await? {
                    session.remember(None, &written);
                    return Ok(Creation::New(written.rebase(instance)));
                }
                // The key sorts before the references, which a repeated request repeats too.
                match session.owners(&change).await?.first() {
                    Some(&Some(owner)) => {
                        let key = note.key.unwrap_or_default();
                        session.existing(&instance, owner, key).await.map(Creation::Existing)
                    }
                    _ => Err(session.explain_save(&change).await?),
                }
            }))
        });
        call.with_key(key.into())
    }
}

impl<I: Instance> Creation<I> {
    /// The instance, whichever call created it.
    #[must_use]
    pub fn into_any(self) -> I::Workflow {
        match self {
            Self::New(instance) => instance.into_any(),
            Self::Existing(any) => any,
        }
    }
}

impl Session<'_> {
    /// Runs the deferred events that a save must not overtake. It fails with the reason why the
    /// save lost, unless that may now be sent again.
    async fn make_way<W: Workflow>(&mut self, change: &Change) -> Result<(), Error> {
        let (workflow, id) = (change.graph.name, change.id);
        let conflict = Error::Conflict { workflow, id };
        let proof = match (self.objection(change).await?, &change.expect) {
            (None, Expect::Version(proof)) => proof,
            (objection, _) => return Err(objection.unwrap_or(conflict)),
        };
        let caught_up = self.decide((workflow, id), None, |snapshot, recalled| {
            if snapshot.proof() != *proof {
                return Err(Undecided::Moved);
            }
            Ok(Decision::<W>::open(snapshot, recalled)?.catch_up()?.finish())
        });
        match caught_up.await {
            Ok(_) => self.pause().await,
            Err(Error::NotFound { .. }) => Err(conflict),
            Err(other) => Err(other),
        }
    }

    /// Why a typed value lost.
    pub async fn explain_save(&mut self, change: &Change) -> Result<Error, Error> {
        let conflict = Error::Conflict { workflow: change.graph.name, id: change.id };
        Ok(self.objection(change).await?.unwrap_or(conflict))
    }

    /// Whether a typed value is stale, its instance is held, or one of its references is taken.
    async fn objection(&mut self, change: &Change) -> Result<Option<Error>, Error> {
        let (workflow, id) = (change.graph.name, change.id);
        let hold = match (&change.expect, self.read(workflow, id, None).await?) {
            (Expect::Version(proof), Some(stored)) if proof.token == stored.token => stored.hold,
            (Expect::Absent, None) => None,
            _ => return Ok(Some(Error::Conflict { workflow, id })),
        };
        if let Some(hold) = hold {
            return Ok(Some(Error::Held { workflow, id, cause: hold.cause }));
        }
        let taken = self.taken_reference(change).await?;
        Ok(taken.map(|(new, owner)| reference_taken(change.graph, new, owner)))
    }

    /// The instance that a key created, if that was from the same data as `repeated`.
    async fn existing<I: Instance>(
        &mut self,
        repeated: &I,
        id: Uuid,
        key: String,
    ) -> Result<I::Workflow, Error> {
        let graph = I::Workflow::GRAPH;
        let snapshot = self.read(graph.name, id, None).await?;
        let snapshot = snapshot.ok_or(Error::Conflict { workflow: graph.name, id })?;
        let existing = snapshot.open()?;
        let creation = self.entries(graph.name, id, &[1]).await?.pop().flatten();
        let first = creation.and_then(|entry| entry.data::<I::Workflow>());
        match first.as_deref().map(|text| json::decode("data", text)) {
            Some(Ok(first)) if I::Workflow::same_data(&first, repeated.view().0.data()) => {
                Ok(existing)
            }
            _ => Err(Error::KeyReused { workflow: graph.name, id, key }),
        }
    }
}

fn change_of<I: Instance>(instance: &I, note: &Note) -> Result<Arc<Change>, Error> {
    let (workflow, id) = (I::Workflow::GRAPH.name, instance.view().0.id().uuid());
    let change = Recorder::save(instance, note).map_err(Error::unstorable(workflow))?;
    change.map(traced).map(Arc::new).ok_or(Error::Detached { workflow, id })
}
