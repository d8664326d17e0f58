//! Handlers and reconcilers that do whatever the provider makes them do.

use std::sync::Arc;
use std::time::Duration;

use statewise::order::{self, AnyOrder};
use statewise::{Envelope, Failure, Finding, Handled, Retry, Store, Tagged, Uuid, Worker};

use super::Application;
use super::checkout::checkout::{self, AnyCheckout};
use super::tally::tally;
use crate::peer::Peer;
use crate::protocol::{LEASE, Parcel, Request, Response, Tempo};

type World = Arc<Peer<Response>>;

pub(super) fn spawn(application: &Application, world: &World, tempo: Tempo) {
    let worker = |store: &Store| {
        if tempo == Tempo::Ordinary {
            return Worker::new(store);
        }
        Worker::new(store).lease(LEASE).timeout(LEASE).poll_interval(Duration::from_millis(100))
    };
    worker(&application.fast)
        .handle(with(world, send::<order::Message, _>))
        .handle(with(world, send::<checkout::Message, _>))
        .reconcile(with(world, |world, it: AnyOrder| inquire(world, it.id().uuid())))
        .reconcile(with(world, |world, it: AnyCheckout| inquire(world, it.id().uuid())))
        .spawn();
    worker(&application.real)
        .handle(with(world, send::<tally::Message, _>))
        .retry(Retry::default().back_off(Duration::from_millis(20), Duration::from_millis(200)))
        .spawn();
}

fn with<T, F>(world: &World, function: fn(World, T) -> F) -> impl Fn(T) -> F + use<T, F> {
    let world = world.clone();
    move |argument| function(world.clone(), argument)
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
