//! Numbers as Go prints them.

use serde_json::{Number, Value};

/// Go's `strconv.FormatFloat(float, 'g', -1, 64)`, for a finite number.
pub fn format_float(float: f64) -> String {
    go_float::shortest(float)
}

/// A float after a trip through Go's JSON, which writes a whole one as an integer. `None` if it is not finite.
pub fn json_number(float: f64) -> Option<Number> {
    if float.fract() == 0.0 && float.abs() < 1e20 {
        let whole = float.to_string().parse().ok().and_then(Number::from_i128);
        return whole.or_else(|| Number::from_f64(float));
    }
    Number::from_f64(float)
}

/// What Go stores when a scalar is decoded into a string field. `None` for null, a list or a map.
pub fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(flag) => Some(flag.to_string()),
        Value::Number(number) if number.is_f64() => number.as_f64().map(format_as_single),
        Value::Number(number) => Some(number.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

#[expect(clippy::cast_possible_truncation, reason = "Go rounds to 32 bits here")]
pub(crate) fn format_as_single(float: f64) -> String {
    match float as f32 {
        f32::INFINITY => "+Inf".to_owned(),
        f32::NEG_INFINITY => "-Inf".to_owned(),
        single => go_float::shortest(single),
    }
}
