//! Timing callers, and taking medians over alternating rounds.

use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;

/// How long to measure.
#[derive(Clone, Copy)]
pub struct Effort {
    pub rounds: usize,
    /// About how long one contender runs in one round.
    pub round: Duration,
}

impl Effort {
    pub const FULL: Self = Self { rounds: 5, round: Duration::from_millis(1500) };
    pub const QUICK: Self = Self { rounds: 3, round: Duration::from_millis(300) };
}

/// One timed run.
#[derive(Clone, Copy, Default)]
pub struct Sample {
    /// Operations a second.
    pub rate: f64,
    pub p99: Duration,
}

/// Runs about this many operations, checks that they are stored, and says how that went.
pub type Trial<'a> = Box<dyn Fn(usize) -> BoxFuture<'a, Sample> + Send + Sync + 'a>;

impl Sample {
    pub fn of(elapsed: Duration, mut latencies: Vec<Duration>) -> Self {
        latencies.sort_unstable();
        let p99 = latencies[(latencies.len() - 1) * 99 / 100];
        Self { rate: latencies.len() as f64 / elapsed.as_secs_f64(), p99 }
    }

    pub fn throughput(operations: usize, elapsed: Duration) -> Self {
        Self { rate: operations as f64 / elapsed.as_secs_f64(), p99: Duration::ZERO }
    }
}

/// Gives each list of inputs to a task of its own, which makes one call at a time.
pub async fn callers<I, F>(
    inputs: Vec<Vec<I>>,
    call: impl Fn(I) -> F + Clone + Send + 'static,
) -> Sample
where
    I: Send + 'static,
    F: Future<Output = ()> + Send,
{
    let start = Instant::now();
    let caller = |inputs: Vec<I>| {
        let call = call.clone();
        async move {
            let mut latencies = Vec::with_capacity(inputs.len());
            for input in inputs {
                let start = Instant::now();
                call(input).await;
                latencies.push(start.elapsed());
            }
            latencies
        }
    };
    let tasks: tokio::task::JoinSet<_> = inputs.into_iter().map(caller).collect();
    let latencies = tasks.join_all().await;
    Sample::of(start.elapsed(), latencies.concat())
}

/// Deals items out to this many callers.
pub fn deal<I>(items: impl IntoIterator<Item = I>, callers: usize) -> Vec<Vec<I>> {
    let mut hands: Vec<Vec<I>> = (0..callers).map(|_| Vec::new()).collect();
    for (index, item) in items.into_iter().enumerate() {
        hands[index % callers].push(item);
    }
    hands
}

/// The median sample of each trial. They take turns, so that a slow spell of the machine hits all.
///
/// An untimed first round warms each up, and shows how many operations fill a round.
pub async fn compare(effort: Effort, trials: &[Trial<'_>]) -> Vec<Sample> {
    let mut sizes = Vec::new();
    for trial in trials {
        let rate = trial(1024).await.rate;
        sizes.push(((rate * effort.round.as_secs_f64()) as usize).max(512));
    }
    let mut samples = vec![Vec::new(); trials.len()];
    for round in 0..effort.rounds {
        for turn in 0..trials.len() {
            let index = (round + turn) % trials.len();
            samples[index].push(trials[index](sizes[index]).await);
        }
    }
    let summary = |samples: Vec<Sample>| Sample {
        rate: median(samples.iter().map(|sample| sample.rate)),
        p99: median(samples.iter().map(|sample| sample.p99)),
    };
    samples.into_iter().map(summary).collect()
}

pub fn median<T: PartialOrd + Copy>(values: impl IntoIterator<Item = T>) -> T {
    let mut values: Vec<T> = values.into_iter().collect();
    values.sort_by(|a, b| a.partial_cmp(b).unwrap());
    values[values.len() / 2]
}
