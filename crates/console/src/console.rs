//! Building the router.

use std::fmt;
use std::sync::Arc;

use axum::Router;
use axum::http::request::Parts;
use axum::middleware::{from_fn_with_state, map_response};
use axum::response::IntoResponse;
use axum::routing::get;
use futures_util::{FutureExt, TryFutureExt};
use statewise::{Store, Workflow};
use tower_http::csrf::CsrfLayer;

use crate::gate::{self, Authorize, Gate};
use crate::pages::{dead_letters, instance, list, overview, search};
use crate::tally::Tallies;
use crate::visit::{Mounted, Site};
use crate::{Access, assets};

/// The console, before it becomes a router.
#[must_use = "a console does nothing until its router is served"]
pub struct Console {
    site: Site,
    authorize: Authorize,
    public_path: Option<String>,
    routes: Router,
}

impl Console {
    /// A console on a store. It shows nothing until it is given a [`workflow`](Self::workflow).
    ///
    /// `authorize` is asked about every request for a page or an action. It gets the head of the
    /// request, with the extensions that the application's middleware has added. Its error is
    /// sent as it is, so it can be a redirect to the application's sign-in page.
    pub fn new<F, E>(store: &Store, authorize: impl Fn(Parts) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<Access, E>> + Send + 'static,
        E: IntoResponse + 'static,
    {
        Self {
            site: Site { store: store.clone(), workflows: Vec::new(), tallies: Tallies::default() },
            authorize: Box::new(move |head| authorize(head).map_err(E::into_response).boxed()),
            public_path: None,
            routes: Router::new()
                .route("/", get(overview::show))
                .route("/search", get(search::show)),
        }
    }

    /// Adds a workflow, as in `.workflow::<AnyOrder>()`. Of several with one name, the first stays.
    pub fn workflow<W: Workflow>(mut self) -> Self {
        let graph = W::GRAPH;
        if self.site.workflows.iter().any(|it| it.graph.name == graph.name) {
            return self;
        }
        let routes = Router::new()
            .route("/", get(list::show::<W>))
            .route("/dead-letters", get(dead_letters::show::<W>).post(dead_letters::act::<W>))
            .route("/{statewise_instance}", get(instance::show::<W>).post(instance::act::<W>));
        self.routes = self.routes.nest(&format!("/workflows/{}", graph.name), routes);
        self.site.workflows.push(Mounted {
            graph,
            summary: |visit| overview::summary::<W>(visit).boxed(),
            search: |visit, text| search::matches::<W>(visit, text).boxed(),
        });
        self
    }

    /// Says under which path browsers reach the console, if a proxy rewrites paths on the way.
    ///
    /// Otherwise the console sees for itself where it is mounted.
    pub fn public_path(mut self, path: &str) -> Self {
        self.public_path = Some(path.trim_end_matches('/').to_owned());
        self
    }

    /// The router, to serve as it is, or to nest or merge into the application's.
    pub fn into_router(self) -> Router {
        let Self { site, authorize, public_path, routes } = self;
        let gate = Arc::new(Gate { site: Arc::new(site), authorize, public_path });
        // Route layers leave alone what the application's own router does with other paths.
        routes
            .route_layer(from_fn_with_state(gate, gate::admit))
            .merge(assets::routes())
            .route_layer(CsrfLayer::new().with_rejection_response(gate::forged))
            .route_layer(map_response(gate::harden))
    }
}

impl fmt::Debug for Console {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let workflows: Vec<_> = self.site.workflows.iter().map(|it| it.graph.name).collect();
        f.debug_struct("Console").field("workflows", &workflows).finish_non_exhaustive()
    }
}
