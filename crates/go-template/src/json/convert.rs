use serde_json::{Number, Value as Json};

use super::Shape;
use crate::go::unicode;
use crate::limits::{self, Excess};
use crate::{List, Map, Result, Value};

/// The Go type that JSON's integers become.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Integers {
    Int,
    Int64,
    Float,
}

impl Value {
    pub fn from_json(json: &Json, integers: Integers) -> Self {
        let convert = |json| Self::from_json(json, integers);
        match json {
            Json::Null => Self::Nil,
            Json::Bool(truth) => Self::Bool(*truth),
            Json::Number(number) => match (number.as_i64(), integers) {
                (Some(integer), Integers::Int) => Self::Int(integer),
                (Some(integer), Integers::Int64) => Self::Int64(integer),
                _ => Self::Float(number.as_f64().unwrap_or_default()),
            },
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => {
                limits::with_stack(|| items.iter().map(convert).collect::<List>().into())
            }
            Json::Object(members) => limits::with_stack(|| {
                members
                    .iter()
                    .map(|(key, json)| (key.as_str(), convert(json)))
                    .collect::<Map>()
                    .into()
            }),
        }
    }

    /// What Go's `json.Marshal` makes of it.
    pub fn to_json(&self) -> Result<Json> {
        Converter {
            room: 4 * limits::STRING_BYTES,
        }
        .convert(self, 0)
    }
}

/// A value may share its parts, and JSON may not, so the copy can be far larger than the original.
struct Converter {
    /// Bytes left for the copy, together with the indented text that it will become.
    room: usize,
}

impl Converter {
    const NODE_BYTES: usize = 64;
    const OBJECT_BYTES: usize = 640;

    fn convert(&mut self, value: &Value, depth: usize) -> Result<Json> {
        self.take(Self::NODE_BYTES + 4 * depth)?;
        Shape::visit(value, &mut |shape| match shape {
            Shape::Null => Ok(Json::Null),
            Shape::Bool(truth) => Ok(truth.into()),
            Shape::Integer(integer) => Ok(Number::from_i128(integer).into()),
            Shape::Float(number) => Ok(number.into()),
            Shape::String(text) => self.text(text, depth).map(Json::String),
            Shape::Array(list) => list
                .items()
                .iter()
                .map(|item| self.convert(item, depth + 1))
                .collect(),
            Shape::Map(map) => self.object(
                map.entries().iter().map(|(key, value)| (&**key, value)),
                depth,
            ),
            Shape::Record(record) => self.object(
                record.members().map(|(key, value)| (key.as_bytes(), value)),
                depth,
            ),
        })
    }

    fn object<'v>(
        &mut self,
        members: impl Iterator<Item = (&'v [u8], &'v Value)>,
        depth: usize,
    ) -> Result<Json> {
        self.take(Self::OBJECT_BYTES)?;
        members
            .map(|(key, value)| Ok((self.text(key, depth)?, self.convert(value, depth + 1)?)))
            .collect()
    }

    fn text(&mut self, text: &[u8], depth: usize) -> Result<String> {
        let possible_breaks = memchr::memchr2_iter(b' ', b'\n', text).count();
        self.take(2 * text.len() + possible_breaks * 2 * depth)?;
        Ok(unicode::to_valid(text).into_owned())
    }

    fn take(&mut self, bytes: usize) -> Result<()> {
        limits::spend(bytes / 16);
        self.room = self.room.checked_sub(bytes).ok_or(Excess::String)?;
        Ok(())
    }
}
