//! The right-hand side of `helm --set`, for one key at a time.

use serde_json::Value;

use super::Values;
use super::key_path::read_until;
use crate::Error;

/// How the text of a `set` entry becomes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetKind {
    /// Booleans, null and integers are recognised, `{a,b}` is a list, and a backslash escapes.
    Typed,
    /// The same, but each item stays a string.
    String,
    /// The text as it is.
    Verbatim,
}

impl Values {
    /// Sets one key. Unlike on Helm's command line, a comma outside a list is text.
    pub fn set(&mut self, key: &str, text: &str, kind: SetKind) -> Result<(), Error> {
        let value = parse(text, kind).ok_or_else(|| Error::Key {
            key: key.to_owned(),
            problem: "its value starts with '{' but is not a list like {a,b}; \
                      a backslash before the '{' makes it plain text",
        })?;
        self.insert(&key.parse()?, value);
        Ok(())
    }
}

fn parse(text: &str, kind: SetKind) -> Option<Value> {
    let scalar = match kind {
        SetKind::Typed => typed,
        SetKind::String => Value::String,
        SetKind::Verbatim => return Some(text.into()),
    };
    let Some(list) = text.strip_prefix('{') else {
        return Some(scalar(read_until(&mut text.chars(), &[]).0));
    };
    let mut chars = list.chars();
    let mut items = Vec::new();
    loop {
        let (item, stop) = read_until(&mut chars, &[',', '}']);
        items.push(scalar(item));
        if stop? == '}' {
            return chars.as_str().is_empty().then_some(Value::Array(items));
        }
    }
}

fn typed(text: String) -> Value {
    match text.to_ascii_lowercase().as_str() {
        "true" => Value::Bool(true),
        "false" => Value::Bool(false),
        "null" => Value::Null,
        "0" => Value::from(0),
        other if other.starts_with('0') => Value::String(text),
        other => other
            .parse::<i64>()
            .map_or(Value::String(text), Value::from),
    }
}
