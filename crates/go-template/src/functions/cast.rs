//! Conversions. What cannot be converted is zero.

use crate::Param::{Any, String};
use crate::go::number::{self, parse_float, parse_integer, truncate};
use crate::{Function, Value, fmt, limits};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("int", &[Any], |a| Ok(Value::Int(to_integer(&a[0])))),
    Function::new("int64", &[Any], |a| Ok(Value::Int64(to_integer(&a[0])))),
    Function::new("float64", &[Any], |a| Ok(to_float(&a[0]).into())),
    Function::new("atoi", &[String], |a| Ok(Value::Int(parse_decimal(&a[0])))),
    Function::new("toString", &[Any], |a| Ok(fmt::to_string(&a[0])?.into())),
    Function::new("toDecimal", &[Any], |a| {
        Ok(Value::Int64(
            i64::from_str_radix(&fmt::sprint(a)?.to_text(), 8).unwrap_or(0),
        ))
    }),
];

pub(super) fn to_integer(value: &Value) -> i64 {
    match value {
        Value::Bool(truth) => (*truth).into(),
        Value::Float(number) => truncate(*number),
        Value::String(text) => {
            limits::spend(text.len() / 4);
            let integer = parse_integer(without_zero_fraction(&text.to_text()));
            integer
                .and_then(|integer| integer.try_into().ok())
                .unwrap_or(0)
        }
        Value::Object(_) if value.kind() != "int" => 0,
        _ => value.int(),
    }
}

/// `"3.00"` converts to 3, though `"3.5"` does not convert at all.
fn without_zero_fraction(text: &str) -> &str {
    let undotted = text.trim_end_matches('.');
    undotted
        .strip_suffix('0')
        .and_then(|rest| rest.trim_end_matches('0').strip_suffix('.'))
        .unwrap_or(text)
}

pub(super) fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(number) => *number,
        Value::String(text) => {
            limits::spend(text.len() / 4);
            parse_float(&text.to_text()).unwrap_or(0.0)
        }
        Value::Uint64(number) => number::to_float(*number),
        _ => number::to_float(to_integer(value)),
    }
}

/// `strconv.Atoi` with its error ignored, which leaves the nearest bound for a number too large.
pub(super) fn parse_decimal(text: &Value) -> i64 {
    text.to_text()
        .parse()
        .unwrap_or_else(|error: std::num::ParseIntError| match error.kind() {
            std::num::IntErrorKind::PosOverflow => i64::MAX,
            std::num::IntErrorKind::NegOverflow => i64::MIN,
            _ => 0,
        })
}
