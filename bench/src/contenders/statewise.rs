//! statewise, through its public API and with default settings.

use statewise::{Outcome, Store, Uuid};

use super::Contender;
use crate::databases::count;
use crate::parcel::{self, Id};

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
