//! `/metrics`, for Prometheus. `alerts.yml` and `dashboard.json` are written for what it serves.

use std::future::ready;
use std::time::Duration;

use axum::Router;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;
use metrics_exporter_prometheus::{
    BuildError, Matcher, PrometheusBuilder, PrometheusHandle, PrometheusRecorder,
};
use statewise::telemetry::{ATTEMPT_BUCKETS, STATE_BUCKETS};

/// Without buckets the exporter would make summaries, which cannot be added up across processes.
pub fn recorder() -> Result<PrometheusRecorder, BuildError> {
    let attempts = Matcher::Prefix("statewise_attempt".into());
    let builder = PrometheusBuilder::new().set_buckets(STATE_BUCKETS)?;
    Ok(builder.set_buckets_for_metric(attempts, ATTEMPT_BUCKETS)?.build_recorder())
}

pub fn router(prometheus: PrometheusHandle) -> Router {
    // Samples wait in memory for a scrape or for this.
    let upkeep = prometheus.clone();
    tokio::spawn(async move {
        loop {
            tokio::time::sleep(Duration::from_secs(5)).await;
            upkeep.run_upkeep();
        }
    });
    let scrape =
        move || ready(([(CONTENT_TYPE, "text/plain; version=0.0.4")], prometheus.render()));
    Router::new().route("/metrics", get(scrape))
}
