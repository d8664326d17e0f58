//! One trace across the broker.

use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::trace::{InMemorySpanExporter, SdkTracerProvider};
use tracing::{Instrument, info_span};
use tracing_subscriber::layer::SubscriberExt;

use crate::publishing::worker;
use crate::world::{Event, Running, World, step};

#[tokio::test]
async fn a_published_message_is_consumed_in_the_same_trace_and_no_payload_is_logged() {
    // Global, because a subscriber for one thread misses spans that other tests reach first.
    let exporter = InMemorySpanExporter::default();
    let provider = SdkTracerProvider::builder().with_simple_exporter(exporter.clone()).build();
    let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("test"));
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer)).unwrap();

    let world = World::new(1).await;
    let id = world.tally().await;
    let request = async { world.store.deliver(id, Event::Say { text: "PRIVATE".into() }).await };
    request.instrument(info_span!("request")).await.unwrap();
    worker(&world).run_until_idle().await.unwrap();
    world.send("PRIVATE", r#""PRIVATE""#, &[]).await;
    world.send("PRIVATE", step("PRIVATE", 1), &[]).await;
    let consumer = Running::new(world.consumer().patience(std::time::Duration::ZERO));
    world.commits(3).await;
    consumer.stop().await;
    assert_eq!(world.store.load_any(id).await.unwrap().state_name(), "Closed");

    let spans = exporter.get_finished_spans().unwrap();
    let mut span = spans.iter().find(|span| span.name == "request").unwrap();
    for name in ["deliver", "handle", "consume", "deliver"] {
        let child = spans.iter().find(|it| it.parent_span_id == span.span_context.span_id());
        assert_eq!(child.unwrap().span_context.trace_id(), span.span_context.trace_id());
        span = child.unwrap();
        assert_eq!(span.name, name);
    }
    let all = format!("{spans:?}");
    assert!(all.contains("undecodable") && !all.contains("PRIVATE"));
}
