//! Loading instances, by id or by reference.

use std::fmt;

use uuid::Uuid;

use super::backend::Lookup;
use super::request::Request;
use super::{Call, Error, Session, Store};
use crate::decision::{Note, Snapshot};
use crate::machine::{Id, Instance, Reference, Workflow, limits};

/// What finds an instance: its [`Id`] or a [`Reference`]. Both convert into this.
#[non_exhaustive]
pub enum Address<W> {
    /// Our id.
    Id(Id<W>),
    /// A business or provider identifier.
    Reference(Reference<W>),
}

impl Store {
    /// Loads an instance as the state asked for.
    ///
    /// # Errors
    ///
    /// [`Error::WrongState`] if it is in another, and those of [`load_any`](Self::load_any).
    ///
    /// # Examples
    ///
    /// ```
    /// use statewise::Error;
    /// use statewise::order::{Created, Order, Submitted};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = statewise::Store::connect("sqlite::memory:").await?;
    /// # store.migrate().await?;
    /// # let data = statewise::order::Data::new("A-1", "customer-7", "EUR", [("MUG", 2, 1250)])?;
    /// let id = store.save(Order::new(data)).await?.id();
    /// let order: Order<Created> = store.load(id).await?;
    /// assert_eq!(order.data().number, "A-1");
    /// let other = store.load::<Order<Submitted>>(id).await;
    /// assert!(matches!(other, Err(Error::WrongState { actual: "Created", .. })));
    /// # Ok(()) }
    /// ```
    pub fn load<I: Instance>(&self, id: Id<I::Workflow>) -> Call<'static, I> {
        Call::reading(self, (), move |mut session, ()| {
            Box::pin(async move { open(&session.snapshot(id).await?) })
        })
    }

    /// Loads an instance in whichever state it is.
    ///
    /// # Errors
    ///
    /// [`Error::NotFound`], or [`Error::Unloadable`] or [`Error::NeedsNewerCode`] if the row does
    /// not pass the checks of [`Instance::from_row`].
    ///
    /// # Examples
    ///
    /// ```
    /// use statewise::order::{AnyOrder, Order};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = statewise::Store::connect("sqlite::memory:").await?;
    /// # store.migrate().await?;
    /// # let data = statewise::order::Data::new("A-1", "customer-7", "EUR", [("MUG", 2, 1250)])?;
    /// let id = store.save(Order::new(data)).await?.id();
    /// if let AnyOrder::Created(order) = store.load_any(id).await? {
    ///     store.save(order.submit()).await?;
    /// }
    /// assert_eq!(store.load_any(id).await?.state_name(), "Submitting");
    /// # Ok(()) }
    /// ```
    pub fn load_any<W: Workflow>(&self, id: Id<W>) -> Call<'static, W> {
        self.load(id)
    }

    /// Loads many instances in few statements, with a result for each id, in their order.
    ///
    /// # Errors
    ///
    /// The call as a whole fails only if the database does.
    pub fn load_many<W: Workflow>(
        &self,
        ids: impl IntoIterator<Item = Id<W>>,
    ) -> Call<'static, Vec<Result<W, Error>>> {
        let ids: Vec<Uuid> = ids.into_iter().map(Id::uuid).collect();
        Call::reading(self, (), |mut session, ()| {
            Box::pin(async move {
                let snapshots = session.read_many(W::GRAPH.name, &ids).await?;
                let load = |(id, snapshot): (_, Option<_>)| {
                    open(&snapshot.ok_or_else(|| Error::not_found(W::GRAPH.name, id))?)
                };
                Ok(ids.into_iter().zip(snapshots).map(load).collect())
            })
        })
    }

    /// Loads the instance that has a reference, or had it in a state since left.
    ///
    /// # Errors
    ///
    /// [`Error::Ambiguous`] if instances in several scopes have it, and those of
    /// [`load_any`](Self::load_any).
    ///
    /// # Examples
    ///
    /// ```
    /// use statewise::order::{self, Order};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = statewise::Store::connect("sqlite::memory:").await?;
    /// # store.migrate().await?;
    /// # let data = statewise::order::Data::new("A-1", "customer-7", "EUR", [("MUG", 2, 1250)])?;
    /// let id = store.save(Order::new(data)).await?.id();
    /// assert_eq!(store.find(order::by_number("A-1")).await?.id(), id);
    /// # Ok(()) }
    /// ```
    pub fn find<W: Workflow>(&self, reference: Reference<W>) -> Call<'static, W> {
        Call::reading(self, (), |mut session, ()| {
            Box::pin(async move {
                let id = session.resolve(reference.into()).await?;
                open(&session.snapshot(id).await?)
            })
        })
    }

    /// The ids of all instances that have a reference, oldest first if the ids are generated ones.
    ///
    /// There can be several if the reference names no scope or no field.
    pub fn search<W: Workflow>(&self, reference: Reference<W>) -> Call<'static, Vec<Id<W>>> {
        Call::reading(self, (), |mut session, ()| {
            Box::pin(async move { session.search(&reference).await })
        })
    }
}

