//! The spans around whatever may cause a transition. The write fills in what happened.

use futures_util::TryFutureExt;
use tracing::field::{Empty, display};
use tracing::{Instrument, Span};
use uuid::Uuid;

use super::{Address, Error, Letter};
use crate::decision::{Change, EntryKind, NewEntry};
use crate::machine::{Instance, Workflow};
use crate::telemetry::{TARGET, TraceContext};

/// The span of a piece of work that has yet to start.
pub(crate) struct Watch {
    span: Span,
    workflow: &'static str,
    id: Option<Uuid>,
    /// For a delivery that fails, where no entry names it.
    event: Option<&'static str>,
}

/// What an event found, and what became of it.
#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub event: Option<&'a str>,
    pub from: Option<&'a str>,
    pub to: Option<&'a str>,
    pub outcome: EntryKind,
}

/// A span's name must be a literal, so this cannot be a function.
macro_rules! watch {
    ($name:literal, $workflow:expr, $id:expr $(, $($fields:tt)+)?) => {{
        let (workflow, id): (_, Option<Uuid>) = ($workflow, $id);
        let span = tracing::info_span!(
            target: TARGET, $name, workflow, instance = id.map(display), event = Empty,
            from = Empty, to = Empty, outcome = Empty, error = Empty, otel.status_code = Empty,
            $($($fields)+)?
        );
        Watch { span, workflow, id, event: None }
    }};
}

impl Watch {
    pub fn save<I: Instance>(instance: &I) -> Self {
        watch!("save", I::Workflow::GRAPH.name, Some(instance.id().uuid()))
    }

    /// A reference may be personal data, so the span waits for the [id](Self::found).
    pub fn deliver<W: Workflow>(address: &Address<W>, event: &'static str) -> Self {
        let id = match address {
            Address::Id(id) => Some(id.uuid()),
            Address::Reference(_) => None,
        };
        Self { event: Some(event), ..watch!("deliver", W::GRAPH.name, id) }
    }

    /// An operator holds an instance, or resolves its hold.
    pub fn review(workflow: &'static str, id: Uuid) -> Self {
        watch!("review", workflow, Some(id))
    }

    /// The worker fires a deadline, runs deferred events or asks a reconciler.
    pub fn attend(workflow: &'static str, id: Uuid) -> Self {
        watch!("attend", workflow, Some(id), result = Empty)
    }

    /// The worker runs a handler and records its answer, in the trace that emitted the message.
    pub fn handle<W: Workflow>(letter: &Letter<W>) -> Self {
        let watch = watch!(
            "handle", W::GRAPH.name, Some(letter.instance.uuid()), message_name = letter.name,
            message_id = %letter.id, state = letter.state, attempt = letter.attempts, result = Empty
        );
        if let Some(context) = letter.trace.as_deref().and_then(TraceContext::from_stored) {
            context.adopt(&watch.span);
        }
        watch
    }

    /// Names the instance of the current delivery, once a reference has led to it.
    pub fn found(id: Uuid) {
        current().record("instance", display(id));
    }

    /// Runs the work in the span, and reports its error.
    pub fn over<T>(
        self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> impl Future<Output = Result<T, Error>> {
        let Self { span, workflow, id, event } = self;
        let report = move |error: &Error| {
            let (error, outcome, instance) = (name(error), "error", id.map(display));
            current()
                .record("event", event)
                .record("outcome", outcome)
                .record("error", error)
                .record("otel.status_code", "error");
            tracing::info!(target: TARGET, workflow, instance, event, outcome, error, "failed");
        };
        work.inspect_err(report).instrument(span)
    }
}

impl<'a> Step<'a> {
    /// A whole change as one step, leaving out the deferred events that it settled on the way.
    pub fn summary(change: &'a Change) -> Option<Self> {
        let own = || change.entries.iter().filter(|entry| entry.deferred_by.is_none());
        let mut events = own().filter(|entry| entry.event.is_some());
        let first = Self::from(events.next().or_else(|| own().next())?);
        Some(events.next_back().map_or(first, |last| Self { from: first.from, ..last.into() }))
    }

    pub fn record(&self) {
        use EntryKind::{Adopted, Discarded, Retried, Upgraded};

        let Self { event, from, to, outcome } = *self;
        // These calls have no span, so ours would be that of a handler which made the call.
        if matches!(outcome, Adopted | Upgraded | Retried | Discarded) {
            return;
        }
        let span = current();
        tracing::record_all!(span, event = event, from = from, to = to, outcome = outcome.as_str());
    }
}

impl<'a> From<&'a NewEntry> for Step<'a> {
    fn from(entry: &'a NewEntry) -> Self {
        let (event, to) = (entry.event.as_deref(), entry.after.as_ref().map(|(_, state)| &**state));
        Self { event, from: entry.from.as_deref().or(event.and(to)), to, outcome: entry.kind }
    }
}

/// The current span if it is ours. Where ours is filtered out, it would be the application's.
pub(crate) fn current() -> Span {
    let span = Span::current();
    if span.metadata().is_some_and(|it| it.target() == TARGET) { span } else { Span::none() }
}

/// The text of an error may quote a payload, a key or a reference.
pub(crate) fn name(error: &Error) -> &'static str {
    match error {
        Error::NotFound { .. } => "not_found",
        Error::Ambiguous { .. } => "ambiguous",
        Error::WrongState { .. } => "wrong_state",
        Error::Conflict { .. } => "conflict",
        Error::Held { .. } => "held",
        Error::NotHeld { .. } => "not_held",
        Error::Refused { .. } => "refused",
        Error::Detached { .. } => "detached",
        Error::KeyReused { .. } => "key_reused",
        Error::ReferenceTaken { .. } => "reference_taken",
        Error::TooManyDeferred { .. } => "too_many_deferred",
        Error::Unstorable { .. } => "unstorable",
        Error::Unloadable(_) => "unloadable",
        Error::NeedsNewerCode(_) => "needs_newer_code",
        Error::RestartTransaction(_) => "restart_transaction",
        Error::Timeout { .. } => "timeout",
        Error::OutcomeUnknown { .. } => "outcome_unknown",
        Error::Unavailable(_) => "unavailable",
        Error::Database(_) => "database",
        Error::UnknownState { .. } => "unknown_state",
        Error::NotMigrated => "not_migrated",
        Error::NewerSchema { .. } => "newer_schema",
        Error::UnsupportedUrl => "unsupported_url",
        Error::WrongDatabase => "wrong_database",
    }
}
