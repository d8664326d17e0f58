//! An order service whose webhook handler is one call to `deliver`.
//!
//! ```text
//! cargo run --example webhook
//! curl -i 127.0.0.1:3000/orders -H 'Idempotency-Key: cart-1' --json '{"number": "A-1",
//!     "customer": "customer-7", "currency": "EUR",
//!     "items": [{"sku": "MUG", "quantity": 2, "unit_price": 1250}]}'
//! curl -i 127.0.0.1:3000/orders/A-1/events --json '{"type": "submit_requested"}'
//! curl -i 127.0.0.1:3000/orders/A-1/events -H 'Idempotency-Key: evt-1' \
//!     --json '{"type": "PROVIDER_ACCEPTED", "attempt": 1, "operation_id": "op-1"}'
//! curl -i 127.0.0.1:3000/operations/op-1/events -H 'Idempotency-Key: evt-2' --json \
//!     '{"type": "PROVIDER_FULFILLED", "attempt": 1, "operation_id": "op-1", "tracking_number": "T-9"}'
//! curl 127.0.0.1:3000/orders/A-1
//! curl 127.0.0.1:3000/metrics
//! ```
//!
//! Orders are kept in memory unless `DATABASE_URL` is set, and `PORT` replaces 3000. The service
//! listens on loopback and trusts every caller: a real one checks the provider's signature first.

mod monitoring;
#[cfg(test)]
mod monitoring_tests;
mod replies;
mod routes;
#[cfg(test)]
mod tests;

use std::env;
use std::error::Error;
use std::net::Ipv4Addr;

use statewise::order::Message;
use statewise::{Envelope, Store, Worker};
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let recorder = monitoring::recorder()?;
    let monitoring = monitoring::router(recorder.handle());
    metrics::set_global_recorder(recorder)?;

    let url = env::var("DATABASE_URL").unwrap_or_else(|_| "sqlite::memory:".to_owned());
    let store = Store::connect(&url).await?;
    store.migrate().await?;

    let provider = |envelope: Envelope<Message>| async move {
        println!("to the provider: {:?}", envelope.message);
        Ok(None)
    };
    let worker = Worker::new(&store).handle(provider).spawn();

    let port = env::var("PORT").map_or(Ok(3000), |port| port.parse())?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    println!("listening on http://{}", listener.local_addr()?);
    let interrupted = async { drop(tokio::signal::ctrl_c().await) };
    let router = routes::router(store).merge(monitoring);
    axum::serve(listener, router).with_graceful_shutdown(interrupted).await?;
    worker.stop().await;
    Ok(())
}
