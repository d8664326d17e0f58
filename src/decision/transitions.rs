//! Turns what has happened to a value in memory into a change. Typed saves and delivered events
//! both come through here.

use std::borrow::Cow;

use jiff::Timestamp;
use uuid::Uuid;

use super::change::NewRow;
use super::{
    Change, Deadline, EntryKind, Expect, NewEntry, NewMessage, NewReference, Note, Timing, Wake,
};
use crate::machine::graph::Queueing;
use crate::machine::{
    Base, FieldValue, Instance, Origin, Proof, References, Row, Seal, Tagged, Unstorable, Workflow,
    limits, tagged,
};

/// A creation key is stored as a reference, under a field name that no Rust field has.
const CREATION_KEY: &str = "";

/// Fills a change from an instance, as far as the instance has come.
pub(crate) struct Recorder {
    pub change: Change,
    /// How many of the instance's steps and messages are in the change.
    steps: usize,
    messages: usize,
    entered_by: Option<usize>,
    /// The deadline that has fired in this change, and in which state.
    fired: Option<(Timestamp, usize)>,
}

impl Recorder {
    pub fn new(change: Change) -> Self {
        Self { change, steps: 0, messages: 0, entered_by: None, fired: None }
    }

    /// The change that saves a typed value, or `None` if it was built from a hand-made row.
    pub fn save<I: Instance>(instance: &I, note: &Note) -> Result<Option<Change>, Unstorable> {
        let body = instance.view().0;
        let expect = match &body.0.origin {
            Origin::New => Expect::Absent,
            Origin::Stored(base) => Expect::Version(base.proof.clone()),
            Origin::Detached => return Ok(None),
        };
        let mut recorder = Self::new(Change::new(I::Workflow::GRAPH, body.id().uuid(), expect));
        recorder.record(instance, note, None, None)?;
        Ok(Some(recorder.change))
    }

    /// The change that imports an instance as it is.
    pub fn adopt<I: Instance>(
        instance: &I,
        note: Note,
        (created_at, entered_at): (Timestamp, Timestamp),
    ) -> Result<Change, Unstorable> {
        let row = instance.to_row()?;
        let mut recorder = Self::new(Change::new(I::Workflow::GRAPH, row.id, Expect::Absent));
        recorder.enter(NewEntry {
            after: Some((row.version, row.state.clone().into())),
            payload: Some(row.data.clone()),
            ..NewEntry::new(EntryKind::Adopted, note)
        });
        recorder.record_row(instance, row, None)?;
        if let Some(new) = &mut recorder.change.row {
            let timing = Timing { entered_at, deadline: None, fired: None };
            new.deadline = Deadline::on_staying(instance, timing, false);
            new.backdated = Some((created_at, entered_at));
        }
        Ok(recorder.change)
    }

    /// Says that the next step is the deadline's event.
    pub fn firing(&mut self, deadline: Timestamp, state: usize) {
        self.fired = Some((deadline, state));
    }

    pub fn has_fired(&self) -> bool {
        self.fired.is_some()
    }

    /// Adds the steps that the instance has taken since the last call.
    ///
    /// A delivered event is one step, and brings its JSON along.
    pub fn record<I: Instance>(
        &mut self,
        instance: &I,
        note: &Note,
        mut payload: Option<String>,
        deferred_by: Option<u64>,
    ) -> Result<(), Unstorable> {
        let graph = I::Workflow::GRAPH;
        let name = |state: usize| graph.states[state].variant.name;
        let body = &instance.view().0.0;
        let mut version = body.version - (body.steps.len() - self.steps) as u64;
        let row = instance.to_row()?;
        // The key of a creation belongs to its first entry alone.
        let mut note = Cow::Borrowed(note);
        match &body.origin {
            _ if self.change.row.is_some() => {}
            Origin::Stored(base) if base.is_outdated(graph) => {
                let detail = format!("revision {} to {}", base.revision, graph.revision);
                self.change.entries.push(NewEntry {
                    from: Some(base.proof.state.clone().into()),
                    after: Some((version, name(base.state).into())),
                    ..NewEntry::new(EntryKind::Upgraded, Note::default()).because(&detail)
                });
            }
            Origin::Stored(_) if body.steps.is_empty() => return Ok(()),
            Origin::Stored(_) | Origin::Detached => {}
            Origin::New => {
                self.enter(NewEntry {
                    after: Some((version, name(graph.initial).into())),
                    payload: Some(row.data.clone()),
                    ..NewEntry::new(EntryKind::Created, note.as_ref().clone())
                });
                self.emit(instance, body.creation_messages, name(graph.initial))?;
                note.to_mut().key = None;
            }
        }
        for step in &body.steps[self.steps..] {
            let transition = &graph.transitions[step.transition];
            version += 1;
            let entry = NewEntry {
                from: Some(name(transition.from).into()),
                after: Some((version, name(transition.target()).into())),
                event: Some(step.event.name().into()),
                payload: Some(payload.take().map_or_else(|| tagged::encode(&step.event), Ok)?),
                deferred_by,
                ..NewEntry::new(EntryKind::Applied, note.as_ref().clone())
            };
            match transition.to {
                Some(_) => self.enter(entry),
                None => self.change.entries.push(entry),
            }
            self.emit(instance, step.messages, name(transition.target()))?;
        }
        self.steps = body.steps.len();
        self.record_row(instance, row, deferred_by)
    }

