//! Places checkouts through Kafka, and checks that each ends as it should.

use std::time::Duration;

use serde_json::json;
use statewise::sqlx::PgPool;
use statewise::{EntryKind, Store};
use statewise_kafka::Config;
use tokio::time::{sleep, timeout};

use crate::Result;
use crate::declaration::checkout::Id;
use crate::services::{DECLINED_CENTS, SOLD_OUT, commands_for};
use crate::topics::Sender;

struct Case {
    sku: &'static str,
    cents: u64,
    end: &'static str,
    /// In alphabetical order.
    commands: &'static [&'static str],
}

const CASES: [Case; 3] = [
    Case {
        sku: "MUG",
        cents: 2500,
        end: "Delivered",
        commands: &["Charge", "ReserveStock", "SendReceipt", "Ship"],
    },
    Case { sku: "MUG", cents: DECLINED_CENTS, end: "PaymentFailed", commands: &["Charge"] },
    Case {
        sku: SOLD_OUT,
        cents: 2500,
        end: "InventoryFailed",
        commands: &["Charge", "Refund", "ReserveStock"],
    },
];

pub async fn run(count: usize, store: &Store, pool: &PgPool, config: &Config) -> Result {
    let sender = Sender::new(config)?;
    let checkouts: Vec<_> =
        CASES.iter().cycle().take(count).map(|it| (Id::generate(), it)).collect();
    for (id, Case { sku, cents, .. }) in &checkouts {
        let (id, data) =
            (id.to_string(), json!({ "number": number(*id), "sku": sku, "cents": cents }));
        sender.tell(&id, &id, "CheckoutStarted", data).await?;
        sender.tell(&id, &id, "Place", json!({})).await?;
    }
    println!("placed {count} checkouts");

    for &(id, case) in &checkouts {
        let ended = timeout(Duration::from_mins(2), wait_for_end(id, case, store, pool)).await;
        ended.map_err(|_| format!("checkout {id} has not reached {}", case.end))??;
    }
    for &(id, case) in &checkouts {
        let commands = commands_for(pool, &number(id)).await?;
        let timeline = store.timeline(id).await?;
        let surprise =
            timeline.iter().find(|it| it.event.is_some() && it.kind != EntryKind::Applied);
        if commands != case.commands || surprise.is_some() {
            return Err(format!("checkout {id} had {commands:?} and {surprise:?}").into());
        }
    }
    for Case { end, commands, .. } in &CASES {
        let ended = checkouts.iter().filter(|(_, case)| case.end == *end).count();
        println!("{ended} are in {end}, each after exactly one {}", commands.join(", "));
    }
    Ok(())
}

async fn wait_for_end(id: Id, case: &Case, store: &Store, pool: &PgPool) -> Result {
    while !store.load_any(id).await.is_ok_and(|checkout| checkout.state_name() == case.end)
        || commands_for(pool, &number(id)).await?.len() < case.commands.len()
    {
        sleep(Duration::from_millis(200)).await;
    }
    Ok(())
}

fn number(id: Id) -> String {
    format!("C-{id}")
}
