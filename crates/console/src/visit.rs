//! One admitted request, and the site that it is for.

use std::sync::Arc;

use axum::Extension;
use futures_util::future::BoxFuture;
use maud::Markup;
use statewise::graph::Graph;
use statewise::{Id, Status, Store, Workflow};

use crate::Access;
use crate::links::Links;
use crate::problem::Problem;
use crate::tally::Tallies;

/// How a handler gets its visit.
pub type Admitted = Extension<Arc<Visit>>;

pub struct Visit {
    pub site: Arc<Site>,
    pub access: Access,
    pub links: Links,
}

pub struct Site {
    pub store: Store,
    pub workflows: Vec<Mounted>,
    pub tallies: Tallies,
}

/// A workflow without its type, for the pages that span all workflows.
pub struct Mounted {
    pub graph: &'static Graph,
    /// Its part of the overview.
    pub summary: fn(&Visit) -> Pending<'_, Summary>,
    /// Its instances that have some text as their id or as a reference.
    pub search: for<'a> fn(&'a Visit, &'a str) -> Pending<'a, Vec<Match>>,
}

/// A workflow on the overview.
pub struct Summary {
    pub totals: Markup,
    pub diagram: Markup,
}

/// An instance that a search has found.
pub struct Match {
    pub link: String,
    pub row: Markup,
}

type Pending<'a, T> = BoxFuture<'a, Result<T, Problem>>;

impl Visit {
    pub fn store(&self) -> &Store {
        &self.site.store
    }

    /// The workflows in which the visitor may see something.
    pub fn workflows(&self) -> impl Iterator<Item = &Mounted> {
        self.site.workflows.iter().filter(|it| self.access.looks.reach(it.graph))
    }

    pub fn may_list(&self, graph: &Graph) -> Result<(), Problem> {
        self.access.looks.reach(graph).then_some(()).ok_or(Problem::NotFound)
    }

    pub fn may_act_on<W: Workflow>(&self, status: &Status<W>) -> bool {
        self.access.acts.contains(status.scope.as_deref())
    }

    /// The only way from an id to an instance. One in another scope is one that does not exist.
    pub async fn status<W: Workflow>(&self, id: Id<W>) -> Result<Option<Status<W>>, Problem> {
        match self.store().status(id).await {
            Ok(status) => Ok(self.access.looks.contains(status.scope.as_deref()).then_some(status)),
            Err(statewise::Error::NotFound { .. }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}
