//! postgres-es, as its README sets it up. It stores events only: no key check and no outbox.

use std::convert::Infallible;
use std::sync::Arc;

use cqrs_es::event_sink::EventSink;
use cqrs_es::{Aggregate, DomainEvent};
use postgres_es::PostgresCqrs;
use serde::{Deserialize, Serialize};
use statewise::Uuid;

use super::Contender;
use crate::parcel::{self, PLACE, STATES};

const TABLE: &str = "CREATE TABLE events (
    aggregate_type text NOT NULL, aggregate_id text NOT NULL,
    sequence bigint CHECK (sequence >= 0) NOT NULL, event_type text NOT NULL,
    event_version text NOT NULL, payload json NOT NULL, metadata json NOT NULL,
    PRIMARY KEY (aggregate_type, aggregate_id, sequence))";

#[derive(Clone)]
pub struct PostgresEs(Arc<PostgresCqrs<Parcel>>, sqlx::PgPool);

#[derive(Default, Serialize, Deserialize)]
pub struct Parcel {
    number: String,
    step: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Event {
    Created { number: String, customer: String, total_cents: u64 },
    Moved { to: String, place: String },
}

impl PostgresEs {
    pub async fn new(url: &str) -> Self {
        let pool = postgres_es::default_postgress_pool(url).await;
        sqlx::query(TABLE).execute(&pool).await.unwrap();
        Self(Arc::new(postgres_es::postgres_cqrs(pool.clone(), Vec::new(), ())), pool)
    }
}

impl Contender for PostgresEs {
    async fn create(&self) -> Uuid {
        let id = Uuid::now_v7();
        let parcel::Data { number, customer, total_cents, .. } = parcel::data(id);
        self.0
            .execute(&id.to_string(), Event::Created { number, customer, total_cents })
            .await
            .unwrap();
        id
    }

    async fn deliver(&self, id: Uuid, step: usize) {
        let event = Event::Moved { to: STATES[step + 1].into(), place: PLACE.into() };
        self.0.execute(&id.to_string(), event).await.unwrap();
    }

    async fn stored(&self) -> usize {
        let count = sqlx::query_scalar("SELECT count(*) FROM events WHERE sequence > 1");
        let count: i64 = count.fetch_one(&self.1).await.unwrap();
        count as usize
    }
}

impl Aggregate for Parcel {
    const TYPE: &'static str = "parcel";
    type Command = Event;
    type Event = Event;
    type Error = Infallible;
    type Services = ();

    async fn handle(
        &mut self,
        event: Event,
        (): &(),
        sink: &EventSink<Self>,
    ) -> Result<(), Infallible> {
        assert!(!matches!(&event, Event::Moved { to, .. } if to != STATES[self.step + 1]));
        sink.write(event, self).await;
        Ok(())
    }

    fn apply(&mut self, event: Event) {
        match event {
            Event::Created { number, .. } => self.number = number,
            Event::Moved { .. } => self.step += 1,
        }
    }
}

impl DomainEvent for Event {
    fn event_type(&self) -> String {
        if matches!(self, Self::Created { .. }) { "Created" } else { "Moved" }.into()
    }

    fn event_version(&self) -> String {
        "1".into()
    }
}
