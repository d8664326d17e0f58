//! Databases that a released format left behind must open, and carry on.
//!
//! `scripts/dump-format` writes the dumps again. Once a format is released, neither they nor
//! `shipments.rs` and the conditions' expectations may change.

mod conditions;
mod dump;
mod shipments;

use statewise::{Dialect, Store};

use crate::database::Database;

on_both_databases![the_dump_of_format_1_carries_on, a_dump_of_today_carries_on];

fn committed(dialect: Dialect) -> (&'static str, &'static str) {
    match dialect {
        Dialect::Sqlite => ("format_1.sqlite.sql", include_str!("format_1.sqlite.sql")),
        _ => ("format_1.postgres.sql", include_str!("format_1.postgres.sql")),
    }
}

async fn restore_and_carry_on(dialect: Dialect, dump: &str) {
    let db = Database::empty(dialect).await;
    db.execute(dump).await;
    db.store.migrate().await.unwrap();
    Box::pin(conditions::carry_on(&db)).await;
}

async fn the_dump_of_format_1_carries_on(db: Database) {
    let dialect = db.store.dialect();
    restore_and_carry_on(dialect, committed(dialect).1).await;
}

async fn a_dump_of_today_carries_on(db: Database) {
    Box::pin(conditions::bring_about(&db)).await;
    let (dialect, dump) = (db.store.dialect(), dump::of(&db).await);
    restore_and_carry_on(dialect, &dump).await;
    if let Some(folder) = std::env::var_os("STATEWISE_DUMP_TO") {
        std::fs::write(std::path::Path::new(&folder).join(committed(dialect).0), dump).unwrap();
    }
}

#[test]
fn the_script_of_format_1_is_the_one_that_was_dumped() {
    for dialect in [Dialect::Sqlite, Dialect::Postgres] {
        let (name, dump) = committed(dialect);
        let script = Store::schema(dialect).next().unwrap();
        assert!(
            dump::statements(script).eq(dump::statements(dump::schema_of(dump))),
            "format_1.sql differs from the schema in {name}. A released format is changed by adding \
             the script of the next one. If it is not released yet, run scripts/dump-format."
        );
    }
}
