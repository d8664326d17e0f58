//! How many instances are where.

use std::fmt::Display;

use super::query::Query;
use super::scopes::Scopes;
use super::{Call, Store};
use crate::machine::Workflow;

/// How many instances of a workflow are in each state, and how many need attention.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Every declared state in its order, then any stored name that the declaration lacks.
    pub states: Vec<(String, u64)>,
    /// How many are past their state's deadline.
    pub overdue: u64,
    /// How many are stopped for review.
    pub held: u64,
    /// How many messages have run out of attempts.
    pub dead_letters: u64,
}

/// The options of [`Store::counts`].
#[derive(Debug, Default)]
pub struct Counting {
    scopes: Scopes,
}

impl Store {
    /// Counts the instances of a workflow. It reads an index entry for each.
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
    /// store.save(Order::new(data).submit()).await?;
    /// let counts = store.counts::<AnyOrder>().await?;
    /// assert_eq!((counts.of("Created"), counts.of("Submitting")), (0, 1));
    /// # Ok(()) }
    /// ```
    pub fn counts<W: Workflow>(&self) -> Call<'static, Counts, Counting> {
        Call::reading(self, Counting::default(), |mut session, Counting { scopes }| {
            Box::pin(async move {
                let graph = W::GRAPH;
                scopes.check(graph)?;
                let now = session.now().await?;
                let instances = |query: Query<'static>| {
                    let all = query.bind(" FROM statewise_instances WHERE workflow = ", graph.name);
                    scopes.confine(all, " AND scope")
                };
                let by_state = instances(Query::default().sql("SELECT state, count(*)"))
                    .sql(if scopes.is_confined() { "" } else { " AND state <> ''" })
                    .sql(" GROUP BY state ORDER BY state");
                let stored =
                    by_state.fetch(&mut session, |it| Ok((it.required()?, it.required()?)));
                let mut counts = Counts::by_state::<W>(stored.await?);

                let overdue = instances(Query::default().sql("SELECT (SELECT count(*)"))
                    .bind(" AND deadline_at <= ", now);
                let held =
                    instances(overdue.sql("), (SELECT count(*)")).sql(" AND held_at IS NOT NULL");
                let letters = held.bind(
                    "), (SELECT count(*) FROM statewise_outbox o WHERE workflow = ",
                    graph.name,
                );
                let all =
                    scopes.confine(letters, super::letters::SCOPE).sql(" AND dead_at IS NOT NULL)");
                let totals = all
                    .fetch(&mut session, |it| Ok((it.required()?, it.required()?, it.required()?)));
                (counts.overdue, counts.held, counts.dead_letters) =
                    totals.await?.pop().unwrap_or_default();
                Ok(counts)
            })
        })
    }
}

impl Call<'_, Counts, Counting> {
    /// Counts only the instances whose `#[scope]` field has this value.
    pub fn in_scope(self, scope: impl Display) -> Self {
        self.in_scopes([scope])
    }

    /// Counts only the instances in any of these scopes, and so none if there are none.
    pub fn in_scopes(mut self, scopes: impl IntoIterator<Item = impl Display>) -> Self {
        self.options.scopes = Scopes::only(scopes);
        self
    }
}

impl Counts {
    /// How many are in the state with this name.
    #[must_use]
    pub fn of(&self, state: &str) -> u64 {
        self.states.iter().find(|(name, _)| name == state).map_or(0, |(_, count)| *count)
    }

    /// How many there are in all.
    #[must_use]
    pub fn total(&self) -> u64 {
        self.states.iter().map(|(_, count)| count).sum()
    }

    /// Rows under a state's former name count as that state.
    fn by_state<W: Workflow>(stored: Vec<(String, u64)>) -> Self {
        let declared = W::GRAPH.states.iter().map(|state| (state.variant.name.to_owned(), 0));
        let mut states: Vec<_> = declared.collect();
        for (name, count) in stored {
            match W::GRAPH.state_index(&name) {
                Some(index) => states[index].1 += count,
                None => states.push((name, count)),
            }
        }
        Self { states, overdue: 0, held: 0, dead_letters: 0 }
    }
}
