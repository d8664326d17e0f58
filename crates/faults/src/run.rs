//! One run under faults, and its figures.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use statewise::Dialect;
use tokio::time::sleep;

use crate::checker::{self, Tables};
use crate::protocol::{Report, Tempo};
use crate::world::{Database, Schedule, World};

/// A run goes on until it has had every kind of fault, and at least these counts.
pub struct Plan {
    pub dialect: Dialect,
    pub seed: u64,
    pub transitions: u64,
    pub faults: u64,
    pub clients: usize,
}

impl Plan {
    pub async fn run(self) -> Result<()> {
        println!("== {:?} under faults, seed {}", self.dialect, self.seed);
        let started = Instant::now();
        let database = Database::create(self.dialect, Ok).await?;
        let world = World::start(database, self.seed, self.clients, Tempo::Hurried).await?;
        let (schedule, transitions) = (Schedule::new(&world, self.seed), AtomicU64::new(0));
        let is_enough =
            || transitions.load(Relaxed) >= self.transitions && schedule.count() >= self.faults;
        tokio::select! {
            harmed = schedule.run(is_enough) => harmed?,
            stalled = follow(&world, &transitions) => stalled?,
        }
        println!("faults         {}", list(schedule.done.lock().unwrap().clone()));
        conclude(&world).await?;
        println!("seconds        {}\n", started.elapsed().as_secs());
        Ok(())
    }
}

/// Lets the world settle, prints its figures, and fails if a promise is broken.
pub async fn conclude(world: &World) -> Result<()> {
    let started = Instant::now();
    world.settle().await?;
    println!("settled in     {:.1?}", started.elapsed());
    world.stop().await?;
    let (tables, violations) = checker::check(world).await?;
    print_figures(world, &tables);
    ensure!(violations.is_empty(), "{violations}");
    println!("violations     0");
    Ok(())
}

/// Keeps the count of transitions fresh. It returns only if that stops growing.
async fn follow(world: &World, transitions: &AtomicU64) -> Result<()> {
    let mut grew = Instant::now();
    loop {
        sleep(Duration::from_secs(3)).await;
        // The database may be down.
        let count = world.database.transitions().await.unwrap_or(0);
        let before = transitions.fetch_max(count, Relaxed);
        if count / 100_000 > before / 100_000 {
            eprintln!("  {count} transitions so far");
        }
        if count > before {
            grew = Instant::now();
        }
        ensure!(grew.elapsed() < Duration::from_mins(2), "no transition for two minutes");
    }
}

fn print_figures(world: &World, tables: &Tables) {
    let (journal, ledger) = (world.journal.lock().unwrap(), world.ledger.lock().unwrap());
    let instances = || tables.instances.values();
    println!("transitions    {}", instances().map(|it| it.row.version).sum::<u64>());
    println!(
        "instances      {}",
        tally(instances().map(|it| format!("{:?} {}", it.row.kind, it.row.state)))
    );
    println!("entries        {}", tally(tables.entries().map(|it| &it.kind)));
    let reports = journal.iter().map(|it| match &it.report {
        Report::Acknowledged { .. } => "Acknowledged".to_owned(),
        other => format!("{other:?}"),
    });
    println!("calls          {}", tally(reports));
    let dropped = journal.iter().filter(|it| it.dropped);
    println!(
        "dropped        {}",
        tally(dropped.map(|it| if it.within { "in a transaction" } else { "outside" }))
    );
    let messages: usize = ledger.accounts.values().map(|it| it.arrivals.len()).sum();
    println!("messages       {messages}, and {} repeats", ledger.repeats);
    println!("misdeeds       {} handlers failed, panicked or hung", ledger.misdeeds);
    println!("stale answers  {} came under a lost lease", ledger.superseded.len());
    println!("overtaken      {} withdrawn commands came after their undo", ledger.overtaken);
    if let Some(proxy) = &world.proxy {
        println!("lost replies   {}", proxy.lost_replies.load(Relaxed));
    }
}

fn tally<T: Ord + Debug>(items: impl Iterator<Item = T>) -> String {
    let mut counts = BTreeMap::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    list(counts)
}

fn list<T: Debug>(counts: BTreeMap<T, u64>) -> String {
    let total: u64 = counts.values().sum();
    let each = counts.into_iter().map(|(item, count)| format!("{item:?} {count}").replace('"', ""));
    format!("{total} ({})", each.collect::<Vec<_>>().join(", "))
}
