//! What the world and the application say to each other. Events and messages travel as JSON.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use statewise::{Timestamp, Uuid};

/// The timeout of the application's store, which no call may outlast.
pub const TIMEOUT: Duration = Duration::from_secs(3);
pub const LEASE: Duration = Duration::from_secs(1);

/// How an application process starts.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Start {
    pub url: String,
    pub access: Access,
    pub now: Timestamp,
    pub tempo: Tempo,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tempo {
    /// Short leases and timeouts and a fast clock, so that faults have their effect in seconds.
    Hurried,
    /// The library's own settings, and time at its real pace.
    Ordinary,
}

/// How a process finds its SQLite file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    Normal,
    Full,
    ReadOnly,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Order,
    Checkout,
    Tally,
}

/// What the world asks of the application.
#[derive(Debug, Serialize, Deserialize)]
pub enum Command {
    Call(Call),
    /// Dismiss the holds and retry the dead letters, as an operator would.
    Tend,
    /// Orders and checkouts run on a fast clock, because their deadlines are days away.
    SetClock(Timestamp),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    /// Unique to this try, so that the checker can find its entry.
    pub actor: String,
    pub kind: Kind,
    pub action: Action,
    pub transaction: Option<Ending>,
    /// The future is dropped when it has been polled this often.
    pub polls: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Action {
    Create {
        key: String,
        cents: u64,
    },
    Deliver {
        id: Uuid,
        event: Value,
        key: Option<String>,
    },
    /// Loads the instance, takes the transition in memory, and saves.
    Save {
        id: Uuid,
        event: Value,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Commit,
    Rollback,
}

/// What the application says became of a command.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Report {
    /// It is durable. The outcome is named like an entry's kind.
    Acknowledged {
        id: Uuid,
        outcome: String,
    },
    /// The store returned an error that says that nothing was written.
    Failed,
    RolledBack,
    /// The store said that it cannot know.
    OutcomeUnknown,
    /// The future was dropped, the application's own commit failed, or the process was killed.
    Abandoned,
    Hung,
    /// The command was not a call.
    Done,
}

/// What the application asks of the provider.
#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    Send(Parcel),
    /// What has become of this instance?
    Inquire(Uuid),
}

/// One attempt to send a message.
#[derive(Debug, Serialize, Deserialize)]
pub struct Parcel {
    pub id: Uuid,
    pub instance: Uuid,
    pub attempt: u32,
    pub message: Value,
}

/// What the provider makes a handler or a reconciler do.
#[derive(Debug, Serialize, Deserialize)]
pub enum Response {
    Answer(Vec<Value>),
    Fail(String),
    FailForGood(String),
    Panic,
    Hang,
}
