//! Go's `fmt`.

mod float;
mod printf;
mod scalar;
mod value;

pub(crate) use printf::sprintf;

use crate::buffer::Buffer;
use crate::function::Body;
use crate::{Result, Str, Value};

/// What stands between a `%` and its verb.
#[derive(Clone, Copy, Default, PartialEq)]
#[expect(
    clippy::struct_excessive_bools,
    reason = "these are printf's independent flags"
)]
struct Spec {
    plus: bool,
    minus: bool,
    sharp: bool,
    space: bool,
    zero: bool,
    /// `%+v`.
    field_names: bool,
    /// `%#v`.
    go_syntax: bool,
    width: usize,
    precision: Option<usize>,
}

struct Printer<'a> {
    out: &'a mut Buffer,
    spec: Spec,
    /// Inside a complaint about a verb, where `String` methods are not called.
    complaining: bool,
}

impl<'a> Printer<'a> {
    fn new(out: &'a mut Buffer, spec: Spec) -> Self {
        Self {
            out,
            spec,
            complaining: false,
        }
    }
}

/// Writes `value` as `%v` does.
pub(crate) fn write(out: &mut Buffer, value: &Value) -> Result<()> {
    if let Value::String(text) = value {
        out.push(text);
        return Ok(());
    }
    Printer::new(out, Spec::default()).argument(value, 'v')
}

/// Writes `value` as `{{ value }}` does, which looks through a pointer and has its own word for nil.
pub(crate) fn write_action(out: &mut Buffer, value: &Value) -> Result<()> {
    match value {
        Value::Nil => out.push("<no value>"),
        Value::Object(object) => match call_string_method(value)? {
            Some(text) => out.push(text.as_bytes()),
            None => Printer::new(out, Spec::default()).structure(object.as_ref(), 'v')?,
        },
        _ => write(out, value)?,
    }
    Ok(())
}

fn call_string_method(value: &Value) -> Result<Option<Value>> {
    match value.method(b"String").map(|method| method.body) {
        Some(Body::Native(body)) => body(std::slice::from_ref(value)).map(Some),
        _ => Ok(None),
    }
}

/// `fmt.Sprint`, which puts a space between two operands unless one is a string.
pub(crate) fn sprint(values: &[Value]) -> Result<Value> {
    let mut out = Buffer::default();
    let mut after_string = true;
    for value in values {
        let is_string = matches!(value, Value::String(_));
        if !is_string && !after_string {
            out.push(" ");
        }
        write(&mut out, value)?;
        after_string = is_string;
    }
    out.finish()
}

/// Sprig's `toString`: `%v`, except that bytes are text.
pub(crate) fn to_string(value: &Value) -> Result<Str> {
    if let Value::String(text) | Value::Bytes(text) = value {
        return Ok(text.clone());
    }
    let mut out = Buffer::default();
    write(&mut out, value)?;
    Ok(out.into_bytes()?.into())
}

/// Writes values with a space between each two.
pub(crate) fn write_spaced<'v>(
    out: &mut Buffer,
    values: impl IntoIterator<Item = &'v Value>,
    write: fn(&mut Buffer, &Value) -> Result<()>,
) -> Result<()> {
    for (index, value) in values.into_iter().enumerate() {
        out.push(if index == 0 { "" } else { " " });
        write(out, value)?;
        out.check()?;
    }
    Ok(())
}
