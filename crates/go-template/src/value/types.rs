//! The Go types of maps, lists and objects.

use crate::{Function, Value};

/// A Go type other than a scalar's. Declare each as a `static`.
pub struct Type {
    /// What `%T` prints. A pointer's starts with `*`.
    pub name: &'static str,
    pub element: Element,
    pub methods: &'static [Function],
}

impl Type {
    pub(crate) const fn object(name: &'static str, methods: &'static [Function]) -> Self {
        Self {
            name,
            element: Element::Other,
            methods,
        }
    }

    const fn collection(name: &'static str, element: Element) -> Self {
        Self {
            name,
            element,
            methods: &[],
        }
    }

    pub(crate) fn is_pointer(&self) -> bool {
        self.name.starts_with('*')
    }
}

/// What a map or list holds.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Element {
    Any,
    String,
    Int,
    Bytes,
    Other,
}

impl Element {
    /// What a map gives for a key that it lacks.
    pub(crate) fn zero(self) -> Value {
        match self {
            Self::Any | Self::Other => Value::Nil,
            Self::String => "".into(),
            Self::Int => Value::Int(0),
            Self::Bytes => Value::Bytes("".into()),
        }
    }
}

pub static LIST: Type = Type::collection("[]interface {}", Element::Any);
pub static LISTS: Type = Type::collection("[][]interface {}", Element::Other);
pub static STRINGS: Type = Type::collection("[]string", Element::String);
pub static INTS: Type = Type::collection("[]int", Element::Int);
pub static MAP: Type = Type::collection("map[string]interface {}", Element::Any);
pub static STRING_MAP: Type = Type::collection("map[string]string", Element::String);
pub(crate) static BYTES: Type = Type::collection("[]uint8", Element::Other);
