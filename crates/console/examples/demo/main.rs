//! Serves the console on loopback, over a few thousand invoices and orders that keep moving.
//!
//! ```sh
//! cargo run -p statewise-console --example demo            # on any free port
//! cargo run -p statewise-console --example demo -- 3000
//! ```

#[path = "../../../../examples/invoice/invoice.rs"]
mod declaration;
mod invoices;
mod orders;
mod traffic;

use std::convert::Infallible;
use std::net::Ipv4Addr;

use declaration::invoice;
use statewise::order::AnyOrder;
use statewise::{Store, Timestamp};
use statewise_console::{Access, Console, Scopes};
use tokio::net::TcpListener;

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[tokio::main]
async fn main() -> Fallible {
    let port = std::env::args().nth(1).map_or(Ok(0), |port| port.parse())?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    let folder = tempfile::tempdir()?;
    let store = Store::connect(&format!("sqlite:{}/demo.db", folder.path().display())).await?;
    store.migrate().await?;

    println!("Making up a few days of invoices and orders…");
    let mut traffic = traffic::Traffic::default();
    traffic.replay(&store, Timestamp::now()).await?;

    // The data is made up and the port is on loopback, so whoever asks is an operator.
    let anyone = |_| async { Ok::<_, Infallible>(Access::new("operator-7").act(Scopes::all())) };
    let console =
        Console::new(&store, anyone).workflow::<invoice::AnyInvoice>().workflow::<AnyOrder>();
    let app = axum::Router::new().nest_service("/console", console.into_router());
    println!("The console is at http://{}/console", listener.local_addr()?);

    tokio::select! {
        served = axum::serve(listener, app) => Ok(served?),
        ended = traffic.keep_going(&store) => ended,
        stopped = tokio::signal::ctrl_c() => Ok(stopped?),
    }
}
