//! What a test may expect of a scenario.

use super::Scenario;
use crate::decision::EntryKind;
use crate::machine::Workflow;
use crate::machine::json::same_json;

impl<W: Workflow> Scenario<W> {
    /// Expects the instance to be in the state with this name.
    #[track_caller]
    pub fn then_in(&mut self, state: &str) -> &mut Self {
        let actual = self.state_name();
        self.expect(actual == state, || format!("to be in {state}, but it is in {actual}"));
        self
    }

    /// Expects the latest event to have caused a transition.
    #[track_caller]
    pub fn then_applied(&mut self) -> &mut Self {
        self.then_outcome(EntryKind::Applied, "")
    }

    /// Expects the latest event to have been a repeat.
    #[track_caller]
    pub fn then_duplicate(&mut self) -> &mut Self {
        self.then_outcome(EntryKind::Duplicate, "")
    }

    /// Expects the latest event to have been late but harmless.
    #[track_caller]
    pub fn then_ignored(&mut self) -> &mut Self {
        self.then_outcome(EntryKind::Ignored, "")
    }

    /// Expects the latest event to have been stored for later.
    #[track_caller]
    pub fn then_deferred(&mut self) -> &mut Self {
        self.then_outcome(EntryKind::Deferred, "")
    }

    /// Expects the latest event to have contradicted the state.
    #[track_caller]
    pub fn then_escalated(&mut self) -> &mut Self {
        self.then_outcome(EntryKind::Escalated, "")
    }

    /// Expects the latest event to have been refused.
    #[track_caller]
    pub fn then_rejected(&mut self) -> &mut Self {
        self.then_outcome(EntryKind::Rejected, "")
    }

    /// Expects the latest event to have been refused, for a reason that contains this text.
    #[track_caller]
    pub fn then_rejected_because(&mut self, reason: &str) -> &mut Self {
        self.then_outcome(EntryKind::Rejected, reason)
    }

    /// Expects the latest step to have emitted just these messages, in this order.
    ///
    /// They are compared as JSON. Before any `when`, they are those of the given instance.
    #[track_caller]
    pub fn then_emitted(&mut self, messages: impl IntoIterator<Item = W::Message>) -> &mut Self {
        let expected: Vec<_> = messages.into_iter().collect();
        let actual = self.messages().split_off(self.latest.messages);
        self.expect(same_json(&expected, &actual), || {
            format!("to emit {expected:?}, but it emitted {actual:?}")
        });
        self
    }

    /// Expects the instance to be stopped for review.
    #[track_caller]
    pub fn then_held(&mut self) -> &mut Self {
        self.expect(self.is_held(), || "to be held, but it is not".to_owned());
        self
    }

    /// Expects the instance to be past its state's deadline.
    #[track_caller]
    pub fn then_overdue(&mut self) -> &mut Self {
        let snapshot = &self.memory.snapshot;
        self.expect(snapshot.is_overdue(), || match snapshot.timing.deadline {
            Some(deadline) => {
                format!("to be overdue at {}, but it has until {deadline}", snapshot.now)
            }
            None => "to be overdue, but it has no deadline".to_owned(),
        });
        self
    }

    /// Expects anything else of the instance.
    #[track_caller]
    pub fn then(&mut self, holds: impl FnOnce(&W) -> bool) -> &mut Self {
        let instance = self.instance();
        self.expect(holds(&instance), || format!("to meet a condition, but it is {instance:?}"));
        self
    }

    #[track_caller]
    fn then_outcome(&mut self, kind: EntryKind, reason: &str) -> &mut Self {
        let outcome = self.latest.outcome.as_ref();
        // A rejection always writes an entry, and is the last thing that its step does.
        let detail = self.timeline().last().and_then(|entry| entry.detail.as_deref());
        let holds = outcome.is_some_and(|(actual, _)| *actual == kind)
            && detail.unwrap_or_default().contains(reason);
        self.expect(holds, || {
            let because = if reason.is_empty() { String::new() } else { format!(" ({reason})") };
            let actual = outcome.map_or("not an event", |(_, words)| words);
            format!("to answer \"{kind}{because}\", but the latest step was {actual}")
        });
        self
    }

    #[track_caller]
    fn expect(&self, holds: bool, what: impl FnOnce() -> String) {
        assert!(holds, "expected the {} {}\n{self}", W::GRAPH.name, what());
    }
}
