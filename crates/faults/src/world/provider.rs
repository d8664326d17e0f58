//! How the provider misbehaves: it fails, dawdles, and loses, delays and reorders its callbacks.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};
use statewise::Uuid;
use tokio::time::sleep;

use super::World;
use crate::protocol::{Kind, LEASE, Parcel, Request, Response};

impl World {
    pub(super) async fn respond(self: Arc<Self>, request: Request) -> Response {
        let mut rng = self.rng();
        let serial = {
            let mut ledger = self.ledger.lock().unwrap();
            ledger.requests += 1;
            ledger.requests
        };
        let misdeed = self.misdeed(serial, &mut rng);
        match request {
            Request::Send(parcel) => self.receive(&parcel, serial, misdeed, rng).await,
            Request::Inquire(id) => misdeed.unwrap_or_else(|| {
                let ledger = self.ledger.lock().unwrap();
                Response::Answer(ledger.accounts.get(&id).map_or(vec![], |it| it.answers.clone()))
            }),
        }
    }

    fn misdeed(&self, serial: u64, rng: &mut Rng) -> Option<Response> {
        let misdeed = match rng.u8(..200) {
            _ if self.calm.load(Relaxed) => return None,
            0 => Response::Hang,
            1 => Response::FailForGood(format!("request {serial}")),
            2..4 => Response::Panic,
            4..14 => Response::Fail(format!("request {serial}")),
            _ => return None,
        };
        self.ledger.lock().unwrap().misdeeds += 1;
        Some(misdeed)
    }

    async fn receive(
        self: &Arc<Self>,
        parcel: &Parcel,
        serial: u64,
        misdeed: Option<Response>,
        mut rng: Rng,
    ) -> Response {
        // Half of the failures come after the message has taken effect.
        let arrives = misdeed.is_none() || rng.bool();
        let accepted = arrives.then(|| self.ledger.lock().unwrap().accept(parcel, &mut rng));
        let mut answer = Vec::new();
        if let Some((kind, mut events)) = accepted.flatten() {
            if misdeed.is_none() && rng.bool() {
                answer.push(events.remove(0));
            }
            for event in events {
                self.call_back(kind, parcel.instance, event, &mut rng);
            }
        }
        if let Some(n) = parcel.message["n"].as_u64() {
            self.watch_lease(parcel, n, serial, misdeed.as_ref()).await;
            answer.extend(
                (n % 2 == 0).then(|| json!({ "type": "Confirm", "n": n, "request": serial })),
            );
        }
        misdeed.unwrap_or(Response::Answer(answer))
    }

    /// Dawdles over some of a tally's messages, and notes if a later attempt comes meanwhile.
    async fn watch_lease(&self, parcel: &Parcel, n: u64, serial: u64, misdeed: Option<&Response>) {
        {
            let mut ledger = self.ledger.lock().unwrap();
            let latest = ledger.attempts.entry(parcel.id).or_insert(Some(0));
            // A dead letter counts its attempts anew, after which their numbers prove nothing.
            let dies = matches!(misdeed, Some(Response::FailForGood(_)));
            *latest = latest.map(|it| it.max(parcel.attempt)).filter(|_| !dies);
        }
        if n.is_multiple_of(20) && !self.calm.load(Relaxed) {
            sleep(LEASE / 4).await;
        }
        let mut ledger = self.ledger.lock().unwrap();
        if ledger.attempts[&parcel.id] > Some(parcel.attempt) {
            ledger.superseded.insert(serial);
        }
    }

    fn call_back(self: &Arc<Self>, kind: Kind, id: Uuid, event: Value, rng: &mut Rng) {
        let delay = match rng.u8(..100) {
            0..3 if !self.calm.load(Relaxed) => return,
            3..6 if !self.calm.load(Relaxed) => rng.u64(..1500),
            _ => rng.u64(..50),
        };
        let world = self.clone();
        self.in_background(async move {
            sleep(Duration::from_millis(delay)).await;
            world.deliver(kind, id, event).await;
        });
    }
}
