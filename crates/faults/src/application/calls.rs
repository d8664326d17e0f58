//! Making one call, in the awkward way that was asked for, and reporting it truthfully.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use statewise::order::{self, AnyOrder, Order};
use statewise::sqlx::pool::PoolConnection;
use statewise::sqlx::{self, Executor, Pool, Postgres, Sqlite};
use statewise::{Connection, Creation, EntryKind, Error, Instance, Store, Uuid, Workflow};
use tokio::time::timeout;

use super::checkout::checkout::{self, AnyCheckout, Checkout};
use super::tally::tally::{self, AnyTally, Tally};
use crate::protocol::{Action, Call, Ending, Kind, Report, TIMEOUT};

/// A call's time is counted in ticks, so that a stopped or starved process does not look hung.
const TICK: Duration = Duration::from_millis(100);
const GRACE: Duration = Duration::from_millis(500);

/// A call on its way, with the application's transaction if it has one.
struct Caller<'a> {
    store: &'a Store,
    call: &'a Call,
    transaction: Option<&'a mut dyn Connection>,
}

pub(super) async fn make(store: &Store, call: &Call) -> Report {
    match (call.transaction, store.pool::<Postgres>(), store.pool::<Sqlite>()) {
        (Some(ending), Some(pool), _) => in_transaction(pool, ending, store, call).await,
        (Some(ending), _, Some(pool)) => in_transaction(pool, ending, store, call).await,
        _ => Caller { store, call, transaction: None }.run().await,
    }
}

async fn in_transaction<DB>(pool: &Pool<DB>, ending: Ending, store: &Store, call: &Call) -> Report
where
    DB: sqlx::Database,
    PoolConnection<DB>: Connection,
    for<'c> &'c mut DB::Connection: Executor<'c, Database = DB>,
{
    let Ok(Ok(mut connection)) = timeout(TIMEOUT, pool.acquire()).await else {
        return Report::RolledBack;
    };
    let mut report = Report::RolledBack;
    if statement::<DB>(&mut connection, "BEGIN").await {
        report = Caller { store, call, transaction: Some(&mut connection) }.run().await;
    }
    // Committing after a dropped call is the harshest case: half a change would now be kept.
    let commits = ending == Ending::Commit
        && matches!(report, Report::Acknowledged { .. } | Report::Abandoned);
    let ended = statement::<DB>(&mut connection, if commits { "COMMIT" } else { "ROLLBACK" }).await;
    if !ended {
        drop(connection.detach());
    }
    match report {
        Report::Hung | Report::Failed => report,
        _ if !commits => Report::RolledBack,
        _ if ended => report,
        _ => Report::Abandoned,
    }
}

async fn statement<DB>(connection: &mut DB::Connection, sql: &'static str) -> bool
where
    DB: sqlx::Database,
    for<'c> &'c mut DB::Connection: Executor<'c, Database = DB>,
{
    matches!(timeout(TIMEOUT, connection.execute(sqlx::raw_sql(sql))).await, Ok(Ok(_)))
}

impl Caller<'_> {
    async fn run(mut self) -> Report {
        let mut polls = self.call.polls.unwrap_or(u32::MAX);
        let mut acting = Box::pin(self.act());
        let acted = poll_fn(|context| {
            polls = polls.saturating_sub(1);
            match acting.as_mut().poll(context) {
                Poll::Pending if polls == 0 => Poll::Ready(Err(Report::Abandoned)),
                poll => poll,
            }
        });
        match acted.await {
            Ok((id, kind)) => Report::Acknowledged { id, outcome: kind.as_str().to_owned() },
            Err(report) => report,
        }
    }

    async fn act(&mut self) -> Result<(Uuid, EntryKind), Report> {
        let Action::Create { ref key, cents } = self.call.action else {
            return match self.call.kind {
                Kind::Order => self.change::<AnyOrder>().await,
                Kind::Checkout => self.change::<AnyCheckout>().await,
                Kind::Tally => self.change::<AnyTally>().await,
            };
        };
        match self.call.kind {
            Kind::Order => {
                let data = order::Data::new(key, "customer-7", "EUR", [("MUG", 1, cents)]);
                self.create(Order::new(data.expect("the order is sound")), key).await
            }
            Kind::Checkout => {
                let data = checkout::Data { number: key.clone(), sku: "MUG".into(), cents };
                self.create(Checkout::new(data), key).await
            }
            Kind::Tally => self.create(Tally::new(tally::Data { count: 0 }), key).await,
        }
    }

    async fn create<I: Instance>(
        &mut self,
        new: I,
        key: &str,
    ) -> Result<(Uuid, EntryKind), Report> {
        let creation = self.watch(self.store.create(new, key).actor(&self.call.actor)).await?;
        let is_new = matches!(creation, Creation::New(_));
        let id = creation.into_any().id().uuid();
        Ok((id, if is_new { EntryKind::Created } else { EntryKind::Duplicate }))
    }

    async fn change<W: Workflow>(&mut self) -> Result<(Uuid, EntryKind), Report> {
        let (store, Call { actor, action, .. }) = (self.store, self.call);
        let (Action::Deliver { id, event, .. } | Action::Save { id, event }) = action else {
            unreachable!("a creation changes no instance");
        };
        let event: W::Event = serde_json::from_value(event.clone()).expect("the event is sound");
        let typed = statewise::Id::<W>::from(*id);
        let Action::Deliver { key, .. } = action else {
            let instance: W = self.watch(store.load_any(typed)).await?;
            let instance = instance.apply(event).map_err(|_| Report::Failed)?;
            self.watch(store.save(instance).actor(actor)).await?;
            return Ok((*id, EntryKind::Applied));
        };
        let delivery = store.deliver(typed, event).actor(actor);
        let delivery = match key {
            Some(key) => delivery.key(key),
            None => delivery,
        };
        Ok((*id, self.watch(delivery).await?.kind()))
    }

    async fn watch<T: 'static, O: Send + 'static>(
        &mut self,
        call: statewise::Call<'static, T, O>,
    ) -> Result<T, Report> {
        let mut running = pin!(match &mut self.transaction {
            Some(transaction) => call.within(*transaction).into_future(),
            None => call.into_future(),
        });
        let mut waited = Duration::ZERO;
        while waited < TIMEOUT + GRACE {
            match timeout(TICK, &mut running).await {
                Ok(Ok(value)) => return Ok(value),
                Ok(Err(Error::OutcomeUnknown { .. })) => return Err(Report::OutcomeUnknown),
                Ok(Err(_)) => return Err(Report::Failed),
                Err(_) => waited += TICK,
            }
        }
        Err(Report::Hung)
    }
}
