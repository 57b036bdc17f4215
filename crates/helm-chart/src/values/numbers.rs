//! Numbers as Helm reads them, and as Go writes them in JSON.

use serde::{Serialize, Serializer};
use serde_json::{Number, Value};

/// Serialises as [`as_go_writes`] would, without a copy.
pub(super) struct AsGoWrites<'a>(pub(super) &'a Value);

impl Serialize for AsGoWrites<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Number(number) => to_json_number(number).serialize(serializer),
            Value::Array(items) => serializer.collect_seq(items.iter().map(Self)),
            Value::Object(map) => {
                serializer.collect_map(map.iter().map(|(key, value)| (key, Self(value))))
            }
            other => other.serialize(serializer),
        }
    }
}

pub(crate) fn as_go_writes(mut value: Value) -> Value {
    convert_numbers(&mut value, to_json_number);
    value
}

pub(super) fn convert_numbers(value: &mut Value, convert: fn(&Number) -> Number) {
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

pub(super) fn to_float(number: &Number) -> Number {
    number
        .as_f64()
        .and_then(Number::from_f64)
        .unwrap_or_else(|| number.clone())
}

/// A float, unless that would round an integer.
pub(super) fn to_exact_float(number: &Number) -> Number {
    let float = to_float(number);
    if number.is_i64() && to_json_number(&float) != *number {
        number.clone()
    } else {
        float
    }
}

pub(super) fn to_json_number(number: &Number) -> Number {
    number
        .as_f64()
        .filter(|_| number.is_f64())
        .and_then(go_yaml::json_number)
        .unwrap_or_else(|| number.clone())
}
