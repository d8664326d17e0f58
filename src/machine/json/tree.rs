//! JSON as a tree whose numbers keep their text. `serde_json::Value` would round a `u128`.

use std::collections::{BTreeMap, HashSet};

use serde::de::Error;
use serde_json::value::RawValue;

/// As deep as `serde_json` reads a typed value. It skips ignored ones at any depth.
const DEEPEST: usize = 128;

/// Put in place of a field's value, to see whether anything reads it.
const MARKER: &str = r#""\u0001unread\u0001""#;

#[derive(PartialEq)]
pub(super) enum Tree {
    Object(BTreeMap<String, Tree>),
    Array(Vec<Tree>),
    Leaf(String),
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
        let mut read = HashSet::new();
        self.missing_from(kept, "", &mut |path, field| {
            let any_element = path.replace(|c: char| c.is_ascii_digit(), "");
            if read.contains(&any_element) {
                return false;
            }
            let unread = rewrite(&self.render(field)).is_some_and(|text| !text.contains(MARKER));
            read.insert(any_element);
            unread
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
        kept: &Self,
        path: &str,
        confirmed: &mut dyn FnMut(&str, &Self) -> bool,
    ) -> Option<String> {
        match (self, kept) {
            (Self::Object(ours), Self::Object(kept)) => ours.iter().find_map(|(name, field)| {
                let path = format!("{path}.{name}");
                match (field, kept.get(name)) {
                    (_, Some(kept)) => field.missing_from(kept, &path, confirmed),
                    (Self::Leaf(text), None) if text == "null" => None,
                    (_, None) => confirmed(&path, field).then_some(path),
                }
            }),
            (Self::Array(ours), Self::Array(kept)) => {
                (ours.iter().zip(kept).enumerate()).find_map(|(index, (item, kept))| {
                    item.missing_from(kept, &format!("{path}[{index}]"), confirmed)
                })
            }
            _ => None,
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
