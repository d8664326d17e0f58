//! A walk over a value that finds what `serde_json` would write without complaint and then read
//! back as something else, or not at all.

use serde::ser::{self, Error as _, Serialize};
use serde_json::Error;

use crate::machine::limits::JSON_DEPTH;

const START: Walk = Walk { depth: 0, in_some: false };

pub(super) fn check(value: &impl Serialize) -> Result<(), Error> {
    value.serialize(START)
}

/// Where a value fails the check, or fails to be written.
pub(super) fn locate(value: &impl Serialize) -> Option<serde_path_to_error::Path> {
    let mut writer = serde_json::Serializer::new(std::io::sink());
    let failure = serde_path_to_error::serialize(value, START)
        .and_then(|()| serde_path_to_error::serialize(value, &mut writer));
    failure.err().map(|error| error.path().clone())
}

#[derive(Clone, Copy)]
struct Walk {
    depth: usize,
    /// Whether the value is directly inside `Some`, where `null` would read back as `None`.
    in_some: bool,
}

impl Walk {
    fn deeper(self) -> Result<Self, Error> {
        if self.depth == JSON_DEPTH {
            return Err(Error::custom(format_args!("it is nested more than {JSON_DEPTH} deep")));
        }
        Ok(Self { depth: self.depth + 1, in_some: false })
    }

    fn null(self) -> Result<(), Error> {
        if self.in_some {
            return Err(Error::custom("JSON cannot tell `Some` of an empty value from `None`"));
        }
        Ok(())
    }
}

/// Methods for values that JSON holds exactly.
macro_rules! exact {
    ($($method:ident($($argument:ty),*))*) => {$(
        fn $method(self, $(_: $argument),*) -> Result<(), Error> {
            Ok(())
        }
    )*};
}

impl ser::Serializer for Walk {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    exact! {
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_i128(i128) serialize_u128(u128)
        serialize_unit_variant(&'static str, u32, &'static str)
    }

    fn collect_str<T: std::fmt::Display + ?Sized>(self, _: &T) -> Result<(), Error> {
        Ok(())
    }

    fn serialize_f32(self, value: f32) -> Result<(), Error> {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Result<(), Error> {
        if !value.is_finite() {
            return Err(Error::custom(format_args!("JSON cannot hold {value}")));
        }
        Ok(())
    }

    fn serialize_none(self) -> Result<(), Error> {
        self.null()
    }

    fn serialize_unit(self) -> Result<(), Error> {
        self.null()
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<(), Error> {
        self.null()
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Error> {
        value.serialize(Self { in_some: true, ..self })
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        value: &T,
    ) -> Result<(), Error> {
        value.serialize(self.deeper()?)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Error> {
        self.deeper()
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Error> {
        self.deeper()
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Self, Error> {
        self.deeper()
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Self, Error> {
        self.deeper()?.deeper()
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self, Error> {
        self.deeper()
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self, Error> {
        self.deeper()
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Self, Error> {
        self.deeper()?.deeper()
    }
}

/// The traits for arrays and objects, all of which walk into each member.
macro_rules! members {
    ($($compound:ident { $($method:ident($($name:ty)?))+ })*) => {$(
        impl ser::$compound for Walk {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(
                &mut self,
                $(_: $name,)?
                member: &T,
            ) -> Result<(), Error> {
                member.serialize(*self)
            })+

            fn end(self) -> Result<(), Error> {
                Ok(())
            }
        }
    )*};
}

members! {
    SerializeSeq { serialize_element() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeTupleVariant { serialize_field() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeStruct { serialize_field(&'static str) }
    SerializeStructVariant { serialize_field(&'static str) }
}
