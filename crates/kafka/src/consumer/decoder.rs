//! Reading a record, so that no record and no decoder can stop the consumer.

use std::any::Any;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use statewise::Workflow;
use statewise::telemetry::TraceContext;

use crate::incoming::Action;
use crate::standard::{self, Creator};
use crate::{Decoded, Incoming, Record};

type Custom<W> = Box<dyn Fn(&Record) -> Decoded<W> + Send + Sync>;

pub(super) struct Decoder<W: Workflow> {
    pub custom: Option<Custom<W>>,
    pub creators: HashMap<String, Creator<W>>,
}

/// All that a record says.
pub(super) struct Request<W: Workflow> {
    pub action: Action<W>,
    pub key: String,
    pub trace: Option<TraceContext>,
}

/// Why a record becomes a dead letter.
pub(super) struct Reason {
    /// One word, fit for a log.
    pub kind: &'static str,
    /// It may quote the payload, so it goes only where the payload goes.
    pub text: String,
}

impl<W: Workflow> Decoder<W> {
    pub fn decode(&self, record: &Record) -> Result<Request<W>, Reason> {
        let decode = || {
            let (identity, trace) = (record.identity(), record.trace());
            let custom = self.custom.as_ref().map_or(Ok(None), |decode| decode(record));
            let Incoming { action, key } = match custom.map_err(|error| error.to_string())? {
                Some(incoming) => incoming,
                None => standard::decode(record, &self.creators)?,
            };
            Ok(Request { action, key: key.unwrap_or(identity), trace })
        };
        let decoded =
            catch_unwind(AssertUnwindSafe(decode)).map_err(|it| Reason::of_panic(&*it))?;
        decoded.map_err(|text| Reason { kind: "undecodable", text })
    }
}

impl<W: Workflow> Default for Decoder<W> {
    fn default() -> Self {
        Self { custom: None, creators: HashMap::new() }
    }
}

impl Reason {
    pub fn new(kind: &'static str, text: &impl ToString) -> Self {
        Self { kind, text: text.to_string() }
    }

    pub fn of_panic(panic: &(dyn Any + Send)) -> Self {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        Self::new("panicked", &formatted.or(panic.downcast_ref().copied()).unwrap_or_default())
    }
}
