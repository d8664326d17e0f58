//! Lists of instances.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::marker::PhantomData;
use std::time::Duration;

use jiff::Timestamp;
use uuid::Uuid;

use super::page::Reader;
use super::query::Query;
use super::scopes::Scopes;
use super::{Call, Cursor, Error, Page, Pager, Paging, Status, Store};
use crate::decision::{Note, Snapshot};
use crate::machine::graph::Graph;
use crate::machine::{Instance, Workflow, limits};

/// The filters of [`Store::list`]. An instance must pass all of them.
#[derive(Debug)]
pub struct Listing<I> {
    filters: Filters,
    instance: PhantomData<fn() -> I>,
}

#[derive(Debug, Clone, Default)]
struct Filters {
    states: Vec<String>,
    stored_as: Vec<String>,
    unfinished: bool,
    scopes: Scopes,
    unchanged_for: Option<Duration>,
    overdue: bool,
    held: bool,
}

impl Store {
    /// Lists the instances of a type: `Order<Submitted>` for one state, `AnyOrder` for all.
    ///
    /// Await the call for one page, or make it a [`stream`](Call::stream). The list is oldest
    /// first: by hold if [`held`](Call::held), else by deadline if [`overdue`](Call::overdue), else
    /// by time in the state if it names states, else by id. A row that does not load is an item
    /// like any other, with the reason in its [`Status`].
    ///
    /// # Errors
    ///
    /// [`Error::UnknownState`] if a filter names one.
    ///
    /// # Examples
    ///
    /// ```
    /// use statewise::order::{Created, Order};
    ///
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// # let store = statewise::Store::connect("sqlite::memory:").await?;
    /// # store.migrate().await?;
    /// # let data = statewise::order::Data::new("A-1", "customer-7", "EUR", [("MUG", 2, 1250)])?;
    /// let id = store.save(Order::new(data)).await?.id();
    /// let page = store.list::<Order<Created>>().limit(50).await?;
    /// assert_eq!((page.items[0].id, page.next), (id, None));
    /// # Ok(()) }
    /// ```
    pub fn list<I: Instance>(&self) -> Call<'static, Page<Status<I>>, Paging<Listing<I>>> {
        Call::paging(self, Listing { filters: Filters::default(), instance: PhantomData })
    }
}

impl<I: Instance> Call<'_, Page<Status<I>>, Paging<Listing<I>>> {
    /// Only those in this state, or in any that another call of this names. Case is ignored.
    pub fn state(mut self, name: impl Into<String>) -> Self {
        self.options.filter.filters.states.push(name.into());
        self
    }

    /// Like [`state`](Self::state), but letter for letter and for a name that the declaration may
    /// lack, such as [`Counts::states`](super::Counts::states) can have.
    pub fn stored_as(mut self, name: impl Into<String>) -> Self {
        self.options.filter.filters.stored_as.push(name.into());
        self
    }

    /// Only those that are not in a terminal state.
    pub fn unfinished(mut self) -> Self {
        self.options.filter.filters.unfinished = true;
        self
    }

    /// Only those whose `#[scope]` field has this value.
    pub fn in_scope(self, scope: impl Display) -> Self {
        self.in_scopes([scope])
    }

    /// Only those in any of these scopes, and so none if there are none.
    pub fn in_scopes(mut self, scopes: impl IntoIterator<Item = impl Display>) -> Self {
        self.options.filter.filters.scopes = Scopes::only(scopes);
        self
    }

    /// Only those whose latest transition is at least this long ago.
    pub fn unchanged_for(mut self, duration: Duration) -> Self {
        self.options.filter.filters.unchanged_for = Some(duration);
        self
    }

    /// Only those past their state's deadline.
    pub fn overdue(mut self) -> Self {
        self.options.filter.filters.overdue = true;
        self
    }

    /// Only those stopped for review.
    pub fn held(mut self) -> Self {
        self.options.filter.filters.held = true;
        self
    }
}

impl<I: Instance> Pager for Listing<I> {
    type Item = Status<I>;

