//! statewise, through its public API and with default settings.

use std::time::Duration;

use statewise::{Outcome, Store, Uuid};

use super::Contender;
use crate::databases::count;
use crate::parcel::{self, Id, STEPS};

/// A store for each step, on one pool. None has seen its instance before, so each event is read.
#[derive(Clone)]
pub struct Relay(Vec<Store>);

impl Relay {
    pub fn on(store: &Store) -> Self {
        // This is the default timeout, but the result shares nothing with the original.
        Self((0..=STEPS).map(|_| store.with_timeout(Duration::from_secs(30))).collect())
    }
}

impl Contender for Relay {
    async fn create(&self) -> Uuid {
        Contender::create(&self.0[STEPS]).await
    }

    async fn deliver(&self, id: Uuid, step: usize) {
        Contender::deliver(&self.0[step], id, step).await;
    }

    async fn stored(&self) -> usize {
        self.0[STEPS].stored().await
    }
}

impl Contender for Store {
    async fn create(&self) -> Uuid {
        self.save(parcel::new()).await.unwrap().id().uuid()
    }

    async fn deliver(&self, id: Uuid, step: usize) {
        let call = Store::deliver(self, Id::from(id), parcel::event(step)).key(parcel::key());
        assert!(matches!(call.await.unwrap(), Outcome::Applied { .. }));
    }

    async fn stored(&self) -> usize {
        let entries = count(self, "statewise_history WHERE kind = 'applied'").await;
        assert_eq!(entries, count(self, "statewise_outbox").await);
        entries
    }
}
