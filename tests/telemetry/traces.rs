use std::io::{Read, Seek};
use std::sync::Arc;
use std::time::Duration;

use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::trace::{InMemorySpanExporter, SdkTracerProvider, SpanData};
use statewise::order::{AnyOrder, Data, Event, Message, Order, Submitted, by_number};
use statewise::telemetry::TraceContext;
use statewise::{Envelope, Failure, Finding, ManualClock, Retry, Worker};
use tokio::task::JoinSet;
use tracing::subscriber::{DefaultGuard, set_default};
use tracing::{Instrument, info_span};
use tracing_subscriber::layer::SubscriberExt;

use crate::database::{Database, eventually};
use crate::orders::{accepted, created, fulfilled, submitted};

/// Every span, and the log at every level.
struct Collector {
    exporter: InMemorySpanExporter,
    log: Arc<std::fs::File>,
    _installed: DefaultGuard,
}

impl Collector {
    fn install() -> Self {
        let (exporter, log) =
            (InMemorySpanExporter::default(), Arc::new(tempfile::tempfile().unwrap()));
        let provider = SdkTracerProvider::builder().with_simple_exporter(exporter.clone()).build();
        let subscriber = tracing_subscriber::registry()
            .with(tracing_opentelemetry::layer().with_tracer(provider.tracer("test")))
            .with(tracing_subscriber::fmt::layer().with_ansi(false).with_writer(log.clone()));
        Self { exporter, log, _installed: set_default(subscriber) }
    }

    fn spans(&self, name: &str) -> Vec<SpanData> {
        let mut spans = self.exporter.get_finished_spans().unwrap();
        spans.retain(|span| span.name == name);
        spans
    }

    /// For each span of this name, the values of these attributes.
    fn table(&self, name: &str, keys: &[&str]) -> Vec<String> {
        let row = |span| keys.iter().map(|key| attribute(span, key)).collect::<Vec<_>>().join(" ");
        self.spans(name).iter().map(row).collect()
    }

    fn log(&self) -> String {
        let (mut file, mut text) = (&*self.log, String::new());
        file.rewind().unwrap();
        file.read_to_string(&mut text).unwrap();
        text
    }
}

fn attribute(span: &SpanData, key: &str) -> String {
    let found = span.attributes.iter().find(|it| it.key.as_str() == key);
    found.map_or_else(|| "-".to_owned(), |it| it.value.to_string())
}

const STEP: [&str; 4] = ["event", "from", "to", "outcome"];

#[tokio::test]
async fn each_delivery_has_a_span_and_a_log_event() {
    let collector = Collector::install();
    let database = Database::sqlite().await;
    let order = created(&database.store).await;
    for (key, event) in [
        ("a", Event::SubmitRequested),
        ("a", Event::SubmitRequested),
        ("b", fulfilled("op-1", "T-1")),
        ("c", accepted("op-1")),
        ("c", Event::CancelRequested),
    ] {
        drop(database.store.deliver(by_number(&order.data().number), event).key(key).await);
    }

    let expected = [
        "SubmitRequested Created Submitting applied",
        "SubmitRequested Submitting Submitting duplicate",
        "ProviderFulfilled Submitting Submitting deferred",
        "ProviderAccepted Submitting Submitted applied",
        "CancelRequested - - error",
    ];
    assert_eq!(collector.table("deliver", &STEP), expected);
    let named = format!("order {}", order.id());
    assert_eq!(collector.table("deliver", &["workflow", "instance"]), [&*named; 5]);
    assert_eq!(collector.table("deliver", &["error"])[4], "key_reused");
    // The fourth delivery also freed the deferred event.
    let events: Vec<_> = collector.spans("deliver").iter().map(|span| span.events.len()).collect();
    assert_eq!(events, [1, 1, 1, 2, 1]);
    let freed = format!(
        r#"applied workflow="order" instance={} event="ProviderFulfilled" from="Submitted" to="Fulfilled" outcome="applied""#,
        order.id()
    );
    assert!(collector.log().contains(&freed), "{}", collector.log());
}

