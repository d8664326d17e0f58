//! Stopping an instance for review, and letting it go on.

use super::spans::Watch;
use super::{Call, Error, Recording, Store};
use crate::decision::{Arrival, Change, Decision, EntryKind, NewEntry, Note, Snapshot, Undecided};
use crate::machine::{Id, Unstorable, Workflow};

/// How a hold ends.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Resolution<E> {
    /// Nothing needs doing.
    Dismiss,
    /// This event is applied first. It must cause a transition.
    Apply(E),
}

/// The options that [`Store::hold`] and [`Store::resolve`] have besides those of every
/// [`Recording`].
#[derive(Debug, Default)]
pub struct Review {
    version: Option<u64>,
    hold: Option<u64>,
}

impl Store {
    /// Stops an instance for review, even one that has ended or does not load.
    ///
    /// Until the hold is resolved its deadline waits, its events are stored in order, and `save`
    /// is refused. Messages that are already committed still go out.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`], [`Error::Held`] if it is held already, or [`Error::Unstorable`] if the
    /// actor or the reason is blank.
    pub fn hold<W: Workflow>(
        &self,
        id: Id<W>,
        actor: impl Into<String>,
        reason: impl Into<String>,
    ) -> Call<'static, (), Recording<Review>> {
        let workflow = W::GRAPH.name;
        let call =
            Call::writing(self, Recording::<Review>::default(), move |mut session, options| {
                Box::pin(Watch::review(workflow, id.uuid()).over(async move {
                    let (note, review) = options.accounted_for(workflow)?;
                    let held = session.decide((workflow, id.uuid()), None, |snapshot, _| {
                        review.check(snapshot)?;
                        if let Some(hold) = &snapshot.hold {
                            return Err(Undecided::Held(hold.cause.clone()));
                        }
                        let mut change = Change::reviewing(W::GRAPH, snapshot);
                        let cause = note.reason.as_deref().unwrap_or_default();
                        let entry = NewEntry::new(EntryKind::Held, note.clone());
                        change.hold(entry, cause, snapshot.now);
                        Ok(((), change))
                    });
                    held.await.map(drop)
                }))
            });
        call.actor(actor).reason(reason)
    }

    /// Ends a hold. The events that were stored meanwhile then run, and may hold it again.
    ///
    /// Returns the instance as they leave it.
    ///
    /// # Errors
    ///
    /// [`Error::NotHeld`], [`Error::Refused`] if the event causes no transition, and those of
    /// [`deliver`](Self::deliver). The hold then stays.
    ///
    /// # Examples
    ///
    /// ```
    /// use statewise::Resolution;
    /// use statewise::order::{Event, Order};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = statewise::Store::connect("sqlite::memory:").await?;
    /// # store.migrate().await?;
    /// # let data = statewise::order::Data::new("A-1", "customer-7", "EUR", [("MUG", 2, 1250)])?;
    /// let id = store.save(Order::new(data)).await?.id();
    /// store.hold(id, "support", "the address looks wrong").await?;
    /// let waiting = store.deliver(id, Event::SubmitRequested).await?;
    /// assert_eq!(waiting.instance().state_name(), "Created");
    ///
    /// let order = store.resolve(id, Resolution::Dismiss, "support", "it is right").await?;
    /// assert_eq!(order.state_name(), "Submitting");
    /// # Ok(()) }
    /// ```
    pub fn resolve<W: Workflow>(
        &self,
        id: Id<W>,
        resolution: Resolution<W::Event>,
        actor: impl Into<String>,
        reason: impl Into<String>,
    ) -> Call<'static, W, Recording<Review>> {
        let workflow = W::GRAPH.name;
        let call =
            Call::writing(self, Recording::<Review>::default(), move |mut session, options| {
                Box::pin(Watch::review(workflow, id.uuid()).over(async move {
                    let (note, review) = options.accounted_for(workflow)?;
                    let arrival = match &resolution {
                        Resolution::Apply(event) => Some(Arrival::new(event, note.clone())),
                        Resolution::Dismiss => None,
                    };
                    let arrival = arrival.transpose().map_err(Error::unstorable(workflow))?;
                    let resolved =
                        session.decide((workflow, id.uuid()), None, |snapshot, recalled| {
                            snapshot.hold.as_ref().ok_or(Undecided::NotHeld)?;
                            review.check(snapshot)?;
                            let decision = Decision::<W>::open(snapshot, recalled)?;
                            Ok(decision.release(note.clone(), arrival.as_slice())?.finish())
                        });
                    let (instance, written) = resolved.await?;
                    Ok(written.rebase(instance))
                }))
            });
        call.actor(actor).reason(reason)
    }
}

impl<T> Call<'_, T, Recording<Review>> {
    /// Fails with [`Error::Conflict`] unless the instance still has this version.
    pub fn version(mut self, version: u64) -> Self {
        self.options.more.version = Some(version);
        self
    }

    /// Fails with [`Error::Conflict`] unless the instance's hold is the one with this
    /// [sequence number](crate::Hold::sequence), so that nobody dismisses a hold they have not seen.
    pub fn hold(mut self, sequence: u64) -> Self {
        self.options.more.hold = Some(sequence);
        self
    }
}

impl Recording<Review> {
    fn accounted_for(self, workflow: &'static str) -> Result<(Note, Review), Error> {
        let (note, review) = self.checked(workflow)?;
        for (path, text) in [("actor", &note.actor), ("reason", &note.reason)] {
            if text.as_deref().unwrap_or_default().trim().is_empty() {
                let cause = Unstorable::new(path, "it is blank, and a review must say who and why");
                return Err(Error::Unstorable { workflow, cause });
            }
        }
        Ok((note, review))
    }
}

impl Review {
    fn check(&self, snapshot: &Snapshot) -> Result<(), Undecided> {
        let hold = snapshot.hold.as_ref().map(|hold| hold.sequence);
        let same_version = self.version.is_none_or(|version| version == snapshot.row.version);
        let same_hold = self.hold.is_none() || self.hold == hold;
        (same_version && same_hold).then_some(()).ok_or(Undecided::Moved)
    }
}
