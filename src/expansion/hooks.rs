//! What each kind of hook may return. The traits exist to word the error when it is another thing.

use std::fmt::Display;

use jiff::Timestamp;

use crate::machine::workflow::broken_invariant;
use crate::{Fault, Refusal, Refused};

/// What the guards of one event have said so far.
#[derive(Default)]
pub struct Reasons(Vec<String>);

impl Reasons {
    pub fn unless(self, passed: bool) -> Result<(), String> {
        if passed { Ok(()) } else { Err(self.joined()) }
    }

    pub fn refuse<I, T>(self, instance: I) -> Result<T, Refused<I>> {
        Err(Refused::new(instance, Refusal::Guard { reason: self.joined() }))
    }

    fn joined(&self) -> String {
        self.0.join("; ")
    }
}

#[diagnostic::on_unimplemented(
    message = "a guard or an invariant returns `Result<(), impl Display>`, not `{Self}`",
    label = "return `Ok(())` to pass, or `Err` with the reason for refusing"
)]
pub trait Verdict: Sized {
    fn reason(self) -> Option<String>;

    #[inline]
    fn passes(self, reasons: &mut Reasons) -> bool {
        self.reason().map(|reason| reasons.0.push(reason)).is_none()
    }

    fn holds(self, path: &str) -> Result<(), Fault> {
        self.reason().map_or(Ok(()), |reason| Err(broken_invariant(path, reason)))
    }
}

#[diagnostic::do_not_recommend]
impl<E: Display> Verdict for Result<(), E> {
    #[inline]
    fn reason(self) -> Option<String> {
        self.err().map(|reason| reason.to_string())
    }
}

#[diagnostic::on_unimplemented(
    message = "an action or `on_enter` hook returns nothing, not `{Self}`",
    label = "this result would be dropped",
    note = "only a guard can refuse a transition"
)]
pub trait Effect: Sized {
    #[inline]
    fn done(self) {}
}

#[diagnostic::do_not_recommend]
impl Effect for () {}

#[diagnostic::on_unimplemented(
    message = "a `when` condition returns `bool`, not `{Self}`",
    label = "return `true` where this answer is to be given"
)]
pub trait Condition {
    #[allow(clippy::wrong_self_convention, reason = "it consumes what a hook returned")]
    fn is_met(self) -> bool;
}

#[diagnostic::do_not_recommend]
impl Condition for bool {
    fn is_met(self) -> bool {
        self
    }
}

#[diagnostic::on_unimplemented(
    message = "a deadline's `at` returns `Timestamp` or `Option<Timestamp>`, not `{Self}`",
    label = "return the instant at which the state becomes overdue"
)]
pub trait Instant {
    fn instant(self) -> Option<Timestamp>;
}

#[diagnostic::do_not_recommend]
impl<T: Into<Option<Timestamp>>> Instant for T {
    fn instant(self) -> Option<Timestamp> {
        self.into()
    }
}

#[diagnostic::on_unimplemented(
    message = "an upgrade function returns nothing or `Result<(), impl Display>`, not `{Self}`",
    label = "change the draft in place"
)]
pub trait Upgraded {
    fn outcome(self) -> Result<(), String>;
}

#[diagnostic::do_not_recommend]
impl Upgraded for () {
    fn outcome(self) -> Result<(), String> {
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<E: Display> Upgraded for Result<(), E> {
    fn outcome(self) -> Result<(), String> {
        self.map_err(|reason| reason.to_string())
    }
}
