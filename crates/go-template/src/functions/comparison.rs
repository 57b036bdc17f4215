//! `eq`, `lt` and the rest. Integers of any type compare with each other, but never with floats.

use std::rc::Rc;

use crate::Param::Any;
use crate::{Error, Function, Result, Value};

pub(super) static FUNCTIONS: &[Function] = &[
    Function::new("eq", &[Any, Any], equals_any).variadic(),
    Function::new("ne", &[Any, Any], |a| Ok((!equal(&a[0], &a[1])?).into())),
    Function::new("lt", &[Any, Any], |a| Ok(less(&a[0], &a[1])?.into())),
    Function::new("le", &[Any, Any], |a| Ok(at_most(&a[0], &a[1])?.into())),
    Function::new("gt", &[Any, Any], |a| Ok((!at_most(&a[0], &a[1])?).into())),
    Function::new("ge", &[Any, Any], |a| Ok((!less(&a[0], &a[1])?).into())),
];

#[derive(PartialEq)]
enum Class {
    Bool,
    Integer,
    Float,
    Complex,
    String,
}

fn class(value: &Value) -> Option<Class> {
    match value {
        Value::Bool(_) => Some(Class::Bool),
        Value::Float(_) => Some(Class::Float),
        Value::Complex(..) => Some(Class::Complex),
        Value::String(_) => Some(Class::String),
        _ => value.as_integer().map(|_| Class::Integer),
    }
}

fn incompatible(a: &Value, b: &Value) -> Error {
    Error::new(format!(
        "incompatible types for comparison: {} and {}",
        a.type_name(),
        b.type_name()
    ))
}

fn equals_any(args: &[Value]) -> Result<Value> {
    if args.len() == 1 {
        return Err(Error::new("missing argument for comparison"));
    }
    for other in &args[1..] {
        if equal(&args[0], other)? {
            return Ok(true.into());
        }
    }
    Ok(false.into())
}

fn equal(a: &Value, b: &Value) -> Result<bool> {
    let is_nil = |value: &Value| match value {
        Value::Map(map) => map.is_nil(),
        Value::List(list) => list.is_nil(),
        _ => value.is_nil(),
    };
    if a.is_nil() || b.is_nil() {
        return Ok(is_nil(a) && is_nil(b));
    }
    match (class(a), class(b), a, b) {
        (left, right, ..) if left != right => Err(incompatible(a, b)),
        (Some(_), ..) => Ok(a.scalar_equals(b)),
        _ if a.kind() != b.kind() => Err(Error::new(format!(
            "non-comparable types {} and {}",
            a.type_name(),
            b.type_name()
        ))),
        _ if is_nil(a) || is_nil(b) => Ok(is_nil(a) && is_nil(b)),
        (.., Value::Object(a), Value::Object(b)) if a.go_type().is_pointer() => {
            Ok(Rc::ptr_eq(a, b))
        }
        (.., Value::Object(_)) => a.deep_equals(b),
        _ => Err(Error::new(format!("non-comparable type {}", b.type_name()))),
    }
}

fn less(a: &Value, b: &Value) -> Result<bool> {
    match (class(a), class(b), a, b) {
        (Some(left), Some(right), ..) if left != right => Err(incompatible(a, b)),
        (Some(Class::Integer), Some(_), ..) => Ok(a.as_integer() < b.as_integer()),
        (.., Value::Float(a), Value::Float(b)) => Ok(a < b),
        (.., Value::String(a), Value::String(b)) => Ok(a < b),
        _ => Err(Error::new("invalid type for comparison")),
    }
}

fn at_most(a: &Value, b: &Value) -> Result<bool> {
    Ok(less(a, b)? || equal(a, b)?)
}
