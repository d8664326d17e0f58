//! Shuffled and duplicated events, against a model of the order that shares no code with the store.

use std::cell::RefCell;
use std::collections::HashSet;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use statewise::EntryKind::{self, Applied, Deferred, Duplicate, Escalated, Ignored, Rejected};
use statewise::order::{Event, Id};
use statewise::{Instance, Resolution, Store};

use crate::database::Database;
use crate::orders::submitting;

on_both_databases![the_store_agrees_with_the_model];

const EVENTS: usize = 15;

#[derive(Debug, Clone, Copy)]
enum Step {
    /// Delivers one of the events, with a key of its own or without.
    Deliver(usize, bool),
    /// Applies one to the loaded value, and saves that.
    Save(usize),
    /// Holds the order, or dismisses its hold.
    Review,
}

async fn the_store_agrees_with_the_model(db: Database) {
    let step = prop_oneof![
        10 => (0..EVENTS, any::<bool>()).prop_map(|(event, keyed)| Step::Deliver(event, keyed)),
        2 => (0..EVENTS).prop_map(Step::Save),
        2 => Just(Step::Review),
    ];
    let mut runner = TestRunner::new(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        ..ProptestConfig::default()
    });
    let (runtime, seen) = (tokio::runtime::Handle::current(), RefCell::new(HashSet::new()));
    let agrees = |steps: Vec<Step>| {
        let recorded = runtime.block_on(play(&db.store, &steps));
        seen.borrow_mut().extend(recorded);
        Ok(())
    };
    tokio::task::block_in_place(|| runner.run(&prop::collection::vec(step, 1..30), agrees))
        .unwrap();
    for kind in [Applied, Duplicate, Ignored, Deferred, Escalated, Rejected] {
        assert!(seen.borrow().contains(&kind), "no sequence led to {kind}");
    }
}

/// Takes the steps on a new order and on the model, and returns what was recorded about events.
async fn play(store: &Store, steps: &[Step]) -> Vec<EntryKind> {
    let id = submitting(store).await.id();
    let (events, mut model) = (events(id), Model::submitting());
    for &step in steps {
        match step {
            Step::Deliver(index, keyed) => {
                let (event, key) = (events[index].clone(), keyed.then_some(index));
                let call = store.deliver(id, event.clone());
                let call = if keyed { call.key(index.to_string()) } else { call };
                assert_eq!(call.await.unwrap().kind(), model.deliver(event, key));
            }
            Step::Save(index) => {
                let saved = match store.load_any(id).await.unwrap().apply(events[index].clone()) {
                    Ok(order) => store.save(order).await.is_ok(),
                    Err(_) => false,
                };
                assert_eq!(saved, !model.held && model.take(&events[index]));
            }
            Step::Review if model.held => {
                store.resolve(id, Resolution::Dismiss, "support", "fine").await.unwrap();
                model.held = false;
                model.catch_up();
            }
            Step::Review => {
                store.hold(id, "support", "odd").await.unwrap();
                model.held = true;
            }
        }
        let status = store.status(id).await.unwrap();
        let stored = (&*status.state, status.hold.is_some(), status.deferred.len());
        assert_eq!(stored, (model.state, model.held, model.waiting.len()));
    }
    assert_eq!(store.outbox(id).await.unwrap().len(), model.messages);
    let timeline = store.timeline(id).await.unwrap().into_iter().skip(2);
    let recorded: Vec<_> = timeline.filter(|it| it.event.is_some()).map(|it| it.kind).collect();
    assert_eq!(recorded, model.recorded);
    recorded
}

/// What may arrive: two attempts' worth of answers, some of which contradict each other.
fn events(id: Id) -> [Event; EVENTS] {
    let operation = |attempt: u8| format!("{id}/{attempt}");
    let accepted = |attempt| Event::ProviderAccepted { attempt, operation_id: operation(attempt) };
    let fulfilled = |attempt, parcel: &str| Event::ProviderFulfilled {
        attempt,
        operation_id: operation(attempt),
        tracking_number: parcel.into(),
    };
    let failed = |attempt| Event::ProviderFailed {
        attempt,
        operation_id: operation(attempt),
        reason: "lost".into(),
    };
    [
        accepted(1),
        accepted(2),
        fulfilled(1, "a"),
        fulfilled(1, "b"),
        fulfilled(2, "a"),
        failed(1),
        failed(2),
        Event::ProviderRejected { attempt: 1, reason: "closed".into() },
        Event::RequestPublished,
        Event::SubmitRequested,
        Event::StockReserved,
        Event::StockReleased,
        Event::RetryRequested,
        Event::RetryRequested,
        Event::CancelRequested,
    ]
}

/// Each attempt has one operation, so the model needs no operation ids.
struct Model {
    state: &'static str,
    entered_by: Event,
    attempts: u8,
    reserved: bool,
    held: bool,
    keys: HashSet<usize>,
    waiting: Vec<(Event, Option<usize>)>,
    messages: usize,
    recorded: Vec<EntryKind>,
}

