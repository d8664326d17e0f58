//! The saga, its worker and the services, wired together under a manual clock.

use std::future::ready;
use std::time::Duration;

use statewise::{Error, ManualClock, Store, Worker};

use crate::checkout::checkout::{Checkout, Data, Event, Id};
use crate::services::{Services, Trouble};

pub struct Shop {
    pub store: Store,
    pub services: Services,
    worker: Worker,
}

impl Shop {
    /// A shop in memory, in which these commands meet these troubles.
    pub async fn open(troubles: &[(&'static str, Trouble)]) -> Result<Self, Error> {
        let store = Store::connect("sqlite::memory:").await?.with_clock(&ManualClock::default());
        store.migrate().await?;

        let services = Services::default();
        for &(command, trouble) in troubles {
            services.set(command, Some(trouble));
        }
        let called = services.clone();
        // An application would use the real clock, and end this line with `.spawn()`.
        let worker = Worker::new(&store).handle(move |envelope| ready(called.call(&envelope)));
        Ok(Self { store, services, worker })
    }

    /// Starts a checkout, and lets it run as far as it can without time passing.
    pub async fn buy(&self, cents: u64) -> Result<Id, Error> {
        let data = Data { number: "C-1001".into(), sku: "MUG".into(), cents };
        let checkout = Checkout::new(data);
        let id = checkout.id();
        self.store.save(checkout.place()).actor("customer").await?;
        self.worker.run_until_idle().await?;
        Ok(id)
    }

    /// Delivers an event from outside, and lets the checkout run on.
    pub async fn tell(&self, id: Id, event: Event, actor: &str) -> Result<(), Error> {
        self.store.deliver(id, event).actor(actor).await?;
        self.worker.run_until_idle().await
    }

    /// Lets time pass, with every retry and deadline on the way.
    pub async fn wait(&self, duration: Duration) -> Result<(), Error> {
        self.worker.advance(duration).await
    }
}
