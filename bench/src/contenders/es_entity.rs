//! es-entity, as its README sets it up. It stores the row and the event: no outbox.

use es_entity::*;
use serde::{Deserialize, Serialize};
use statewise::Uuid;

use super::Contender;
use crate::parcel::{self, PLACE, STATES};

entity_id! { ParcelId }

#[derive(EsEvent, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[es_event(id = "ParcelId")]
pub enum ParcelEvent {
    Initialized { id: ParcelId, number: String, customer: String, total_cents: u64 },
    Moved { to: String, place: String },
}

#[derive(EsEntity)]
pub struct Parcel {
    id: ParcelId,
    state: String,
    events: EntityEvents<ParcelEvent>,
}

pub struct NewParcel {
    state: String,
}

#[derive(EsRepo, Clone)]
#[es_repo(entity = "Parcel", columns(state(ty = "String")))]
pub struct Parcels {
    pool: sqlx::PgPool,
}

impl Parcels {
    pub async fn new(url: &str) -> Self {
        let pool = sqlx::PgPool::connect(url).await.unwrap();
        sqlx::raw_sql(include_str!("../../es_entity.sql")).execute(&pool).await.unwrap();
        Self { pool }
    }
}

impl Contender for Parcels {
    async fn create(&self) -> Uuid {
        Parcels::create(self, NewParcel { state: STATES[0].into() }).await.unwrap().id.into()
    }

    async fn deliver(&self, id: Uuid, step: usize) {
        let mut parcel = self.find_by_id(ParcelId::from(id)).await.unwrap();
        assert_eq!(parcel.state, STATES[step]);
        parcel.state = STATES[step + 1].into();
        parcel.events.push(ParcelEvent::Moved { to: parcel.state.clone(), place: PLACE.into() });
        self.update(&mut parcel).await.unwrap();
    }

    async fn stored(&self) -> usize {
        let count = sqlx::query_scalar("SELECT count(*) FROM parcel_events WHERE sequence > 1");
        let count: i64 = count.fetch_one(&self.pool).await.unwrap();
        count as usize
    }
}

impl IntoEvents<ParcelEvent> for NewParcel {
    type IdSource = FromRepo;

    fn into_events(
        self,
        builder: EntityEventsBuilder<ParcelEvent, FromRepo>,
    ) -> EntityEvents<ParcelEvent> {
        let id = builder.id();
        let parcel::Data { number, customer, total_cents, .. } = parcel::data(id.into());
        builder.initial_events([ParcelEvent::Initialized { id, number, customer, total_cents }])
    }
}

impl TryFromEvents<ParcelEvent> for Parcel {
    fn try_from_events(events: EntityEvents<ParcelEvent>) -> Result<Self, EntityHydrationError> {
        let mut hydrator = Parcel::hydrator();
        for event in events.iter_all() {
            match event {
                ParcelEvent::Initialized { id, .. } => hydrator.id(*id).state(STATES[0].to_owned()),
                ParcelEvent::Moved { to, .. } => hydrator.state(to.clone()),
            };
        }
        hydrator.build(events)
    }
}
