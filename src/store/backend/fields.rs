//! Changes and lookups as parameters. Both schemas take their fields in the order given here.

use std::time::Duration;

use uuid::Uuid;

use super::Value;
use crate::decision::{Change, Expect, Fate, NewEntry, NewMessage, NewReference, Note, Settlement};
use crate::machine::graph::Queueing;

/// One question of a shared read. Each statement uses some of the fields.
#[derive(Debug, Clone, Default)]
pub(crate) struct Lookup {
    pub workflow: &'static str,
    pub id: Option<Uuid>,
    pub key: Option<String>,
    pub sequence: Option<u64>,
    pub field: Option<&'static str>,
    pub value: Option<String>,
    pub scope: Option<String>,
}

macro_rules! record {
    ($($field:expr),* $(,)?) => { vec![$(Value::from($field)),*] };
}

pub(crate) fn lookups<'a>(all: impl Iterator<Item = &'a Lookup>) -> Value<'a> {
    let record = |(n, it): (usize, &'a Lookup)| {
        let (key, value, scope) = (it.key.as_deref(), it.value.as_deref(), it.scope.as_deref());
        record![n, it.workflow, it.id, key, it.sequence, it.field, value, scope]
    };
    Value::Records("statewise_lookup", all.enumerate().map(record).collect())
}

/// The changes, the time, and whether any creates, refers, settles or withdraws.
pub(crate) fn changes<'a>(
    all: impl Iterator<Item = &'a Change> + Clone,
    now: Value<'a>,
) -> [Value<'a>; 6] {
    let any = |does: fn(&Change) -> bool| all.clone().any(does).into();
    let [creating, referring, settling, withdrawing] = [
        any(|change| matches!(change.expect, Expect::Absent)),
        any(|change| !change.references.is_empty()),
        any(|change| change.settlement.is_some()),
        any(|change| change.row.as_ref().is_some_and(|new| new.withdraws)),
    ];
    let changes = Value::Records("statewise_change", all.enumerate().map(change).collect());
    [changes, now, creating, referring, settling, withdrawing]
}

fn change((n, change): (usize, &Change)) -> Vec<Value<'_>> {
    let proof = match &change.expect {
        Expect::Version(proof) | Expect::Sequence(proof, _) => Some(proof),
        Expect::Absent | Expect::Present => None,
    };
    let (review, new, assumed) = (change.review(), change.row.as_ref(), change.assumed.as_ref());
    let hold = review.and_then(|review| review.hold.as_ref());
    let deferred = review.map(|review| &review.deferred).filter(|deferred| !deferred.is_empty());
    let backdated = new.and_then(|new| new.backdated);
    let deadline = new.map(|new| new.deadline).unwrap_or_default();
    let mut enqueues = 0;
    let messages = (1..).zip(&change.messages).map(|it| message(it, &mut enqueues)).collect();
    record![
        n,
        change.token,
        change.graph.name,
        change.id,
        change.graph.revision,
        matches!(change.expect, Expect::Absent),
        proof.map(|proof| proof.token),
        proof.map(|proof| proof.version),
        proof.map(|proof| &*proof.state),
        change.lease,
        assumed.and_then(|it| it.unused_key.as_deref()),
        assumed.map(|it| &*it.state_data),
        assumed.map(|it| &*it.data),
        assumed.and_then(|it| it.deadline),
        review.map(|review| review.sequence),
        hold.map(|hold| hold.sequence),
        hold.map(|hold| hold.since),
        hold.map(|hold| &*hold.cause),
        deferred.map(|deferred| serde_json::Value::from(&deferred[..]).to_string()),
        review.map(|review| review.deferred_due),
        new.map(|new| &*new.row.state),
        new.map(|new| new.row.version),
        new.map(|new| &*new.row.state_data),
        new.map(|new| &*new.row.data),
        new.and_then(|new| new.scope.as_deref()),
        new.and_then(|new| new.entered_by),
        backdated.map(|(created_at, _)| created_at),
        backdated.map(|(_, entered_at)| entered_at),
        deadline.at,
        deadline.after,
        deadline.fired,
        new.is_some_and(|new| new.withdraws),
        change.wake.as_ref().map(|wake| &*wake.queue),
        change.wake.as_ref().and_then(|wake| wake.at),
        enqueues,
        u32::from(change.settlement.as_ref().is_some_and(Settlement::dequeues)),
        Value::Records("statewise_entry", (1..).zip(&change.entries).map(entry).collect()),
        Value::Records("statewise_message", messages),
        Value::Records("statewise_reference", change.references.iter().map(reference).collect()),
        Value::Records("statewise_settlement", change.settlement.iter().map(settlement).collect()),
    ]
}

fn entry((n, entry): (u64, &NewEntry)) -> Vec<Value<'_>> {
    record![
        n,
        entry.kind.as_str(),
        entry.after.as_ref().map(|(version, _)| *version),
        entry.from.as_deref(),
        entry.after.as_ref().map(|(_, state)| &**state),
        entry.event.as_deref(),
        entry.message.as_deref(),
        entry.payload.as_deref(),
        entry.note.key.as_deref(),
        entry.note.actor.as_deref(),
        entry.note.reason.as_deref(),
        entry.note.metadata.as_deref(),
        entry.detail.as_deref(),
        entry.deferred_by,
    ]
}

/// `enqueued` counts the messages of the change that have taken a place in the instance's queue.
fn message<'a>((n, message): (u64, &'a NewMessage), enqueued: &mut u64) -> Vec<Value<'a>> {
    let place = (message.queueing != Queueing::Unordered).then(|| {
        *enqueued += 1;
        *enqueued
    });
    record![
        n,
        message.id,
        message.name,
        &*message.payload,
        message.state,
        place,
        message.queueing == Queueing::WithdrawnOnExit,
        message.withdrawn,
        message.trace.as_deref(),
    ]
}

fn reference(new: &NewReference) -> Vec<Value<'_>> {
    record![new.reference.field, &*new.reference.value, &*new.scope]
}

fn settlement(settlement: &Settlement) -> Vec<Value<'_>> {
    let (retry_after, error) = match &settlement.fate {
        Fate::Retry { error, after } => (Some(*after), Some(error)),
        Fate::Dead { error, .. } => (None, Some(error)),
        Fate::Revive => (Some(Duration::ZERO), None),
        Fate::Done | Fate::Discard => (None, None),
    };
    record![
        settlement.position,
        settlement.lease,
        // A withdrawn message is owed its record, so nothing else may become of it.
        !matches!(settlement.fate, Fate::Done),
        matches!(settlement.fate, Fate::Done | Fate::Discard),
        settlement.dequeues(),
        retry_after,
        matches!(settlement.fate, Fate::Dead { passed: true, .. }),
        error.map(|error| Note::clean(error)),
    ]
}
