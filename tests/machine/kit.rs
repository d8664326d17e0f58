//! The test kit without a database: that it passes what holds, and says why when it fails.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use parcel::{AnyParcel, Created, Data, Delivered, Event, Message, Parcel};
use statewise::testing::{START, Samples, Scenario, given};
use statewise::{EntryKind, Instance, Resolution};

#[statewise::workflow(name = "parcel")]
mod parcel {
    #[invariant(within_reason(data))]
    pub struct Data {
        pub scans: u32,
        pub most_scans: u32,
    }

    pub enum State {
        #[initial]
        Created,
        #[deadline("2d", event = Lose)]
        Shipped,
        #[terminal]
        #[on_enter(thank(outbox))]
        Delivered { to: String, at: statewise::Timestamp },
        #[terminal]
        Lost,
    }

    pub enum Event {
        #[transition(from = Created, to = Shipped)]
        Ship,
        /// Counts a repeat twice unless it comes under its key.
        #[transition(from = Shipped, action = count(data))]
        Scan,
        #[transition(from = Shipped, to = Delivered, guard = scanned_twice(data))]
        #[defer_in(Created)]
        #[escalate_in(Lost)]
        Sign {
            #[actor]
            to: String,
            #[now]
            at: statewise::Timestamp,
        },
        #[transition(from = Shipped, to = Lost)]
        #[ignore_in(Delivered)]
        Lose,
    }

    pub enum Message {
        Thanks,
    }

    fn within_reason(data: &Data) -> Result<(), &'static str> {
        if data.scans <= data.most_scans { Ok(()) } else { Err("too many scans") }
    }

    fn count(data: &mut Data) {
        data.scans += 1;
    }

    fn scanned_twice(data: &Data) -> Result<(), &'static str> {
        if data.scans >= 2 { Ok(()) } else { Err("it skipped a depot") }
    }

    fn thank(outbox: &mut Outbox<Message>) {
        outbox.push(Message::Thanks);
    }
}

const DAY: Duration = Duration::from_hours(24);

fn new_parcel() -> Parcel<Created> {
    Parcel::new(Data { scans: 0, most_scans: u32::MAX })
}

fn sign() -> Event {
    Event::Sign { to: "neighbour".into(), at: statewise::Timestamp::UNIX_EPOCH }
}

fn samples() -> Samples<AnyParcel> {
    Samples::new(new_parcel, [Event::Ship, Event::Scan, sign(), Event::Lose])
}

fn failure<T>(test: impl FnOnce() -> T) -> String {
    let panic = catch_unwind(AssertUnwindSafe(test)).err().expect("the check should have failed");
    *panic.downcast().unwrap()
}

#[test]
fn a_scenario_stamps_events_and_knows_their_keys() {
    given(new_parcel().ship())
        .when_keyed("depot-1", Event::Scan)
        .then_applied()
        .when_keyed("depot-1", Event::Scan)
        .then_duplicate()
        .when(sign())
        .then_rejected_because("skipped a depot")
        .when(Event::Scan)
        .when_time_passes(DAY)
        .when(sign())
        .then_emitted([Message::Thanks])
        .then(|it| matches!(it, AnyParcel::Delivered(it) if it.state().to == "neighbour"))
        .then(|it| matches!(it, AnyParcel::Delivered(it) if it.state().at == START + DAY))
        .when(Event::Lose)
        .then_ignored()
        .then_emitted([]);
}

#[test]
fn a_scenario_fires_deadlines_at_their_time_and_holds() {
    let mut scenario = given(new_parcel().ship());
    scenario.when_time_passes(DAY * 9).then_in("Lost");
    assert_eq!(scenario.timeline().last().unwrap().at, START + DAY * 2);
    scenario.when(sign()).then_escalated().then_held().when(Event::Scan).then_deferred();
    assert!(!scenario.when_resolved(Resolution::Dismiss).is_held());
}

#[test]
fn a_scenario_can_start_from_a_row() {
    let parcel = AnyParcel::from_row(&new_parcel().ship().to_row().unwrap()).unwrap();
    given(parcel).then_in("Shipped").when_time_passes(DAY * 2).then_in("Lost");
}

#[test]
fn a_failed_expectation_prints_the_path() {
    let expected = "\
expected the parcel to be in Delivered, but it is in Shipped
the path taken:
  2030-01-01T00:00:00.000Z  v0  created in Created
  2030-01-01T00:00:00.000Z  v1  Ship: Created -> Shipped
  2030-01-01T00:00:00.000Z  v1  Sign: rejected in Shipped, by \"neighbour\": \"it skipped a depot\"";
    let test = || given(new_parcel().ship()).when(sign()).then_in("Delivered").now();
    assert_eq!(failure(test), expected);
}

