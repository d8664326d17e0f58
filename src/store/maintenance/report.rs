//! What a job over a whole workflow has done, in a size that does not grow with the workflow.

use std::fmt::{self, Display};

use uuid::Uuid;

use crate::machine::Fault;

/// How many exceptions a group keeps.
const KEPT: usize = 100;

/// How many of those it prints.
const PRINTED: usize = 3;

/// How many groups a report has, before the one for all other causes.
const GROUPS: usize = 100;

/// What a job over a whole workflow has done. `C` says why an instance is an exception.
///
/// It prints as a summary for people. It counts every exception but keeps only the first of each
/// cause; to get them all, use the call's `.stream()`.
#[derive(Debug, Clone)]
#[must_use = "the job may have left exceptions"]
#[non_exhaustive]
pub struct Report<C> {
    /// The name of the workflow.
    pub workflow: &'static str,
    /// How many instances the job has looked at.
    pub seen: u64,
    /// How many of them it has upgraded or purged.
    pub changed: u64,
    /// The exceptions by cause, in the order in which the causes were met.
    pub groups: Vec<Group<C>>,
}

/// The exceptions that have one cause.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Group<C> {
    /// The cause, in words. After 100 groups, a last one takes all other causes.
    pub cause: String,
    /// How many exceptions have it.
    pub count: u64,
    /// The first 100 of them.
    pub first: Vec<Exception<C>>,
}

/// An instance that a job had to report.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exception<C> {
    /// The id of the instance.
    pub id: Uuid,
    /// What is the matter with it.
    pub cause: C,
}

/// Why an instance is an exception.
pub trait Cause: Clone + Send + 'static {
    /// The cause without whatever differs from one instance to the next.
    fn heading(&self) -> String;
}

impl<C> Report<C> {
    /// Whether there is no exception.
    #[must_use]
    pub fn is_clean(&self) -> bool {
        self.groups.is_empty()
    }

    /// The exceptions that the groups have kept.
    pub fn exceptions(&self) -> impl Iterator<Item = &Exception<C>> {
        self.groups.iter().flat_map(|group| &group.first)
    }

    pub(super) fn new(workflow: &'static str) -> Self {
        Self { workflow, seen: 0, changed: 0, groups: Vec::new() }
    }

    pub(super) fn add(&mut self, exception: &Exception<C>)
    where
        C: Cause,
    {
        let heading = exception.cause.heading();
        let known = self.groups.iter().position(|group| group.cause == heading);
        let index = known.unwrap_or(self.groups.len().min(GROUPS));
        if index == self.groups.len() {
            let cause = if index == GROUPS { "other causes".to_owned() } else { heading };
            self.groups.push(Group { cause, count: 0, first: Vec::new() });
        }
        let group = &mut self.groups[index];
        group.count += 1;
        if group.first.len() < KEPT {
            group.first.push(exception.clone());
        }
    }
}

impl Cause for Fault {
    fn heading(&self) -> String {
        let anywhere = |path: &str| {
            let parts =
                path.split('[').map(|it| it.trim_start_matches(|c: char| c.is_ascii_digit()));
            parts.collect::<Vec<_>>().join("[")
        };
        // A reason may quote the value.
        match self {
            Self::Malformed { path, .. } => format!("`{}` is missing or malformed", anywhere(path)),
            Self::Invariant { path, .. } => format!("`{path}` breaks an invariant"),
            Self::Upgrade { from, .. } => format!("the upgrade from revision {from} fails"),
            Self::UnknownField { path } => Self::UnknownField { path: anywhere(path) }.to_string(),
            other => other.to_string(),
        }
    }
}

impl<C: Display> Display for Report<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} seen", self.workflow, self.seen)?;
        if self.changed > 0 {
            write!(f, ", {} changed", self.changed)?;
        }
        match self.groups.iter().map(|group| group.count).sum::<u64>() {
            0 => f.write_str(", no exceptions")?,
            1 => f.write_str(", 1 exception")?,
            count => write!(f, ", {count} exceptions")?,
        }
        for Group { cause, count, first } in &self.groups {
            write!(f, "\n  {cause} ({count})")?;
            first.iter().take(PRINTED).try_for_each(|it| write!(f, "\n    {it}"))?;
        }
        Ok(())
    }
}

impl<C: Display> Display for Exception<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.id, self.cause)
    }
}
