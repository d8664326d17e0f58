//! From a typed instance to one in any state. Kept here so that each workflow need not repeat it.

use std::fmt::{self, Debug};

use super::{Body, Restoring, StateFields};
use crate::{EventOf, Fault, Instance, Refusal, Refused, Tagged, Workflow};

pub type Stepped<W> = Result<W, Refused<W>>;

pub type View<'a, W> = (&'a Body<W>, &'a dyn StateFields<W>);

/// Opens a row as one particular state.
pub type Restore<W> = fn(Restoring<'_, W>) -> Result<W, Fault>;

/// The result of a method that cannot refuse.
#[inline]
pub fn taken<I: Instance>(next: I) -> Stepped<I::Workflow> {
    Ok(next.into_any())
}

/// The result of a method that can.
#[inline]
pub fn tried<I: Instance>(
    result: Result<impl Instance<Workflow = I::Workflow>, Refused<I>>,
) -> Stepped<I::Workflow> {
    result.map(Instance::into_any).map_err(|refused| {
        let (instance, refusal) = refused.into_parts();
        Refused::new(instance.into_any(), refusal)
    })
}

pub fn no_transition<I: Instance>(instance: I, event: &EventOf<I>) -> Stepped<I::Workflow> {
    let refusal = Refusal::NoTransition { event: event.name(), state: instance.state_name() };
    Err(Refused::new(instance.into_any(), refusal))
}

pub fn debug_instance<W: Workflow>(
    name: &str,
    body: &Body<W>,
    state: &dyn Debug,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    f.debug_struct(name)
        .field("id", &body.id())
        .field("version", &body.version())
        .field("state", state)
        .field("data", body.data())
        .finish()
}