#[test]
fn every_expectation_can_fail() {
    type Check = fn(&mut Scenario<AnyParcel>) -> &mut Scenario<AnyParcel>;
    let checks: [(Check, &str); 13] = [
        (Scenario::then_applied, "\"applied\", but the latest step was rejected"),
        (Scenario::then_duplicate, "\"duplicate\""),
        (Scenario::then_ignored, "\"ignored\""),
        (Scenario::then_deferred, "\"deferred\""),
        (Scenario::then_escalated, "\"escalated\""),
        (Scenario::then_held, "to be held"),
        (Scenario::then_overdue, "it has until 2030-01-03"),
        (|it| it.then_rejected_because("too heavy"), "rejected (too heavy)"),
        (|it| it.when_time_passes(DAY).then_rejected(), "not an event"),
        (|it| it.then_emitted([Message::Thanks]), "to emit [Thanks], but it emitted []"),
        (|it| it.then(|it| it.data().scans == 1), "scans: 0"),
        (|it| it.when_resolved(Resolution::Dismiss), "is not held"),
        (|it| it.when_keyed("k", Event::Scan).when_keyed("k", Event::Lose), "another payload"),
    ];
    for (check, words) in checks {
        let text = failure(|| check(given(new_parcel().ship()).when(sign())).now());
        assert!(text.contains(words) && text.contains("Ship: Created -> Shipped"), "{text}");
    }
}

#[test]
fn a_state_is_reached_by_the_fewest_real_transitions() {
    let parcel: Parcel<Delivered> = samples().reach();
    let events: Vec<_> = parcel.unsaved_events().map(Event::name).collect();
    assert_eq!(events, ["Ship", "Scan", "Scan", "Sign"]);
    assert_eq!((parcel.unsaved_messages().len(), &*parcel.state().to), (1, "neighbour"));

    assert_eq!(samples().reach_any("Created").version(), 0);
    let shipped = Samples::new(|| new_parcel().ship(), [Event::Lose]);
    assert_eq!(shipped.reach_any("Lost").version(), 2);
    assert!(failure(|| shipped.reach_any("Delivered")).contains("do not lead to Delivered"));
}

#[test]
fn a_walk_tries_every_pair_and_ends_although_the_data_keeps_changing() {
    let walk = samples().walk();
    walk.assert_complete();
    assert_eq!(walk.outcomes("Shipped", "Sign"), [EntryKind::Rejected, EntryKind::Applied]);
    assert_eq!(walk.outcomes("Lost", "Sign"), [EntryKind::Escalated]);
    assert!(walk.to_string().contains("tried 16 of 16"), "{walk}");
}

#[test]
fn a_walk_names_the_transitions_never_taken() {
    let walk =
        Samples::new(new_parcel, [Event::Ship, Event::Scan, sign()]).visits_per_state(2).walk();
    let expected = "\
parcel: took 2 of 4 transitions, and tried 6 of 16 state and event pairs
  never taken: Sign: Shipped -> Delivered (no sample got to `scanned_twice` and passed it)
  never taken: Lose: Shipped -> Lost (the event has no sample)
  no sample of Lose
  `visits_per_state` ended the search in Shipped";
    assert_eq!(failure(|| walk.assert_complete()), expected);

    let stuck = Samples::new(new_parcel, [Event::Scan]).walk().never_taken();
    assert_eq!(stuck[1].to_string(), "Scan: Shipped -> Shipped (Shipped was never reached)");
}

#[test]
fn a_broken_invariant_of_the_declaration_fails_a_walk_and_a_run() {
    let samples = samples().also_from(|| Parcel::new(Data { scans: 0, most_scans: 1 }));
    for text in [failure(|| samples.walk()), failure(|| samples.random_runs().check(|_| true))] {
        assert!(text.contains("too many scans") && text.contains("Scan: stays"), "{text}");
    }
}

#[test]
fn a_failing_run_is_shrunk_to_the_steps_that_matter() {
    for seed in 0..10 {
        let text = failure(|| samples().random_runs().seed(seed).check(|run| !run.is_held()));
        let (story, _) = text.split_once("\nthe path taken").unwrap();
        assert!(story.starts_with(&format!("the invariant is false, with seed {seed},")), "{text}");
        assert_eq!(story.lines().skip(1).count(), 3, "{text}");
    }
}

#[test]
fn an_invariant_may_panic() {
    let text = failure(|| {
        samples().random_runs().check(|run| {
            assert!(run.state_name() != "Shipped", "it has left");
            true
        });
    });
    assert!(
        text.contains("panicked: it has left") && text.contains("1. Ship, under key"),
        "{text}"
    );
}

#[test]
fn runs_repeat_and_reorder_events_and_depend_only_on_the_seed() {
    let seen = |seed| {
        let seen = RefCell::new(Vec::new());
        samples().random_runs().seed(seed).runs(50).check(|run| {
            seen.borrow_mut().extend(run.timeline().last().map(|entry| entry.kind));
            true
        });
        seen.into_inner()
    };
    let first = seen(1);
    assert_eq!(first, seen(1));
    assert_ne!(first, seen(2));
    for kind in [EntryKind::Duplicate, EntryKind::Deferred, EntryKind::Ignored, EntryKind::Released]
    {
        assert!(first.contains(&kind), "no event was {kind}");
    }
}
