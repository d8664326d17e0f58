//! The checkout saga across processes that share nothing but Kafka topics.
//!
//! `scripts/kafka` runs it, and so does `compose.yaml` beside this file. Each process takes
//! `KAFKA_BROKERS` and `DATABASE_URL`, and one role:
//!
//! | role | what it does |
//! | --- | --- |
//! | `setup` | creates the topics and the tables |
//! | `saga` | publishes the saga's commands, and consumes the answers |
//! | `payments`, `warehouse`, `carrier` | a service, which knows nothing of statewise |
//! | `shop COUNT` | places checkouts, waits for them to end, and checks what the services did |

#[path = "../../../../examples/checkout/checkout.rs"]
mod declaration;
mod services;
mod shop;
mod topics;

use std::env;

use declaration::checkout::{AnyCheckout, Checkout, Message};
use statewise::sqlx::PgPool;
use statewise::{Store, Worker};
use statewise_kafka::{Config, Consumer, Publisher};
use tokio::signal::unix::{SignalKind, signal};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "give one role: setup, saga, payments, warehouse, carrier or shop COUNT";

#[tokio::main]
async fn main() -> Result {
    tracing_subscriber::fmt()
        .with_max_level(tracing::Level::INFO)
        .with_writer(std::io::stderr)
        .init();
    let variable = |name| env::var(name).map_err(|_| format!("set {name}"));
    let (brokers, url) = (variable("KAFKA_BROKERS")?, variable("DATABASE_URL")?);
    // The partitions of a process that dies wait this long for another.
    let config =
        Config::new(brokers).set("session.timeout.ms", "6000").set("heartbeat.interval.ms", "1000");
    let pool = PgPool::connect(&url).await?;
    let store = Store::from(pool.clone());

    let arguments: Vec<String> = env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["setup"] => {
            store.migrate().await?;
            services::create_ledger(&pool).await?;
            topics::create(&config).await
        }
        ["saga"] => saga(&store, &config).await,
        [name @ (topics::PAYMENTS | topics::WAREHOUSE | topics::CARRIER)] => {
            let stop = termination()?;
            tokio::select! {
                result = services::serve(name, &pool, &config) => result,
                () = stop => Ok(()),
            }
        }
        ["shop", count] => shop::run(count.parse()?, &store, &pool, &config).await,
        _ => Err(USAGE.into()),
    }
}

/// All that the saga needs in order to run over Kafka.
async fn saga(store: &Store, config: &Config) -> Result {
    let publisher = Publisher::new(config, "/checkout")?;
    let worker = Worker::new(store).handle(publisher.handler(topic_of)).spawn();
    Consumer::<AnyCheckout>::new(store, config, "checkout", [topics::EVENTS])
        .create_on("CheckoutStarted", Checkout::with_id)
        .dead_letter_topic(topics::DEAD_LETTERS)
        .run_until(termination()?)
        .await?;
    worker.stop().await;
    Ok(())
}

fn topic_of(command: &Message) -> &'static str {
    match command {
        Message::Charge { .. } | Message::Refund { .. } | Message::SendReceipt { .. } => {
            topics::PAYMENTS
        }
        Message::ReserveStock { .. } | Message::ReleaseStock { .. } => topics::WAREHOUSE,
        Message::Ship { .. } => topics::CARRIER,
    }
}

fn termination() -> Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        terminate.recv().await;
    })
}
