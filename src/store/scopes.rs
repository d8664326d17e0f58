//! Confining a read to some scopes.

use std::collections::BTreeSet;
use std::fmt::Display;

use super::Error;
use super::query::Query;
use crate::decision::Note;
use crate::machine::graph::Graph;
use crate::machine::limits;

/// The scopes that a read sees. The default sees every instance, and an empty set sees none.
#[derive(Debug, Clone, Default)]
pub(super) struct Scopes(Option<BTreeSet<String>>);

impl Scopes {
    pub fn only(scopes: impl IntoIterator<Item = impl Display>) -> Self {
        Self(Some(scopes.into_iter().map(|scope| scope.to_string()).collect()))
    }

    pub fn is_confined(&self) -> bool {
        self.0.is_some()
    }

    pub fn check(&self, graph: &Graph) -> Result<(), Error> {
        (self.0.iter().flatten())
            .try_for_each(|scope| Note::check_text("scope", scope, limits::NAME_BYTES))
            .map_err(Error::unstorable(graph.name))
    }

    /// Each scope by itself, for a read that needs an index's order. `None` stands for all.
    pub fn each(&self) -> Vec<Option<&str>> {
        match &self.0 {
            None => vec![None],
            Some(scopes) => scopes.iter().map(|scope| Some(&**scope)).collect(),
        }
    }

    /// Adds the condition that an expression, given with its `AND`, is one of the scopes.
    pub fn confine<'a>(&self, query: Query<'a>, expression: &'static str) -> Query<'a> {
        let Some(scopes) = &self.0 else { return query };
        let mut scopes = scopes.iter().cloned();
        let Some(first) = scopes.next() else { return query.sql(" AND 1 = 0") };
        let query = query.sql(expression).bind(" IN (", first);
        scopes.fold(query, |query, scope| query.bind(", ", scope)).sql(")")
    }
}
