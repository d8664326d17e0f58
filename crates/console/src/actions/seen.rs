//! What a page showed, as its forms send it back.

use std::fmt;
use std::str::FromStr;

use statewise::{Letter, Status, Timestamp, Uuid, Workflow};

use crate::problem::Problem;

/// An instance as a page showed it. A hold takes no version, so it is named beside it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Seen {
    pub version: u64,
    pub hold: Option<u64>,
}

/// A dead letter as a page showed it. One that has died again since is another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SeenLetter {
    pub instance: Uuid,
    seen: Seen,
    pub letter: Uuid,
    dead_at: Timestamp,
}

impl Seen {
    pub fn of<W: Workflow>(status: &Status<W>) -> Self {
        Self { version: status.row.version, hold: status.hold.as_ref().map(|hold| hold.sequence) }
    }
}

impl SeenLetter {
    /// `None` if the letter is not dead.
    pub fn of<W: Workflow>(status: &Status<W>, letter: &Letter<W>) -> Option<Self> {
        let (instance, seen) = (status.id.uuid(), Seen::of(status));
        Some(Self { instance, seen, letter: letter.id, dead_at: letter.dead_at? })
    }
}

impl fmt::Display for Seen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.version)?;
        self.hold.iter().try_for_each(|hold| write!(f, "-{hold}"))
    }
}

impl FromStr for Seen {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        Ok(match text.split_once('-') {
            Some((version, hold)) => Self { version: part(version)?, hold: Some(part(hold)?) },
            None => Self { version: part(text)?, hold: None },
        })
    }
}

impl fmt::Display for SeenLetter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { instance, seen, letter, dead_at } = self;
        write!(f, "{instance}_{seen}_{letter}_{dead_at}")
    }
}

impl FromStr for SeenLetter {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let [instance, seen, letter, dead_at] = text.split('_').collect::<Vec<_>>()[..] else {
            return Err(Problem::Malformed);
        };
        Ok(Self {
            instance: part(instance)?,
            seen: seen.parse()?,
            letter: part(letter)?,
            dead_at: part(dead_at)?,
        })
    }
}

fn part<T: FromStr>(text: &str) -> Result<T, Problem> {
    text.parse().map_err(|_| Problem::Malformed)
}
