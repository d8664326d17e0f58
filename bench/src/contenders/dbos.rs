//! DBOS with its default configuration. Its unit is the checkpointed step of a running workflow,
//! which loads nothing and sends nothing, so it has less to do than the others.

use std::time::{Duration, Instant};

use dbos::{Config, DBOS, WorkflowRef};
use statewise::sqlx::{self, PgPool};

use crate::measure::{Sample, Trial, callers, deal};
use crate::parcel::{self, STEPS};

pub struct Dbos {
    engine: DBOS,
    steps: WorkflowRef<usize, Vec<Duration>>,
    pool: PgPool,
}

/// Takes this many steps, and returns how long each took.
async fn steps(count: usize) -> dbos::Result<Vec<Duration>> {
    let mut latencies = Vec::new();
    for step in 0..count {
        let start = Instant::now();
        dbos::step("move", || async { dbos::Result::Ok(parcel::event(step % STEPS)) }).await?;
        latencies.push(start.elapsed());
    }
    Ok(latencies)
}

impl Dbos {
    pub async fn new(url: &str) -> Self {
        let engine =
            DBOS::new(Config { app_version: Some("1".into()), ..Config::new("bench", url) });
        let steps = engine.register_workflow("steps", steps).unwrap();
        engine.launch().await.unwrap();
        Self { engine, steps, pool: PgPool::connect(url).await.unwrap() }
    }

    /// Each caller is one long workflow, so starting workflows hardly counts against it.
    pub fn stepping(&self, count: usize) -> Trial<'_> {
        Box::new(move |events| {
            Box::pin(async move {
                let (each, before) = ((events / count).max(16), self.stored().await);
                let start = Instant::now();
                let run = |_| {
                    let workflow = self.steps.clone();
                    async move { workflow.run(each).await.unwrap() }
                };
                let runs: tokio::task::JoinSet<_> = (0..count).map(run).collect();
                let latencies = runs.join_all().await.concat();
                let sample = Sample::of(start.elapsed(), latencies);
                assert_eq!(self.stored().await - before, each * count, "a counted step is missing");
                sample
            })
        })
    }

    /// An order is a workflow of four steps: submit, send, accept and fulfil. It waits for no
    /// message from outside, which would cost it more.
    pub fn ordering(&self, count: usize) -> Trial<'_> {
        Box::new(move |orders| {
            Box::pin(async move {
                let (workflow, before) = (self.steps.clone(), self.stored().await);
                let sample = callers(deal(0..orders, count), move |_| {
                    let workflow = workflow.clone();
                    async move { drop(workflow.run(4).await.unwrap()) }
                });
                let sample = sample.await;
                assert_eq!(self.stored().await - before, orders * 4, "a counted step is missing");
                sample
            })
        })
    }

    pub async fn stop(self) {
        self.engine.shutdown().await;
    }

    async fn stored(&self) -> usize {
        let count = sqlx::query_scalar("SELECT count(*) FROM dbos.operation_outputs");
        let count: i64 = count.fetch_one(&self.pool).await.unwrap();
        count as usize
    }
}
