//! What is logged and counted for one run of a handler or a reconciler.

use std::time::Instant;

use uuid::Uuid;

use super::Failure;
use super::failure::Kind;
use crate::machine::graph::Graph;
use crate::machine::{Tagged, Workflow};
use crate::store::{Letter, Store, spans};
use crate::telemetry::TARGET;
use crate::telemetry::meters::{RECONCILER, RESULTS};

/// A run that has started.
pub(crate) struct Run<'a> {
    graph: &'static Graph,
    id: Uuid,
    state: &'a str,
    /// The index of the message. A reconciler has none.
    message: Option<usize>,
    started: Instant,
}

impl<'a> Run<'a> {
    pub fn of_handler<W: Workflow>(letter: &'a Letter<W>, message: &W::Message) -> Self {
        let run = Self::of_reconciler(W::GRAPH, letter.instance.uuid(), &letter.state);
        Self { message: Some(message.index()), ..run }
    }

    pub fn of_reconciler(graph: &'static Graph, id: Uuid, state: &'a str) -> Self {
        Self { graph, id, state, message: None, started: Instant::now() }
    }

    /// Reports an answer, or the lack of one, and passes it on.
    ///
    /// The text of a failure is the application's and may quote a payload. The timeline has it.
    pub fn end<T>(
        self,
        store: &Store,
        answer: Option<Result<T, Failure>>,
    ) -> Option<Result<T, Failure>> {
        let Self { graph, id, state, message, started } = self;
        let index = match &answer {
            Some(Ok(_)) => 0,
            Some(Err(Failure { kind: Kind::Transient | Kind::After(_), .. })) => 1,
            Some(Err(Failure { kind: Kind::Permanent, .. })) => 2,
            None => 3,
        };
        let (workflow, result) = (graph.name, RESULTS[index]);
        let handler = message.map_or(RECONCILER, |message| graph.messages[message].variant.name);
        spans::current()
            .record("result", result)
            .record("otel.status_code", (index > 0).then_some("error"));
        tracing::info!(target: TARGET, workflow, instance = %id, state, handler, result, "ran");
        if let Some(handles) = store.shared.meters.of(graph) {
            let attempts = message.map_or(&handles.reconciler, |it| &handles.messages[it].attempts);
            attempts.results[index].increment(1);
            attempts.duration.record(started.elapsed());
        }
        answer
    }
}
