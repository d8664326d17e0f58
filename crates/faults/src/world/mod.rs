//! Everything around the application: its database and processes, its clients and its provider.

mod clients;
mod database;
mod faults;
mod fleet;
mod ledger;
mod provider;
mod proxy;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use fastrand::Rng;
use statewise::{Dialect, Timestamp};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

pub use clients::Try;
pub use database::Database;
pub use faults::{Fault, Schedule};
pub use ledger::{Account, Ledger};

use self::fleet::Fleet;
use self::proxy::Proxy;
use crate::protocol::{Command, Tempo};

const DAY: Duration = Duration::from_hours(24);

/// How often the processes are told the time. In a hurry, five minutes pass in three seconds.
const BEAT: Duration = Duration::from_millis(50);

/// How long the work that is left may fail to shrink before it counts as stuck.
const STUCK: Duration = Duration::from_secs(30);

pub struct World {
    pub database: Database,
    pub fleet: Fleet,
    pub proxy: Option<Arc<Proxy>>,
    pub ledger: Mutex<Ledger>,
    /// Every try of every call, with what the application said of it.
    pub journal: Mutex<Vec<Try>>,
    /// Whether the provider and the callers behave.
    pub calm: AtomicBool,
    tempo: Tempo,
    rng: Mutex<Rng>,
    now: Mutex<Timestamp>,
    calls: AtomicU64,
    /// Whether clients start new business.
    is_open: AtomicBool,
    is_over: AtomicBool,
    clients: Mutex<JoinSet<()>>,
    /// The clock, the operator, and callbacks on their way.
    background: Mutex<JoinSet<()>>,
}

impl World {
    /// Starts the processes and sets this many clients to work.
    pub async fn start(
        database: Database,
        seed: u64,
        clients: usize,
        tempo: Tempo,
    ) -> Result<Arc<Self>> {
        let proxied = database.dialect == Dialect::Postgres && tempo == Tempo::Hurried;
        let proxy = if proxied { Some(Proxy::before(&database.url).await?) } else { None };
        let url = proxy.as_ref().map_or(&database.url, |proxy| &proxy.url).clone();
        let world = Arc::new(Self {
            database,
            fleet: Fleet::new(url),
            proxy,
            ledger: Mutex::default(),
            journal: Mutex::default(),
            calm: (tempo == Tempo::Ordinary).into(),
            tempo,
            rng: Rng::with_seed(seed).into(),
            now: Timestamp::now().into(),
            calls: 0.into(),
            is_open: true.into(),
            is_over: false.into(),
            clients: Mutex::default(),
            background: Mutex::default(),
        });
        world.start_fleet().await?;
        world.in_background(world.clone().keep_time());
        world.in_background(world.clone().tend());
        world.clients.lock().unwrap().extend((0..clients).map(|_| world.clone().client()));
        Ok(world)
    }

    /// Stops all harm and new business, and waits until nothing is left or nothing moves.
    pub async fn settle(&self) -> Result<()> {
        self.calm.store(true, Relaxed);
        self.is_open.store(false, Relaxed);
        let (mut least, mut since) = (u64::MAX, Instant::now());
        while since.elapsed() < STUCK {
            // The clock and the operator never end.
            let busy = still_running(&self.clients) + still_running(&self.background) - 2;
            let left = self.database.unsettled().await? + busy as u64;
            // Twice, because the last message may have set off a callback between the two counts.
            if (least, left) == (0, 0) {
                break;
            }
            if left < least {
                (least, since) = (left, Instant::now());
            }
            self.pass(4 * DAY);
            sleep(4 * BEAT).await;
        }
        Ok(())
    }

    /// Ends the processes and every task. A call that is still running counts as abandoned.
    pub async fn stop(&self) -> Result<()> {
        self.is_over.store(true, Relaxed);
        let ended = self.fleet.stop().await;
        for tasks in [&self.clients, &self.background] {
            let mut tasks = std::mem::take(&mut *tasks.lock().unwrap());
            tasks.shutdown().await;
        }
        ended
    }

    fn rng(&self) -> Rng {
        self.rng.lock().unwrap().fork()
    }

    fn pass(&self, time: Duration) -> Timestamp {
        let mut now = self.now.lock().unwrap();
        *now += time;
        *now
    }

    fn in_background(&self, task: impl Future<Output = ()> + Send + 'static) {
        still_running(&self.background);
        if !self.is_over.load(Relaxed) {
            self.background.lock().unwrap().spawn(task);
        }
    }

    async fn keep_time(self: Arc<Self>) {
        loop {
            sleep(BEAT).await;
            let now = self.pass(if self.tempo == Tempo::Hurried { 100 * BEAT } else { BEAT });
            for peer in self.fleet.awake() {
                tokio::spawn(async move { peer.ask(Command::SetClock(now)).await });
            }
        }
    }

    async fn tend(self: Arc<Self>) {
        loop {
            sleep(4 * BEAT).await;
            self.fleet.any(&mut self.rng()).await.ask(Command::Tend).await;
        }
    }
}

fn still_running(tasks: &Mutex<JoinSet<()>>) -> usize {
    let mut tasks = tasks.lock().unwrap();
    while let Some(ended) = tasks.try_join_next() {
        ended.expect("the world has no bug");
    }
    tasks.len()
}
