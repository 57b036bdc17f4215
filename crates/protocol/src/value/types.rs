//! Terraform's types, and the JSON in which they travel.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::{ReadError, Value, deeper, parse_level};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Bool,
    Number,
    String,
    /// Left open: the value brings its type along.
    Dynamic,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(BTreeMap<String, Type>),
}

impl Type {
    /// The type that HCL gives to a literal of this value.
    pub(crate) fn of(value: &Value) -> Self {
        match value {
            Value::Null | Value::Unknown | Value::Dynamic(_) => Self::Dynamic,
            Value::Bool(_) => Self::Bool,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::String,
            Value::List(elements) => Self::Tuple(elements.iter().map(Self::of).collect()),
            Value::Map(members) => Self::Object(
                members
                    .iter()
                    .map(|(name, member)| (name.clone(), Self::of(member)))
                    .collect(),
            ),
        }
    }

    pub(super) fn element(&self, index: usize) -> Option<&Self> {
        match self {
            Self::List(element) | Self::Set(element) => Some(element),
            Self::Tuple(elements) => elements.get(index),
            _ => None,
        }
    }

    pub(super) fn member(&self, name: &str) -> Option<&Self> {
        match self {
            Self::Map(member) => Some(member),
            Self::Object(members) => members.get(name),
            _ => None,
        }
    }

    pub(crate) fn has_dynamic(&self) -> bool {
        match self {
            Self::Bool | Self::Number | Self::String => false,
            Self::Dynamic => true,
            Self::List(inner) | Self::Set(inner) | Self::Map(inner) => inner.has_dynamic(),
            Self::Tuple(elements) => elements.iter().any(Self::has_dynamic),
            Self::Object(members) => members.values().any(Self::has_dynamic),
        }
    }

    pub(crate) fn to_json(&self) -> Vec<u8> {
        // Only a map with keys other than strings can fail to serialise.
        serde_json::to_vec(self).unwrap_or_default()
    }

    pub(super) fn parse(json: &str, depth: usize) -> Result<Self, ReadError> {
        match json.trim() {
            r#""bool""# => return Ok(Self::Bool),
            r#""number""# => return Ok(Self::Number),
            r#""string""# => return Ok(Self::String),
            r#""dynamic""# => return Ok(Self::Dynamic),
            _ => {}
        }
        let depth = deeper(depth)?;
        let parse = |json: &RawValue| Self::parse(json.get(), depth);
        // An object's type may go on to list its optional attributes, which a value has no use for.
        let [kind, inner, ..] = parse_level::<Vec<&RawValue>>(json)?[..] else {
            return Err(ReadError::Malformed);
        };
        match parse_level(kind.get())? {
            "list" => Ok(Self::List(Box::new(parse(inner)?))),
            "set" => Ok(Self::Set(Box::new(parse(inner)?))),
            "map" => Ok(Self::Map(Box::new(parse(inner)?))),
            "tuple" => parse_level::<Vec<&RawValue>>(inner.get())?
                .into_iter()
                .map(parse)
                .collect::<Result<_, _>>()
                .map(Self::Tuple),
            "object" => parse_level::<BTreeMap<String, &RawValue>>(inner.get())?
                .into_iter()
                .map(|(name, member)| Ok((name, parse(member)?)))
                .collect::<Result<_, _>>()
                .map(Self::Object),
            _ => Err(ReadError::Malformed),
        }
    }
}

/// Reads a type as Terraform writes it in JSON, such as `["list", "string"]`.
impl FromStr for Type {
    type Err = anyhow::Error;

    fn from_str(json: &str) -> anyhow::Result<Self> {
        Ok(Self::parse(json, 0)?)
    }
}

impl Serialize for Type {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Bool => "bool".serialize(serializer),
            Self::Number => "number".serialize(serializer),
            Self::String => "string".serialize(serializer),
            Self::Dynamic => "dynamic".serialize(serializer),
            Self::List(element) => ("list", element).serialize(serializer),
            Self::Set(element) => ("set", element).serialize(serializer),
            Self::Map(member) => ("map", member).serialize(serializer),
            Self::Tuple(elements) => ("tuple", elements).serialize(serializer),
            Self::Object(members) => ("object", members).serialize(serializer),
        }
    }
}
