//! From a form to an event.

use indexmap::IndexMap;
use serde_json::value::{RawValue, to_raw_value};
use statewise::graph::{Field, Role, Variant};
use statewise::{ParseError, Tagged};

use super::{Input, Refusal};
use crate::problem::Problem;
use crate::words::label;

/// Sets an event's fields apart from the form's own, since an event may well have a `reason`.
pub(super) const PREFIX: &str = "event.";

/// The fields that an operator fills in. The store fills the rest.
pub fn inputs(event: &Variant) -> impl Iterator<Item = &'static Field> {
    event.fields.iter().filter(|field| !matches!(field.role, Role::Now | Role::Actor))
}

pub fn input_name(field: &Field) -> String {
    format!("{PREFIX}{}", field.name)
}

/// Only a field's type knows whether `42` is text or a number. So each value is offered as text
/// first, and as JSON if the type objects.
pub fn parse<E: Tagged>(event: &Variant, input: &Input) -> Result<E, Refusal> {
    let mut fields = IndexMap::from([("type", quoted(event.name)?)]);
    let mut untried = IndexMap::new();
    for field in inputs(event) {
        match input.get(&input_name(field)).trim() {
            "" if field.optional => {}
            "" => return Err(Refusal::Invalid(format!("Fill in “{}”.", label(field.name)))),
            text => {
                fields.insert(field.name, quoted(text)?);
                untried.extend(RawValue::from_string(text.into()).map(|json| (field.name, json)));
            }
        }
    }
    loop {
        let json = serde_json::to_string(&fields).map_err(|_| Problem::Broken)?;
        let (path, reason) = match E::from_json(&json) {
            Ok(event) => return Ok(event),
            Err(ParseError::Malformed { path, reason }) => (path, reason),
            Err(error) => return Err(Refusal::Invalid(format!("This is no event: {error}."))),
        };
        let field = path.split(['.', '[']).nth(1).unwrap_or(event.name);
        let Some((field, json)) = untried.swap_remove_entry(field) else {
            return Err(Refusal::Invalid(format!("Check “{}”: {reason}.", label(field))));
        };
        fields.insert(field, json);
    }
}

fn quoted(text: &str) -> Result<Box<RawValue>, Problem> {
    to_raw_value(text).map_err(|_| Problem::Broken)
}
