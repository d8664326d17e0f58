//! The one statement that deletes instances.

use sqlx::AssertSqlSafe;
use uuid::Uuid;

use super::Obstacle;
use crate::decision::Snapshot;
use crate::store::backend::{Record, Sql, Value, sql};
use crate::store::{Dialect, Error, Session};

pub(super) enum Removal {
    Deleted,
    Kept(Obstacle),
}

impl Session<'_> {
    /// Deletes each instance that is still as it was read, has nothing to send and is pointed at
    /// by nothing. One that is gone already is left out of the result.
    pub(super) async fn remove(
        &mut self,
        workflow: &'static str,
        snapshots: &[Snapshot],
    ) -> Result<Vec<(Uuid, Removal)>, Error> {
        if snapshots.is_empty() {
            return Ok(Vec::new());
        }
        let proof = |it: &Snapshot| serde_json::json!([it.row.id.simple(), it.token, it.sequence]);
        let proofs = snapshots.iter().map(proof).collect::<serde_json::Value>().to_string();
        let mut values = vec![workflow.into(), Value::Json(proofs.into())];
        let mut purge = sql!("purge").text(self.store.dialect()).to_owned();
        // SQLite cannot build a statement for itself, as PostgreSQL's function does.
        if self.store.dialect() == Dialect::Sqlite {
            let keys = Sql::new([include_str!("../sqlite/foreign_keys.sql"); 2]);
            let mut keys = self.one(&keys, &[]).await?;
            let (schema_version, cases): (i64, String) = (keys.required()?, keys.required()?);
            values.push(schema_version.into());
            purge = purge.replace("/* keys */", &cases);
        }
        let records = self.query_text(AssertSqlSafe(purge), &values).await?;
        Ok(records.into_iter().map(removal).collect::<Result<_, _>>()?)
    }
}

fn removal(mut record: Record) -> sqlx::Result<(Uuid, Removal)> {
    let (id, obstacle) = (record.required()?, record.optional::<String>()?);
    let Some(obstacle) = obstacle else { return Ok((id, Removal::Deleted)) };
    let obstacle = match obstacle.strip_prefix("table ") {
        Some(table) => Obstacle::ForeignKey { table: table.to_owned() },
        None if obstacle == "messages" => Obstacle::UnsentMessages,
        None => Obstacle::Busy,
    };
    Ok((id, Removal::Kept(obstacle)))
}
