//! Strings, booleans, numbers and dynamic values as models.

use std::fmt::{self, Display};
use std::ops::Deref;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use super::{Decoder, Model};
use crate::schema::Shape;
use crate::value::{Number, Type, Value};

impl Model for String {
    fn shape() -> Shape {
        Shape::Plain(Type::String)
    }

    fn decode(value: &Value, decoder: &mut Decoder) -> Option<Self> {
        decoder.text(value).map(|text| Self::from(&**text))
    }

    fn encode(&self) -> Value {
        self.as_str().into()
    }
}

/// For text that may be large. It is not copied.
impl Model for Arc<str> {
    fn shape() -> Shape {
        String::shape()
    }

    fn decode(value: &Value, decoder: &mut Decoder) -> Option<Self> {
        decoder.text(value).cloned()
    }

    fn encode(&self) -> Value {
        Value::String(Self::clone(self))
    }
}

impl Model for PathBuf {
    fn shape() -> Shape {
        String::shape()
    }

    fn decode(value: &Value, decoder: &mut Decoder) -> Option<Self> {
        decoder.text(value).map(|text| Self::from(&**text))
    }

    fn encode(&self) -> Value {
        Value::String(self.display().to_string().into())
    }
}

impl Model for bool {
    fn shape() -> Shape {
        Shape::Plain(Type::Bool)
    }

    fn decode(value: &Value, decoder: &mut Decoder) -> Option<Self> {
        match value {
            Value::Bool(flag) => Some(*flag),
            _ => decoder.reject("It must be true or false."),
        }
    }

    fn encode(&self) -> Value {
        Value::Bool(*self)
    }
}

fn number<T: FromStr>(value: &Value) -> Option<T> {
    match value {
        Value::Number(number) => number.to_string().parse().ok(),
        _ => None,
    }
}

macro_rules! whole_numbers {
    ($($integer:ty),*) => {$(
        impl Model for $integer {
            fn shape() -> Shape {
                Shape::Plain(Type::Number)
            }

            fn decode(value: &Value, decoder: &mut Decoder) -> Option<Self> {
                number(value).or_else(|| {
                    decoder.reject(format!("It must be a whole number from {} to {}.", Self::MIN, Self::MAX))
                })
            }

            fn encode(&self) -> Value {
                Value::Number(Number::from_integer(*self))
            }
        }
    )*};
}

whole_numbers!(i32, i64, u8, u16, u32, u64, usize);

impl Model for f64 {
    fn shape() -> Shape {
        Shape::Plain(Type::Number)
    }

    fn decode(value: &Value, decoder: &mut Decoder) -> Option<Self> {
        number(value).or_else(|| decoder.reject("It must be a number."))
    }

    fn encode(&self) -> Value {
        if self.is_nan() {
            Value::Null
        } else {
            Value::Number(Number::Float(*self))
        }
    }
}

impl Model for serde_json::Value {
    fn shape() -> Shape {
        Shape::Plain(Type::Dynamic)
    }

    fn null() -> Option<Self> {
        Some(Self::Null)
    }

    fn decode(value: &Value, decoder: &mut Decoder) -> Option<Self> {
        if !value.is_wholly_known() {
            return None;
        }
        value.to_json().or_else(|| {
            decoder.reject("It holds a number that is too large for JSON. Write it as a string.")
        })
    }

    fn encode(&self) -> Value {
        match Value::from(self) {
            Value::Null => Value::Null,
            value => Value::dynamic(Type::of(&value), value),
        }
    }
}

/// A string attribute that is parsed as a `T`. A parse error points at the attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Parsed<T>(pub T);

impl<T: FromStr<Err: Display> + Display + Send + Sync + 'static> Model for Parsed<T> {
    fn shape() -> Shape {
        String::shape()
    }

    fn decode(value: &Value, decoder: &mut Decoder) -> Option<Self> {
        decoder.parse(value).map(Self)
    }

    fn encode(&self) -> Value {
        Value::String(self.0.to_string().into())
    }
}

impl<T> Deref for Parsed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Display> Display for Parsed<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl<T: Display> serde::Serialize for Parsed<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}
