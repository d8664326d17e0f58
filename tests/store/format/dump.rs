//! A database as plain SQL. `pg_dump` and `sqlite3` write what only their own versions read.

use sqlx::AssertSqlSafe;
use statewise::Store;

use crate::database::Database;

const DATA: &str = "\n-- The data.\n";

pub async fn of(db: &Database) -> String {
    let (tables, columns, quote) = if db.is_postgres() {
        (
            "SELECT tablename::text FROM pg_tables WHERE",
            "SELECT attname::text FROM pg_attribute WHERE attrelid = '@'::regclass AND attnum > 0 \
             AND NOT attisdropped ORDER BY attnum",
            "quote_nullable",
        )
    } else {
        (
            "SELECT name FROM (SELECT name, name AS tablename FROM sqlite_schema WHERE type = 'table') WHERE",
            "SELECT name FROM pragma_table_info('@')",
            "quote",
        )
    };
    let mut lines = vec![Store::schema(db.store.dialect()).collect::<String>() + DATA];
    let ours = "tablename LIKE 'statewise%' AND tablename <> 'statewise_format' ORDER BY 1";
    for table in texts(db, &format!("{tables} {ours}")).await {
        let columns = texts(db, &columns.replace('@', &table)).await;
        let values: Vec<_> = columns.iter().map(|it| format!("{quote}(\"{it}\")")).collect();
        let select = format!("SELECT {} FROM {table} ORDER BY 1", values.join(" || ', ' || "));
        let (columns, rows) = (columns.join(", "), texts(db, &select).await.join("),\n("));
        lines.push(format!("INSERT INTO {table} ({columns}) VALUES\n({rows});\n"));
    }
    lines.join("\n")
}

pub fn schema_of(dump: &str) -> &str {
    dump.split(DATA.trim()).next().unwrap()
}

/// The words of a script, without its comments and layout.
pub fn statements(script: &str) -> impl Iterator<Item = &str> {
    let code = script.lines().filter(|line| !line.trim_start().starts_with("--"));
    code.flat_map(str::split_whitespace)
}

async fn texts(db: &Database, sql: &str) -> Vec<String> {
    with_pool!(db.store, |pool| sqlx::query_scalar(AssertSqlSafe(sql))
        .fetch_all(pool)
        .await
        .unwrap())
}
