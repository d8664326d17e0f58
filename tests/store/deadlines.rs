//! Deadlines: set and cleared with the state, and fired once.

use std::time::Duration;

use statewise::{EntryKind, Resolution, Store, Worker};
use timer::{AnyTimer, Data, Event, Id, Idle, Timer};

use crate::database::{Database, eventually};
use crate::orders::{kinds, path};

on_both_databases![
    a_deadline_is_set_and_cleared_by_the_write_that_enters_and_leaves,
    a_chain_of_deadlines_happens_each_at_its_own_time,
    a_deadline_fires_once_after_downtime_however_many_workers_start,
    a_deadline_belongs_to_one_entry_of_its_state,
    a_deadline_that_is_due_does_not_fire_once_its_state_is_left,
    a_computed_deadline_follows_the_data,
    a_computed_instant_fires_once_even_if_its_event_leaves_it_in_place,
    without_an_event_the_instance_is_overdue,
    a_refused_event_is_offered_again_after_the_next_change,
    a_held_instance_fires_when_it_is_released,
    an_instance_that_cannot_fire_is_held_and_stops_no_other,
    a_running_worker_fires_on_time_without_waiting_for_a_poll,
    the_worker_runs_deferred_events_that_a_typed_save_freed,
];

const HOUR: Duration = Duration::from_hours(1);
const DAY: Duration = Duration::from_hours(24);

#[statewise::workflow(name = "timer")]
#[allow(clippy::ref_option, clippy::trivially_copy_pass_by_ref, reason = "hooks take references")]
mod timer {
    use statewise::Timestamp;

    #[derive(Default)]
    pub struct Data {
        pub pinned: bool,
        pub renews_at: Option<Timestamp>,
        pub rolls_over: bool,
    }

    pub enum State {
        #[initial]
        Idle,
        #[deadline("1h", event = Expire)]
        Waiting,
        #[deadline("6d", event = Close)]
        Expired,
        #[deadline("5m")]
        Asking,
        #[deadline(at = renewal(data.renews_at), event = Renew)]
        Subscribed,
        #[terminal]
        Closed,
    }

    pub enum Event {
        #[transition(from = [Idle, Waiting], to = Waiting)]
        Wait,
        #[transition(from = Waiting, action = pin(data, event.pinned))]
        Pin { pinned: bool },
        #[transition(from = Waiting, to = Expired, guard = unpinned(data.pinned))]
        Expire,
        #[transition(from = Idle, to = Asking)]
        Ask,
        #[transition(from = Idle, to = Subscribed)]
        Subscribe,
        #[transition(from = Subscribed, action = schedule(data, event.at))]
        Schedule { at: Option<Timestamp> },
        #[transition(from = Subscribed, action = renew(data))]
        Renew,
        #[transition(from = [Waiting, Expired, Asking, Subscribed], to = Closed)]
        #[defer_in(Idle)]
        Close,
    }

    fn pin(data: &mut Data, pinned: &bool) {
        data.pinned = *pinned;
    }

    fn unpinned(pinned: &bool) -> Result<(), &'static str> {
        if *pinned { Err("it is pinned") } else { Ok(()) }
    }

    fn renewal(at: &Option<Timestamp>) -> Option<Timestamp> {
        *at
    }

    fn schedule(data: &mut Data, at: &Option<Timestamp>) {
        data.renews_at = *at;
    }

    fn renew(data: &mut Data) {
        if data.rolls_over {
            data.renews_at = data.renews_at.map(|at| at + super::DAY);
        }
    }
}

fn idle() -> Timer<Idle> {
    Timer::new(Data::default())
}

fn worker(store: &Store) -> Worker {
    Worker::new(store).watch::<AnyTimer>()
}

async fn waiting(store: &Store) -> Id {
    store.save(idle().wait()).await.unwrap().id()
}

async fn state(store: &Store, id: Id) -> String {
    store.status(id).await.unwrap().state
}

/// The hours after its creation at which an instance took this event.
async fn hours(store: &Store, id: Id, event: &str) -> Vec<f64> {
    let history = store.history(id).await.unwrap();
    let taken = history.iter().filter(|entry| entry.event.as_deref() == Some(event));
    taken.map(|entry| entry.at.duration_since(history[0].at).as_secs_f64() / 3600.0).collect()
}

