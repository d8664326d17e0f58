//! Times the console's pages over three million invoices, in a database that it makes for that.
//!
//! ```sh
//! cargo run --release -p statewise-console --example scale                    # SQLite
//! scripts/postgres cargo run --release -p statewise-console --example scale   # PostgreSQL
//! ```

#[path = "../../../../examples/invoice/invoice.rs"]
#[allow(dead_code, reason = "only its rows are read here")]
mod declaration;

use std::convert::Infallible;
use std::path::Path;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::Request;
use declaration::invoice::AnyInvoice;
use statewise::Store;
use statewise::sqlx::{self, PgPool, Sqlite, postgres::PgConnectOptions};
use statewise_console::{Access, Console, Scopes};
use tower::ServiceExt;

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

const REQUESTS: usize = 20;

#[tokio::main]
async fn main() -> Fallible {
    let folder = tempfile::tempdir()?;
    let store = match std::env::var("STATEWISE_POSTGRES") {
        Ok(server) => postgres(&server).await?,
        Err(_) => sqlite(folder.path()).await?,
    };
    let began = Instant::now();
    let total = store.counts::<AnyInvoice>().await?.total();
    println!("{:?}: counted {total} instances in {:.2?}", store.dialect(), began.elapsed());

    for (who, scopes) in
        [("all scopes", Scopes::all()), ("one scope", Scopes::only(["supplier-7"]))]
    {
        let access = Access::new("support").look(scopes);
        let authorize = move |_| std::future::ready(Ok::<_, Infallible>(access.clone()));
        let router = Console::new(&store, authorize).workflow::<AnyInvoice>().into_router();
        for path in ["/", "/workflows/invoice?show=all", "/workflows/invoice?show=overdue"] {
            println!("{who}, {path}: {}", measure(&router, path).await?);
        }
    }
    Ok(())
}

/// The requests are half a second apart, so that some of them meet a new count.
async fn measure(router: &Router, path: &str) -> Fallible<String> {
    let (mut times, mut uncounted) = (Vec::new(), 0);
    for _ in 0..REQUESTS {
        let began = Instant::now();
        let response = router.clone().oneshot(Request::get(path).body(Body::empty())?).await?;
        if !response.status().is_success() {
            return Err(format!("{path} answered {}", response.status()).into());
        }
        let page = to_bytes(response.into_body(), usize::MAX).await?;
        times.push(began.elapsed());
        uncounted += usize::from(str::from_utf8(&page)?.contains("Counting…"));
        tokio::time::sleep(Duration::from_millis(500)).await;
    }
    times.sort_unstable();
    let (median, slowest) = (times[REQUESTS / 2], times[REQUESTS - 1]);
    Ok(format!(
        "median {median:.0?}, slowest {slowest:.0?}, {uncounted} of {REQUESTS} without counts"
    ))
}

async fn postgres(server: &str) -> Fallible<Store> {
    let admin = PgPool::connect(server).await?;
    sqlx::raw_sql("CREATE DATABASE console_scale").execute(&admin).await?;
    let options = PgConnectOptions::clone(&admin.connect_options()).database("console_scale");
    let pool = PgPool::connect_with(options).await?;
    let store = Store::from(pool.clone());
    store.migrate().await?;
    sqlx::raw_sql(include_str!("postgres.sql")).execute(&pool).await?;
    // What autovacuum would have done by the time that so many rows had gathered.
    sqlx::raw_sql("VACUUM ANALYZE").execute(&pool).await?;
    Ok(store)
}

async fn sqlite(folder: &Path) -> Fallible<Store> {
    let store = Store::connect(&format!("sqlite:{}/scale.db", folder.display())).await?;
    store.migrate().await?;
    let pool = store.pool::<Sqlite>().ok_or("the store is not on SQLite")?;
    sqlx::raw_sql(include_str!("sqlite.sql")).execute(pool).await?;
    Ok(store)
}
