//! The identifiers that find an instance.

use serde::Serialize;
use serde_json::value::RawValue;

/// One value of one reference field.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Reference {
    pub field: &'static str,
    pub value: String,
}

/// Collects the values of reference fields.
#[derive(Debug, Default, Clone)]
pub struct References {
    pub(crate) found: Vec<Reference>,
    /// A field whose value is neither text nor a number, nor an option or a list of those.
    pub(crate) unusable: Option<&'static str>,
}

impl References {
    /// Adds a field. Going through serde lets it be a newtype, an option or a list.
    pub fn add(&mut self, field: &'static str, value: &impl Serialize) {
        let added = serde_json::to_string(value).and_then(|json| self.add_json(field, &json));
        if added.is_err() {
            self.unusable = Some(field);
        }
    }

    fn add_json(&mut self, field: &'static str, json: &str) -> serde_json::Result<()> {
        let value = match json.as_bytes().first() {
            Some(b'n') => return Ok(()),
            Some(b'[') => {
                let items: Vec<&RawValue> = serde_json::from_str(json)?;
                return (items.iter()).try_for_each(|item| self.add_json(field, item.get()));
            }
            Some(b'-' | b'0'..=b'9') => json.to_owned(),
            _ => serde_json::from_str(json)?,
        };
        // Empty text identifies nothing, and many instances may have it.
        if !value.is_empty() {
            self.found.push(Reference { field, value });
        }
        Ok(())
    }
}
