//! The form of a stored value, as its type reads it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Shape {
    /// The type does not say what it reads, or contains itself here.
    Any,
    Unit,
    Option(Box<Shape>),
    List(Box<Shape>),
    Map(Box<Shape>),
    Tuple(Vec<Shape>),
    Struct(Vec<Member>),
    /// By name and by alias.
    Enum(BTreeMap<String, Shape>),
    /// `string`, or the name of one of Rust's primitive types.
    #[serde(untagged)]
    Scalar(String),
}

/// A named field.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Member {
    /// Its name and its aliases.
    pub names: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub optional: bool,
    /// Whether it is a reference or the scope.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub finds: bool,
    #[serde(rename = "type")]
    pub shape: Shape,
}

impl Shape {
    /// A value of this form. A validating type may refuse it.
    pub fn example(&self) -> Value {
        match self {
            Self::Any | Self::Unit => Value::Null,
            Self::Option(inner) => inner.example(),
            Self::List(item) => json!([item.example()]),
            Self::Map(value) => json!({ "1": value.example() }),
            Self::Tuple(items) => items.iter().map(Self::example).collect(),
            Self::Struct(members) => {
                members.iter().map(|it| (it.name(), it.shape.example())).collect()
            }
            Self::Enum(variants) => {
                let first = variants.iter().next();
                first.map(|(name, shape)| variant(name, shape, shape.example())).unwrap_or_default()
            }
            Self::Scalar(name) => match &**name {
                "bool" => json!(true),
                "string" | "char" => json!("1"),
                _ => json!(1),
            },
        }
    }

    /// A word for it in a message.
    pub fn noun(&self) -> &str {
        match self {
            Self::Any => "any value",
            Self::Unit => "nothing",
            Self::Option(_) => "an option",
            Self::List(_) => "a list",
            Self::Map(_) => "a map",
            Self::Tuple(_) => "a tuple",
            Self::Struct(_) => "a struct",
            Self::Enum(_) => "an enum",
            Self::Scalar(name) => name,
        }
    }
}

impl Member {
    pub fn name(&self) -> &str {
        self.names.first().map_or("", |name| name)
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.names.iter().any(|it| it == name)
    }
}

/// A variant of an enum as JSON.
pub(super) fn variant(name: &str, shape: &Shape, contents: Value) -> Value {
    if *shape == Shape::Unit { name.into() } else { Value::from_iter([(name, contents)]) }
}

/// Whether scalar type `new` reads every value of `old`.
pub(super) fn widens(old: &str, new: &str) -> bool {
    // Whether it is signed, and how many bits hold its magnitude.
    let range = |name: &str| match name.split_at_checked(1)? {
        ("u", bits) => Some((false, bits.parse::<u32>().ok()?)),
        ("i", bits) => Some((true, bits.parse::<u32>().ok()?.checked_sub(1)?)),
        _ => None,
    };
    match (range(old), range(new)) {
        (Some((was_signed, had)), Some((signed, has))) => has >= had && (signed || !was_signed),
        (Some((_, had)), None) => new == "f64" && had <= f64::MANTISSA_DIGITS,
        _ => old == new || matches!((old, new), ("f32", "f64") | ("char", "string")),
    }
}
