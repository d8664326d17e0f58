//! What a call reports when its time runs out.

use std::time::Duration;

use statewise::Error;
use tokio::time::sleep;

use crate::database::{Database, Tx};
use crate::tickets::{self, new_ticket};

on_both_databases![a_write_that_is_under_way_at_the_deadline_does_not_claim_to_have_failed];

async fn a_write_that_is_under_way_at_the_deadline_does_not_claim_to_have_failed(db: Database) {
    let ms = Duration::from_millis;
    let patient = db.with_pool_of(1).await;
    // No statement starts after 1,000 ms. This one gets its connection before, and its lock after.
    let store = patient.with_timeout(ms(1500));
    tickets::open(&store).await;
    let (connection, mut lock) = (Tx::on(&store).await, db.begin().await);
    lock.execute(if db.is_postgres() {
        "LOCK statewise_history IN SHARE MODE"
    } else {
        "UPDATE statewise_instances SET version = version"
    })
    .await;
    let make_way = async {
        sleep(ms(850)).await;
        connection.rollback().await;
        sleep(ms(250)).await;
        lock.rollback().await;
    };
    let ticket = new_ticket();
    let id = ticket.id();
    let (saved, ()) = tokio::join!(store.save(ticket), make_way);

    // The pool has one connection, so this write follows whatever became of the other.
    tickets::open(&patient).await;
    let is_stored = patient.load_any(id).await.is_ok();
    match saved {
        Ok(_) => assert!(is_stored),
        Err(Error::Timeout { .. }) => assert!(!is_stored),
        Err(error) => assert!(matches!(error, Error::OutcomeUnknown { .. }), "{error}"),
    }
}
