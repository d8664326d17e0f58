//! The rules of the audit, applied to one entry after another. No I/O.

use std::collections::{HashMap, HashSet};
use std::fmt;

use uuid::Uuid;

use super::report::Cause;
use crate::decision::{EntryKind, Token};

/// A way in which an instance's history fails to prove how it got to its state.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Discrepancy {
    /// Entries have been deleted.
    #[error("entries {first} to {last} are missing")]
    MissingEntries {
        /// The sequence number of the first that is missing.
        first: u64,
        /// The sequence number of the last.
        last: u64,
    },
    /// An entry does not have the version that follows from the one before.
    #[error("entry {sequence} has version {found}, not {expected}")]
    VersionGap {
        /// The sequence number of the entry.
        sequence: u64,
        /// The version that it should have.
        expected: u64,
        /// The version that it has.
        found: u64,
    },
    /// The revision that wrote an entry declares no such step.
    #[error("entry {sequence} is not a step of revision {revision}: {step}")]
    Illegal {
        /// The sequence number of the entry.
        sequence: u64,
        /// The revision that wrote it.
        revision: u32,
        /// What it records, in words.
        step: String,
    },
    /// An entry does not start where the one before it ended.
    #[error(
        "entry {sequence} starts from {:?}, but the history had reached {:?}",
        from.as_deref().unwrap_or("nowhere"),
        reached.as_deref().unwrap_or("nowhere")
    )]
    Disjoint {
        /// The sequence number of the entry.
        sequence: u64,
        /// The state that it leaves. A creation or an adoption has none.
        from: Option<String>,
        /// The state that the entries before it lead to.
        reached: Option<String>,
    },
    /// The row is not where the history ends.
    #[error("the row is {row}, but the history ends {history}")]
    RowDiffers {
        /// What the row says.
        row: Standing,
        /// What the history says.
        history: Standing,
    },
    /// There is a row, but not one entry.
    #[error("the row has no history")]
    NoHistory,
    /// There are entries, but no row.
    #[error("the history has no row")]
    NoRow,
}

/// How far an instance has come.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Standing {
    /// The name of its state, as stored.
    pub state: String,
    /// How many transitions it has had.
    pub version: u64,
    /// The sequence number of its latest entry.
    pub sequence: u64,
}

/// What the audit reads of an entry.
pub(super) struct Mark {
    pub id: Uuid,
    pub token: Token,
    pub revision: u32,
    /// As stored, so that a kind that was made up by hand does not fail the audit itself.
    pub kind: String,
    pub from: Option<String>,
    pub event: Option<String>,
    pub after: Standing,
}

/// A source, an event and a target. A creation has only the target.
pub(super) type Step = (Option<String>, Option<String>, String);

/// The steps of each revision that has written to the database.
#[derive(Default)]
pub(super) struct Rules(HashMap<u32, HashSet<Step>>);

/// One instance's history, as far as it has been read.
#[derive(Default)]
pub(super) struct Trail {
    sequence: u64,
    /// The state and the version.
    reached: Option<(String, u64)>,
}

impl Mark {
    /// Whether it says where the instance is. Other entries name the state as the code that wrote
    /// them knew it, which is not how an outdated row has it.
    fn moves(&self) -> bool {
        use EntryKind::{Adopted, Applied, Created, Upgraded};
        [Created, Adopted, Applied, Upgraded].into_iter().any(|kind| self.is(kind))
    }

    fn is(&self, kind: EntryKind) -> bool {
        self.kind == kind.as_str()
    }

    fn step(&self) -> String {
        let what = self.event.as_ref().unwrap_or(&self.kind);
        match (&self.from, &self.after.state) {
            (Some(from), to) => format!("{what:?} from {from:?} to {to:?}"),
            (None, to) => format!("{what:?} in {to:?}"),
        }
    }
}

impl Rules {
    /// Declarations that share a revision add up: adding a transition needs no new one.
    pub fn add(&mut self, revision: u32, steps: Vec<Step>) {
        self.0.entry(revision).or_default().extend(steps);
    }

    pub fn allow(&self, mark: &Mark) -> bool {
        let Some(steps) = self.0.get(&mark.revision) else { return !mark.moves() };
        let Mark { from, event, after: Standing { state, .. }, .. } = mark;
        if mark.is(EntryKind::Created) || mark.is(EntryKind::Applied) {
            from.is_none() == mark.is(EntryKind::Created)
                && steps.contains(&(from.clone(), event.clone(), state.clone()))
        } else {
            // Every state is the target of some step, or the declaration would not have compiled.
            !mark.moves() || steps.iter().any(|(.., to)| to == state)
        }
    }
}

impl Trail {
    /// Takes the instance's next entry, and says what is wrong with it.
    pub fn follow(&mut self, mark: &Mark, rules: &Rules) -> Vec<Discrepancy> {
        let Standing { ref state, version, sequence } = mark.after;
        let mut found = Vec::new();
        let expected = self.sequence.saturating_add(1);
        if sequence > expected {
            found.push(Discrepancy::MissingEntries { first: expected, last: sequence - 1 });
        }
        self.sequence = sequence;
        if !mark.moves() {
            return found;
        }
        if !rules.allow(mark) {
            let (revision, step) = (mark.revision, mark.step());
            found.push(Discrepancy::Illegal { sequence, revision, step });
        }
        let (reached, before) = self.reached.replace((state.clone(), version)).unzip();
        let expected = before.unwrap_or(0).saturating_add(mark.is(EntryKind::Applied).into());
        if version != expected {
            found.push(Discrepancy::VersionGap { sequence, expected, found: version });
        }
        if mark.from != reached {
            found.push(Discrepancy::Disjoint { sequence, from: mark.from.clone(), reached });
        }
        found
    }

    /// Compares the end of the history with the row, which must come from the same snapshot.
    pub fn end(self, row: Option<Standing>) -> Option<Discrepancy> {
        let Some(row) = row else { return Some(Discrepancy::NoRow) };
        let (state, version) = self.reached.unwrap_or_default();
        let history = Standing { state, version, sequence: self.sequence };
        (row != history).then_some(Discrepancy::RowDiffers { row, history })
    }
}

impl Cause for Discrepancy {
    fn heading(&self) -> String {
        match self {
            Self::MissingEntries { .. } => "entries are missing".to_owned(),
            Self::VersionGap { .. } => "the versions have a gap".to_owned(),
            Self::Illegal { revision, step, .. } => {
                format!("revision {revision} has no step {step}")
            }
            Self::Disjoint { .. } => "the entries do not join up".to_owned(),
            Self::RowDiffers { .. } => "the row disagrees with its history".to_owned(),
            Self::NoHistory | Self::NoRow => self.to_string(),
        }
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in {:?} at version {} after entry {}", self.state, self.version, self.sequence)
    }
}
