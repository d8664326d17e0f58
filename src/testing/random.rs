//! Random runs in which events are repeated and reordered, and the shortening of one that fails.

use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use proptest::bool::weighted;
use proptest::prelude::{Just, Strategy, any};
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestCaseError, TestError, TestRunner};
use proptest::{collection, prop_oneof};

use super::{Samples, Scenario, given};
use crate::decision::{Arrival, Note};
use crate::machine::{Workflow, tagged};
use crate::store::{Error, Resolution};
use crate::worker::Failure;

/// Random runs of a workflow, from [`Samples::random_runs`].
///
/// A run mostly takes events that are allowed, so that it gets far. In between, events arrive
/// twice, overtake each other or come out of nowhere, deadlines pass and holds are dismissed.
#[derive(Debug)]
#[must_use = "nothing runs until `check` is called"]
pub struct RandomRuns<'a, W> {
    samples: &'a Samples<W>,
    seed: u64,
    runs: u32,
    length: usize,
}

/// What a run does next. Which event that means depends on where the instance is by then.
#[derive(Debug, Clone, Copy)]
enum Move {
    Allowed(Choice),
    /// Two allowed events in a row, of which the second arrives first.
    Overtaking(Choice, Choice),
    /// An earlier event again, under its key or a new one.
    Repeat(Index, bool),
    Stray(Index),
    Deadline,
    Dismiss,
}

/// One of the events that are allowed.
#[derive(Debug, Clone, Copy)]
struct Choice {
    which: Index,
    /// If not, one that ends the instance is the last resort. Else most runs would end early.
    may_end: bool,
}

/// What a move came to. Unlike a move, it means the same when earlier ones are taken away.
#[derive(Debug, Clone, Copy)]
enum Step {
    Deliver { sample: usize, key: usize },
    Deadline,
    Dismiss,
}

struct Run<'a, W> {
    samples: &'a Samples<W>,
    invariant: &'a dyn Fn(&Scenario<W>) -> bool,
    scenario: Scenario<W>,
    steps: Vec<Step>,
}

impl<W: Workflow> Samples<W> {
    /// Random runs of these samples: 200 of up to 40 moves each, from seed 0, unless set.
    pub fn random_runs(&self) -> RandomRuns<'_, W> {
        RandomRuns { samples: self, seed: 0, runs: 200, length: 40 }
    }
}

impl<W: Workflow> RandomRuns<'_, W> {
    /// The same seed and samples give the same runs.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// How many runs there are.
    pub fn runs(self, runs: u32) -> Self {
        Self { runs, ..self }
    }

    /// The most moves in a run.
    pub fn length(self, length: usize) -> Self {
        Self { length, ..self }
    }

    /// Checks an invariant at the start of each run and after each of its steps.
    ///
    /// # Panics
    ///
    /// If the invariant is false or panics, a hook panics, or the store would return an error. The
    /// message has the seed, and a failing sequence from which no step can be left out.
    #[track_caller]
    pub fn check(self, invariant: impl Fn(&Scenario<W>) -> bool) {
        let Self { samples, seed, runs, length } = self;
        let start = |start: Index| {
            let scenario = given(start.get(&samples.starts)());
            Run { samples, invariant: &invariant, scenario, steps: Vec::new() }
        };
        let config = Config {
            cases: runs,
            rng_seed: RngSeed::Fixed(seed),
            failure_persistence: None,
            ..Config::default()
        };
        let strategy = (any::<Index>(), collection::vec(moves(), 0..=length));
        let result = TestRunner::new(config).run(&strategy, |(first, moves)| {
            start(first).play(&moves, Run::make).map_err(TestCaseError::fail)
        });
        let (first, moves) = match result {
            Ok(()) => return,
            Err(TestError::Fail(_, shrunk)) => shrunk,
            Err(TestError::Abort(why)) => panic!("the runs were given up: {why}"),
        };
        let mut run = start(first);
        let Err(mut why) = run.play(&moves, Run::make) else {
            panic!("a run with seed {seed} failed once, but not when it was repeated")
        };
        // Taking a move away changes the meaning of the later ones, which limits proptest's shrinking.
        while let Some(shorter) = (0..run.steps.len()).find_map(|spare| {
            let (mut steps, mut shorter) = (run.steps.clone(), start(first));
            steps.remove(spare);
            shorter.play(&steps, Run::take).err().map(|why| (shorter, why))
        }) {
            (run, why) = shorter;
        }
        panic!("{why}, with seed {seed}, after these steps:{}\n{}", run.story(), run.scenario)
    }
}