#[tokio::test]
async fn a_failed_call_names_its_error_and_a_hold_is_a_warning() {
    let collector = Collector::install();
    let database = Database::sqlite().await;
    let store = &database.store;
    let order = created(store).await;
    let (id, data) = (order.id(), order.data().clone());
    store.save(Order::with_id(id, data.clone())).await.unwrap_err();
    store.save(Order::new(data.clone())).await.unwrap_err();
    store.save(Order::new(data)).actor("\0").await.unwrap_err();
    store.hold(id, "support", "looks odd").await.unwrap();
    store.save(order.submit()).await.unwrap_err();
    let errors = ["-", "conflict", "reference_taken", "unstorable", "held"];
    assert_eq!(collector.table("save", &["error"]), errors);

    let log = collector.log();
    let warnings: Vec<_> = log.lines().filter(|line| line.contains(" WARN ")).collect();
    assert!(matches!(warnings[..], [only] if only.contains(r#"outcome="held""#)), "{log}");
}

#[tokio::test]
async fn saves_reconcilers_and_deadlines_have_spans() {
    let collector = Collector::install();
    let database = Database::sqlite().await;
    let store = database.store.with_clock(&ManualClock::default());
    submitted(&store, "op-1").await;
    let worker = Worker::new(&store).reconcile(|_: Order<Submitted>| async {
        let (operation_id, reason) = ("op-1".into(), "lost".into());
        Ok(Finding::Apply(vec![Event::ProviderFailed { attempt: 1, operation_id, reason }]))
    });
    worker.advance(Duration::from_hours(11 * 24)).await.unwrap();

    assert_eq!(collector.table("save", &STEP), ["ProviderAccepted Created Submitted applied"]);
    let mut attended = collector.table("attend", &["event", "to", "result"]);
    attended.retain(|row| row != "- - -");
    assert_eq!(attended, ["ProviderFailed Failed ok", "CancelRequested Cancelled -"]);
}

#[tokio::test]
async fn orders_that_share_statements_each_stay_in_a_trace_of_their_own() {
    let collector = Collector::install();
    let database = Database::sqlite().await;
    let request = |store: statewise::Store| async move {
        let id = created(&store).await.id();
        tracing::Span::current().record("instance", id.to_string());
        store.deliver(id, Event::SubmitRequested).await.unwrap();
    };
    let span = || info_span!("request", instance = tracing::field::Empty);
    let requests = (0..40).map(|_| request(database.store.clone()).instrument(span()));
    requests.collect::<JoinSet<_>>().join_all().await;
    // The reply emits a second message.
    let provider = |envelope: Envelope<Message>| async move {
        info_span!("call", instance = %envelope.instance).in_scope(|| {
            Ok(matches!(envelope.message, Message::SubmitToProvider { .. })
                .then_some(Event::CancelRequested))
        })
    };
    Worker::new(&database.store).handle(provider).run_until_idle().await.unwrap();

    let all = collector.exporter.get_finished_spans().unwrap();
    for request in collector.spans("request") {
        let mut trace = all.clone();
        trace.retain(|it| it.span_context.trace_id() == request.span_context.trace_id());
        let id = attribute(&request, "instance");
        assert!(trace.iter().all(|span| attribute(span, "instance") == id));
        let mut logged = trace.iter().flat_map(|it| it.events.iter()).flat_map(|it| &it.attributes);
        assert!(logged.all(|it| it.key.as_str() != "instance" || it.value.as_str() == id));
        let mut names: Vec<_> = trace.iter().map(|span| &*span.name).collect();
        names.sort_unstable();
        assert_eq!(names, ["call", "call", "deliver", "handle", "handle", "request", "save"]);
    }
    let handled = collector.table("handle", &["message_name", "result", "event", "to"]);
    assert_eq!(handled.len(), 80);
    assert_eq!(handled[0], "SubmitToProvider ok CancelRequested Cancelled");
    assert_eq!(handled[79], "CancelAtProvider ok - -");
}

#[tokio::test]
async fn nothing_that_a_sender_wrote_gets_out() {
    let collector = Collector::install();
    let database = Database::sqlite().await;
    let store = database.store.with_clock(&ManualClock::default());
    let data = Data::new("SECRET-1", "SECRET-2", "EUR", [("SECRET-3", 1, 1)]).unwrap();
    let order = Order::new(data).submit().accept(1, "SECRET-4".into()).unwrap();
    let id = store.save(order).actor("SECRET-5").reason("SECRET-6").await.unwrap().id();
    let refused = store.deliver(by_number("SECRET-1"), fulfilled("SECRET-7", "SECRET-8"));
    assert!(refused.await.unwrap().to_string().contains("SECRET"), "the guard quotes the event");
    store.deliver(by_number("SECRET-9"), Event::CancelRequested).await.unwrap_err();
    store.deliver(id, Event::RequestPublished).key("SECRET-10").await.unwrap();
    store.deliver(id, Event::CancelRequested).key("SECRET-10").await.unwrap_err();
    store.hold(id, "SECRET-11", "SECRET-12").await.unwrap();
    let quoting = |it: Envelope<Message>| async move { Err(Failure::transient(format!("{it:?}"))) };
    let worker = Worker::new(&store).handle(quoting).retry(Retry::default().attempts(2));
    worker.advance(Duration::from_mins(1)).await.unwrap();

    let all = format!("{}{:?}", collector.log(), collector.exporter.get_finished_spans());
    for outcome in ["rejected", "not_found", "key_reused", "held", "attempt_failed", "dead_letter"]
    {
        assert!(all.contains(&format!("=\"{outcome}\"")), "{outcome} is reported");
    }
    assert!(!all.contains("SECRET"), "{all}");
}

#[test]
fn a_context_survives_its_headers_and_bad_headers_are_passed_over() {
    let _collector = Collector::install();
    let header = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
    let span = info_span!("child");
    TraceContext::parse(header, Some("vendor=a")).unwrap().adopt(&span);
    let child = span.in_scope(TraceContext::current).unwrap();
    assert_eq!((&child.traceparent()[..36], child.tracestate()), (&header[..36], Some("vendor=a")));

    assert_eq!(TraceContext::parse(header, Some("a=\0")).unwrap().tracestate(), None);
    let zero = header.replace("b7ad6b7169203331", "0000000000000000");
    for bad in ["", &header[1..], &zero, &header.replace("0a", "+a"), &format!("{header}-00")] {
        assert_eq!(TraceContext::parse(bad, None), None, "{bad}");
    }
}

#[tokio::test]
async fn the_gauges_are_read_only_for_a_recorder() {
    let collector = Collector::install();
    let database = Database::sqlite().await;
    // Any reading now fails, and says so.
    database.store.close().await;
    let worker = Worker::new(&database.store).watch::<AnyOrder>();
    let running = worker.clone().spawn();
    eventually("the worker runs", async || collector.log().contains("could not claim")).await;
    running.stop().await;
    assert!(!collector.log().contains("stale"));

    let recorder = metrics_exporter_prometheus::PrometheusBuilder::new().build_recorder();
    let _installed = metrics::set_default_local_recorder(&recorder);
    let running = worker.spawn();
    eventually("a reading fails", async || collector.log().contains("stale")).await;
    running.stop().await;
}
