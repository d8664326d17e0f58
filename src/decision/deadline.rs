//! Which deadline a write leaves behind.

use std::time::Duration;

use jiff::Timestamp;

pub(crate) use crate::machine::Timing;
use crate::machine::{Instance, Workflow};

/// The deadline after a write.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Deadline {
    pub at: Option<Timestamp>,
    /// Counted from the write, whose time only the database knows.
    pub after: Option<Duration>,
    /// The instant that has already fired its event in this state.
    pub fired: Option<Timestamp>,
}

impl Deadline {
    /// The deadline of an instance that has just entered its state.
    ///
    /// `fired` is the instant whose event re-entered it. If the data still computes that instant,
    /// firing again would never end.
    pub fn on_entry<I: Instance>(instance: &I, fired: Option<Timestamp>) -> Self {
        match declared(instance) {
            Declared::None => Self::default(),
            Declared::After(after) => Self { after: Some(after), ..Self::default() },
            Declared::At(at) => Self { at: at.filter(|_| at != fired), after: None, fired },
        }
    }

    /// The deadline of an instance that stays in its state.
    ///
    /// A stored deadline outlives a changed duration, and code that declares none: that may be
    /// the older half of a rolling deploy. Only an `upgraded` instance is known to have none.
    pub fn on_staying<I: Instance>(instance: &I, timing: Timing, upgraded: bool) -> Self {
        let at = match declared(instance) {
            Declared::None => timing.deadline.filter(|_| !upgraded),
            Declared::After(_) if timing.fired.is_some() => None,
            Declared::After(after) => timing.deadline.or(Some(later(timing.entered_at, after))),
            Declared::At(at) => at.filter(|_| at != timing.fired),
        };
        Self { at, after: None, fired: timing.fired }
    }

    /// What a write at `now` stored.
    pub fn written(self, entered_at: Timestamp, now: Timestamp) -> Timing {
        let deadline = self.at.or(self.after.map(|after| later(now, after)));
        Timing { entered_at, deadline, fired: self.fired }
    }
}

/// Adds without overflowing: the end of time is late enough.
pub(crate) fn later(time: Timestamp, by: Duration) -> Timestamp {
    time.checked_add(by).unwrap_or(Timestamp::MAX)
}

enum Declared {
    None,
    After(Duration),
    At(Option<Timestamp>),
}

fn declared<I: Instance>(instance: &I) -> Declared {
    let (body, state) = instance.view();
    match I::Workflow::GRAPH.states[state.index()].deadline.map(|it| it.after) {
        None => Declared::None,
        Some(Some(after)) => Declared::After(after),
        // The databases keep microseconds, and the stored instant is compared with this one.
        Some(None) => Declared::At(
            (state.deadline(body.data()))
                .map(|at| Timestamp::from_microsecond(at.as_microsecond()).unwrap_or(at)),
        ),
    }
}
