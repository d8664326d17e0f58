//! A record, as a decoder gets it.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rdkafka::Message;
use rdkafka::message::{Header, Headers, OwnedMessage};
use statewise::telemetry::TraceContext;

/// The names of the headers that are both written and read.
pub(crate) mod header {
    pub const ID: &str = "ce_id";
    pub const TYPE: &str = "ce_type";
    pub const SUBJECT: &str = "ce_subject";
    pub const TRACEPARENT: &str = "traceparent";
    pub const TRACESTATE: &str = "tracestate";
    /// Where a dead letter was first read.
    pub const ORIGIN: &str = "statewise_origin";
}

/// A Kafka record. `Debug` shows where it is, and nothing of what it holds.
pub struct Record(pub(crate) OwnedMessage);

impl Record {
    /// The topic.
    #[must_use]
    pub fn topic(&self) -> &str {
        self.0.topic()
    }

    /// The partition.
    #[must_use]
    pub fn partition(&self) -> i32 {
        self.0.partition()
    }

    /// The offset.
    #[must_use]
    pub fn offset(&self) -> i64 {
        self.0.offset()
    }

    /// The record's key, by which it was partitioned.
    #[must_use]
    pub fn key(&self) -> Option<&[u8]> {
        self.0.key()
    }

    /// The value. That of a tombstone is empty.
    #[must_use]
    pub fn payload(&self) -> &[u8] {
        self.0.payload().unwrap_or_default()
    }

    /// The last header with this name, if its value is text and not blank.
    ///
    /// # Panics
    ///
    /// rdkafka panics at a header whose name is not UTF-8. The consumer makes a dead letter of
    /// such a record before any decoder gets it.
    #[must_use]
    pub fn header(&self, name: &str) -> Option<&str> {
        let value = self.0.headers()?.iter().filter(|header| header.key == name).last()?.value?;
        str::from_utf8(value).ok().filter(|text| !text.trim().is_empty())
    }

    /// `topic/partition/offset`.
    pub(crate) fn position(&self) -> String {
        format!("{}/{}/{}", self.topic(), self.partition(), self.offset())
    }

    /// The idempotency key, unless a decoder finds a better one. A dead letter that is sent again
    /// keeps the one that it had.
    pub(crate) fn identity(&self) -> String {
        let id = self.header(header::ID).or_else(|| self.header(header::ORIGIN));
        id.map_or_else(|| self.position(), str::to_owned)
    }

    pub(crate) fn trace(&self) -> Option<TraceContext> {
        TraceContext::parse(self.header(header::TRACEPARENT)?, self.header(header::TRACESTATE))
    }

    /// Roughly the memory that it takes.
    pub(crate) fn bytes(&self) -> usize {
        let size =
            |header: Header<'_, &[u8]>| header.key.len() + header.value.map_or(0, <[u8]>::len);
        let headers = || self.0.headers().map_or(0, |headers| headers.iter().map(size).sum());
        // As in `header`, rdkafka may panic. The record then becomes a dead letter.
        let headers = catch_unwind(AssertUnwindSafe(headers)).unwrap_or_default();
        self.payload().len() + self.key().map_or(0, <[u8]>::len) + headers
    }
}

/// So that a decoder can be tested without a broker.
impl From<OwnedMessage> for Record {
    fn from(message: OwnedMessage) -> Self {
        Self(message)
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Record").field(&self.position()).finish()
    }
}

#[cfg(test)]
mod tests {
    use rdkafka::Timestamp::NotAvailable;
    use rdkafka::message::OwnedHeaders;

    use super::*;

    #[test]
    fn headers_count_towards_the_memory_that_unsettled_records_may_take() {
        let headers = OwnedHeaders::new().insert(Header { key: "big", value: Some(&[0; 1000]) });
        let (payload, key) = (Some(vec![0; 20]), Some(vec![0; 10]));
        let message =
            OwnedMessage::new(payload, key, "t".into(), NotAvailable, 0, 0, Some(headers));
        assert_eq!(Record::from(message).bytes(), 1033);
    }
}
