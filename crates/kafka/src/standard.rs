//! The two formats that need no decoder: CloudEvents in binary mode, and the common envelope.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use statewise::{Address, Id, Reference, Tagged, Workflow};

use crate::record::header;
use crate::{Incoming, Record};

/// Makes a new instance from JSON.
pub(crate) type Creator<W> = Arc<dyn Fn(Id<W>, &str) -> serde_json::Result<W> + Send + Sync>;

/// What either format says.
struct Parts<'a> {
    instance: String,
    name: String,
    payload: &'a str,
    id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object with `workflowId` and `type`")]
struct Envelope<'a> {
    workflow_id: Value,
    r#type: String,
    #[serde(borrow)]
    payload: Option<&'a RawValue>,
    event_id: Option<Value>,
    id: Option<Value>,
}

/// The error is the reason for a dead letter.
pub(crate) fn decode<W: Workflow>(
    record: &Record,
    creators: &HashMap<String, Creator<W>>,
) -> Result<Incoming<W>, String> {
    let body = str::from_utf8(record.payload()).map_err(|_| "the value is not UTF-8")?;
    let Parts { instance, name, payload, id: key } = match record.header(header::TYPE) {
        Some(name) => cloud_event(record, name, body)?,
        None => envelope(body)?,
    };
    let id = instance.parse::<Id<W>>().ok();
    let incoming = if let Some(create) = creators.get(&name) {
        let created = create(id.unwrap_or_else(Id::generate), payload);
        Incoming::create(created.map_err(|error| format!("{name} creates no instance: {error}"))?)
    } else {
        let json = tagged(&name, payload).map_err(|error| format!("the payload: {error}"))?;
        let event = W::Event::from_json(&json).map_err(|error| error.to_string())?;
        let by_reference = || Address::Reference(Reference::any_field(instance));
        Incoming::deliver(id.map_or_else(by_reference, Address::Id), event)
    };
    Ok(Incoming { key, ..incoming })
}

fn cloud_event<'a>(record: &Record, name: &str, body: &'a str) -> Result<Parts<'a>, String> {
    let instance = record.header(header::SUBJECT).or_else(|| str::from_utf8(record.key()?).ok());
    let instance = instance.ok_or("neither `ce_subject` nor the key names an instance")?;
    let payload = if body.is_empty() { "{}" } else { body };
    Ok(Parts { instance: instance.to_owned(), name: name.to_owned(), payload, id: None })
}

fn envelope(body: &str) -> Result<Parts<'_>, String> {
    let envelope: Envelope<'_> = serde_json::from_str(body)
        .map_err(|error| format!("it is neither a CloudEvent nor an envelope: {error}"))?;
    Ok(Parts {
        instance: text(envelope.workflow_id).ok_or("`workflowId` must be text or a number")?,
        name: envelope.r#type,
        payload: envelope.payload.map_or("{}", RawValue::get),
        id: envelope.event_id.or(envelope.id).and_then(text),
    })
}

fn text(identifier: Value) -> Option<String> {
    match identifier {
        Value::String(text) if !text.trim().is_empty() => Some(text),
        // A fraction, or a number past 64 bits, has been rounded and could equal another.
        Value::Number(number) if !number.is_f64() => Some(number.to_string()),
        _ => None,
    }
}

/// The payload with its `type`. The fields stay as they were written, so no number is rounded.
fn tagged(name: &str, payload: &str) -> serde_json::Result<String> {
    let name = to_raw_value(name)?;
    let mut fields: BTreeMap<String, &RawValue> = serde_json::from_str(payload)?;
    fields.insert("type".to_owned(), &name);
    serde_json::to_string(&fields)
}