async fn overdue(store: &Store) -> Vec<Id> {
    store.list::<AnyTimer>().overdue().await.unwrap().items.iter().map(|it| it.id).collect()
}

async fn a_deadline_is_set_and_cleared_by_the_write_that_enters_and_leaves(db: Database) {
    let id = waiting(&db.store).await;
    let status = db.store.status(id).await.unwrap();
    assert_eq!(status.deadline, Some(status.entered_at + HOUR));
    db.store.deliver(id, Event::Close).await.unwrap();
    assert_eq!(db.store.status(id).await.unwrap().deadline, None);
}

async fn a_chain_of_deadlines_happens_each_at_its_own_time(db: Database) {
    let (store, clock) = db.with_clock();
    let (id, start) = (waiting(&store).await, clock.now());
    worker(&store).advance(7 * DAY).await.unwrap();
    assert_eq!(hours(&store, id, "Expire").await, [1.0]);
    assert_eq!(hours(&store, id, "Close").await, [145.0]);
    assert_eq!(clock.now(), start + 7 * DAY);
}

async fn a_deadline_fires_once_after_downtime_however_many_workers_start(db: Database) {
    let (store, clock) = db.with_clock();
    for _ in 0..30 {
        waiting(&store).await;
    }
    drop(store);
    clock.jump(400 * DAY);

    let mut workers = Vec::new();
    for _ in 0..3 {
        workers.push(worker(&db.other_process().await.with_clock(&clock)).concurrency(4).spawn());
    }
    let expired = "statewise_instances WHERE state = 'Expired'";
    eventually("all have fired", async || db.count(expired).await == 30).await;
    for worker in workers {
        worker.stop().await;
    }
    assert_eq!(db.count("statewise_history WHERE sequence > 2").await, 30);
}

async fn a_deadline_belongs_to_one_entry_of_its_state(db: Database) {
    let (store, _) = db.with_clock();
    let (reentered, stayed) = (waiting(&store).await, waiting(&store).await);
    worker(&store).advance(HOUR / 2).await.unwrap();
    store.deliver(reentered, Event::Wait).await.unwrap();
    store.deliver(stayed, Event::Pin { pinned: false }).await.unwrap();
    worker(&store).advance(DAY).await.unwrap();
    assert_eq!(hours(&store, reentered, "Expire").await, [1.5]);
    assert_eq!(hours(&store, stayed, "Expire").await, [1.0]);
}

async fn a_deadline_that_is_due_does_not_fire_once_its_state_is_left(db: Database) {
    let (store, clock) = db.with_clock();
    let rival = db.other_process().await.with_clock(&clock);
    let mut ids = Vec::new();
    for _ in 0..20 {
        ids.push(waiting(&store).await);
    }
    clock.jump(2 * HOUR);
    let worker = worker(&rival);
    store.deliver(ids[0], Event::Close).await.unwrap();
    let leave = async {
        for &id in &ids[1..] {
            store.deliver(id, Event::Wait).await.unwrap();
        }
    };
    tokio::join!(worker.run_until_idle(), leave).0.unwrap();
    worker.run_until_idle().await.unwrap();

    assert_eq!(path(&store.timeline(ids[0]).await.unwrap()), ["Idle", "Waiting", "Closed"]);
    for &id in &ids[1..] {
        // Whichever of the two came first, the other did not follow it.
        assert_eq!(store.history(id).await.unwrap().len(), 3);
    }
}

async fn a_computed_deadline_follows_the_data(db: Database) {
    let (store, clock) = db.with_clock();
    let (worker, start) = (worker(&store), clock.now());
    let timer = Timer::new(Data { rolls_over: true, ..Data::default() }).subscribe();
    let timer = store.save(timer).await.unwrap();
    let id = timer.id();
    assert_eq!(store.status(id).await.unwrap().deadline, None);

    store.save(timer.schedule(Some(start + HOUR))).await.unwrap();
    store.deliver(id, Event::Schedule { at: Some(start + 2 * HOUR) }).await.unwrap();
    worker.advance(2 * DAY).await.unwrap();
    assert_eq!(hours(&store, id, "Renew").await, [2.0, 26.0]);

    // Renewals that fell into a downtime all happen afterwards.
    clock.jump(2 * DAY);
    worker.run_until_idle().await.unwrap();
    store.deliver(id, Event::Schedule { at: None }).await.unwrap();
    worker.advance(7 * DAY).await.unwrap();
    assert_eq!(hours(&store, id, "Renew").await, [2.0, 26.0, 96.0, 96.0]);
}

