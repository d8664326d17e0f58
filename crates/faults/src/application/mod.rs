//! One process of an application: it makes the calls that it is asked to, and runs workers.

mod calls;
mod checkout;
mod tally;
mod workers;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use statewise::order::AnyOrder;
use statewise::sqlx::sqlite::{SqliteConnectOptions, SqlitePool};
use statewise::{Error, ManualClock, Resolution, Store, Workflow};

use self::checkout::checkout::AnyCheckout;
use self::tally::tally::AnyTally;
use crate::peer::Peer;
use crate::protocol::{Access, Command, Kind, Report, Start, TIMEOUT};

/// The argument that makes the program an application.
pub const FLAG: &str = "--application";

/// The variable that holds its [`Start`].
pub const START: &str = "STATEWISE_FAULTS_START";

struct Application {
    /// For tallies, on the database's clock.
    real: Store,
    /// For orders and checkouts, on `clock`.
    fast: Store,
    clock: ManualClock,
}

pub async fn run() -> Result<()> {
    let start: Start = serde_json::from_str(&std::env::var(START)?)?;
    // The library contains panics, which would hide one of its own. Handlers bypass this hook.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::exit(101);
    }));

    let real = loop {
        match open(&start).await {
            Ok(store) => break store.with_timeout(TIMEOUT),
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    };
    let clock = ManualClock::at(start.now);
    let application = Arc::new(Application { fast: real.with_clock(&clock), real, clock });
    let world = Peer::new(tokio::io::stdout());
    workers::spawn(&application, &world, start.tempo);
    world.serve(tokio::io::stdin(), |command| application.clone().obey(command)).await;
    Ok(())
}

async fn open(start: &Start) -> Result<Store, Error> {
    let file = || start.url.parse::<SqliteConnectOptions>();
    let options = match start.access {
        Access::Normal => return Store::connect(&start.url).await,
        // SQLite raises this limit to the present size, and reports any growth as a full disk.
        Access::Full => file()?.pragma("max_page_count", "1"),
        Access::ReadOnly => file()?.read_only(true),
    };
    Ok(SqlitePool::connect_with(options).await?.into())
}

impl Application {
    fn store(&self, kind: Kind) -> &Store {
        if kind == Kind::Tally { &self.real } else { &self.fast }
    }

    async fn obey(self: Arc<Self>, command: Command) -> Report {
        match command {
            Command::Call(call) => return calls::make(self.store(call.kind), &call).await,
            // What fails is tended in the next round.
            Command::Tend => drop(tokio::join!(
                tend::<AnyOrder>(&self.fast),
                tend::<AnyCheckout>(&self.fast),
                tend::<AnyTally>(&self.real),
            )),
            Command::SetClock(time) => {
                let ahead = time.duration_since(self.clock.now());
                self.clock.jump(ahead.try_into().unwrap_or_default());
            }
        }
        Report::Done
    }
}

async fn tend<W: Workflow>(store: &Store) -> Result<(), Error> {
    let letters = store.dead_letters::<W>().await?.items;
    let (passed, blocking): (Vec<_>, Vec<_>) = letters.into_iter().partition(|it| it.passed);
    store.discard(&passed).await?;
    store.retry(&blocking).await?;
    let held = store.list::<W>().held().await?.items;
    let dismiss =
        held.iter().map(|it| store.resolve(it.id, Resolution::Dismiss, "operator", "seen"));
    let dismissed: Vec<_> = dismiss.map(IntoFuture::into_future).collect();
    futures_util::future::try_join_all(dismissed).await.map(drop)
}
