//! The figures that only the database knows. A running worker reads them now and then.

use std::time::Duration;

use futures_util::future::BoxFuture;
use jiff::Timestamp;
use metrics::{describe_gauge, gauge};
use tokio::time::{Instant, sleep};

use crate::machine::Workflow;
use crate::machine::graph::Graph;
use crate::store::backend::sql;
use crate::store::{Error, Session, Store, spans};
use crate::telemetry::TARGET;

/// After a reading, the pause is this many times what the reading took, within these bounds. So
/// a larger table is read less often, and one connection is busy for 1% of the time.
const REST: u32 = 100;
const SHORTEST_PAUSE: Duration = Duration::from_secs(10);
const LONGEST_PAUSE: Duration = Duration::from_mins(10);

/// Keeps the gauges of one workflow fresh until it is dropped.
pub(crate) type Gauging = fn(Store) -> BoxFuture<'static, ()>;

/// The two readings keep their own pace, so that a slow count delays no alert.
pub(crate) fn gauging<W: Workflow>(store: Store) -> BoxFuture<'static, ()> {
    Box::pin(async move {
        let states = repeat(&store, W::GRAPH, "states", || states::<W>(&store));
        let backlog = repeat(&store, W::GRAPH, "backlog", || backlog(&store, W::GRAPH));
        tokio::join!(states, backlog);
    })
}

async fn repeat<F: Future<Output = Result<(), Error>>>(
    store: &Store,
    graph: &'static Graph,
    reading: &'static str,
    read: impl Fn() -> F,
) {
    let workflow = graph.name;
    loop {
        let started = Instant::now();
        let mut rest = REST;
        if store.shared.meters.of(graph).is_some() {
            describe();
            let labels = [("workflow", workflow), ("reading", reading)];
            let updated = gauge!("statewise_gauges_updated_timestamp_seconds", &labels);
            match read().await {
                Ok(()) => updated.set(Timestamp::now().as_duration().as_secs_f64()),
                Err(error) => {
                    let error = spans::name(&error);
                    tracing::warn!(target: TARGET, workflow, reading, error, "the gauges are stale");
                    // The time may have gone on an outage, after which fresh figures matter most.
                    rest /= 10;
                }
            }
        }
        sleep((started.elapsed() * rest).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)).await;
    }
}

async fn states<W: Workflow>(store: &Store) -> Result<(), Error> {
    let counts = store.counts::<W>().await?;
    let set = |state, count| {
        gauge!("statewise_instances", "workflow" => W::GRAPH.name, "state" => state)
            .set(float(count));
    };
    let (declared, unknown) = counts.states.split_at(W::GRAPH.states.len());
    for (state, (_, count)) in W::GRAPH.states.iter().zip(declared) {
        set(state.variant.name, *count);
    }
    set("(unknown)", unknown.iter().map(|(_, count)| count).sum());
    Ok(())
}

async fn backlog(store: &Store, graph: &'static Graph) -> Result<(), Error> {
    let mut session = Session::open(store.clone()).await?;
    let now = session.now().await?;
    let mut record = session.one(&sql!(shared "backlog"), &[graph.name.into(), now.into()]).await?;
    let set = |name: &'static str, value| gauge!(name, "workflow" => graph.name).set(value);
    set("statewise_instances_overdue", float(record.required()?));
    set("statewise_instances_held", float(record.required()?));
    set("statewise_outbox_messages", float(record.required()?));
    set("statewise_outbox_dead_letters", float(record.required()?));
    let oldest = record.optional()?.unwrap_or(now);
    set("statewise_outbox_age_seconds", now.duration_since(oldest).as_secs_f64().max(0.0));
    Ok(())
}

#[allow(clippy::cast_precision_loss, reason = "counts stay far below 2^53")]
fn float(count: u64) -> f64 {
    count as f64
}

fn describe() {
    for (name, help) in [
        ("statewise_instances", "Instances in each state."),
        ("statewise_instances_overdue", "Instances past their state's deadline."),
        ("statewise_instances_held", "Instances stopped for review."),
        ("statewise_outbox_messages", "Messages that wait to be sent."),
        ("statewise_outbox_dead_letters", "Dead letters that nobody has retried or discarded."),
        ("statewise_outbox_age_seconds", "The age of the oldest message that waits to be sent."),
        ("statewise_gauges_updated_timestamp_seconds", "When the database was last read."),
    ] {
        describe_gauge!(name, help);
    }
}
