//! The values that a user gives a release.

mod file;
mod key_path;
pub(crate) mod schema;
mod set;

use std::fmt;

use serde_json::{Number, Value};

pub use key_path::KeyPath;
pub use set::SetKind;

use crate::digest::Digest;
use crate::{Error, Table};

/// A map of values. As in Helm, numbers from files are floats and those from `set` are integers.
#[derive(Clone, PartialEq)]
pub struct Values(
    /// Always an object.
    Value,
);

impl Values {
    /// Takes an object, or null for no values. Its numbers become floats, as when Helm reads a release's record,
    /// except for integers that a float would round.
    pub fn from_json(value: Value) -> Result<Self, Error> {
        if go_yaml::height(&value) > go_yaml::MAX_DEPTH {
            return Err(Error::Values(format!(
                "the values nest more than {} deep",
                go_yaml::MAX_DEPTH
            )));
        }
        Self::from_object(value, |number| {
            let float = to_float(number);
            if number.is_i64() && to_json_number(&float) != *number {
                number.clone()
            } else {
                float
            }
        })
    }

    fn from_object(mut value: Value, convert: fn(&Number) -> Number) -> Result<Self, Error> {
        convert_numbers(&mut value, convert);
        match value {
            Value::Null => Ok(Self::default()),
            Value::Object(_) => Ok(Self(value)),
            Value::Array(_) => Err(Error::Values(
                "values must be a map of keys, but this is a list".to_owned(),
            )),
            _ => Err(Error::Values(
                "values must be a map of keys (`key: value`), but this is a single value; \
                 give a file's content, not its name"
                    .to_owned(),
            )),
        }
    }

    /// The values with their numbers as Go writes them in JSON.
    pub fn to_json(&self) -> Value {
        as_go_writes(self.0.clone())
    }

    pub(crate) fn as_value(&self) -> &Value {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.as_object().is_none_or(Table::is_empty)
    }

    /// Lays `higher` over these values: maps merge deeply, and anything else replaces.
    pub fn merge(&mut self, higher: Self) {
        merge(&mut self.0, higher.0);
    }

    pub fn get(&self, path: &KeyPath) -> Option<&Value> {
        path.get(&self.0)
    }

    /// Puts a value in place, replacing whatever stands in the way of its path.
    pub fn insert(&mut self, path: &KeyPath, value: Value) {
        *path.make(&mut self.0) = value;
    }

    /// Takes a value out, along with the maps and lists that this leaves empty.
    pub fn remove(&mut self, path: &KeyPath) -> Option<Value> {
        path.remove(&mut self.0)
    }

    /// Each scalar, list and empty map, with its path.
    pub fn leaves(&self) -> Vec<(KeyPath, &Value)> {
        KeyPath::leaves(&self.0)
    }

    /// The same for two spellings of the same values, and after a trip through a release's record.
    pub fn digest(&self) -> String {
        Digest::of(self.to_json().to_string())
    }
}

impl Default for Values {
    fn default() -> Self {
        Self(Value::Object(Table::new()))
    }
}

impl fmt::Debug for Values {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Values(..)")
    }
}

pub(crate) fn as_go_writes(mut value: Value) -> Value {
    convert_numbers(&mut value, to_json_number);
    value
}

fn merge(lower: &mut Value, higher: Value) {
    match (lower, higher) {
        (Value::Object(lower), Value::Object(higher)) => {
            for (key, value) in higher {
                merge(lower.entry(key).or_insert(Value::Null), value);
            }
        }
        (lower, higher) => *lower = higher,
    }
}

fn convert_numbers(value: &mut Value, convert: fn(&Number) -> Number) {
    match value {
        Value::Number(number) => *number = convert(number),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| convert_numbers(item, convert)),
        Value::Object(map) => map
            .values_mut()
            .for_each(|item| convert_numbers(item, convert)),
        _ => {}
    }
}

fn to_float(number: &Number) -> Number {
    number
        .as_f64()
        .and_then(Number::from_f64)
        .unwrap_or_else(|| number.clone())
}

fn to_json_number(number: &Number) -> Number {
    number
        .as_f64()
        .filter(|_| number.is_f64())
        .and_then(go_yaml::json_number)
        .unwrap_or_else(|| number.clone())
}
