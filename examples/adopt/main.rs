//! Two roads from a status column: importing the records, or keeping the state in one's own table.
//!
//! Run it with `cargo run --example adopt`.

mod import;
mod own_table;
mod returns;
#[cfg(test)]
mod tests;

use std::error::Error;

use returns::rma::{self, AnyRma, Data, Rma, Submitted};
use sqlx::SqlitePool;
use statewise::{Store, Worker};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let (store, pool) = database().await?;

    println!("Importing the table: {}", import::import(&store, &pool, 0).await?);
    repair(&pool).await?;
    println!("After repairing those: {}", import::import(&store, &pool, 0).await?);

    println!("\nR-2 was submitted 45 days ago, so its deadline fires:");
    Worker::new(&store).watch::<AnyRma>().run_until_idle().await?;
    for entry in store.history(store.find(rma::by_number("R-2")).await?.id()).await? {
        println!("  {entry}");
    }

    println!("\nIn the application's own table, two clerks open one return:");
    let new = Rma::new(Data { number: "R-9".into(), cents: 900 }).submit();
    let id = new.id();
    own_table::insert(&pool, new).await?;
    let first: Rma<Submitted> = own_table::load(&pool, id).await?;
    let second: Rma<Submitted> = own_table::load(&pool, id).await?;
    println!("  the refund: {:?}", own_table::update(&pool, first.refund("re-9".into())).await);
    println!("  the closing: {:?}", own_table::update(&pool, second.close()).await);
    println!("  it is {}", own_table::load::<AnyRma>(&pool, id).await?.state_name());
    Ok(())
}

async fn database() -> Result<(Store, SqlitePool), Box<dyn Error>> {
    let store = Store::connect("sqlite::memory:").await?;
    store.migrate().await?;
    let pool: SqlitePool = store.pool().ok_or("not SQLite")?.clone();
    sqlx::raw_sql(import::LEGACY_TABLE).execute(&pool).await?;
    sqlx::raw_sql(own_table::OWN_TABLE).execute(&pool).await?;
    Ok((store, pool))
}

async fn repair(pool: &SqlitePool) -> sqlx::Result<()> {
    let repairs = "UPDATE returns SET status = 'submitted' WHERE id = 6;
        UPDATE returns SET refund_id = 're-7' WHERE id = 7;
        UPDATE returns SET cents = 50 WHERE id = 8";
    sqlx::raw_sql(repairs).execute(pool).await.map(drop)
}
