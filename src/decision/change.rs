//! One write to one instance, as plain data. All of it commits, or none.

use std::borrow::Cow;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use uuid::Uuid;

use super::{Assumed, Deadline, EntryKind, Hold, Note, Snapshot};
use crate::machine::graph::{Graph, Queueing};
use crate::machine::{FieldValue, Proof, Row};

/// Tells one write, or one claim, from every other.
pub(crate) type Token = i64;

#[derive(Debug)]
pub(crate) struct Change {
    pub graph: &'static Graph,
    pub id: Uuid,
    pub token: Token,
    pub expect: Expect,
    /// What else must be stored, if this was decided on a guess.
    pub assumed: Option<Assumed>,
    /// The worker's lease on the instance, which must still be held and ends with this change.
    pub lease: Option<Token>,
    /// The instance afterwards, if it took a transition, was created or was upgraded.
    pub row: Option<NewRow>,
    /// When the worker should next look at the instance, if that changes.
    pub wake: Option<Wake>,
    pub entries: Vec<NewEntry>,
    pub messages: Vec<NewMessage>,
    pub references: Vec<NewReference>,
    pub settlement: Option<Settlement>,
}

/// What must be stored for a change to apply.
#[derive(Debug)]
pub(crate) enum Expect {
    /// No instance with this id.
    Absent,
    /// The write that a typed value was loaded from, with no hold and no deferred events due.
    /// Events that changed nothing may have come since.
    Version(Proof),
    /// That write, and nothing at all since.
    Sequence(Proof, Review),
    /// The instance, in whatever condition.
    Present,
}

/// The bookkeeping that only a change which saw all of it may rewrite.
#[derive(Debug)]
pub(crate) struct Review {
    /// The sequence number of the latest entry before this change.
    pub sequence: u64,
    pub hold: Option<Hold>,
    /// The sequence numbers of the deferred events, in order of arrival.
    pub deferred: Vec<u64>,
    /// Whether those have yet to be offered to the current state.
    pub deferred_due: bool,
}

#[derive(Debug)]
pub(crate) struct NewRow {
    pub row: Row,
    pub scope: Option<String>,
    /// How many of the change's entries lead up to and include the one that entered the state.
    /// `None` if the instance stayed.
    pub entered_by: Option<usize>,
    /// When an adopted instance was created and entered its state. Others get the write's time.
    pub backdated: Option<(Timestamp, Timestamp)>,
    /// When a stored instance was created, and entered the state in which this change found it.
    pub since: Option<(Timestamp, Timestamp)>,
    pub deadline: Deadline,
    /// Whether the messages that are withdrawn on exit have lost their state.
    pub withdraws: bool,
}

/// When, and in which queue, an instance waits for a worker.
#[derive(Debug, Default)]
pub(crate) struct Wake {
    /// Empty for work that any worker does. The others are claimed only by workers that can help.
    pub queue: String,
    /// `None` means as soon as deferred events are due, or else at the deadline.
    pub at: Option<Timestamp>,
}

#[derive(Debug)]
pub(crate) struct NewEntry {
    pub kind: EntryKind,
    /// The version and the state afterwards. `None` takes them from the row.
    pub after: Option<(u64, Cow<'static, str>)>,
    pub from: Option<Cow<'static, str>>,
    pub event: Option<Cow<'static, str>>,
    pub message: Option<String>,
    pub payload: Option<String>,
    pub note: Note,
    pub detail: Option<String>,
    /// The entry that deferred this event.
    pub deferred_by: Option<u64>,
}

#[derive(Debug)]
pub(crate) struct NewMessage {
    pub id: Uuid,
    pub name: &'static str,
    pub payload: String,
    /// The state that the emitting transition led to.
    pub state: &'static str,
    pub queueing: Queueing,
    /// Whether a later transition of the same change has left that state.
    pub withdrawn: bool,
    /// The W3C trace context of the call that emitted it.
    pub trace: Option<String>,
}

#[derive(Debug)]
pub(crate) struct NewReference {
    pub reference: FieldValue,
    /// Empty if the workflow has no scope.
    pub scope: String,
    /// The deferred event that brought it, which is to blame if it is taken.
    pub deferred_by: Option<u64>,
}

/// What happens to one stored message.
#[derive(Debug, Clone)]
pub(crate) struct Settlement {
    pub position: u64,
    /// The token of the claim, or of the last write to a message that nobody has claimed since.
    pub lease: Token,
    /// Whether it holds a place in its instance's queue.
    pub queued: bool,
    pub fate: Fate,
}

#[derive(Debug, Clone)]
pub(crate) enum Fate {
    /// It was sent, or is withdrawn.
    Done,
    /// It failed, and is tried again later.
    Retry { error: String, after: Duration },
    /// It becomes a dead letter, and later messages wait unless they have `passed` it.
    Dead { error: String, passed: bool },
    /// A dead letter starts afresh.
    Revive,
    /// A dead letter is removed.
    Discard,
}

impl Change {
    pub fn new(graph: &'static Graph, id: Uuid, expect: Expect) -> Self {
        Self {
            graph,
            id,
            token: Self::token(),
            expect,
            assumed: None,
            lease: None,
            row: None,
            wake: None,
            entries: Vec::new(),
            messages: Vec::new(),
            references: Vec::new(),
            settlement: None,
        }
    }

