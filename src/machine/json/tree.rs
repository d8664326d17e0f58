//! JSON as a tree whose numbers keep their text. `serde_json::Value` would round a `u128`.

use std::collections::{BTreeMap, HashSet};

use serde::de::Error;
use serde_json::value::RawValue;

/// As deep as `serde_json` reads a typed value. It skips ignored ones at any depth.
const DEEPEST: usize = 128;

/// Put in place of a field's value, to see whether anything reads it.
const MARKER: &str = r#""\u0001unread\u0001""#;

/// An object with more members than this is taken for a map, whose values all have one type.
const WIDEST_STRUCT: usize = 128;

#[derive(PartialEq)]
pub(super) enum Tree {
    Object(BTreeMap<String, Tree>),
    Array(Vec<Tree>),
    Leaf(String),
}

/// Where a node is.
#[derive(Default)]
struct Place {
    path: String,
    /// The path without the indices of arrays and the keys of maps: what decides the node's type.
    pattern: String,
}

impl Tree {
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        Self::parse_to(DEEPEST, text.trim())
    }

    /// The path of a field of this tree that is lost in `kept`, which `rewrite` made of it.
    pub fn lost_field(
        &self,
        kept: &Self,
        rewrite: &dyn Fn(&str) -> Option<String>,
    ) -> Option<String> {
        // A field also goes missing if it was read under an alias, if its value is not worth
        // writing, or if a set came out in another order. But then changing its value shows.
        // That costs a read of the whole tree, so one node speaks for all of its pattern.
        let mut tried = HashSet::new();
        self.missing_from(Some(kept), &Place::default(), &mut |place, field| {
            tried.insert(place.pattern.clone())
                && rewrite(&self.render(field)).is_some_and(|text| !text.contains(MARKER))
        })
    }

    fn parse_to(depth: usize, text: &str) -> serde_json::Result<Self> {
        let below = depth.checked_sub(1).ok_or_else(|| Error::custom("nested too deeply"))?;
        let child = |raw: &RawValue| Self::parse_to(below, raw.get());
        Ok(match text.as_bytes().first() {
            Some(b'{') => {
                let fields: BTreeMap<String, &RawValue> = serde_json::from_str(text)?;
                let fields = fields.into_iter().map(|(name, raw)| Ok((name, child(raw)?)));
                Self::Object(fields.collect::<serde_json::Result<_>>()?)
            }
            Some(b'[') => {
                let items: Vec<&RawValue> = serde_json::from_str(text)?;
                Self::Array(items.into_iter().map(child).collect::<serde_json::Result<_>>()?)
            }
            _ => Self::Leaf(text.to_owned()),
        })
    }

    /// The path of the first field that has a value here, is absent from `kept`, and is `confirmed`.
    fn missing_from(
        &self,
        kept: Option<&Self>,
        place: &Place,
        confirmed: &mut dyn FnMut(&Place, &Self) -> bool,
    ) -> Option<String> {
        let none = BTreeMap::new();
        let (kept_fields, kept_items) = match (self, kept) {
            (Self::Object(_), Some(Self::Object(fields))) => (fields, &[][..]),
            (Self::Array(_), Some(Self::Array(items))) => (&none, &items[..]),
            (_, None) => (&none, &[][..]),
            // The type wrote the value in another shape, so its parts cannot be matched up.
            (_, Some(_)) => return None,
        };
        let is_map = kept_fields.len() > WIDEST_STRUCT;
        match self {
            Self::Object(ours) => ours.iter().find_map(|(name, field)| {
                let place =
                    place.below(&format!(".{name}"), is_map && kept_fields.contains_key(name));
                let is_renamed =
                    |(name, kept): (&String, &Self)| kept == field && !ours.contains_key(name);
                match (field, kept_fields.get(name)) {
                    (_, Some(kept)) => field.missing_from(Some(kept), &place, confirmed),
                    (Self::Leaf(text), None) if text == "null" => None,
                    _ if confirmed(&place, field) => Some(place.path),
                    _ if kept_fields.iter().any(is_renamed) => None,
                    // It was read under an alias, but perhaps not all of it.
                    _ => field.missing_from(None, &place, confirmed),
                }
            }),
            Self::Array(ours) => ours.iter().enumerate().find_map(|(index, item)| {
                let place = place.below(&format!("[{index}]"), true);
                item.missing_from(kept_items.get(index), &place, confirmed)
            }),
            Self::Leaf(_) => None,
        }
    }

    /// The tree as text, with the marker in place of one node.
    fn render(&self, marked: &Self) -> String {
        match self {
            _ if std::ptr::eq(self, marked) => MARKER.to_owned(),
            Self::Object(fields) => {
                super::object(fields.iter().map(|(name, it)| (name.as_str(), it.render(marked))))
            }
            Self::Array(items) => {
                let items: Vec<_> = items.iter().map(|item| item.render(marked)).collect();
                format!("[{}]", items.join(","))
            }
            Self::Leaf(text) => text.clone(),
        }
    }
}

impl Place {
    fn below(&self, step: &str, is_element: bool) -> Self {
        let pattern = format!("{}{}", self.pattern, if is_element { "[]" } else { step });
        Self { path: format!("{}{step}", self.path), pattern }
    }
}
