//! What metrics, logs and traces cost `deliver` with 64 callers.
//!
//! A recorder and a subscriber are for a whole process, so each round is a process of its own.

use metrics_exporter_prometheus::PrometheusBuilder;
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::trace::SdkTracerProvider;
use tracing_subscriber::filter::LevelFilter;
use tracing_subscriber::prelude::*;

use crate::contenders::delivering;
use crate::databases::Database;
use crate::measure::{Effort, Sample, Trial, compare};
use crate::report;

/// Tells a process which setup to measure, and on how many events.
pub const ROUND: &str = "STATEWISE_BENCH_ROUND";

const SETUPS: [&str; 4] = ["nothing", "metrics", "metrics and logs", "metrics and traces"];

pub async fn run(effort: Effort) {
    let samples = compare(effort, &SETUPS.map(in_a_process)).await;
    report::header(&["installed", "events a second", "ratio"]);
    for (setup, sample) in SETUPS.into_iter().zip(&samples) {
        let ratio = report::judged(sample.rate / samples[0].rate, (0.9, 0.9));
        report::row(&[setup.to_owned(), report::rate(sample.rate), ratio]);
    }
}

/// Logs are formatted and spans are built, but neither leaves the process.
pub async fn round(round: &str) {
    let (setup, events) = round.split_once(':').unwrap();
    if setup.contains("metrics") {
        let buckets = PrometheusBuilder::new().set_buckets(statewise::telemetry::STATE_BUCKETS);
        buckets.unwrap().install_recorder().unwrap();
    }
    let subscriber = tracing_subscriber::registry().with(LevelFilter::INFO);
    if setup.contains("logs") {
        subscriber.with(tracing_subscriber::fmt::layer().with_writer(std::io::sink)).init();
    } else if setup.contains("traces") {
        let tracer = SdkTracerProvider::builder().build().tracer("bench");
        subscriber.with(tracing_opentelemetry::layer().with_tracer(tracer)).init();
    }
    let store = Database::postgres().await.store().await;
    let trial = delivering(&store, 64);
    trial(2048).await;
    println!("{}", trial(events.parse().unwrap()).await.rate);
}

fn in_a_process(setup: &'static str) -> Trial<'static> {
    Box::new(move |events| {
        Box::pin(async move {
            let mut process = tokio::process::Command::new(std::env::current_exe().unwrap());
            let output = process.env(ROUND, format!("{setup}:{events}")).output().await.unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            let rate = String::from_utf8_lossy(&output.stdout).trim().parse().unwrap();
            Sample { rate, ..Sample::default() }
        })
    })
}
