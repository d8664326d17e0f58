//! Events and messages as JSON: `{"type": "ProviderAccepted", "operation_id": "op-1"}`.
//!
//! serde's own internally tagged enums match names exactly, lose the path of a bad field and
//! cannot hold a `u128`. So the variant is chosen here, and serde reads only its fields.

use std::fmt::{self, Debug};
use std::marker::PhantomData;

use jiff::Timestamp;
use serde::de::value::{EnumAccessDeserializer, MapAccessDeserializer};
use serde::de::{self, DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

use super::graph::Variant;
use super::json::{self, Unstorable};
use super::upgrade::{self, Draft};
use super::{Fault, Workflow, limits};

/// The events or the messages of a workflow.
pub trait Tagged: Serialize + DeserializeOwned + Debug + Send + Sync + 'static {
    /// The workflow that declares them.
    type Workflow: Workflow;

    /// `event` or `message`.
    #[doc(hidden)]
    const KIND: &'static str;

    #[doc(hidden)]
    fn variant(index: usize) -> Option<&'static Variant>;

    #[doc(hidden)]
    fn index(&self) -> usize;

    /// Reads an externally tagged enum whose variants are identified by index.
    #[doc(hidden)]
    fn deserialize_variant<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;

    /// Fills the `#[now]` and `#[actor]` fields. Returns `false` if an actor is needed and there is
    /// none, in which case that field is left empty.
    #[doc(hidden)]
    fn stamp(&mut self, _now: Timestamp, _actor: Option<&str>) -> bool {
        true
    }

    /// The name of the variant.
    #[must_use]
    fn name(&self) -> &'static str {
        Self::variant(self.index()).map_or("", |variant| variant.name)
    }

    /// Parses `{"type": "...", ...fields}`.
    ///
    /// `ProviderAccepted`, `provider_accepted` and `PROVIDER_ACCEPTED` name one variant. Unknown
    /// fields are passed over.
    ///
    /// # Errors
    ///
    /// Names the field that is wrong, or lists the known names.
    ///
    /// # Examples
    ///
    /// ```
    /// use statewise::order::Event;
    ///
    /// assert_eq!(Event::from_json(r#"{"type": "CANCEL_REQUESTED"}"#), Ok(Event::CancelRequested));
    /// let error = Event::from_json(r#"{"type": "provider_accepted", "attempt": 1}"#).unwrap_err();
    /// assert!(error.to_string().starts_with("`event.operation_id`"));
    /// ```
    fn from_json(text: &str) -> Result<Self, ParseError> {
        #[derive(Deserialize)]
        struct Tag {
            r#type: String,
        }

        if text.len() > limits::JSON_BYTES {
            return Err(ParseError::TooLarge { bytes: text.len() });
        }
        let malformed = |(path, reason)| ParseError::Malformed { path, reason };
        let tag: Tag = json::read_object(Self::KIND, text).map_err(malformed)?;
        let index = find::<Self>(&tag.r#type)?;
        json::read(Self::KIND, text, Fields::<Self>::of(index)).map(unstamped).map_err(malformed)
    }
}

/// JSON that is not one of a workflow's events or messages.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseError {
    /// The `type` field names no variant.
    #[error("unknown type {name:?}; the known ones are {}", known.join(", "))]
    UnknownType {
        /// The name that was given, cut to a length fit for a log.
        name: String,
        /// The declared names.
        known: Vec<&'static str>,
    },
    /// The text is not a JSON object, or a field is missing or mistyped.
    #[error("`{path}`: {reason}")]
    Malformed {
        /// The field.
        path: String,
        /// What is wrong with it.
        reason: String,
    },
    /// The text is longer than [`limits::JSON_BYTES`].
    #[error("{bytes} bytes of JSON are more than the limit of {}", limits::JSON_BYTES)]
    TooLarge {
        /// The length of the text.
        bytes: usize,
    },
}

/// The body of `Deserialize` for events and messages.
#[doc(hidden)]
pub fn deserialize_tagged<'de, T: Tagged, D: Deserializer<'de>>(source: D) -> Result<T, D::Error> {
    source.deserialize_map(TagFinder(PhantomData)).map(unstamped)
}

/// Writes an event or message as JSON that is sure to load again.
pub(crate) fn encode<T: Tagged>(value: &T) -> Result<String, Unstorable> {
    let text = json::encode(T::KIND, value)?;
    reread::<T>(value.index(), &text)?;
    Ok(text)
}