async fn a_computed_instant_fires_once_even_if_its_event_leaves_it_in_place(db: Database) {
    let (store, clock) = db.with_clock();
    let at = Some(clock.now() + HOUR);
    let id = store.save(idle().subscribe().schedule(at)).await.unwrap().id();
    worker(&store).advance(DAY).await.unwrap();
    store.deliver(id, Event::Schedule { at }).await.unwrap();
    worker(&store).advance(DAY).await.unwrap();
    assert_eq!(hours(&store, id, "Renew").await, [1.0]);
}

async fn without_an_event_the_instance_is_overdue(db: Database) {
    let (store, _) = db.with_clock();
    let id = store.save(idle().ask()).await.unwrap().id();
    worker(&store).advance(Duration::from_secs(299)).await.unwrap();
    assert_eq!(overdue(&store).await, []);
    worker(&store).advance(DAY).await.unwrap();
    assert_eq!(overdue(&store).await, [id]);
    assert_eq!(store.timeline(id).await.unwrap().len(), 2);
}

async fn a_refused_event_is_offered_again_after_the_next_change(db: Database) {
    let (store, _) = db.with_clock();
    let id = store.save(idle().wait().pin(true)).await.unwrap().id();
    worker(&store).advance(DAY).await.unwrap();
    assert_eq!(overdue(&store).await, [id]);
    let timeline = store.timeline(id).await.unwrap();
    assert_eq!(kinds(&timeline[3..]), [EntryKind::Rejected]);
    assert_eq!(timeline[3].detail.as_deref(), Some("it is pinned"));

    store.deliver(id, Event::Pin { pinned: false }).await.unwrap();
    worker(&store).run_until_idle().await.unwrap();
    assert_eq!(hours(&store, id, "Expire").await, [24.0]);
}

async fn a_held_instance_fires_when_it_is_released(db: Database) {
    let (store, _) = db.with_clock();
    let id = waiting(&store).await;
    store.hold(id, "support", "a question").await.unwrap();
    worker(&store).advance(DAY).await.unwrap();
    store.resolve(id, Resolution::Dismiss, "support", "answered").await.unwrap();
    worker(&store).run_until_idle().await.unwrap();
    assert_eq!(hours(&store, id, "Expire").await, [24.0]);
}

async fn an_instance_that_cannot_fire_is_held_and_stops_no_other(db: Database) {
    let (store, _) = db.with_clock();
    let damaged = waiting(&store).await;
    db.execute(r#"UPDATE statewise_instances SET data = '{"pinned": 3}'"#).await;
    let sound = waiting(&store).await;
    worker(&store).advance(DAY).await.unwrap();

    assert_eq!(state(&store, sound).await, "Expired");
    let hold = store.status(damaged).await.unwrap().hold.unwrap();
    assert!(hold.cause.contains("data.pinned"), "{}", hold.cause);
    assert_eq!(kinds(&store.timeline(damaged).await.unwrap()[2..]), [EntryKind::Held]);
}

async fn a_running_worker_fires_on_time_without_waiting_for_a_poll(db: Database) {
    let running = worker(&db.store).poll_interval(HOUR).spawn();
    // A busy machine may spoil a try. Pauses that only doubled would come 250 ms late.
    eventually("a deadline fires within 60 ms", async || {
        let at = statewise::Timestamp::now() + Duration::from_millis(380);
        let id = db.store.save(idle().subscribe().schedule(Some(at))).await.unwrap().id();
        eventually("it fires", async || !hours(&db.store, id, "Renew").await.is_empty()).await;
        let fired = db.store.history(id).await.unwrap().pop().unwrap().at;
        assert!(fired.as_microsecond() >= at.as_microsecond(), "it fired early");
        fired < at + Duration::from_millis(60)
    })
    .await;
    running.stop().await;
}

async fn the_worker_runs_deferred_events_that_a_typed_save_freed(db: Database) {
    let timer = db.store.save(idle()).await.unwrap();
    let id = timer.id();
    assert_eq!(db.store.deliver(id, Event::Close).await.unwrap().kind(), EntryKind::Deferred);
    db.store.save(timer.wait()).await.unwrap();
    worker(&db.store).run_until_idle().await.unwrap();
    assert_eq!(state(&db.store, id).await, "Closed");
}
