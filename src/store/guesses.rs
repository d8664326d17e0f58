//! The instances that this store wrote last, so that their next event needs no read.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hashlink::LinkedHashMap;
use jiff::SignedDuration;
use uuid::Uuid;

use crate::decision::Guess;

/// The memory for all guesses. Past it, the oldest are forgotten.
const BYTES: usize = 16 << 20;

/// Other processes end instances unseen, so without an age limit their guesses would fill it all.
const OLDEST: SignedDuration = SignedDuration::from_secs(10);

/// A write sends its guess along to be compared, which for a larger one costs as much as a read.
const LARGEST: usize = 8 << 10;

type Instance = (&'static str, Uuid);

#[derive(Default)]
pub(crate) struct Guesses(Mutex<Kept>);

#[derive(Default)]
struct Kept {
    oldest_first: LinkedHashMap<Instance, Guess>,
    bytes: usize,
}

impl Guesses {
    /// Takes the guess out, so that a call which fails or is dropped leaves none behind.
    pub fn take(&self, instance: Instance) -> Option<Guess> {
        let mut kept = self.kept();
        let guess = kept.oldest_first.remove(&instance)?;
        kept.bytes -= guess.bytes();
        Some(guess)
    }

    pub fn keep(&self, instance: Instance, guess: Guess) {
        if guess.bytes() > LARGEST {
            return;
        }
        let (mut kept, now) = (self.kept(), guess.written_at());
        let is_old = |guess: &Guess| now.duration_since(guess.written_at()) > OLDEST;
        kept.bytes += guess.bytes();
        kept.bytes -= kept.oldest_first.insert(instance, guess).map_or(0, |older| older.bytes());
        while (kept.bytes > BYTES || kept.oldest_first.front().is_some_and(|it| is_old(it.1)))
            && let Some((_, oldest)) = kept.oldest_first.pop_front()
        {
            kept.bytes -= oldest.bytes();
        }
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
