//! The records of one partition that are not settled yet, and so how far it may be committed.

use std::collections::BTreeMap;

use tokio::task::AbortHandle;

use super::order::{Lines, Places};
use super::sink::Fate;

/// One time of owning a partition. Dropping it cancels its tasks.
#[derive(Default)]
pub(super) struct Partition {
    pub lines: Lines,
    pub paused: bool,
    /// The offset that librdkafka was last given to commit.
    pub stored: Option<i64>,
    unsettled: BTreeMap<i64, Unsettled>,
    /// A dead letter has not used up its key, so if it is read again it is offered again. By then
    /// later events might have made it legal. So they wait until its offset is committed.
    buried: BTreeMap<i64, Places>,
    /// The offset after the last one that was read.
    next: Option<i64>,
    bytes: usize,
}

pub(super) struct Unsettled {
    pub task: AbortHandle,
    pub places: Places,
    pub bytes: usize,
}

/// How much one partition may hold.
#[derive(Clone, Copy)]
pub(super) struct Share {
    pub records: usize,
    pub bytes: usize,
}

impl Partition {
    /// Whether the log has been reset or truncated, so that an offset comes a second time.
    pub fn has_read(&self, offset: i64) -> bool {
        self.next.is_some_and(|next| offset < next)
    }

    pub fn admit(&mut self, offset: i64, record: Unsettled) {
        self.next = Some(offset + 1);
        self.bytes += record.bytes;
        self.unsettled.insert(offset, record);
    }

    /// Takes note of a task that has ended, unless it is from an earlier time of owning.
    pub fn settle(&mut self, offset: i64, task: tokio::task::Id, fate: Fate) {
        if self.unsettled.get(&offset).is_some_and(|it| it.task.id() == task)
            && let Some(Unsettled { places, bytes, .. }) = self.unsettled.remove(&offset)
        {
            self.bytes -= bytes;
            if fate == Fate::DeadLetter && !places.is_empty() {
                self.buried.insert(offset, places);
            } else {
                self.lines.leave(offset, places);
            }
        }
    }

    /// Every record before this offset is settled.
    pub fn settled_until(&self) -> Option<i64> {
        self.unsettled.keys().next().copied().or(self.next)
    }

    /// Whether committing the stored offset would let records go.
    pub fn wants_commit(&self) -> bool {
        self.buried.keys().next().is_some_and(|&first| Some(first) < self.stored)
    }

    /// The broker has confirmed this offset.
    pub fn committed(&mut self, until: i64) {
        for (offset, places) in self.buried.extract_if(..until, |_, _| true) {
            self.lines.leave(offset, places);
        }
    }

    pub fn fills(&self, share: Share) -> bool {
        self.unsettled.len() + self.buried.len() >= share.records || self.bytes >= share.bytes
    }
}

impl Drop for Partition {
    fn drop(&mut self) {
        self.unsettled.values().for_each(|record| record.task.abort());
    }
}

impl Share {
    /// One of so many equal parts. An empty partition never fills it.
    pub fn divided(self, by: usize) -> Self {
        let part = |whole: usize| (whole / by.max(1)).max(1);
        Self { records: part(self.records), bytes: part(self.bytes) }
    }
}
