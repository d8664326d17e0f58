use std::time::Duration;

use metrics::set_default_local_recorder;
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusRecorder};
use statewise::order::{AnyOrder, Event, Message};
use statewise::{Envelope, Failure, ManualClock, Retry, Worker};
use tracing::subscriber::{DefaultGuard, set_default};

use crate::database::{Database, eventually};
use crate::orders::{accepted, created, fulfilled, new_order, submitting};

struct Scraper {
    recorder: PrometheusRecorder,
    /// A thread with no subscriber at all would switch spans off for the other tests too.
    _subscriber: DefaultGuard,
}

impl Scraper {
    fn new() -> Self {
        let recorder = PrometheusBuilder::new().build_recorder();
        Self { recorder, _subscriber: set_default(tracing_subscriber::registry()) }
    }

    /// The sum of the series of a metric that have all of these label values.
    fn sum(&self, name: &str, values: &[&str]) -> Option<f64> {
        let (text, start) = (self.recorder.handle().render(), format!("statewise_{name}{{"));
        let has_all = |line: &&str| values.iter().all(|it| line.contains(&format!("\"{it}\"")));
        let lines = text.lines().filter(|line| line.starts_with(&start)).filter(has_all);
        lines
            .map(|line| line.rsplit_once(' ').unwrap().1.parse().unwrap())
            .reduce(|a: f64, b| a + b)
    }

    #[track_caller]
    fn expect(&self, expected: &[(&str, &[&str], f64)]) {
        for &(name, values, value) in expected {
            assert_eq!(self.sum(name, values), Some(value), "{name} {values:?}");
        }
    }
}

#[tokio::test]
async fn every_outcome_is_counted_and_every_state_is_timed() {
    let scraper = Scraper::new();
    let _installed = set_default_local_recorder(&scraper.recorder);
    let (database, clock) = (Database::sqlite().await, ManualClock::default());
    let store = database.store.with_clock(&clock);
    let order = created(&store).await;
    let id = order.id();
    for (seconds, key, event) in [
        (1, "a", Event::SubmitRequested),
        (2, "b", Event::RequestPublished),
        (4, "b", Event::RequestPublished),
        (8, "c", Event::SubmitRequested),
        (16, "d", Event::RetryRequested),
        (32, "e", fulfilled("op-1", "T-1")),
        (64, "f", accepted("op-1")),
        (128, "g", Event::RequestPublished),
        (256, "h", fulfilled("op-1", "T-2")),
    ] {
        clock.jump(Duration::from_secs(seconds));
        store.deliver(id, event).key(key).await.unwrap();
    }
    store.save(order.submit()).await.unwrap_err();

    scraper.expect(&[
        ("instances_started_total", &["order"], 1.0),
        ("transitions_total", &[], 4.0),
        ("transitions_total", &["Submitted", "Fulfilled", "ProviderFulfilled"], 1.0),
        ("events_total", &["applied"], 4.0),
        ("events_total", &["duplicate", "RequestPublished"], 1.0),
        ("events_total", &["duplicate", "SubmitRequested"], 1.0),
        ("events_total", &["rejected"], 1.0),
        ("events_total", &["deferred"], 1.0),
        ("events_total", &["ignored"], 1.0),
        ("events_total", &["escalated"], 1.0),
        ("conflicts_total", &[], 1.0),
        ("messages_total", &["SubmitToProvider"], 1.0),
        ("state_duration_seconds_sum", &["Created"], 1.0),
        // A transition that stays does not restart the time.
        ("state_duration_seconds_count", &["Submitting"], 1.0),
        ("state_duration_seconds_sum", &["Submitting"], 126.0),
        ("state_duration_seconds_sum", &["Submitted"], 0.0),
        ("instance_duration_seconds_sum", &["Fulfilled"], 127.0),
    ]);
}

#[tokio::test]
async fn typed_saves_are_timed_by_a_recorder_that_is_installed_late() {
    let scraper = Scraper::new();
    let (database, clock) = (Database::sqlite().await, ManualClock::default());
    let store = database.store.with_clock(&clock);
    let order = created(&store).await;

    let _installed = set_default_local_recorder(&scraper.recorder);
    clock.jump(Duration::from_secs(3));
    let order = store.save(order.submit()).await.unwrap();
    clock.jump(Duration::from_secs(5));
    store.save(order.cancel().unwrap()).await.unwrap();
    scraper.expect(&[
        ("instances_started_total", &[], 0.0),
        ("state_duration_seconds_sum", &["Submitting"], 5.0),
        ("instance_duration_seconds_sum", &["Cancelled"], 8.0),
    ]);
}

#[tokio::test]
async fn a_write_in_a_transaction_counts_even_if_that_rolls_back() {
    let scraper = Scraper::new();
    let _installed = set_default_local_recorder(&scraper.recorder);
    let database = Database::sqlite().await;
    let mut tx = database.begin().await;
    database.store.save(new_order()).within(tx.get()).await.unwrap();
    tx.rollback().await;
    scraper.expect(&[("instances_started_total", &[], 1.0)]);
}

#[tokio::test]
async fn gauges_and_failures_on_sqlite() {
    let scraper = Scraper::new();
    gauges_and_failures(&scraper, Database::sqlite().await).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL, which scripts/test provides"]
async fn gauges_and_failures_on_postgres() {
    let scraper = Scraper::new();
    gauges_and_failures(&scraper, Database::postgres().await).await;
}

async fn gauges_and_failures(scraper: &Scraper, database: Database) {
    let _installed = set_default_local_recorder(&scraper.recorder);
    let clock = ManualClock::default();
    let store = database.store.with_clock(&clock);
    submitting(&store).await;
    let down = |_: Envelope<Message>| async { Err(Failure::transient("down")) };
    let worker = Worker::new(&store).handle(down).retry(Retry::default().attempts(3));
    worker.advance(Duration::from_mins(6)).await.unwrap();
    submitting(&store).await;
    submitting(&store).await;
    store.hold(created(&store).await.id(), "support", "a question").await.unwrap();
    let lost = database.literal(created(&store).await.id());
    database
        .execute(&format!("UPDATE statewise_instances SET state = 'Lost' WHERE id = {lost}"))
        .await;
    clock.jump(Duration::from_secs(7));

    let worker = Worker::new(&store).watch::<AnyOrder>().spawn();
    let has_read = |it| scraper.sum("gauges_updated_timestamp_seconds", &[it]) > Some(0.0);
    eventually("both readings are made", async || has_read("states") && has_read("backlog")).await;
    worker.stop().await;
    scraper.expect(&[
        ("attempts_total", &["SubmitToProvider", "transient"], 3.0),
        ("attempt_duration_seconds_count", &["SubmitToProvider"], 3.0),
        ("retries_total", &[], 2.0),
        ("dead_letters_total", &[], 1.0),
        ("instances", &["Submitting"], 3.0),
        ("instances", &["Cancelled"], 0.0),
        ("instances", &["(unknown)"], 1.0),
        ("instances_overdue", &[], 1.0),
        ("instances_held", &[], 1.0),
        ("outbox_messages", &[], 2.0),
        ("outbox_dead_letters", &[], 1.0),
        ("outbox_age_seconds", &[], 7.0),
    ]);
}
