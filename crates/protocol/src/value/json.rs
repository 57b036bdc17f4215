//! Values as JSON: plain, for resources, and as Terraform stores them in state.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::{Number, ReadError, Type, Value, deeper, parse_level};

/// How state holds a dynamic value.
#[derive(Deserialize)]
struct Typed<'a> {
    #[serde(borrow, rename = "type")]
    of: &'a RawValue,
    #[serde(borrow)]
    value: &'a RawValue,
}

impl Value {
    /// Reads stored state. Attributes that `of` lacks are dropped and those it adds are null.
    pub(crate) fn from_state(json: &str, of: &Type) -> Result<Self, ReadError> {
        stored(json.trim(), of, 0)
    }

    /// Plain JSON, unless a part is unknown or a number is out of range.
    pub(crate) fn to_json(&self) -> Option<Json> {
        Some(match self {
            Self::Unknown => return None,
            Self::Null => Json::Null,
            Self::Bool(flag) => Json::Bool(*flag),
            Self::Number(number) => Json::Number(number.to_json()?),
            Self::String(text) => Json::String(text.to_string()),
            Self::List(elements) => elements.iter().map(Self::to_json).collect::<Option<_>>()?,
            Self::Map(members) => members
                .iter()
                .map(|(name, member)| Some((name.clone(), member.to_json()?)))
                .collect::<Option<_>>()?,
            Self::Dynamic(typed) => typed.1.to_json()?,
        })
    }
}

impl From<&Json> for Value {
    fn from(json: &Json) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(flag) => Self::Bool(*flag),
            Json::Number(number) => Self::Number(number.into()),
            Json::String(text) => text.as_str().into(),
            Json::Array(elements) => Self::List(elements.iter().map(Self::from).collect()),
            Json::Object(members) => Self::Map(
                members
                    .iter()
                    .map(|(name, member)| (name.clone(), member.into()))
                    .collect(),
            ),
        }
    }
}

fn stored(json: &str, of: &Type, depth: usize) -> Result<Value, ReadError> {
    if json == "null" {
        return Ok(Value::Null);
    }
    let inner = |json: &str, of: &Type| stored(json, of, deeper(depth)?);
    let members = || parse_level::<BTreeMap<String, &RawValue>>(json);
    match of {
        Type::Bool => parse_level(json).map(Value::Bool),
        Type::Number => Number::parse(json)
            .map(Value::Number)
            .ok_or(ReadError::Malformed),
        Type::String => parse_level(json).map(Value::String),
        Type::Dynamic => {
            let typed: Typed<'_> = parse_level(json)?;
            let of = Type::parse(typed.of.get(), depth)?;
            let value = inner(typed.value.get(), &of)?;
            Ok(Value::dynamic(of, value))
        }
        Type::List(_) | Type::Set(_) | Type::Tuple(_) => parse_level::<Vec<&RawValue>>(json)?
            .into_iter()
            .enumerate()
            .map(|(index, element)| {
                inner(
                    element.get(),
                    of.element(index).ok_or(ReadError::Malformed)?,
                )
            })
            .collect::<Result<_, _>>()
            .map(Value::List),
        Type::Map(of) => members()?
            .into_iter()
            .map(|(key, member)| Ok((key, inner(member.get(), of)?)))
            .collect::<Result<_, _>>()
            .map(Value::Map),
        Type::Object(attributes) => {
            let members = members()?;
            attributes
                .iter()
                .map(|(name, of)| {
                    let member = members.get(name).map_or("null", |member| member.get());
                    Ok((name.clone(), inner(member, of)?))
                })
                .collect::<Result<_, _>>()
                .map(Value::Map)
        }
    }
}
