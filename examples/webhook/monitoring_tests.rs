//! The output of `/metrics`, the alert rules and the dashboard, as Prometheus's own tool sees them.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::http::Request;
use serde_json::{Value, json};
use statewise::order::{AnyOrder, Data, Order};
use statewise::{Store, Worker};
use tower::ServiceExt;

use crate::monitoring;

/// What the service shows after one cancelled order, once its worker has read the gauges.
async fn scrape() -> String {
    let recorder = monitoring::recorder().unwrap();
    let _installed = metrics::set_default_local_recorder(&recorder);
    let store = Store::connect("sqlite::memory:").await.unwrap();
    store.migrate().await.unwrap();
    let data = Data::new("A-1", "customer-7", "EUR", [("MUG", 2, 1250)]).unwrap();
    store.save(Order::new(data).submit().cancel().unwrap()).await.unwrap();
    let worker = Worker::new(&store).watch::<AnyOrder>().spawn();

    let router = monitoring::router(recorder.handle());
    for _ in 0..2000 {
        let request = Request::get("/metrics").body(Body::empty()).unwrap();
        let body = router.clone().oneshot(request).await.unwrap().into_body();
        let text = String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
        if text.contains("statewise_instances{") && text.contains("statewise_outbox_messages{") {
            worker.stop().await;
            return text;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("the gauges never appeared");
}

fn promtool(arguments: &[&str], input: impl Into<Stdio>) {
    let mut command = Command::new("promtool");
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/webhook"));
    let output = command.args(arguments).stdin(input).output().expect("promtool is on PATH");
    let said = [output.stdout, output.stderr].concat();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&said));
}

#[tokio::test]
async fn the_alerts_use_only_metrics_that_are_served() {
    let text = scrape().await;
    assert!(text.contains(r#"statewise_instances{workflow="order",state="Cancelled"} 1"#));
    let words = include_str!("alerts.yml").split(|c: char| c != '_' && !c.is_alphanumeric());
    for name in words.filter(|word| word.starts_with("statewise_")) {
        assert!(text.contains(&format!("\n{name}{{")), "{name} is not served");
    }
}

#[tokio::test]
#[ignore = "needs promtool, which scripts/test provides"]
async fn the_output_follows_the_conventions() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, scrape().await).unwrap();
    promtool(&["check", "metrics"], File::open(&file).unwrap());
}

#[test]
#[ignore = "needs promtool, which scripts/test provides"]
fn each_alert_fires_when_it_should_and_not_otherwise() {
    promtool(&["check", "rules", "--lint-fatal", "alerts.yml"], Stdio::null());
    promtool(&["test", "rules", "alerts.test.yml"], Stdio::null());
}

#[tokio::test]
#[ignore = "needs promtool, which scripts/test provides"]
async fn each_query_of_the_dashboard_finds_served_series() {
    let text = scrape().await;
    let samples = text.lines().filter(|line| line.starts_with("statewise_"));
    let series: Vec<_> = (samples.map(|line| line.rsplit_once(' ').unwrap()))
        .map(|(series, value)| json!({ "series": series, "values": format!("0+{value}x10") }))
        .collect();

    let dashboard: Value = serde_json::from_str(include_str!("dashboard.json")).unwrap();
    let panels = dashboard["panels"].as_array().unwrap().iter();
    let finds_series = |target: &Value| {
        let query = target["expr"].as_str().unwrap();
        let query = query.replace("$workflow", "order").replace("$__rate_interval", "5m");
        // Grafana would show an empty name for a label that the result lacks.
        let legend = target["legendFormat"].as_str().unwrap_or_default().split("{{").skip(1);
        let labels = legend.map(|rest| rest.split_once("}}").unwrap().0);
        let query =
            labels.fold(query, |query, label| format!("({query}) unless on ({label}) vector(1)"));
        let expr = format!("count({query}) > bool 0");
        json!({ "expr": expr, "eval_time": "10m", "exp_samples": [{ "labels": "{}", "value": 1 }] })
    };
    let queries = panels.flat_map(|panel| panel["targets"].as_array().unwrap()).map(finds_series);
    let queries: Vec<_> = queries.collect();
    assert_ne!(queries.len(), 0);

    let case = json!({ "interval": "1m", "input_series": series, "promql_expr_test": queries });
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, json!({ "tests": [case] }).to_string()).unwrap();
    promtool(&["test", "rules", file.path().to_str().unwrap()], Stdio::null());
}
