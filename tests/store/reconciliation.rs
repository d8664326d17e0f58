//! Asking the application about instances that are overdue or held.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use statewise::order::{AnyOrder, Event, Failed, Id, Order, Submitted, Submitting};
use statewise::{EntryKind, Failure, Finding, Instance, ManualClock, Store, Worker};

use crate::database::{Database, soon};
use crate::orders::{accepted, fulfilled, kinds, new_order, path, submitted, submitting};
use crate::post::Desk;

on_both_databases![
    the_events_that_a_reconciler_finds_are_applied,
    a_reconciler_can_look_again_later,
    a_reconciler_can_escalate,
    a_reconciler_that_fails_or_panics_is_asked_again,
    each_state_has_its_reconciler_and_any_serves_the_rest,
    an_answer_about_an_instance_that_has_moved_is_dropped,
    one_worker_asks_about_an_instance_at_a_time,
    an_answer_under_a_lost_lease_is_dropped,
    a_reconciler_is_asked_when_a_guard_refuses_the_deadline,
    the_same_hook_can_look_at_held_instances,
    an_instance_that_was_overdue_before_the_reconciler_came_is_found,
    the_events_that_a_reconciler_finds_may_be_out_of_order,
    a_reconciler_can_look_at_a_held_instance_again,
    no_more_is_claimed_from_all_states_together_than_can_be_handled,
];

type Answer = Result<Finding<Event>, Failure>;

const MINUTE: Duration = Duration::from_mins(1);
const DAY: Duration = Duration::from_hours(24);

/// A reconciler that gives these answers in turn, and notes the minute of each question.
struct Script {
    clock: ManualClock,
    asked: Arc<Mutex<Vec<statewise::Timestamp>>>,
    start: statewise::Timestamp,
}

impl Script {
    fn new(clock: &ManualClock) -> Self {
        Self { clock: clock.clone(), asked: Arc::default(), start: clock.now() }
    }

    fn answering<I>(
        &self,
        answers: Vec<Answer>,
    ) -> impl Fn(I) -> std::future::Ready<Answer> + use<I> {
        let (clock, asked) = (self.clock.clone(), self.asked.clone());
        let answers = Mutex::new(answers.into_iter());
        move |_| {
            asked.lock().unwrap().push(clock.now());
            let answer = answers.lock().unwrap().next();
            std::future::ready(answer.expect("no more answers"))
        }
    }

    fn minutes(&self) -> Vec<i64> {
        let asked = self.asked.lock().unwrap();
        asked.iter().map(|at| at.duration_since(self.start).as_mins()).collect()
    }
}

/// A worker, running until it is idle, whose reconciler the desk answers for.
fn start(
    desk: &Desk<Order<Submitting>, Answer>,
    store: &Store,
) -> tokio::task::JoinHandle<Result<(), statewise::Error>> {
    let ask = desk.ask();
    let worker = Worker::new(store).reconcile(move |order| {
        let answered = ask(order);
        async { answered.await? }
    });
    tokio::spawn(async move { worker.run_until_idle().await })
}

async fn overdue_order(db: &Database) -> (Store, ManualClock, Id) {
    let (store, clock) = db.with_clock();
    let id = submitting(&store).await.id();
    clock.jump(5 * MINUTE);
    (store, clock, id)
}

async fn the_events_that_a_reconciler_finds_are_applied(db: Database) {
    let (store, _) = db.with_clock();
    let id = submitting(&store).await.id();
    let worker = Worker::new(&store).reconcile(|order: Order<Submitting>| async move {
        let operation = format!("op-{}", order.data().attempts);
        Ok(Finding::Apply(vec![accepted(&operation), fulfilled(&operation, "TRACK-9")]))
    });
    worker.advance(DAY).await.unwrap();

    let history = store.history(id).await.unwrap();
    assert_eq!(path(&history), ["Created", "Submitting", "Submitted", "Fulfilled"]);
    assert_eq!(history[3].actor.as_deref(), Some("reconciler"));
    assert_eq!(history[3].at, history[1].at + 5 * MINUTE);
}

async fn a_reconciler_can_look_again_later(db: Database) {
    let (store, clock) = db.with_clock();
    let (id, script) = (submitting(&store).await.id(), Script::new(&clock));
    let answers = [10 * MINUTE, 60 * MINUTE, Duration::MAX].map(|it| Ok(Finding::LookAgain(it)));
    let worker = Worker::new(&store).reconcile(script.answering::<AnyOrder>(answers.into()));
    worker.advance(DAY).await.unwrap();
    assert_eq!(script.minutes(), [5, 15, 75]);
    assert!(store.status(id).await.unwrap().overdue);
}

