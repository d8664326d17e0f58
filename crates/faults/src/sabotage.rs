//! Shows that the checker can fail, by taking one check at a time out of the library's SQL.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use fastrand::Rng;
use statewise::Dialect;
use tokio::time::{Instant, sleep};

use crate::checker::{self, Promise, Violations};
use crate::protocol::Tempo;
use crate::world::{Database, Fault, World};

/// The check, the promise that rests on it, and the SQL with it and without.
const SABOTAGES: [(&str, Promise, &str, &str); 3] = [
    ("version check", Promise::LegalHistory, "c.from_token IS NULL OR", "true OR"),
    ("lease token", Promise::Fencing, "o.lease = (c.settlements[1]).lease", "true"),
    ("key check", Promise::CallsOnce, "of_key AND h.key IS NOT NULL", "of_key AND false"),
];

pub async fn run(seed: u64) -> Result<()> {
    println!("== Sabotage, on Postgres");
    // Without this, the trial itself might be what breaks the promises.
    let control = trial(seed, 2, Ok).await?;
    ensure!(SABOTAGES.iter().all(|it| control.of(it.1).is_empty()), "{control}");
    println!("with every check: no violation");

    'sabotages: for (check, promise, with, without) in SABOTAGES {
        let edit = |sql: String| {
            ensure!(sql.contains(with), "the {check} no longer reads `{with}`");
            Ok(sql.replace(with, without))
        };
        // A busy machine needs longer to meet the race.
        for seconds in [2, 4, 8, 16, 32] {
            if let cases @ [first, ..] = trial(seed, seconds, edit).await?.of(promise) {
                println!(
                    "without the {check}: {promise:?} broken {} times, as in {first}",
                    cases.len()
                );
                continue 'sabotages;
            }
        }
        bail!("the checker did not notice that the {check} was gone");
    }
    Ok(())
}

/// A short run in which leases keep expiring. It does not settle, which a broken store may never do.
async fn trial(
    seed: u64,
    seconds: u64,
    edit: impl Fn(String) -> Result<String>,
) -> Result<Violations> {
    let world =
        World::start(Database::create(Dialect::Postgres, edit).await?, seed, 32, Tempo::Hurried)
            .await?;
    let (until, mut rng) = (Instant::now() + Duration::from_secs(seconds), Rng::with_seed(seed));
    while Instant::now() < until {
        sleep(Duration::from_millis(100)).await;
        Fault::ExpireLeases.strike(&world, &mut rng).await?;
    }
    world.stop().await?;
    Ok(checker::check(&world).await?.1)
}