impl Session<'_> {
    pub async fn snapshot<W: Workflow>(&mut self, id: Id<W>) -> Result<Snapshot, Error> {
        let snapshot = self.read(W::GRAPH.name, id.uuid(), None).await?;
        snapshot.ok_or_else(|| Error::not_found(W::GRAPH.name, id.uuid()))
    }

    pub async fn resolve<W: Workflow>(&mut self, address: Address<W>) -> Result<Id<W>, Error> {
        let reference = match address {
            Address::Id(id) => return Ok(id),
            Address::Reference(reference) => reference,
        };
        let workflow = W::GRAPH.name;
        match self.search(&reference).await?[..] {
            [id] => Ok(id),
            [] => Err(Error::NotFound { workflow, address: reference.to_string() }),
            _ => Err(Error::Ambiguous { workflow, address: reference.to_string() }),
        }
    }

    async fn search<W: Workflow>(&mut self, reference: &Reference<W>) -> Result<Vec<Id<W>>, Error> {
        let Reference { field, value, scope, .. } = reference.clone();
        Note::check_text(field.unwrap_or("reference"), &value, limits::NAME_BYTES)
            .and(Note::check_text("scope", scope.as_deref().unwrap_or(""), limits::NAME_BYTES))
            .map_err(Error::unstorable(W::GRAPH.name))?;
        let (workflow, value) = (W::GRAPH.name, Some(value));
        let lookup = Lookup { workflow, field, value, scope, ..Lookup::default() };
        let rows = self.request(&Request::Find([lookup].into())).await?;
        let ids = rows.into_iter().map(|(_, mut record)| record.required::<Uuid>().map(Id::from));
        let mut ids = ids.collect::<Result<Vec<_>, _>>()?;
        ids.sort_unstable();
        ids.dedup();
        Ok(ids)
    }
}

fn open<I: Instance>(snapshot: &Snapshot) -> Result<I, Error> {
    let graph = I::Workflow::GRAPH;
    I::from_any(snapshot.open()?).map_err(|any| Error::WrongState {
        workflow: graph.name,
        id: snapshot.row.id,
        expected: I::STATE.map_or("", |index| graph.states[index].variant.name),
        actual: any.view().1.name(),
    })
}

impl<W> From<Id<W>> for Address<W> {
    fn from(id: Id<W>) -> Self {
        Self::Id(id)
    }
}

impl<W> From<Reference<W>> for Address<W> {
    fn from(reference: Reference<W>) -> Self {
        Self::Reference(reference)
    }
}

impl<W> Clone for Address<W> {
    fn clone(&self) -> Self {
        match self {
            Self::Id(id) => Self::Id(*id),
            Self::Reference(reference) => Self::Reference(reference.clone()),
        }
    }
}

impl<W> fmt::Display for Address<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => id.fmt(f),
            Self::Reference(reference) => reference.fmt(f),
        }
    }
}

impl<W> fmt::Debug for Address<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
