//! What the database holds, as of one moment.

use std::collections::HashMap;

use anyhow::{Context, Result};
use serde::Deserialize;
use statewise::{Dialect, Uuid};

use crate::protocol::Kind;
use crate::world::Database;

pub struct Tables {
    pub instances: HashMap<Uuid, Instance>,
}

pub struct Instance {
    pub row: Row,
    pub entries: Vec<Entry>,
    /// The names of the messages that are still in the outbox.
    pub unsent: Vec<String>,
}

#[derive(Deserialize)]
pub struct Row {
    id: Uuid,
    pub kind: Kind,
    pub state: String,
    pub version: u64,
    pub sequence: u64,
    pub hold: Option<String>,
    pub deferred: Option<String>,
    /// That of a tally.
    pub count: Option<u64>,
}

#[derive(Debug, Deserialize)]
pub struct Entry {
    id: Uuid,
    pub sequence: u64,
    pub version: u64,
    pub kind: String,
    pub from: Option<String>,
    pub to: String,
    /// The event or the message.
    pub subject: Option<String>,
    pub actor: Option<String>,
    pub deferred_by: Option<u64>,
    pub detail: Option<String>,
    /// The fields of a tally's events.
    pub n: Option<u64>,
    pub request: Option<u64>,
}

impl Tables {
    pub async fn read(database: &Database) -> Result<Self> {
        let mut session = database.session().await?;
        let is_sqlite = database.dialect == Dialect::Sqlite;
        session
            .execute(if is_sqlite { "BEGIN" } else { "BEGIN ISOLATION LEVEL REPEATABLE READ" })
            .await?;

        let columns = "workflow, state, version, sequence, hold_cause, CAST(deferred AS text), \
            CAST(data ->> 'count' AS bigint)";
        let rows: Vec<Row> = session.rows(columns, "statewise_instances").await?;
        let instance = |row: Row| (row.id, Instance { row, entries: vec![], unsent: vec![] });
        let mut instances: HashMap<_, _> = rows.into_iter().map(instance).collect();

        let columns = "sequence, version, kind, from_state, to_state, coalesce(event, message), \
            actor, deferred_by, detail, CAST(payload ->> 'n' AS bigint), \
            CAST(payload ->> 'request' AS bigint)";
        for entry in session.rows::<Entry>(columns, "statewise_history ORDER BY sequence").await? {
            instances.get_mut(&entry.id).context("an entry has no instance")?.entries.push(entry);
        }
        for (id, name) in session.rows::<(Uuid, String)>("name", "statewise_outbox").await? {
            instances.get_mut(&id).context("a message has no instance")?.unsent.push(name);
        }
        Ok(Self { instances })
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.instances.values().flat_map(|instance| &instance.entries)
    }
}

impl Instance {
    pub fn transitions(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.kind == "applied")
    }
}

impl Entry {
    pub fn subject(&self) -> &str {
        self.subject.as_deref().unwrap_or_default()
    }
}
