//! The fault harness, which `scripts/faults` runs and `docs/guarantees.md` describes.
//!
//! This process plays the `world`: clients, a provider with its own ledger, and a schedule of harm.
//! It starts copies of itself as the `application`, which alone uses the library's store. Then the
//! `checker` compares the tables with what the world saw.

mod application;
mod checker;
mod world;

mod peer;
mod protocol;

mod run;
mod sabotage;
mod soak;

use std::time::Duration;

use anyhow::{Context, Result, bail};
use statewise::Dialect::{Postgres, Sqlite};

use run::Plan;

const USAGE: &str =
    "usage: scripts/faults [--quick [SEED] | --full [SEED] | --soak [SEED [MINUTES]]]";

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let (mode, seed, minutes) = match arguments[..] {
        [application::FLAG] => return application::run().await,
        [mode] => (mode, "1", "10"),
        [mode, seed] => (mode, seed, "10"),
        ["--soak", seed, minutes] => ("--soak", seed, minutes),
        _ => bail!(USAGE),
    };
    let (seed, minutes): (u64, u16) = seed.parse().ok().zip(minutes.parse().ok()).context(USAGE)?;
    let plan = |dialect, transitions, faults, clients| Plan {
        dialect,
        seed,
        transitions,
        faults,
        clients,
    };
    let plans = match mode {
        "--quick" => [plan(Postgres, 0, 0, 48), plan(Sqlite, 0, 0, 48)],
        "--full" => [plan(Postgres, 1_000_000, 200, 256), plan(Sqlite, 200_000, 60, 128)],
        "--soak" => return soak::run(seed, Duration::from_mins(minutes.max(1).into())).await,
        _ => bail!(USAGE),
    };
    for plan in plans {
        plan.run().await?;
    }
    sabotage::run(seed).await
}
