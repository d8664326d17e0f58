//! Orders through their lives: by hand, then against a provider that misbehaves.
//!
//! ```text
//! cargo run --example orders
//! cargo run --example orders -- examples/orders/events.jsonl
//! ```
//!
//! It uses a temporary SQLite file unless `DATABASE_URL` is set. Give it a scratch database: its
//! worker takes the messages of every order that it finds there.

mod by_hand;
mod fulfilment;
mod provider;
mod replay;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use statewise::Store;
use statewise::order::{AnyOrder, Data, Id};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[tokio::main]
async fn main() -> ExitCode {
    match run(&mut io::stdout()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

async fn run(out: &mut impl Write) -> Result {
    let folder = tempfile::tempdir()?;
    let temporary = |_| format!("sqlite:{}", folder.path().join("orders.db").display());
    let store = Store::connect(&env::var("DATABASE_URL").unwrap_or_else(temporary)).await?;
    store.migrate().await?;
    let result = match &env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => story(&store, out).await,
        [file] => match fs::read(file) {
            Ok(bytes) => replay::play(&store, &bytes, out).await,
            Err(error) => Err(format!("{}: {error}", Path::new(file).display()).into()),
        },
        _ => Err("give one JSON Lines file of events, or none".into()),
    };
    store.close().await;
    result
}

async fn story(store: &Store, out: &mut impl Write) -> Result {
    // Order numbers are unique, so those of this run carry on from any earlier one.
    let first = 1001 + store.counts::<AnyOrder>().await?.total();
    let mut numbers = (first..).map(|n| format!("S-{n}"));
    let mut next = || numbers.next().unwrap_or_default();
    by_hand::a_whole_life(store, &next(), out).await?;
    by_hand::a_refusal_and_a_race(store, &next(), out).await?;
    fulfilment::run(store, next, out).await
}

fn two_mugs(number: &str) -> Result<Data> {
    Ok(Data::new(number, "customer-7", "EUR", [("MUG", 2, 1250)])?)
}

async fn print_timeline(store: &Store, id: Id, out: &mut impl Write) -> Result {
    for entry in store.timeline(id).await? {
        writeln!(out, "    {entry}")?;
    }
    Ok(())
}
