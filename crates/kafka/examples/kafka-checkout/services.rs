//! The payment service, the warehouse and the carrier: plain Kafka clients that read JSON.
//!
//! Each writes down what it does in a ledger, under the id of the command. That is how it does a
//! repeated command once. The ledger shares the saga's database only to keep the example small.

use rdkafka::consumer::{Consumer, StreamConsumer};
use serde::Deserialize;
use serde_json::{Value, json};
use statewise::sqlx::{self, PgPool};
use statewise_kafka::{Config, Record};

use crate::Result;
use crate::topics::Sender;

/// A charge of this amount is declined.
pub const DECLINED_CENTS: u64 = 666;
/// The warehouse has none of this.
pub const SOLD_OUT: &str = "TEAPOT";

#[derive(Deserialize)]
struct Command {
    r#type: String,
    number: String,
    cents: Option<u64>,
    sku: Option<String>,
}

pub async fn create_ledger(pool: &PgPool) -> Result {
    let create = "CREATE TABLE IF NOT EXISTS ledger \
                  (command_id text PRIMARY KEY, number text NOT NULL, command text NOT NULL)";
    sqlx::raw_sql(create).execute(pool).await?;
    Ok(())
}

/// The commands that the services were given for a checkout, in alphabetical order.
pub async fn commands_for(pool: &PgPool, number: &str) -> Result<Vec<String>> {
    let select = r#"SELECT command FROM ledger WHERE number = $1 ORDER BY command COLLATE "C""#;
    Ok(sqlx::query_scalar(select).bind(number).fetch_all(pool).await?)
}

/// Serves the topic with the service's name.
pub async fn serve(name: &str, pool: &PgPool, config: &Config) -> Result {
    let consumer: StreamConsumer = (config.to_rdkafka().set("group.id", name))
        .set("auto.offset.reset", "earliest")
        .set("enable.auto.offset.store", "false")
        .create()?;
    consumer.subscribe(&[name])?;
    let sender = Sender::new(config)?;
    loop {
        match consumer.recv().await {
            Ok(message) => {
                carry_out(&message.detach().into(), pool, &sender).await?;
                // This fails if the partition has moved, and its new owner repeats the command.
                let _ = consumer.store_offset_from_message(&message);
            }
            Err(error) => tracing::warn!(%error, "waiting for Kafka"),
        }
    }
}

async fn carry_out(record: &Record, pool: &PgPool, sender: &Sender) -> Result {
    let header = |name| record.header(name).ok_or(format!("a command has no {name}"));
    let (id, checkout) = (header("ce_id")?, header("ce_subject")?);
    let command: Command = serde_json::from_slice(record.payload())?;
    let insert = sqlx::query("INSERT INTO ledger VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
    insert.bind(id).bind(&command.number).bind(&command.r#type).execute(pool).await?;
    for (name, payload) in answers(&command) {
        sender.tell(checkout, id, name, payload).await?;
    }
    Ok(())
}

fn answers(command: &Command) -> Vec<(&'static str, Value)> {
    let plain = |name| vec![(name, json!({}))];
    match &*command.r#type {
        "Charge" if command.cents == Some(DECLINED_CENTS) => {
            vec![("Declined", json!({ "reason": "the card has expired" }))]
        }
        "Charge" => plain("Charged"),
        "Refund" => plain("Refunded"),
        "ReserveStock" if command.sku.as_deref() == Some(SOLD_OUT) => plain("OutOfStock"),
        "ReserveStock" => plain("StockReserved"),
        "ReleaseStock" => plain("StockReleased"),
        "Ship" => vec![
            ("Shipped", json!({ "tracking_number": format!("PARCEL-{}", command.number) })),
            ("ParcelDelivered", json!({})),
        ],
        _ => Vec::new(),
    }
}