impl Model {
    fn submitting() -> Self {
        Self {
            state: "Submitting",
            entered_by: Event::SubmitRequested,
            attempts: 1,
            reserved: false,
            held: false,
            keys: HashSet::new(),
            waiting: Vec::new(),
            messages: 1,
            recorded: Vec::new(),
        }
    }

    fn deliver(&mut self, event: Event, key: Option<usize>) -> EntryKind {
        self.catch_up();
        if key.is_some_and(|key| !self.keys.insert(key)) {
            return Duplicate;
        }
        let kind = if self.held { Deferred } else { self.offer(&event, key) };
        if kind == Deferred {
            self.waiting.push((event, key));
            self.recorded.push(Deferred);
        }
        self.catch_up();
        kind
    }

    /// Settles the oldest waiting event that need wait no longer, until there is none.
    fn catch_up(&mut self) {
        while !self.held {
            let mut waiting = self.waiting.clone().into_iter();
            match waiting.position(|(event, key)| self.offer(&event, key) != Deferred) {
                Some(settled) => drop(self.waiting.remove(settled)),
                None => return,
            }
        }
    }

    fn offer(&mut self, event: &Event, key: Option<usize>) -> EntryKind {
        if self.take(event) {
            return Applied;
        }
        let kind = if *event == self.entered_by { Duplicate } else { self.answer(event) };
        self.held = kind == Escalated && *event != Event::StockReserved;
        self.keys.retain(|&used| kind != Rejected || Some(used) != key);
        self.recorded.extend(Some(kind).filter(|&kind| kind != Deferred));
        kind
    }

    fn take(&mut self, event: &Event) -> bool {
        let current = attempt(event) == self.attempts;
        let next = match (self.state, event) {
            ("Submitting" | "Submitted", Event::StockReserved)
            | ("Failed", Event::StockReleased) => {
                self.reserved = *event == Event::StockReserved;
                self.state
            }
            ("Submitting", Event::RequestPublished) => self.state,
            ("Submitting", Event::ProviderAccepted { .. }) if current => "Submitted",
            ("Submitted", Event::ProviderFulfilled { .. }) if current => "Fulfilled",
            ("Submitting", Event::ProviderRejected { .. })
            | ("Submitted", Event::ProviderFailed { .. })
                if current =>
            {
                "Failed"
            }
            ("Failed", Event::RetryRequested) if self.attempts < 3 => "Submitting",
            ("Submitting" | "Submitted" | "Failed", Event::CancelRequested) if !self.reserved => {
                "Cancelled"
            }
            _ => return false,
        };
        if next != self.state {
            (self.state, self.entered_by) = (next, event.clone());
            self.attempts += u8::from(next == "Submitting");
            self.messages += usize::from(matches!(next, "Submitting" | "Cancelled"));
        }
        self.recorded.push(Applied);
        true
    }

    #[allow(clippy::match_same_arms, reason = "the arms are a table, read in order")]
    fn answer(&self, event: &Event) -> EntryKind {
        use Event::{ProviderAccepted, ProviderFailed, ProviderFulfilled, ProviderRejected};

        let (earlier, current) = (attempt(event) < self.attempts, attempt(event) == self.attempts);
        let was_accepted = !matches!(self.entered_by, ProviderRejected { .. });
        match (event, self.state) {
            (Event::RequestPublished, _)
            | (Event::StockReserved, "Fulfilled")
            | (Event::StockReleased, "Cancelled") => Ignored,
            (Event::StockReserved | ProviderAccepted { .. }, "Cancelled") => Escalated,
            (ProviderFulfilled { .. } | ProviderFailed { .. }, "Submitting") if current => Deferred,
            (ProviderFulfilled { .. }, "Fulfilled" | "Failed" | "Cancelled") => Escalated,
            (ProviderFulfilled { .. }, _) if earlier => Escalated,
            (ProviderRejected { .. } | ProviderFailed { .. }, "Failed" | "Cancelled") => Ignored,
            _ if earlier => Ignored,
            (ProviderAccepted { .. }, _) if current && was_accepted => Ignored,
            (ProviderAccepted { .. } | ProviderRejected { .. }, "Submitting") => Rejected,
            (ProviderAccepted { .. } | ProviderRejected { .. }, _) => Escalated,
            (ProviderFailed { .. }, "Fulfilled") => Escalated,
            _ => Rejected,
        }
    }
}

/// The attempt that an event answers, or one that never comes.
fn attempt(event: &Event) -> u8 {
    match event {
        Event::ProviderAccepted { attempt, .. }
        | Event::ProviderRejected { attempt, .. }
        | Event::ProviderFulfilled { attempt, .. }
        | Event::ProviderFailed { attempt, .. } => *attempt,
        _ => u8::MAX,
    }
}
