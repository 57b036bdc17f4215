//! Go's `encoding/json`, and conversion to and from `serde_json`.

mod convert;
mod decode;
mod encode;
mod lazy;

pub use convert::Integers;
pub use decode::decode;
pub use encode::{Style, encode};

use data_encoding::BASE64;

use crate::{Error, List, Map, Record, Result, Value, limits};

/// One level of a value, as JSON sees it.
enum Shape<'a> {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    String(&'a [u8]),
    Array(&'a List),
    Map(&'a Map),
    Record(&'a Record),
}

impl Shape<'_> {
    fn visit<T>(value: &Value, visit: &mut dyn FnMut(Shape<'_>) -> Result<T>) -> Result<T> {
        limits::afford(2)?;
        match value {
            Value::Nil => visit(Shape::Null),
            Value::Bool(truth) => visit(Shape::Bool(*truth)),
            Value::Float(number) if number.is_finite() => visit(Shape::Float(*number)),
            Value::Float(_) => Err(Error::new(
                "json: unsupported value: a number that is not finite",
            )),
            Value::Complex(..) => Err(Error::new("json: unsupported type: complex128")),
            Value::String(text) => visit(Shape::String(text)),
            Value::Bytes(bytes) => visit(Shape::String(BASE64.encode(bytes).as_bytes())),
            Value::List(list) if list.is_nil() => visit(Shape::Null),
            Value::Map(map) if map.is_nil() => visit(Shape::Null),
            Value::List(list) => limits::descend(|| visit(Shape::Array(list))),
            Value::Map(map) => limits::descend(|| visit(Shape::Map(map))),
            Value::Object(object) => limits::descend(|| match value.downcast() {
                Some(record) => visit(Shape::Record(record)),
                None => Self::visit(&object.to_json(), visit),
            }),
            _ => visit(Shape::Integer(value.as_integer().unwrap_or_default())),
        }
    }
}
