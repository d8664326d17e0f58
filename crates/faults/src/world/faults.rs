//! The harm that is done on schedule.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};
use fastrand::Rng;
use statewise::Dialect;
use tokio::time::sleep;

use super::fleet::PROCESSES;
use super::{DAY, Database, World};
use crate::protocol::{Access, LEASE, TIMEOUT};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Kill,
    /// SIGSTOP for longer than a lease, then SIGCONT.
    Freeze,
    FullDatabase,
    ReadOnlyFile,
    /// PostgreSQL is stopped in immediate mode, and recovers.
    Crash,
    TerminateBackends,
    LoseReplies,
    GoSilent,
    /// Every lease runs out behind its worker's back, as when the database's clock leaps.
    ExpireLeases,
    /// Days pass at once for orders and checkouts, so deadlines race whatever is in flight.
    SkipDays,
}

/// Faults of the processes and faults around them, in two seeded series that overlap.
pub struct Schedule {
    world: Arc<World>,
    seed: u64,
    pub done: Mutex<BTreeMap<Fault, u64>>,
}

impl Schedule {
    pub fn new(world: &Arc<World>, seed: u64) -> Self {
        Self { world: world.clone(), seed, done: Mutex::default() }
    }

    pub fn count(&self) -> u64 {
        self.done.lock().unwrap().values().sum()
    }

    /// Does every kind of harm in a shuffled round, and more rounds until it is enough.
    pub async fn run(&self, is_enough: impl Fn() -> bool) -> Result<()> {
        #[allow(clippy::enum_glob_use, reason = "the lists are about nothing else")]
        use Fault::*;

        let (inside, around): (&[_], &[_]) = match self.world.database.dialect {
            Dialect::Sqlite => {
                (&[Kill, Kill, Freeze, FullDatabase, ReadOnlyFile], &[ExpireLeases, SkipDays])
            }
            _ => (
                &[Kill, Kill, Kill, Freeze, Freeze],
                &[Crash, TerminateBackends, LoseReplies, GoSilent, ExpireLeases, SkipDays],
            ),
        };
        let mut rng = Rng::with_seed(self.seed);
        loop {
            tokio::try_join!(self.round(inside, rng.fork()), self.round(around, rng.fork()))?;
            if is_enough() {
                return Ok(());
            }
        }
    }

    async fn round(&self, faults: &[Fault], mut rng: Rng) -> Result<()> {
        let mut faults = faults.to_vec();
        rng.shuffle(&mut faults);
        for fault in faults {
            sleep(Duration::from_millis(rng.u64(400..1200))).await;
            fault.strike(&self.world, &mut rng).await.with_context(|| format!("{fault:?}"))?;
            *self.done.lock().unwrap().entry(fault).or_default() += 1;
        }
        Ok(())
    }
}

impl Fault {
    pub async fn strike(self, world: &Arc<World>, rng: &mut Rng) -> Result<()> {
        let place = rng.usize(..PROCESSES);
        let proxy = || world.proxy.as_ref().context("there is no proxy");
        match self {
            Self::Kill => world.restart(place, Access::Normal).await?,
            Self::Freeze => {
                world.fleet.set_awake(place, false).await?;
                sleep(LEASE.mul_f32(1.2 + rng.f32())).await;
                world.fleet.set_awake(place, true).await?;
            }
            Self::FullDatabase | Self::ReadOnlyFile => {
                let access =
                    if self == Self::FullDatabase { Access::Full } else { Access::ReadOnly };
                world.restart(place, access).await?;
                sleep(LEASE).await;
                world.restart(place, Access::Normal).await?;
            }
            Self::Crash => {
                Database::control("stop").await?;
                sleep(Duration::from_millis(rng.u64(..1000))).await;
                // Unlike `start`, this uses the options that the server had.
                Database::control("restart").await?;
            }
            Self::TerminateBackends => {
                let terminate = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity \
                    WHERE datname = current_database() AND pid <> pg_backend_pid()";
                world.database.session().await?.execute(terminate).await?;
            }
            Self::LoseReplies => proxy()?.lose_replies(LEASE / 2).await,
            // Long enough for a call that had no timeout to be seen hanging.
            Self::GoSilent => proxy()?.go_silent(TIMEOUT + LEASE).await,
            Self::ExpireLeases => {
                let mut session = world.database.session().await?;
                // Rows that are locked are left out, or this could deadlock with the application.
                let (row, lock) = match world.database.dialect {
                    Dialect::Sqlite => ("rowid", ""),
                    _ => ("ctid", "FOR NO KEY UPDATE SKIP LOCKED"),
                };
                for table in ["statewise_outbox", "statewise_instances"] {
                    let leased =
                        format!("SELECT {row} FROM {table} WHERE leased_until IS NOT NULL");
                    let expire =
                        format!("SET leased_until = NULL WHERE {row} IN ({leased} {lock})");
                    session.execute(&format!("UPDATE {table} {expire}")).await?;
                }
            }
            Self::SkipDays => drop(world.pass(DAY * rng.u32(1..15))),
        }
        Ok(())
    }
}
