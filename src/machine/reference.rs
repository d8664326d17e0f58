//! The identifiers that find an instance.

use std::fmt;
use std::marker::PhantomData;

use serde::Serialize;
use serde_json::value::RawValue;

/// A value of a `#[reference]` field of workflow `W`, such as an invoice number.
///
/// A declaration has a function for each such field, as in `order::by_number("A-1")`. The value
/// is compared letter for letter.
///
/// ```
/// let reference = statewise::order::by_number("A-1").in_scope("north");
/// assert_eq!(reference.to_string(), r#"number "A-1" in scope "north""#);
/// ```
pub struct Reference<W> {
    pub(crate) field: Option<&'static str>,
    pub(crate) value: String,
    pub(crate) scope: Option<String>,
    workflow: PhantomData<fn() -> W>,
}

impl<W> Reference<W> {
    #[doc(hidden)]
    pub fn of_field(field: &'static str, value: impl fmt::Display) -> Self {
        Self { field: Some(field), ..Self::any_field(value) }
    }

    /// A value that any of the workflow's reference fields may have, as in a search box.
    #[must_use]
    pub fn any_field(value: impl fmt::Display) -> Self {
        Self { field: None, value: value.to_string(), scope: None, workflow: PhantomData }
    }

    /// Looks only among the instances whose `#[scope]` field has this value.
    #[must_use]
    pub fn in_scope(self, scope: impl fmt::Display) -> Self {
        Self { scope: Some(scope.to_string()), ..self }
    }
}

impl<W> Clone for Reference<W> {
    fn clone(&self) -> Self {
        Self { value: self.value.clone(), scope: self.scope.clone(), ..*self }
    }
}

impl<W> fmt::Display for Reference<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.field.unwrap_or("reference"), self.value)?;
        self.scope.iter().try_for_each(|scope| write!(f, " in scope {scope:?}"))
    }
}

impl<W> fmt::Debug for Reference<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// One value of one reference field.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct FieldValue {
    pub field: &'static str,
    pub value: String,
}

/// Collects the values of reference fields.
#[derive(Debug, Default, Clone)]
pub struct References {
    pub(crate) found: Vec<FieldValue>,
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

    pub(crate) fn extend(&mut self, more: &Self) {
        self.found.extend_from_slice(&more.found);
        self.unusable = self.unusable.or(more.unusable);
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
            self.found.push(FieldValue { field, value });
        }
        Ok(())
    }
}