impl<W: Workflow> Run<'_, W> {
    fn play<T: Copy>(
        &mut self,
        script: &[T],
        act: fn(&mut Self, T) -> Result<(), String>,
    ) -> Result<(), String> {
        let play = || self.check().and_then(|()| script.iter().try_for_each(|&it| act(self, it)));
        catch_unwind(AssertUnwindSafe(play))
            .unwrap_or_else(|panic| Err(format!("the run {}", Failure::of_panic(&*panic))))
    }

    fn make(&mut self, next: Move) -> Result<(), String> {
        let key = self.steps.len();
        let fresh = |sample| Step::Deliver { sample, key };
        let step = match next {
            Move::Allowed(which) => self.allowed(&self.scenario, which).map(fresh),
            Move::Overtaking(first, second) => {
                let Some(first) = self.allowed(&self.scenario, first) else { return Ok(()) };
                let mut ahead = self.scenario.clone();
                // If this fails, it does so again as a step below.
                let _ =
                    catch_unwind(AssertUnwindSafe(|| ahead.deliver(&self.samples.events[first])));
                if let Some(sample) = self.allowed(&ahead, second) {
                    self.take(fresh(sample))?;
                }
                Some(Step::Deliver { sample: first, key: self.steps.len() })
            }
            Move::Repeat(which, same_key) => match pick(which, self.steps.iter().copied()) {
                Some(Step::Deliver { sample, .. }) if !same_key => Some(fresh(sample)),
                earlier => earlier,
            },
            Move::Stray(which) => pick(which, 0..self.samples.events.len()).map(fresh),
            Move::Deadline => Some(Step::Deadline),
            Move::Dismiss => Some(Step::Dismiss),
        };
        step.map_or(Ok(()), |step| self.take(step))
    }

    fn take(&mut self, step: Step) -> Result<(), String> {
        self.steps.push(step);
        let scenario = &mut self.scenario;
        let result = match step {
            Step::Deliver { sample, key } => {
                let sample = self.samples.events[sample].clone();
                let note = Note { key: Some(format!("k{key}")), ..sample.note };
                scenario.deliver(&Arrival { note, ..sample })
            }
            Step::Deadline => {
                let deadline = scenario.memory.snapshot.timing.deadline;
                deadline.map_or(Ok(()), |deadline| scenario.pass_until(deadline))
            }
            Step::Dismiss => scenario.resolve(Resolution::Dismiss),
        };
        match result {
            // These two are the run's doing, not the workflow's.
            Ok(()) | Err(Error::NotHeld { .. } | Error::TooManyDeferred { .. }) => self.check(),
            Err(error) => Err(format!("the store would fail ({error})")),
        }
    }

    fn check(&self) -> Result<(), String> {
        (self.invariant)(&self.scenario)
            .then_some(())
            .ok_or_else(|| "the invariant is false".into())
    }

    /// One of the samples that would cause a transition.
    fn allowed(&self, scenario: &Scenario<W>, choice: Choice) -> Option<usize> {
        let instance = scenario.instance();
        let (state, samples) = (instance.view().1.index(), &self.samples.events);
        let transitions = |sample: usize| W::GRAPH.transitions_of(state, samples[sample].index);
        let is_allowed = |&sample: &usize| {
            transitions(sample).next().is_some()
                && (samples[sample].stamped(scenario.now()))
                    .is_ok_and(|it| instance.check(&it.0).is_ok())
        };
        let allowed: Vec<_> = (0..samples.len()).filter(is_allowed).collect();
        let is_wanted = |&sample: &usize| {
            choice.may_end || transitions(sample).any(|it| !W::GRAPH.states[it.target()].terminal)
        };
        pick(choice.which, allowed.iter().copied().filter(is_wanted))
            .or_else(|| pick(choice.which, allowed.into_iter()))
    }

    fn story(&self) -> String {
        let describe = |step| match step {
            Step::Deliver { sample, key } => {
                let Arrival { index, payload, .. } = &self.samples.events[sample];
                let event = self.scenario.or_fail(tagged::reread::<W::Event>(*index, payload));
                format!("{event:?}, under key k{key}")
            }
            Step::Deadline => "the deadline passes".to_owned(),
            Step::Dismiss => "the hold is dismissed".to_owned(),
        };
        (1..).zip(&self.steps).fold(String::new(), |mut story, (number, &step)| {
            // Writing to a `String` cannot fail.
            let _ = write!(story, "\n  {number}. {}", describe(step));
            story
        })
    }
}

/// Simpler moves come first, since that is the way in which proptest shrinks.
fn moves() -> impl Strategy<Value = Move> {
    let choice =
        || (any::<Index>(), weighted(0.25)).prop_map(|(which, may_end)| Choice { which, may_end });
    prop_oneof![
        8 => choice().prop_map(Move::Allowed),
        2 => any::<Index>().prop_map(Move::Stray),
        3 => any::<(Index, bool)>().prop_map(|(which, same_key)| Move::Repeat(which, same_key)),
        3 => (choice(), choice()).prop_map(|(first, second)| Move::Overtaking(first, second)),
        1 => Just(Move::Deadline),
        2 => Just(Move::Dismiss),
    ]
}

fn pick<T: Copy>(which: Index, among: impl Iterator<Item = T>) -> Option<T> {
    let among: Vec<_> = among.collect();
    (!among.is_empty()).then(|| *which.get(&among))
}