    async fn page<'s>(
        Reader(session): Reader<'s, '_>,
        paging: &'s Paging<Self>,
    ) -> Result<Page<Status<I>>, Error> {
        let (graph, filters) = (I::Workflow::GRAPH, &paging.filter.filters);
        filters.scopes.check(graph)?;
        let start = paging.start(session.now().await?);
        // Each state of each scope is a range of one index. The ranges are merged before any row is read.
        let mut places = Vec::new();
        let states = filters.stored_names(graph, I::STATE)?;
        for scope in filters.scopes.each() {
            for &state in &states {
                let query =
                    filters.query(graph, scope, state, start).bind(" LIMIT ", paging.limit + 1);
                places
                    .extend(query.fetch(session, |it| Ok((it.optional()?, it.required()?))).await?);
            }
        }
        places.sort_unstable();
        let position = |&(time, id): &(Option<Timestamp>, Uuid)| (time.unwrap_or(start.until), id);
        let next = paging.cut(&mut places, start, position);
        let ids: Vec<_> = places.into_iter().map(|(_, id)| id).collect();
        let snapshots = session.read_many(graph.name, &ids).await?.into_iter().flatten();
        let still_listed = |snapshot: &Snapshot| {
            states.iter().any(|state| state.is_none_or(|state| state == snapshot.row.state))
                && (!filters.held || snapshot.hold.is_some())
                && (!filters.overdue || snapshot.is_overdue())
                && filters.cutoff(start).is_none_or(|cutoff| snapshot.updated_at <= cutoff)
        };
        Ok(Page { items: snapshots.filter(still_listed).map(Status::from).collect(), next })
    }
}

impl Filters {
    /// The names under which the wanted states may be stored. `None` stands for every name.
    fn stored_names(
        &self,
        graph: &Graph,
        typed: Option<usize>,
    ) -> Result<Vec<Option<&str>>, Error> {
        let any_state = self.states.is_empty() && self.stored_as.is_empty();
        if any_state && !self.unfinished && typed.is_none() {
            return Ok(vec![None]);
        }
        let variants = || graph.states.iter().map(|state| &state.variant);
        if let Some(name) = self.states.iter().find(|it| !variants().any(|v| v.answers_to(it))) {
            let known = variants().map(|variant| variant.name).collect();
            return Err(Error::UnknownState { workflow: graph.name, name: name.clone(), known });
        }
        let mut names = BTreeSet::new();
        for variant in variants() {
            if any_state || self.states.iter().any(|it| variant.answers_to(it)) {
                names.extend(variant.names().map(|name| -> &str { name }));
            }
        }
        for name in &self.stored_as {
            Note::check_text("state", name, limits::NAME_BYTES)
                .map_err(Error::unstorable(graph.name))?;
            names.insert(name);
        }
        names.retain(|name| {
            let index = graph.state_index(name);
            let finished = index.is_some_and(|index| graph.states[index].terminal);
            (typed.is_none() || typed == index) && !(self.unfinished && finished)
        });
        Ok(names.into_iter().map(Some).collect())
    }

    /// Selects the time by which the list is ordered, if any, and the id.
    fn query<'a>(
        &self,
        graph: &Graph,
        scope: Option<&'a str>,
        state: Option<&'a str>,
        start: Cursor,
    ) -> Query<'a> {
        let order = [
            (self.held, "held_at"),
            (self.overdue, "deadline_at"),
            (state.is_some(), "entered_at"),
        ];
        let order = order.into_iter().find_map(|(applies, column)| applies.then_some(column));
        let query = (Query::default().sql("SELECT ").sql(order.unwrap_or("NULL")))
            .bind(", id FROM statewise_instances WHERE workflow = ", graph.name)
            .bind_some(" AND state <> '' AND state = ", state)
            .bind_some(" AND deadline_at <= ", self.overdue.then_some(start.until))
            .bind_some(" AND updated_at <= ", self.cutoff(start));
        let Some(order) = order else {
            // The `||` keeps the planner on the primary key, which is already in this order.
            let query = query
                .bind_some(" AND scope || '' = ", scope)
                .bind(" AND created_at <= ", start.until);
            let after = (start.time != Timestamp::MIN).then_some(start.id);
            return query.bind_some(" AND id > ", after).sql(" ORDER BY id");
        };
        // No instance entered its state after its latest transition.
        let until = self.cutoff(start).filter(|_| order == "entered_at").unwrap_or(start.until);
        (query.bind_some(" AND scope = ", scope))
            .sql(" AND ")
            .sql(order)
            .bind(" <= ", until)
            .sql(" AND (")
            .sql(order)
            .bind(", id) > (", start.time)
            .bind(", ", start.id)
            .sql(") ORDER BY ")
            .sql(order)
            .sql(", id")
    }

    fn cutoff(&self, start: Cursor) -> Option<Timestamp> {
        self.unchanged_for.map(|it| start.until.checked_sub(it).unwrap_or(Timestamp::MIN))
    }
}

impl<I> Clone for Listing<I> {
    fn clone(&self) -> Self {
        Self { filters: self.filters.clone(), instance: PhantomData }
    }
}
