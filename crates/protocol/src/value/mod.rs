//! Terraform's values, of which any part may be null or unknown.

mod json;
mod msgpack;
mod number;
mod types;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use number::Number;
pub use types::Type;

use crate::path::Step;

/// How deep a value may nest. Reading is recursive, so this bounds the stack.
const MAX_DEPTH: usize = 256;

/// The attributes of an object, or the entries of a map.
pub type Members = BTreeMap<String, Value>;

/// A value as Terraform sent it, with all that is needed to send it back unchanged.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Unknown,
    Bool(bool),
    Number(Number),
    /// Shared, since a call holds the same megabytes of YAML in its configuration, its plan and its state.
    String(Arc<str>),
    /// A list, a set or a tuple.
    List(Vec<Value>),
    /// A map or an object.
    Map(Members),
    /// A value that carries its own type, because the schema leaves the type open.
    Dynamic(Arc<(Type, Value)>),
}

/// Why a value could not be read. It never quotes the value, which may be secret.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ReadError {
    #[error("a value is nested more than {MAX_DEPTH} levels deep; flatten it, or pass it as text")]
    TooDeep,
    #[error("a value from Terraform does not have the type that the schema declares")]
    Malformed,
}

impl Value {
    pub(crate) fn dynamic(of: Type, value: Value) -> Self {
        Self::Dynamic(Arc::new((of, value)))
    }

    /// The value without the type that a dynamic one carries.
    pub(crate) fn bare(&self) -> &Self {
        match self {
            Self::Dynamic(typed) => typed.1.bare(),
            other => other,
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.bare(), Self::Null)
    }

    pub(crate) fn is_wholly_known(&self) -> bool {
        !matches!(self.bare(), Self::Unknown) && self.children().all(Self::is_wholly_known)
    }

    /// Whether applying could find `self` to be other than `prior`.
    pub(crate) fn may_differ_from(&self, prior: &Self) -> bool {
        // Nothing stored is unknown, so an unknown part is never equal to its prior value.
        self != prior
    }

    pub(crate) fn surely_differs_from(&self, prior: &Self) -> bool {
        self.is_wholly_known() && self != prior
    }

    /// The named member. Every member of an unknown value is unknown, and a missing one is null.
    pub(crate) fn member(&self, name: &str) -> &Self {
        match self.bare() {
            Self::Map(members) => members.get(name).unwrap_or(&Self::Null),
            Self::Unknown => &Self::Unknown,
            _ => &Self::Null,
        }
    }

    /// The element at `index`, by the same rules as [`Self::member`].
    pub(crate) fn element(&self, index: usize) -> &Self {
        match self.bare() {
            Self::List(elements) => elements.get(index).unwrap_or(&Self::Null),
            Self::Unknown => &Self::Unknown,
            _ => &Self::Null,
        }
    }

    pub(crate) fn at(&self, steps: &[Step]) -> &Self {
        steps.iter().fold(self, |value, step| match step {
            Step::Attribute(name) => value.member(name),
            Step::Key(key) => value.member(key),
            Step::Index(index) => value.element(*index),
        })
    }

    /// The elements of a list or the members of a map.
    pub(crate) fn children(&self) -> impl Iterator<Item = &Self> {
        let (elements, members) = match self.bare() {
            Self::List(elements) => (elements.as_slice(), None),
            Self::Map(members) => (&[][..], Some(members.values())),
            _ => (&[][..], None),
        };
        elements.iter().chain(members.into_iter().flatten())
    }

    pub fn into_members(self) -> Members {
        match self {
            Self::Map(members) => members,
            _ => Members::new(),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

fn deeper(depth: usize) -> Result<usize, ReadError> {
    if depth < MAX_DEPTH {
        Ok(depth + 1)
    } else {
        Err(ReadError::TooDeep)
    }
}

/// Parses one level of JSON. Leaving the levels below as raw text keeps every digit of their
/// numbers, and leaves the limit on depth to us.
fn parse_level<'a, T: serde::Deserialize<'a>>(json: &'a str) -> Result<T, ReadError> {
    serde_json::from_str(json).map_err(|_| ReadError::Malformed)
}

#[cfg(test)]
mod tests;