/// Reads what [`encode`] has just written.
pub(crate) fn reread<T: Tagged>(index: usize, text: &str) -> Result<T, Fault> {
    json::read(T::KIND, text, Fields::of(index)).map_err(json::fault)
}

/// Reads an event or message that some revision stored, refusing to overlook any of it.
pub(crate) fn decode<T: Tagged>(
    stored: (u32, &str, &str),
    upgrade: fn(u32, &mut Draft) -> Result<(), String>,
) -> Result<T, Fault> {
    let (name, text) = upgrade::variant(T::Workflow::GRAPH, T::KIND, stored, upgrade)?;
    let unknown = || Fault::UnknownName { kind: T::KIND, name: name.to_string() };
    let index = variants::<T>().position(|it| it.is_named(&name)).ok_or_else(unknown)?;
    json::whole(T::KIND, &text, |text| reread(index, text))
}

fn variants<T: Tagged>() -> impl Iterator<Item = &'static Variant> {
    (0..usize::MAX).map_while(T::variant)
}

fn find<T: Tagged>(name: &str) -> Result<usize, ParseError> {
    variants::<T>().position(|it| it.answers_to(name)).ok_or_else(|| ParseError::UnknownType {
        name: name.chars().take(100).collect(),
        known: variants::<T>().map(|it| it.name).collect(),
    })
}

/// A payload cannot say when it arrived or who sent it.
fn unstamped<T: Tagged>(mut value: T) -> T {
    value.stamp(Timestamp::UNIX_EPOCH, None);
    value
}

/// Reads an object as the fields of the variant with a given index.
struct Fields<T>(usize, PhantomData<fn() -> T>);

impl<T> Fields<T> {
    fn of(index: usize) -> Self {
        Self(index, PhantomData)
    }
}

impl<T> Clone for Fields<T> {
    fn clone(&self) -> Self {
        Self::of(self.0)
    }
}

impl<'de, T: Tagged> de::DeserializeSeed<'de> for Fields<T> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, fields: D) -> Result<T, D::Error> {
        T::deserialize_variant(EnumAccessDeserializer::new(Chosen(self.0, fields)))
    }
}

/// The index of a variant and the object of its fields, which serde reads as an enum.
struct Chosen<D>(usize, D);

impl<'de, D: Deserializer<'de>> de::EnumAccess<'de> for Chosen<D> {
    type Error = D::Error;
    type Variant = Self;

    fn variant_seed<K: de::DeserializeSeed<'de>>(
        self,
        seed: K,
    ) -> Result<(K::Value, Self), D::Error> {
        Ok((seed.deserialize(IntoDeserializer::<D::Error>::into_deserializer(self.0))?, self))
    }
}

impl<'de, D: Deserializer<'de>> de::VariantAccess<'de> for Chosen<D> {
    type Error = D::Error;

    fn unit_variant(self) -> Result<(), D::Error> {
        self.1.deserialize_map(de::IgnoredAny).map(drop)
    }

    /// serde asks for this where a variant has a flattened field.
    fn newtype_variant_seed<S: de::DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<S::Value, D::Error> {
        seed.deserialize(self.1)
    }

    fn tuple_variant<V: de::Visitor<'de>>(self, _: usize, _: V) -> Result<V::Value, D::Error> {
        Err(de::Error::custom("fields must have names"))
    }

    fn struct_variant<V: de::Visitor<'de>>(
        self,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        self.1.deserialize_map(visitor)
    }
}

/// Finds `type` in an object that can be read only once.
struct TagFinder<T>(PhantomData<T>);

impl<'de, T: Tagged> de::Visitor<'de> for TagFinder<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object with a `type` field")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<T, A::Error> {
        use de::{DeserializeSeed, Error};

        let mut passed = serde_json::Map::new();
        loop {
            match map.next_key::<String>()? {
                None => return Err(Error::missing_field("type")),
                Some(key) if key == "type" => break,
                Some(key) => drop(passed.insert(key, map.next_value()?)),
            }
        }
        let fields = Fields::of(find::<T>(&map.next_value::<String>()?).map_err(Error::custom)?);
        if passed.is_empty() {
            return fields.deserialize(MapAccessDeserializer::new(map));
        }
        while let Some((key, value)) = map.next_entry()? {
            passed.insert(key, value);
        }
        json::traced(T::KIND, serde_json::Value::Object(passed), fields)
            .map_err(|(path, reason)| Error::custom(ParseError::Malformed { path, reason }))
    }
}
