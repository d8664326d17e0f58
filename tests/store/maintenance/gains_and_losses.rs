//! A revision that gains a reference, loses a deadline and closes a state.

use std::time::Duration;

use statewise::EntryKind::{Applied, Created, Upgraded};
use statewise::Store;

use super::editions::first::{self, AnyFirst};
use super::editions::renamed::{self, AnyRenamed};
use super::editions::{cast, claim};
use crate::database::Database;
use crate::orders::kinds;
use later::AnyLater;

on_both_databases![
    a_new_reference_field_is_registered_by_the_upgrade,
    the_bulk_upgrade_reports_the_references_that_it_cannot_register,
    only_an_upgrade_drops_a_deadline_that_is_no_longer_declared,
    a_row_that_the_upgrade_finishes_is_purged,
    several_transitions_in_one_write_record_one_upgrade,
];

#[statewise::workflow(name = "claim", revision = 2)]
mod later {
    use statewise::{Fault, InstanceDraft};

    pub struct Data {
        pub number: String,
        pub euros: u32,
        #[reference]
        pub code: String,
    }

    pub enum State {
        #[initial]
        New,
        Filed,
        #[terminal]
        Settled,
    }

    pub enum Event {
        #[transition(from = New, to = Filed)]
        File,
        #[transition(from = Filed, to = Settled)]
        Pay { euros: u32 },
    }

    #[upgrade(from = 1)]
    fn add_code(old: &mut InstanceDraft) -> Result<(), Fault> {
        if old.state.name == "Assessed" {
            old.state.name = "Settled".into();
        }
        let euros: usize = old.data.get("euros")?;
        old.data.set("code", "€".repeat(euros))
    }
}

async fn deadlines(db: &Database) -> i64 {
    db.count("statewise_instances WHERE deadline_at IS NOT NULL").await
}

async fn upgrade(store: &Store) {
    assert!(store.upgrade::<AnyLater>().await.unwrap().is_clean());
}

async fn a_new_reference_field_is_registered_by_the_upgrade(db: Database) {
    let id = db.store.save(claim(2)).await.unwrap().id();
    upgrade(&db.store).await;
    assert_eq!(db.store.find(later::by_code("€€")).await.unwrap().id(), cast(id));
}

async fn the_bulk_upgrade_reports_the_references_that_it_cannot_register(db: Database) {
    for euros in [1, 1, 10_000] {
        db.store.save(claim(euros)).await.unwrap();
    }
    let report = db.store.upgrade::<AnyLater>().await.unwrap();
    let causes: Vec<_> = report.groups.iter().map(|group| &*group.cause).collect();
    assert_eq!(causes, ["another instance has its code", "`code` cannot be stored"]);
    assert_eq!(report.changed, 1);
}

async fn only_an_upgrade_drops_a_deadline_that_is_no_longer_declared(db: Database) {
    let id = db.store.save(claim(1).file()).await.unwrap().id();
    db.store.deliver(cast::<AnyRenamed>(id), renamed::Event::Touch).await.unwrap();
    assert_eq!(deadlines(&db).await, 1, "the other half of a rolling deploy may declare it");

    db.execute("UPDATE statewise_instances SET state = 'Filed'").await;
    upgrade(&db.store).await;
    assert_eq!(deadlines(&db).await, 0);
}

async fn a_row_that_the_upgrade_finishes_is_purged(db: Database) {
    db.store.save(claim(1).assess()).await.unwrap();
    assert_eq!(db.store.purge_finished::<AnyFirst>(Duration::ZERO).await.unwrap().changed, 0);
    assert_eq!(db.store.purge_finished::<AnyLater>(Duration::ZERO).await.unwrap().changed, 1);
}

async fn several_transitions_in_one_write_record_one_upgrade(db: Database) {
    let id = db.store.save(claim(1)).await.unwrap().id();
    db.store.deliver(id, first::Event::Pay { euros: 1 }).await.unwrap();
    db.store.deliver(cast::<AnyLater>(id), later::Event::File).await.unwrap();
    let history = db.store.history(id).await.unwrap();
    assert_eq!(kinds(&history), [Created, Upgraded, Applied, Applied]);
    assert!(history[1].to_string().contains("v0  upgraded in New"), "{}", history[1]);
}