    /// A change that applies only if nothing has happened since the snapshot.
    pub fn reviewing(graph: &'static Graph, snapshot: &Snapshot) -> Self {
        let review = Review {
            sequence: snapshot.sequence,
            hold: snapshot.hold.clone(),
            deferred: snapshot.deferred.clone(),
            deferred_due: snapshot.deferred_due,
        };
        Self::new(graph, snapshot.row.id, Expect::Sequence(snapshot.proof(), review))
    }

    /// A fresh token: distinct within this process, and random between processes.
    pub fn token() -> Token {
        static NEXT: LazyLock<AtomicI64> =
            LazyLock::new(|| AtomicI64::new(Uuid::new_v4().as_u64_pair().1.cast_signed()));
        NEXT.fetch_add(1, Ordering::Relaxed)
    }

    pub fn review(&self) -> Option<&Review> {
        match &self.expect {
            Expect::Sequence(_, review) => Some(review),
            _ => None,
        }
    }

    /// Runs `edit` on the review, with the sequence number of this change's latest entry.
    pub fn revise(&mut self, edit: impl FnOnce(&mut Review, u64)) {
        if let Expect::Sequence(_, review) = &mut self.expect {
            let latest = review.sequence + self.entries.len() as u64;
            edit(review, latest);
        }
    }

    pub fn is_held(&self) -> bool {
        self.review().is_some_and(|review| review.hold.is_some())
    }

    /// Records an entry and holds the instance because of it. An earlier hold keeps its cause.
    pub fn hold(&mut self, entry: NewEntry, cause: &str, now: Timestamp) {
        self.entries.push(entry);
        self.revise(|review, sequence| {
            let cause = Note::clean(cause);
            review.hold.get_or_insert(Hold { sequence, since: now, cause });
            review.deferred_due = false;
        });
        // A reconciler for held instances may want to look.
        self.wake = Some(Wake { queue: String::new(), at: Some(now) });
    }

    /// Whether writing this would change nothing.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
            && self.wake.is_none()
            && self.lease.is_none()
            && self.settlement.is_none()
    }

    /// Roughly the memory that this takes while it waits to be written.
    pub fn bytes(&self) -> usize {
        let length = |text: &Option<String>| text.as_ref().map_or(0, String::len);
        let row = self.row.iter().map(|new| new.row.data.len() + new.row.state_data.len());
        let entries = self.entries.iter().map(|it| length(&it.payload) + length(&it.note.metadata));
        let messages = self.messages.iter().map(|it| it.payload.len());
        let references = self.references.iter().map(|it| it.reference.value.len());
        let assumed = self.assumed.iter().map(|it| it.data.len() + it.state_data.len());
        row.chain(assumed)
            .chain(entries)
            .chain(messages)
            .chain(references)
            .map(|bytes| bytes + 256)
            .sum()
    }
}

impl NewEntry {
    /// An entry that leaves the instance where its row has it.
    pub fn new(kind: EntryKind, note: Note) -> Self {
        Self {
            kind,
            after: None,
            from: None,
            event: None,
            message: None,
            payload: None,
            note,
            detail: None,
            deferred_by: None,
        }
    }

    pub fn because(self, detail: &str) -> Self {
        Self { detail: Some(Note::clean(detail)), ..self }
    }
}

impl Settlement {
    /// Whether the next message of the instance moves to the front.
    pub fn dequeues(&self) -> bool {
        let leaves =
            matches!(self.fate, Fate::Done | Fate::Discard | Fate::Dead { passed: true, .. });
        self.queued && leaves
    }
}
