//! Go's own logic, indexing and printing. Its `slice` is hidden by Sprig's.

use crate::Param::{Any, String};
use crate::buffer::Buffer;
use crate::function::Body;
use crate::{Error, Function, Result, Value, fmt};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::with_body("and", &[Any, Any], Body::StopAt(false)).variadic(),
    Function::with_body("or", &[Any, Any], Body::StopAt(true)).variadic(),
    Function::new("not", &[Any], |a| Ok((!a[0].is_true()).into())),
    Function::new("len", &[Any], |a| length(&a[0])),
    Function::new("index", &[Any, Any], index).variadic(),
    Function::new("call", &[Any, Any], call).variadic(),
    Function::new("print", &[Any], fmt::sprint).variadic(),
    Function::new("println", &[Any], println).variadic(),
    Function::new("printf", &[String, Any], |a| {
        fmt::sprintf(a[0].as_bytes(), &a[1..])
    })
    .variadic(),
];

fn length(value: &Value) -> Result<Value> {
    Ok(Value::count(match value {
        Value::String(bytes) | Value::Bytes(bytes) => bytes.len(),
        Value::List(list) => list.len(),
        Value::Map(map) => map.len(),
        Value::Nil => return Err(Error::new("len of nil pointer")),
        _ => {
            return Err(Error::new(format!(
                "len of type {}",
                value.type_name().trim_start_matches('*')
            )));
        }
    }))
}

fn index(args: &[Value]) -> Result<Value> {
    if args[0].is_nil() {
        return Err(Error::new("index of untyped nil"));
    }
    args[1..].iter().try_fold(args[0].clone(), |item, key| {
        element(&item, key).map_err(Error::new)
    })
}

fn element(item: &Value, key: &Value) -> Result<Value, std::string::String> {
    match (item, key) {
        (Value::Nil, _) => Err("index of nil pointer".into()),
        (Value::Map(map), Value::String(key)) => {
            Ok(map.get(key).unwrap_or_else(|| map.go_type().element.zero()))
        }
        (Value::Map(_), Value::Nil) => Err("value is nil; should be of type string".into()),
        (Value::Map(_), _) => Err(format!(
            "value has type {}; should be string",
            key.type_name()
        )),
        (Value::List(list), _) => Ok(list.get(position(key, list.len())?).unwrap_or_default()),
        (Value::String(bytes) | Value::Bytes(bytes), _) => {
            Ok(Value::Uint8(bytes[position(key, bytes.len())?]))
        }
        _ => Err(format!(
            "can't index item of type {}",
            item.type_name().trim_start_matches('*')
        )),
    }
}

fn position(key: &Value, length: usize) -> Result<usize, std::string::String> {
    match key.as_integer().map(usize::try_from) {
        Some(Ok(position)) if position < length => Ok(position),
        Some(Ok(position)) if position == length => Err("reflect: slice index out of range".into()),
        Some(_) => Err("index out of range".into()),
        None if key.is_nil() => Err("cannot index slice/array with nil".into()),
        None => Err(format!(
            "cannot index slice/array with type {}",
            key.type_name()
        )),
    }
}

/// No value here is a function.
fn call(args: &[Value]) -> Result<Value> {
    Err(Error::new(match &args[0] {
        Value::Nil => "call of nil".into(),
        callee => format!("non-function of type {}", callee.type_name()),
    }))
}

fn println(args: &[Value]) -> Result<Value> {
    let mut out = Buffer::default();
    fmt::write_spaced(&mut out, args, fmt::write)?;
    out.push("\n");
    out.finish()
}
