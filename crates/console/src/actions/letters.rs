//! Retrying and discarding dead letters: those that were ticked, or all that were there.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;
use statewise::{EntryKind, Letter, Status, Timestamp, Uuid, Workflow};

use super::{Input, Refusal, Report, SeenLetter};
use crate::access::confined;
use crate::problem::Problem;
use crate::visit::Visit;

/// How many letters are read and written at a time. A form that ticks more is none of ours.
const BATCH: usize = 500;

/// One request stops after settling so many, to answer before a proxy gives up on it.
const MOST: u64 = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Settlement {
    Retry,
    Discard,
}

/// One request's way through its letters.
struct Settling<'a> {
    visit: &'a Visit,
    settlement: Settlement,
    reason: &'a str,
    report: Report,
    /// Whether any letter was one that its workflow has dealt with, which the store will not retry.
    met_passed: bool,
}

impl Settlement {
    pub const ALL: [Self; 2] = [Self::Retry, Self::Discard];

    pub fn name(self) -> &'static str {
        match self {
            Self::Retry => "retry",
            Self::Discard => "discard",
        }
    }
}

/// Passes over each letter that has changed since the page was drawn, or whose instance has.
pub async fn settle<W: Workflow>(
    visit: &Visit,
    settlement: Settlement,
    input: &Input,
) -> Result<Report, Refusal> {
    let report = Report::of(match settlement {
        Settlement::Retry => EntryKind::Retried,
        Settlement::Discard => EntryKind::Discarded,
    });
    let mut settling =
        Settling { visit, settlement, reason: input.reason()?, report, met_passed: false };
    if input.get("which") == "all" {
        settling.all::<W>(input.get("drawn").parse().map_err(|_| Problem::Malformed)?).await?;
    } else {
        let ticked: Result<Vec<_>, _> = input.all("letter").map(str::parse).collect();
        settling.ticked::<W>(&ticked?).await?;
    }
    match settling {
        Settling { report: Report { settled: 1.., .. }, .. } => Ok(settling.report),
        Settling { settlement: Settlement::Retry, met_passed: true, .. } => Err(Refusal::Invalid(
            "The workflow has moved on without these, so they can only be discarded.".to_owned(),
        )),
        _ => Err(Refusal::Changed),
    }
}

impl Settling<'_> {
    async fn ticked<W: Workflow>(&mut self, ticked: &[SeenLetter]) -> Result<(), Refusal> {
        match ticked.len() {
            0 => return Err(Refusal::Invalid("Tick at least one dead letter.".to_owned())),
            1..=BATCH => {}
            _ => return Err(Problem::Malformed.into()),
        }
        let mut letters = Vec::new();
        for status in self.statuses::<W>(ticked.iter().map(|it| it.instance).collect()).await? {
            let is_ticked =
                |it: &_| SeenLetter::of(&status, it).is_some_and(|it| ticked.contains(&it));
            letters
                .extend(self.visit.store().outbox(status.id).await?.into_iter().filter(is_ticked));
        }
        self.write(&letters, ticked.len()).await
    }

    async fn all<W: Workflow>(&mut self, drawn: Timestamp) -> Result<(), Refusal> {
        let mut cursor = None;
        loop {
            let call = confined!(self.visit.store().dead_letters::<W>(), self.visit.access.acts);
            let page = call.after(cursor).limit(BATCH).await?;
            let mut letters = page.items;
            letters.retain(|letter| letter.dead_at.is_some_and(|at| at <= drawn));
            let asked = letters.len();

            let ids = letters.iter().map(|letter| letter.instance.uuid()).collect();
            let mut unchanged = self.statuses::<W>(ids).await?;
            unchanged.retain(|it| {
                it.updated_at <= drawn && it.hold.as_ref().is_none_or(|hold| hold.since <= drawn)
            });
            letters.retain(|letter| unchanged.iter().any(|it| it.id == letter.instance));
            self.write(&letters, asked).await?;

            // They come longest dead first, so a page that lost any to `drawn` is the last.
            cursor = page.next.filter(|_| asked == BATCH);
            if cursor.is_none() || self.report.settled >= MOST {
                self.report.more = cursor.is_some();
                return Ok(());
            }
        }
    }

    /// Those of the instances that the operator may act on.
    async fn statuses<W: Workflow>(&self, ids: BTreeSet<Uuid>) -> Result<Vec<Status<W>>, Problem> {
        // The store makes few statements of reads that wait together.
        let found = try_join_all(ids.into_iter().map(|id| self.visit.status(id.into()))).await?;
        Ok(found.into_iter().flatten().filter(|status| self.visit.may_act_on(status)).collect())
    }

    async fn write<W: Workflow>(
        &mut self,
        letters: &[Letter<W>],
        asked: usize,
    ) -> Result<(), Refusal> {
        let call = match self.settlement {
            Settlement::Retry => self.visit.store().retry(letters),
            Settlement::Discard => self.visit.store().discard(letters),
        };
        let settled = call.actor(&self.visit.access.name).reason(self.reason).await?;
        self.met_passed |= letters.iter().any(|letter| letter.passed);
        self.report.settled += settled as u64;
        self.report.skipped += asked.saturating_sub(settled) as u64;
        Ok(())
    }
}
