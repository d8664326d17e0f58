//! The one loop under every job that goes over a whole workflow.

use std::fmt;

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use uuid::Uuid;

use super::report::Cause;
use super::window::Window;
use super::{Exception, Report};
use crate::store::{Call, Error, Session, Store};

/// The most instances in a batch.
const LARGEST: usize = 10_000;

/// The options of a call that goes over a whole workflow, a batch at a time.
///
/// The store's timeout applies to each batch. Each is complete in itself, so the call can be
/// dropped at any point and made again.
pub struct Sweep<C> {
    job: Box<dyn Job<Cause = C>>,
    size: usize,
    progress: Option<Progress<C>>,
    report: Report<C>,
    place: Place,
}

type Progress<C> = Box<dyn FnMut(&Report<C>) + Send>;

pub(super) trait Job: Send + 'static {
    type Cause;

    /// Whether it changes anything.
    fn writes(&self) -> bool;

    /// Does a bounded part of the work in a window.
    fn step<'a>(
        &'a mut self,
        session: &'a mut Session<'_>,
        window: Window,
        size: usize,
    ) -> BoxFuture<'a, Result<Batch<Self::Cause>, Error>>;
}

/// What one step did.
pub(super) struct Batch<C> {
    pub seen: usize,
    pub changed: usize,
    pub exceptions: Vec<Exception<C>>,
    /// Whether the window needs another step.
    pub more: bool,
}

#[derive(Clone, Copy)]
enum Place {
    Before(Uuid),
    In(Window),
    End,
}

impl<C: Cause> Call<'static, Report<C>, Sweep<C>> {
    pub(super) fn sweeping(
        store: &Store,
        workflow: &'static str,
        job: impl Job<Cause = C>,
    ) -> Self {
        let sweep = Sweep {
            job: Box::new(job),
            size: 500,
            progress: None,
            report: Report::new(workflow),
            place: Place::Before(Uuid::nil()),
        };
        let call = if sweep.job.writes() { Self::writing } else { Self::reading };
        call(store, sweep, Sweep::run)
    }
}

impl<'c, C: Cause> Call<'c, Report<C>, Sweep<C>> {
    /// How many instances a batch has at most: 500 unless set, and never more than 10,000.
    pub fn batch(mut self, size: usize) -> Self {
        self.options.size = size.clamp(1, LARGEST);
        self
    }

    /// Shows this function the report so far, after each batch.
    pub fn progress(mut self, progress: impl FnMut(&Report<C>) + Send + 'static) -> Self {
        self.options.progress = Some(Box::new(progress));
        self
    }

    /// Every exception as it is found, instead of a report. The job runs as this is read.
    #[must_use]
    pub fn stream(self) -> BoxStream<'c, Result<Exception<C>, Error>> {
        let batches = stream::try_unfold(self.into_parts(), |(mut session, mut sweep)| async {
            session.restart();
            if sweep.job.writes() {
                session.intend_to_write().await?;
            }
            session.check().await?;
            let exceptions = sweep.advance(&mut session).await?;
            Ok::<_, Error>(exceptions.map(|it| (stream::iter(it).map(Ok), (session, sweep))))
        });
        batches.try_flatten().boxed()
    }
}

impl<C: Cause> Sweep<C> {
    fn run(mut session: Session<'_>, mut sweep: Self) -> BoxFuture<'_, Result<Report<C>, Error>> {
        Box::pin(async move {
            while sweep.advance(&mut session).await?.is_some() {
                session.restart();
            }
            Ok(sweep.report)
        })
    }

    /// Runs the next batch, if there is one, and returns its exceptions.
    async fn advance(
        &mut self,
        session: &mut Session<'_>,
    ) -> Result<Option<Vec<Exception<C>>>, Error> {
        let window = match self.place {
            Place::Before(first) => session.window(first, self.size).await?,
            Place::In(window) => window,
            Place::End => return Ok(None),
        };
        let batch = self.job.step(session, window, self.size).await?;
        self.place = if batch.more {
            Place::In(window)
        } else {
            window.next().map_or(Place::End, Place::Before)
        };
        self.report.seen += batch.seen as u64;
        self.report.changed += batch.changed as u64;
        batch.exceptions.iter().for_each(|exception| self.report.add(exception));
        if let Some(progress) = &mut self.progress {
            progress(&self.report);
        }
        Ok(Some(batch.exceptions))
    }
}

impl<C> Batch<C> {
    pub fn new() -> Self {
        Self { seen: 0, changed: 0, exceptions: Vec::new(), more: false }
    }

    pub fn report(&mut self, id: Uuid, cause: C) {
        self.exceptions.push(Exception { id, cause });
    }
}

impl<C> fmt::Debug for Sweep<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sweep").field("batch", &self.size).finish_non_exhaustive()
    }
}