async fn a_reconciler_can_escalate(db: Database) {
    let (store, clock) = db.with_clock();
    let script = Script::new(&clock);
    for answer in [Ok(Finding::Escalate("unknown".into())), Err(Failure::permanent("unknown"))] {
        let id = submitting(&store).await.id();
        let worker = Worker::new(&store)
            .reconcile(script.answering::<Order<Submitting>>(vec![answer]))
            .reconcile_held(script.answering::<AnyOrder>(vec![]));
        worker.advance(DAY).await.unwrap();
        assert_eq!(store.status(id).await.unwrap().hold.unwrap().cause, "unknown");
    }
    assert_eq!(script.minutes().len(), 2);
}

async fn a_reconciler_that_fails_or_panics_is_asked_again(db: Database) {
    let (store, clock) = db.with_clock();
    let (id, script) = (submitting(&store).await.id(), Script::new(&clock));
    let answers = vec![Err(Failure::retry_after(60 * MINUTE, "429")), Err(Failure::transient(503))];
    let worker = Worker::new(&store).reconcile(script.answering::<AnyOrder>(answers));
    worker.advance(100 * MINUTE).await.unwrap();

    // Unless it says when, after a quarter of the time that the order has been overdue.
    assert_eq!(script.minutes(), [5, 65, 80, 98]);
    let timeline = store.timeline(id).await.unwrap();
    assert_eq!(kinds(&timeline[2..]), [EntryKind::AttemptFailed; 4]);
    assert_eq!(timeline[4].detail.as_deref(), Some("panicked: no more answers"));
}

async fn each_state_has_its_reconciler_and_any_serves_the_rest(db: Database) {
    let (store, _) = db.with_clock();
    let ids = [submitting(&store).await.id(), submitted(&store, "op-1").await.id()];
    let worker = Worker::new(&store)
        .reconcile(|_: AnyOrder| async { Ok(Finding::Escalate("any".into())) })
        .reconcile(|order: Order<Submitted>| async move {
            Ok(Finding::Escalate(order.state().operation_id.clone()))
        });
    worker.advance(4 * DAY).await.unwrap();
    for (id, cause) in ids.into_iter().zip(["any", "op-1"]) {
        assert_eq!(store.status(id).await.unwrap().hold.unwrap().cause, cause);
    }
}

async fn an_answer_about_an_instance_that_has_moved_is_dropped(db: Database) {
    let (store, _, id) = overdue_order(&db).await;
    let mut desk = Desk::new();
    let worker = start(&desk, &store);
    let question = desk.next().await;

    // That these writes go through shows too that the worker has no transaction open.
    let rejected = Event::ProviderRejected { attempt: 1, reason: "busy".into() };
    soon("the order fails", store.deliver(id, rejected).into_future()).await.unwrap();
    store.deliver(id, Event::RetryRequested).await.unwrap();
    question.answer(Ok(Finding::Apply(vec![Event::CancelRequested])));
    worker.await.unwrap().unwrap();

    let timeline = store.timeline(id).await.unwrap();
    assert_eq!(path(&timeline), ["Created", "Submitting", "Failed", "Submitting"]);
}

async fn one_worker_asks_about_an_instance_at_a_time(db: Database) {
    let (store, clock, id) = overdue_order(&db).await;
    let rival = db.other_process().await.with_clock(&clock);
    let mut desk = Desk::new();
    let worker = start(&desk, &store);
    let question = desk.next().await;

    // Not even a change that queues the instance again lets a second worker in.
    rival.deliver(id, Event::RequestPublished).await.unwrap();
    soon("the rival is idle", start(&desk, &rival)).await.unwrap().unwrap();
    assert!(desk.is_empty());

    question.answer(Ok(Finding::Apply(vec![accepted("stale")])));
    let again = desk.next().await;
    assert_eq!(again.about.version(), 2);
    again.answer(Ok(Finding::Apply(vec![accepted("fresh")])));
    worker.await.unwrap().unwrap();
    let order: Order<Submitted> = store.load(id).await.unwrap();
    assert_eq!(order.state().operation_id, "fresh");
}

async fn an_answer_under_a_lost_lease_is_dropped(db: Database) {
    let (store, clock, id) = overdue_order(&db).await;
    let mut desk = Desk::new();
    let stalled = start(&desk, &store);
    let stale = desk.next().await;
    db.execute("UPDATE statewise_instances SET leased_until = NULL").await;
    let heir = start(&desk, &db.other_process().await.with_clock(&clock));
    let fresh = desk.next().await;

    stale.answer(Ok(Finding::Apply(vec![accepted("stale")])));
    stalled.await.unwrap().unwrap();
    fresh.answer(Ok(Finding::Apply(vec![accepted("fresh")])));
    heir.await.unwrap().unwrap();
    let order: Order<Submitted> = store.load(id).await.unwrap();
    assert_eq!(order.state().operation_id, "fresh");
}

