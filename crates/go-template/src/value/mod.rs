//! Go's values, as templates see them.

mod disposal;
mod equality;
mod list;
mod map;
mod object;
mod string;
pub mod types;

use std::any::Any;
use std::borrow::Cow;
use std::rc::Rc;

pub(crate) use disposal::break_cycles;
pub use list::List;
pub use map::Map;
pub use object::{Object, Record};
pub use string::Str;
pub use types::{Element, Type};

use crate::Function;

/// What a Go `any` can hold. A clone shares its contents.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Nil,
    Bool(bool),
    /// Go's `int`, which functions tell apart from `int64`.
    Int(i64),
    Int64(i64),
    Uint8(u8),
    Uint64(u64),
    Float(f64),
    Complex(f64, f64),
    String(Str),
    /// `[]byte`.
    Bytes(Str),
    List(List),
    Map(Map),
    Object(Rc<dyn Object>),
}

impl Value {
    pub fn object(object: impl Object) -> Self {
        Self::Object(Rc::new(object))
    }

    /// A length or an index, as an `int`.
    pub(crate) fn count(count: usize) -> Self {
        Self::Int(count.try_into().unwrap_or(i64::MAX))
    }

    /// The contents of a string or `[]byte`. Anything else is empty.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::String(bytes) | Self::Bytes(bytes) => bytes,
            _ => &[],
        }
    }

    /// [`as_bytes`](Self::as_bytes), with invalid UTF-8 replaced.
    pub fn to_text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.as_bytes())
    }

    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(map) = self {
            Some(map)
        } else {
            None
        }
    }

    pub fn as_list(&self) -> Option<&List> {
        if let Self::List(list) = self {
            Some(list)
        } else {
            None
        }
    }

    pub fn downcast<T: Object>(&self) -> Option<&T> {
        let Self::Object(object) = self else {
            return None;
        };
        (object.as_ref() as &dyn Any).downcast_ref()
    }

    /// The number in any type of integer.
    pub(crate) fn as_integer(&self) -> Option<i128> {
        match self {
            Self::Int(n) | Self::Int64(n) => Some((*n).into()),
            Self::Uint8(n) => Some((*n).into()),
            Self::Uint64(n) => Some((*n).into()),
            Self::Object(object) => object.underlying()?.as_integer(),
            _ => None,
        }
    }

    /// The number in an argument declared as an integer, wrapped as Go converts it.
    #[expect(clippy::cast_possible_truncation, reason = "Go's conversions wrap")]
    pub(crate) fn int(&self) -> i64 {
        self.as_integer().unwrap_or_default() as i64
    }

    pub(crate) fn is_nil(&self) -> bool {
        matches!(self, Self::Nil)
    }

    /// Whether `if` takes it as true, which is also whether Sprig finds it not empty.
    pub(crate) fn is_true(&self) -> bool {
        match self {
            Self::Nil => false,
            Self::Bool(truth) => *truth,
            Self::Float(number) => *number != 0.0,
            Self::Complex(real, imaginary) => *real != 0.0 || *imaginary != 0.0,
            Self::String(bytes) | Self::Bytes(bytes) => !bytes.is_empty(),
            Self::List(list) => !list.is_empty(),
            Self::Map(map) => !map.is_empty(),
            _ => self.as_integer() != Some(0),
        }
    }

    fn go_type(&self) -> Option<&'static Type> {
        match self {
            Self::List(list) => Some(list.go_type()),
            Self::Map(map) => Some(map.go_type()),
            Self::Object(object) => Some(object.go_type()),
            _ => None,
        }
    }

    /// What `%T` prints.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Nil => "<nil>",
            Self::Bytes(_) => "[]uint8",
            _ => self
                .go_type()
                .map_or_else(|| self.kind(), |go_type| go_type.name),
        }
    }

    /// The name of its `reflect.Kind`.
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Nil => "invalid",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Int64(_) => "int64",
            Self::Uint8(_) => "uint8",
            Self::Uint64(_) => "uint64",
            Self::Float(_) => "float64",
            Self::Complex(..) => "complex128",
            Self::String(_) => "string",
            Self::Bytes(_) | Self::List(_) => "slice",
            Self::Map(_) => "map",
            Self::Object(object) if object.go_type().is_pointer() => "ptr",
            Self::Object(object) => object.underlying().map_or("struct", |value| value.kind()),
        }
    }

    pub(crate) fn method(&self, name: &[u8]) -> Option<&'static Function> {
        self.go_type()?
            .methods
            .iter()
            .find(|method| method.name.as_bytes() == name)
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        Self::Float(number)
    }
}

impl<T: Into<Str>> From<T> for Value {
    fn from(text: T) -> Self {
        Self::String(text.into())
    }
}

impl From<List> for Value {
    fn from(list: List) -> Self {
        Self::List(list)
    }
}

impl From<Map> for Value {
    fn from(map: Map) -> Self {
        Self::Map(map)
    }
}
