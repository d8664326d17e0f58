//! A deserializer that leads a type straight to one place inside it, notes what is asked for
//! there, and gives up.
//!
//! `serde-reflection` builds a whole value instead, so it stops at the first validating type for
//! which it has no sample, and it does not learn which fields have defaults.

use std::any::type_name;
use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, Visitor};
use serde_json::{Error, Result, Value};

/// One step of the way to a place.
#[derive(Clone)]
pub(super) enum Turn {
    Field(&'static str),
    Variant(&'static str),
    VariantAt(usize),
    Some,
    MapValue,
    /// The element after these.
    Element(Vec<Value>),
    /// The last step: which field has this name?
    Identify(&'static str),
    /// The last step: is this value read?
    Offer(Value),
}

/// What happened at the end of the way.
pub(super) enum Sight {
    /// The Rust type with this name asked for something.
    Asked(&'static str, Wish),
    /// Equal for the names of one field.
    Identified(u64),
    Offered(Result<()>),
}

pub(super) enum Wish {
    Scalar(&'static str),
    Unit,
    Option,
    List,
    Map,
    Tuple(usize),
    Struct(&'static [&'static str]),
    Enum(&'static [&'static str]),
}

#[derive(Clone, Copy)]
pub(super) struct Probe<'a> {
    pub way: &'a [Turn],
    pub sight: &'a Cell<Option<Sight>>,
}

impl Probe<'_> {
    fn visit<'de, V: Visitor<'de>>(self, of: &'static str, wish: Wish, v: V) -> Result<V::Value> {
        match self.way.first() {
            None => self.stop(Sight::Asked(of, wish)),
            Some(Turn::Some) => v.visit_some(self.onward()),
            Some(Turn::Variant(_) | Turn::VariantAt(_)) => v.visit_enum(self),
            Some(Turn::Element(before)) => v.visit_seq(Elements(before.iter(), self.onward())),
            Some(_) => v.visit_map(self),
        }
    }

    fn onward(self) -> Self {
        Self { way: self.way.get(1..).unwrap_or_default(), ..self }
    }

    /// An offer is made here, outside the type's visitor, so that its validation runs too.
    fn enter<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        match self.way {
            [Turn::Offer(it)] => self.stop(Sight::Offered(seed.deserialize(it.clone()).map(drop))),
            _ => seed.deserialize(self),
        }
    }

    fn stop<T>(self, sight: Sight) -> Result<T> {
        self.sight.set(Some(sight));
        Err(dead_end())
    }
}

fn dead_end() -> Error {
    de::Error::custom("the probe goes no further")
}

macro_rules! wishes {
    ($($method:ident($($parameter:tt: $type:ty),*) => $wish:expr;)*) => {$(
        fn $method<V: Visitor<'de>>(self, $($parameter: $type,)* visitor: V) -> Result<V::Value> {
            self.visit(type_name::<V::Value>(), $wish, visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Error;

    wishes! {
        deserialize_bool() => Wish::Scalar("bool");
        deserialize_i8() => Wish::Scalar("i8");
        deserialize_i16() => Wish::Scalar("i16");
        deserialize_i32() => Wish::Scalar("i32");
        deserialize_i64() => Wish::Scalar("i64");
        deserialize_i128() => Wish::Scalar("i128");
        deserialize_u8() => Wish::Scalar("u8");
        deserialize_u16() => Wish::Scalar("u16");
        deserialize_u32() => Wish::Scalar("u32");
        deserialize_u64() => Wish::Scalar("u64");
        deserialize_u128() => Wish::Scalar("u128");
        deserialize_f32() => Wish::Scalar("f32");
        deserialize_f64() => Wish::Scalar("f64");
        deserialize_char() => Wish::Scalar("char");
        deserialize_str() => Wish::Scalar("string");
        deserialize_string() => Wish::Scalar("string");
        deserialize_unit() => Wish::Unit;
        deserialize_unit_struct(_: &'static str) => Wish::Unit;
        deserialize_option() => Wish::Option;
        deserialize_seq() => Wish::List;
        deserialize_map() => Wish::Map;
        deserialize_tuple(length: usize) => Wish::Tuple(length);
        deserialize_tuple_struct(_: &'static str, length: usize) => Wish::Tuple(length);
        deserialize_struct(_: &'static str, names: &'static [&'static str]) => Wish::Struct(names);
        deserialize_enum(_: &'static str, names: &'static [&'static str]) => Wish::Enum(names);
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, v: V) -> Result<V::Value> {
        v.visit_newtype_struct(self)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value> {
        Err(dead_end())
    }

    serde::forward_to_deserialize_any!(bytes byte_buf identifier ignored_any);
}

impl<'de> de::MapAccess<'de> for Probe<'_> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        match self.way.first() {
            Some(Turn::Field(name)) => seed.deserialize(name.into_deserializer()).map(Some),
            // serde's derive reads a key as an enum, with a variant for each field.
            Some(Turn::Identify(name)) if type_name::<K::Value>().contains("__Field") => {
                let key = seed.deserialize(IntoDeserializer::<Error>::into_deserializer(*name))?;
                let mut hasher = DefaultHasher::new();
                std::mem::discriminant(&key).hash(&mut hasher);
                self.stop(Sight::Identified(hasher.finish()))
            }
            _ => Err(dead_end()),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        // A type that swallows the error must not be given the same field for ever.
        let onward = self.onward();
        self.way = &[];
        onward.enter(seed)
    }

    /// The value comes first, so that no valid key is needed.
    fn next_entry_seed<K: DeserializeSeed<'de>, S: DeserializeSeed<'de>>(
        &mut self,
        _: K,
        seed: S,
    ) -> Result<Option<(K::Value, S::Value)>> {
        self.next_value_seed(seed).and(Err(dead_end()))
    }
}

struct Elements<'a>(std::slice::Iter<'a, Value>, Probe<'a>);

impl<'de> de::SeqAccess<'de> for Elements<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        match self.0.next() {
            Some(value) => seed.deserialize(value.clone()).map(Some),
            None => self.1.enter(seed).and(Err(dead_end())),
        }
    }
}

impl<'de> de::EnumAccess<'de> for Probe<'_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<K: DeserializeSeed<'de>>(self, seed: K) -> Result<(K::Value, Self)> {
        let variant = match self.way.first() {
            Some(Turn::Variant(name)) => seed.deserialize(name.into_deserializer()),
            Some(Turn::VariantAt(index)) => seed.deserialize(index.into_deserializer()),
            _ => Err(dead_end()),
        };
        Ok((variant?, self.onward()))
    }
}

// A variant is no type of its own, so it has no name.
impl<'de> de::VariantAccess<'de> for Probe<'_> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        self.stop(Sight::Asked("", Wish::Unit))
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value> {
        self.visit("", Wish::Tuple(length), visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.visit("", Wish::Struct(names), visitor)
    }
}
