//! What is measured.

mod calls;
mod compile;
mod deliver;
mod memory;
mod orders;
mod scale;
pub mod telemetry;
mod worker;

use futures_util::future::LocalBoxFuture;

use crate::measure::Effort;

pub struct Section {
    pub name: &'static str,
    /// Whether `--quick` includes it.
    pub quick: bool,
    pub run: fn(Effort) -> LocalBoxFuture<'static, ()>,
}

pub const ALL: [Section; 11] = [
    Section { name: "deliver", quick: true, run: |effort| Box::pin(deliver::postgres(effort)) },
    Section { name: "sqlite", quick: true, run: |effort| Box::pin(deliver::sqlite(effort)) },
    Section { name: "save", quick: true, run: |effort| Box::pin(deliver::save(effort)) },
    Section { name: "hot", quick: true, run: |effort| Box::pin(deliver::hot(effort)) },
    Section { name: "worker", quick: true, run: |effort| Box::pin(worker::run(effort)) },
    Section { name: "orders", quick: true, run: |effort| Box::pin(orders::run(effort)) },
    Section { name: "memory", quick: true, run: |effort| Box::pin(memory::run(effort)) },
    Section { name: "telemetry", quick: false, run: |effort| Box::pin(telemetry::run(effort)) },
    Section { name: "compile", quick: false, run: |effort| Box::pin(compile::run(effort)) },
    Section { name: "scale", quick: false, run: |effort| Box::pin(scale::run(effort)) },
    Section { name: "calls", quick: false, run: |effort| Box::pin(calls::run(effort)) },
];
