//! The W3C trace context, which carries a trace through the outbox and across a broker.

use tracing::Span;

use crate::decision::Change;

/// The W3C recommendation lets a longer `tracestate` be dropped.
const STATE_BYTES: usize = 512;

/// A place in a distributed trace: the headers `traceparent` and `tracestate`.
///
/// The store and the worker pass it on by themselves. It is public for code that carries events
/// and messages over some transport. Without the feature `opentelemetry` there is never a
/// [current](Self::current) one, and [`adopt`](Self::adopt) does nothing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TraceContext {
    trace: u128,
    span: u64,
    flags: u8,
    state: String,
}

impl TraceContext {
    /// The context of the current `tracing` span, if that is part of an OpenTelemetry trace.
    #[must_use]
    pub fn current() -> Option<Self> {
        bridge::current()
    }

    /// Reads the two headers. A malformed `traceparent` gives `None`, and a malformed
    /// `tracestate` is left out.
    ///
    /// ```
    /// use statewise::telemetry::TraceContext;
    ///
    /// let header = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    /// assert_eq!(TraceContext::parse(header, None).unwrap().traceparent(), header);
    /// assert_eq!(TraceContext::parse("00-0af7-b7ad-01", None), None);
    /// ```
    #[must_use]
    pub fn parse(traceparent: &str, tracestate: Option<&str>) -> Option<Self> {
        let mut parts = traceparent.trim().split('-');
        let mut hex = |digits: usize| {
            let is_hex = |part: &&str| part.bytes().all(|it| it.is_ascii_hexdigit());
            u128::from_str_radix(parts.next().filter(|it| it.len() == digits).filter(is_hex)?, 16)
                .ok()
        };
        let (version, trace, span, flags) = (hex(2)?, hex(32)?, hex(16)?, hex(2)?);
        // Only later versions may have more parts.
        if version == 0xff || trace == 0 || span == 0 || (version == 0 && parts.next().is_some()) {
            return None;
        }
        let printable = |state: &&str| state.bytes().all(|it| (b' '..=b'~').contains(&it));
        let state = tracestate.filter(|state| state.len() <= STATE_BYTES).filter(printable);
        let state = state.unwrap_or_default().to_owned();
        Some(Self { trace, span: span.try_into().ok()?, flags: flags.try_into().ok()?, state })
    }

    /// The value of the header `traceparent`.
    #[must_use]
    pub fn traceparent(&self) -> String {
        format!("00-{:032x}-{:016x}-{:02x}", self.trace, self.span, self.flags)
    }

    /// The value of the header `tracestate`, if there is one.
    #[must_use]
    pub fn tracestate(&self) -> Option<&str> {
        Some(&*self.state).filter(|state| !state.is_empty())
    }

    /// Makes a span, which must not have been entered yet, a child of this context.
    pub fn adopt(&self, span: &Span) {
        bridge::adopt(self, span);
    }

    /// The outbox stores both headers in one column, with a space between them.
    pub(crate) fn from_stored(stored: &str) -> Option<Self> {
        match stored.split_once(' ') {
            Some((parent, state)) => Self::parse(parent, Some(state)),
            None => Self::parse(stored, None),
        }
    }

    fn stored(&self) -> String {
        let parent = self.traceparent();
        self.tracestate().map(|state| format!("{parent} {state}")).unwrap_or(parent)
    }
}

/// Gives the messages of a change the caller's context. The shared statement that writes them
/// runs in no caller's span.
pub(crate) fn traced(mut change: Change) -> Change {
    if !change.messages.is_empty()
        && let Some(context) = TraceContext::current()
    {
        change.messages.iter_mut().for_each(|message| message.trace = Some(context.stored()));
    }
    change
}

#[cfg(feature = "opentelemetry")]
mod bridge {
    use opentelemetry::Context;
    use opentelemetry::trace::{SpanContext, TraceContextExt, TraceFlags};
    use tracing_opentelemetry::OpenTelemetrySpanExt;

    use super::{Span, TraceContext};

    pub fn current() -> Option<TraceContext> {
        let context = Span::current().context();
        let span = context.span();
        let span = Some(span.span_context()).filter(|span| span.is_valid())?;
        Some(TraceContext {
            trace: u128::from_be_bytes(span.trace_id().to_bytes()),
            span: u64::from_be_bytes(span.span_id().to_bytes()),
            flags: span.trace_flags().to_u8(),
            state: span.trace_state().header(),
        })
    }

    pub fn adopt(parent: &TraceContext, span: &Span) {
        let (flags, state) =
            (TraceFlags::new(parent.flags), parent.state.parse().unwrap_or_default());
        let remote = SpanContext::new(parent.trace.into(), parent.span.into(), flags, true, state);
        // It fails only if nobody exports this span.
        let _ = span.set_parent(Context::new().with_remote_span_context(remote));
    }
}

#[cfg(not(feature = "opentelemetry"))]
mod bridge {
    use super::{Span, TraceContext};

    pub fn current() -> Option<TraceContext> {
        None
    }

    pub fn adopt(_parent: &TraceContext, _span: &Span) {}
}
