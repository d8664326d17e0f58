//! Handlers and reconcilers that do whatever the provider makes them do.

use std::sync::Arc;
use std::time::Duration;

use statewise::order::{self, AnyOrder};
use statewise::{Envelope, Failure, Finding, Handled, Retry, Store, Tagged, Uuid, Worker};

use super::Application;
use super::checkout::checkout::{self, AnyCheckout};
use super::tally::tally;
use crate::peer::Peer;
use crate::protocol::{LEASE, Parcel, Request, Response};

type World = Arc<Peer<Response>>;

pub(super) fn spawn(application: &Application, world: &World) {
    let worker = |store: &Store| {
        Worker::new(store).lease(LEASE).timeout(LEASE).poll_interval(Duration::from_millis(100))
    };
    let [a, b, c, d, e] = std::array::from_fn(|_| world.clone());
    worker(&application.fast)
        .handle(move |it: Envelope<order::Message>| send(a.clone(), it))
        .handle(move |it: Envelope<checkout::Message>| send(b.clone(), it))
        .reconcile(move |it: AnyOrder| inquire(c.clone(), it.id().uuid()))
        .reconcile(move |it: AnyCheckout| inquire(d.clone(), it.id().uuid()))
        .spawn();
    worker(&application.real)
        .handle(move |it: Envelope<tally::Message>| send(e.clone(), it))
        .retry(Retry::default().back_off(Duration::from_millis(20), Duration::from_millis(200)))
        .spawn();
}

async fn send<M: Tagged, E: Tagged>(world: World, envelope: Envelope<M>) -> Handled<E> {
    let Envelope { id, instance, attempt, message, .. } = envelope;
    let message = serde_json::to_value(message)?;
    let parcel = Parcel { id, instance: instance.uuid(), attempt, message };
    Ok(ask(&world, Request::Send(parcel)).await?.pop())
}

async fn inquire<E: Tagged>(world: World, id: Uuid) -> Result<Finding<E>, Failure> {
    let events = ask(&world, Request::Inquire(id)).await?;
    Ok(if events.is_empty() {
        Finding::LookAgain(Duration::from_mins(1))
    } else {
        Finding::Apply(events)
    })
}

async fn ask<E: Tagged>(world: &World, request: Request) -> Result<Vec<E>, Failure> {
    let parse = |event| serde_json::from_value(event).expect("the provider's events are sound");
    match world.ask(request).await {
        Some(Response::Answer(events)) => Ok(events.into_iter().map(parse).collect()),
        Some(Response::Fail(error)) => Err(Failure::transient(error)),
        Some(Response::FailForGood(error)) => Err(Failure::permanent(error)),
        Some(Response::Panic) => std::panic::resume_unwind(Box::new("the handler has a bug")),
        Some(Response::Hang) | None => std::future::pending().await,
    }
}