async fn a_reconciler_is_asked_when_a_guard_refuses_the_deadline(db: Database) {
    let (store, clock) = db.with_clock();
    let script = Script::new(&clock);
    let refused = new_order().reserve_stock().submit().reject(1, "no".into()).unwrap();
    let refused = store.save(refused).await.unwrap().id();
    let plain = store.save(new_order().submit().reject(1, "no".into()).unwrap()).await.unwrap();

    let release = vec![Ok(Finding::Apply(vec![Event::StockReleased]))];
    let worker = Worker::new(&store).reconcile(script.answering::<Order<Failed>>(release));
    worker.advance(8 * DAY).await.unwrap();
    for id in [refused, plain.id()] {
        assert_eq!(store.status(id).await.unwrap().state, "Cancelled");
    }
    assert_eq!(script.minutes(), [7 * 24 * 60]);
}

async fn the_same_hook_can_look_at_held_instances(db: Database) {
    async fn ask_provider(order: Order<Submitted>) -> Answer {
        let operation = &order.state().operation_id;
        Ok(match &**operation {
            "shipped" => Finding::Apply(vec![fulfilled(operation, "TRACK-9")]),
            "harmless" => Finding::Apply(vec![]),
            _ => Finding::Apply(vec![Event::RetryRequested]),
        })
    }
    let (store, _) = db.with_clock();
    let worker = Worker::new(&store).reconcile(ask_provider).reconcile_held(ask_provider);
    let cases = [
        ("shipped", "Fulfilled", false),
        ("harmless", "Submitted", false),
        ("?", "Submitted", true),
    ];
    for (operation, state, held) in cases {
        let id = submitted(&store, operation).await.id();
        store.deliver(id, accepted(&format!("not {operation}"))).await.unwrap();
        assert!(store.status(id).await.unwrap().hold.is_some());
        worker.advance(DAY / 2).await.unwrap();
        let status = store.status(id).await.unwrap();
        assert_eq!((&*status.state, status.hold.is_some()), (state, held));
    }
}

async fn an_instance_that_was_overdue_before_the_reconciler_came_is_found(db: Database) {
    let (store, _, id) = overdue_order(&db).await;
    Worker::new(&store).watch::<AnyOrder>().advance(DAY).await.unwrap();
    let found = |_: Order<Submitting>| async { Ok(Finding::Apply(vec![accepted("op-1")])) };
    Worker::new(&store).reconcile(found).run_until_idle().await.unwrap();
    assert!(store.load_any(id).await.unwrap().allowed_events().contains(&"ProviderFulfilled"));
}

async fn the_events_that_a_reconciler_finds_may_be_out_of_order(db: Database) {
    let (store, _, id) = overdue_order(&db).await;
    let found = |_: Order<Submitting>| async {
        Ok(Finding::Apply(vec![fulfilled("op-1", "TRACK-9"), accepted("op-1")]))
    };
    Worker::new(&store).reconcile(found).run_until_idle().await.unwrap();
    assert_eq!(store.status(id).await.unwrap().state, "Fulfilled");
}

async fn a_reconciler_can_look_at_a_held_instance_again(db: Database) {
    let (store, clock) = db.with_clock();
    let (id, script) = (submitting(&store).await.id(), Script::new(&clock));
    store.hold(id, "support", "a question").await.unwrap();
    let answers = [10 * MINUTE, Duration::MAX].map(|it| Ok(Finding::LookAgain(it)));
    let worker = Worker::new(&store).reconcile_held(script.answering::<AnyOrder>(answers.into()));
    worker.advance(DAY).await.unwrap();
    assert_eq!(script.minutes(), [0, 10]);
}

async fn no_more_is_claimed_from_all_states_together_than_can_be_handled(db: Database) {
    let (store, _) = db.with_clock();
    for operation in ["op-1", "op-2"] {
        submitting(&store).await;
        submitted(&store, operation).await;
    }
    Worker::new(&store).watch::<AnyOrder>().advance(4 * DAY).await.unwrap();
    let mut desk = Desk::<AnyOrder, Answer>::new();
    let ask = desk.ask();
    let worker = Worker::new(&store).concurrency(3).reconcile(move |order: AnyOrder| {
        let answered = ask(order);
        async { answered.await? }
    });
    let _worker = worker.spawn();
    let _running = [desk.next().await, desk.next().await, desk.next().await];
    assert_eq!(db.count("statewise_instances WHERE leased_until IS NOT NULL").await, 3);
}
