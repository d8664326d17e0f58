//! Steady load while an old snapshot keeps PostgreSQL from removing any dead row.

use std::time::Duration;

use anyhow::{Result, ensure};
use statewise::Dialect;
use tokio::time::{Instant, sleep};

use crate::protocol::Tempo;
use crate::run::conclude;
use crate::world::{Database, World};

const CLIENTS: usize = 64;

/// Fails if the rate falls to half of what it was before the snapshot, or the memory doubles.
pub async fn run(seed: u64, length: Duration) -> Result<()> {
    println!("== Postgres with an old snapshot for {length:?}, seed {seed}");
    let database = Database::create(Dialect::Postgres, Ok).await?;
    let world = World::start(database, seed, CLIENTS, Tempo::Ordinary).await?;

    println!("period    transitions/s  largest process  outbox");
    let (first_rate, first_memory) = measure(&world, "before", length / 10).await?;
    let mut snapshot = world.database.session().await?;
    snapshot.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM statewise_format").await?;
    let (mut rate, mut memory) = (0, 0);
    for period in 1..=10 {
        (rate, memory) = measure(&world, &period.to_string(), length / 10).await?;
    }
    snapshot.execute("COMMIT").await?;
    measure(&world, "after", length / 10).await?;

    conclude(&world).await?;
    ensure!(rate * 2 >= first_rate, "the rate fell from {first_rate} to {rate}");
    ensure!(memory <= first_memory * 2, "the memory grew from {first_memory} to {memory} KiB");
    Ok(())
}

/// The transitions per second over a period, and the KiB of the largest process at its end.
async fn measure(world: &World, name: &str, period: Duration) -> Result<(u128, u64)> {
    let (started, before) = (Instant::now(), world.database.transitions().await?);
    sleep(period).await;
    let elapsed = started.elapsed().as_millis();
    let rate = u128::from(world.database.transitions().await? - before) * 1000 / elapsed;
    let memory = world.fleet.memory().await?;
    let mut session = world.database.session().await?;
    let outbox = session.number("SELECT count(*) FROM statewise_outbox").await?;
    println!("{name:<8}  {rate:>13}  {:>11} MiB  {outbox:>6}", memory / 1024);
    Ok((rate, memory))
}
