//! JSON that loses nothing: what is written loads again equal, and what is loaded is loaded whole.

mod faithful;
mod tree;

use std::marker::PhantomData;

use serde::de::{DeserializeOwned, DeserializeSeed};
use serde::{Deserializer, Serialize};

use super::{Fault, limits};
use tree::Tree;

/// A value that cannot be stored, because it would not load again equal or is past a limit.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{path}` cannot be stored: {reason}")]
#[non_exhaustive]
pub struct Unstorable {
    /// The field, or the argument of the call.
    pub path: String,
    /// What is wrong with it.
    pub reason: String,
}

impl Unstorable {
    pub(crate) fn new(path: impl Into<String>, reason: impl Into<String>) -> Self {
        Self { path: path.into(), reason: reason.into() }
    }
}

impl From<Fault> for Unstorable {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Invariant { path, reason } => {
                Self::new(path, format!("it breaks an invariant: {reason}"))
            }
            Fault::Malformed { path, reason } => {
                Self::new(path, format!("it would not load again: {reason}"))
            }
            other => Self::new("data", other.to_string()),
        }
    }
}

/// The path of a field, and what is wrong with it.
pub(crate) type Misread = (String, String);

/// Writes a value, refusing what JSON would change. `root` starts the path in an error.
pub(crate) fn encode(root: &str, value: &impl Serialize) -> Result<String, Unstorable> {
    let written = faithful::check(value).and_then(|()| serde_json::to_string(value));
    let text = written.map_err(|error| {
        // Tracking the path is slow, so it is found by failing again.
        let path = faithful::locate(value).map(|path| join(root, &path));
        Unstorable::new(path.unwrap_or_else(|| root.to_owned()), error.to_string())
    })?;
    if text.len() > limits::JSON_BYTES {
        let (bytes, limit) = (text.len(), limits::JSON_BYTES);
        let reason = format!("{bytes} bytes of JSON are more than the limit of {limit}");
        return Err(Unstorable::new(root, reason));
    }
    Ok(text)
}

/// Writes a value, and makes sure that its type reads the text back.
pub(crate) fn encode_checked<T: Serialize + DeserializeOwned>(
    root: &str,
    value: &T,
) -> Result<String, Unstorable> {
    let text = encode(root, value)?;
    decode::<T>(root, &text)?;
    Ok(text)
}

pub(crate) fn decode<T: DeserializeOwned>(root: &str, text: &str) -> Result<T, Fault> {
    read(root, text, PhantomData).map_err(fault)
}

/// Reads an object, refusing one with fields that `T` would pass over.
pub(crate) fn decode_whole<T: Serialize + DeserializeOwned>(
    root: &str,
    text: &str,
) -> Result<T, Fault> {
    whole(root, text, |text| read_object(root, text).map_err(fault))
}

/// Reads a value with `read`, refusing text with fields that writing the value would erase.
///
/// Asking serde which fields it ignored misses those under `flatten` and in tagged enums, so the
/// value is written again and compared.
pub(crate) fn whole<T: Serialize>(
    root: &str,
    text: &str,
    read: impl Fn(&str) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let value = read(text)?;
    let malformed = |error: serde_json::Error| fault((root.to_owned(), error.to_string()));
    let rewritten = serde_json::to_string(&value).map_err(malformed)?;
    if rewritten == text {
        return Ok(value);
    }
    let rewrite = |text: &str| serde_json::to_string(&read(text).ok()?).ok();
    let (stored, kept) = (Tree::parse(text), Tree::parse(&rewritten));
    match stored.map_err(malformed)?.lost_field(&kept.map_err(malformed)?, &rewrite) {
        Some(path) => Err(Fault::UnknownField { path: format!("{root}{path}") }),
        None => Ok(value),
    }
}

/// Reads an object. serde would also read a struct from an array, by position.
pub(crate) fn read_object<T: DeserializeOwned>(root: &str, text: &str) -> Result<T, Misread> {
    if !text.trim_start().starts_with('{') {
        return Err((root.to_owned(), "expected a JSON object".to_owned()));
    }
    read(root, text, PhantomData)
}

pub(crate) fn read<'de, S: DeserializeSeed<'de> + Clone>(
    root: &str,
    text: &'de str,
    seed: S,
) -> Result<S::Value, Misread> {
    let mut source = serde_json::Deserializer::from_str(text);
    match seed.clone().deserialize(&mut source) {
        Ok(value) => source.end().map(|()| value).map_err(|it| (root.to_owned(), it.to_string())),
        // Tracking the path is slow, so it is found by failing again.
        Err(_) => traced(root, &mut serde_json::Deserializer::from_str(text), seed),
    }
}

/// Reads a value, keeping track of the path.
pub(crate) fn traced<'de, S: DeserializeSeed<'de>>(
    root: &str,
    source: impl Deserializer<'de, Error = serde_json::Error>,
    seed: S,
) -> Result<S::Value, Misread> {
    let mut track = serde_path_to_error::Track::new();
    seed.deserialize(serde_path_to_error::Deserializer::new(source, &mut track)).map_err(|error| {
        let mut path = join(root, &track.path());
        let mut reason = error.to_string();
        // The path says where. A position would make equal faults in two rows look different.
        if let Some(position) = reason.rfind(" at line ").filter(|_| error.is_data()) {
            reason.truncate(position);
        }
        if let Some(field) = reason.strip_prefix("missing field `") {
            path = format!("{path}.{}", field.trim_end_matches('`'));
        }
        // serde quotes the offending text, which can be as long as the input.
        reason.truncate(reason.floor_char_boundary(limits::REASON_BYTES));
        (path, reason)
    })
}

pub(crate) fn fault((path, reason): Misread) -> Fault {
    // serde reports these as text alone.
    if reason.starts_with("unknown variant") || reason.starts_with("unknown field") {
        Fault::UnknownField { path }
    } else {
        Fault::Malformed { path, reason }
    }
}

/// Whether two values are written as the same JSON, apart from the order of object keys.
pub fn same_json<T: Serialize + ?Sized>(ours: &T, theirs: &T) -> bool {
    let tree = |value| Tree::parse(&serde_json::to_string(value).ok()?).ok();
    matches!((tree(ours), tree(theirs)), (Some(ours), Some(theirs)) if ours == theirs)
}

/// Joins names and JSON texts into the text of an object.
pub(crate) fn object<'a>(fields: impl Iterator<Item = (&'a str, impl AsRef<str>)>) -> String {
    let field = |(name, value): (&str, _)| {
        format!("{}:{}", serde_json::Value::from(name), AsRef::<str>::as_ref(&value))
    };
    format!("{{{}}}", fields.map(field).collect::<Vec<_>>().join(","))
}

fn join(root: &str, path: &serde_path_to_error::Path) -> String {
    use serde_path_to_error::Segment;

    path.iter().fold(root.to_owned(), |path, segment| match segment {
        Segment::Seq { .. } => format!("{path}{segment}"),
        Segment::Map { .. } | Segment::Enum { .. } => format!("{path}.{segment}"),
        Segment::Unknown => path,
    })
}