    /// Adds those of the references that are not yet known to find the instance.
    pub fn register<I: Instance>(
        &mut self,
        instance: &I,
        references: References,
        deferred_by: Option<u64>,
    ) -> Result<(), Unstorable> {
        let base = instance.view().0.0.origin.base();
        let scope = scope(instance)?;
        // An instance that has just gained its scope has no references there yet.
        let base = base.filter(|base| base.scope == scope);
        let registered = base.map_or(&[][..], |base| &base.registered);
        let mut found = usable(references)?;
        found.retain(|reference| registered.binary_search(reference).is_err());
        if found.is_empty() {
            return Ok(());
        }
        let scope = scope.unwrap_or_default();
        let new = |reference| NewReference { reference, scope: scope.clone(), deferred_by };
        let all = &mut self.change.references;
        all.extend(found.into_iter().map(new));
        // Sorted, so that two writers never wait for each other's references.
        all.sort_by(|a, b| (&a.reference, &a.scope).cmp(&(&b.reference, &b.scope)));
        all.dedup_by(|a, b| a.reference == b.reference && a.scope == b.scope);
        Ok(())
    }

    fn enter(&mut self, entry: NewEntry) {
        self.change.entries.push(entry);
        self.entered_by = Some(self.change.entries.len());
        for message in &mut self.change.messages {
            message.withdrawn = message.queueing == Queueing::WithdrawnOnExit;
        }
    }

    /// Adds the instance's messages, up to a length of its outbox.
    fn emit<I: Instance>(
        &mut self,
        instance: &I,
        until: usize,
        state: &'static str,
    ) -> Result<(), Unstorable> {
        for message in &instance.unsaved_messages()[self.messages..until] {
            self.change.messages.push(NewMessage {
                id: Uuid::now_v7(),
                name: message.name(),
                payload: tagged::encode(message)?,
                state,
                queueing: I::Workflow::GRAPH.messages[message.index()].queueing,
                withdrawn: false,
                trace: None,
            });
        }
        self.messages = until;
        Ok(())
    }

    fn record_row<I: Instance>(
        &mut self,
        instance: &I,
        row: Row,
        deferred_by: Option<u64>,
    ) -> Result<(), Unstorable> {
        let graph = I::Workflow::GRAPH;
        let (body, state) = instance.view();
        let base = body.0.origin.base();
        let upgraded = base.is_some_and(|base| base.revision != graph.revision);
        let scope = scope(instance)?;
        if base.is_some_and(|base| base.scope.is_some() && base.scope != scope) {
            return Err(Unstorable::new("data", "an instance cannot move to another scope"));
        }

        let mut references = current_references(instance);
        references.extend(&body.0.passed_references);
        for step in &body.0.steps {
            I::Workflow::event_references(&step.event, &mut references);
        }
        let key = self.change.entries.first().filter(|entry| entry.kind == EntryKind::Created);
        let key = key.and_then(|entry| entry.note.key.clone());
        references.found.extend(key.map(|value| FieldValue { field: CREATION_KEY, value }));
        self.register(instance, references, deferred_by)?;

        let fired = self.fired.filter(|(_, fired_in)| *fired_in == state.index()).map(|it| it.0);
        let deadline = match base.filter(|_| self.entered_by.is_none()) {
            None => Deadline::on_entry(instance, fired),
            Some(base) => {
                let timing = Timing { fired: fired.or(base.timing.fired), ..base.timing };
                Deadline::on_staying(instance, timing, upgraded)
            }
        };
        let withdraws = self.entered_by.is_some()
            && graph.messages.iter().any(|it| it.queueing == Queueing::WithdrawnOnExit);
        let entered_by = self.entered_by;
        let since = base.map(|base| (base.created_at, base.timing.entered_at));
        self.change.row =
            Some(NewRow { row, scope, entered_by, backdated: None, since, deadline, withdraws });
        if !self.change.is_held() {
            self.change.wake = Some(Wake::default());
        }
        Ok(())
    }
}

/// Makes an instance stand on the change that was written for it at `now`.
pub(crate) fn saved<I: Instance>(instance: &mut I, change: &Change, now: Timestamp) {
    let Some(new) = &change.row else { return };
    let (body, state) = instance.view();
    let stayed = body.0.origin.base().filter(|_| new.entered_by.is_none());
    let base = Base {
        proof: Proof {
            version: new.row.version,
            token: change.token,
            state: new.row.state.clone(),
        },
        revision: new.row.revision,
        state: state.index(),
        scope: new.scope.clone(),
        created_at: new.since.or(new.backdated).map_or(now, |(created_at, _)| created_at),
        timing: new.deadline.written(stayed.map_or(now, |base| base.timing.entered_at), now),
        registered: current_references(instance).found,
    };
    instance.body_mut(Seal(())).rebase(base);
}

/// The references in the data and the state, sorted.
pub(super) fn current_references<I: Instance>(instance: &I) -> References {
    let (body, state) = instance.view();
    let mut references = References::default();
    I::Workflow::data_references(body.data(), &mut references);
    state.references(&mut references);
    references.found.sort_unstable();
    references
}

fn scope<I: Instance>(instance: &I) -> Result<Option<String>, Unstorable> {
    let mut scope = References::default();
    I::Workflow::scope(instance.view().0.data(), &mut scope);
    match &mut usable(scope)?[..] {
        [] => Ok(None),
        [scope] => Ok(Some(std::mem::take(&mut scope.value))),
        [scope, ..] => Err(Unstorable::new(scope.field, "a scope is one value, not a list")),
    }
}

fn usable(references: References) -> Result<Vec<FieldValue>, Unstorable> {
    if let Some(field) = references.unusable {
        return Err(Unstorable::new(field, "a reference or scope must be text or a number"));
    }
    for FieldValue { field, value } in &references.found {
        Note::check_text(field, value, limits::NAME_BYTES)?;
    }
    Ok(references.found)
}
