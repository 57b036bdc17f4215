use std::any::Any;
use std::fmt;

use crate::{Type, Value, types};

/// A Go struct, a pointer to one, or a named number. Its methods are those of its type.
pub trait Object: Any {
    fn go_type(&self) -> &'static Type;

    /// In Go's order. A name in lower case is unexported: it prints, but templates cannot read it.
    fn fields(&self) -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    fn field(&self, name: &str) -> Option<Value> {
        find(&self.fields(), name)
    }

    /// What stands for it in JSON.
    fn to_json(&self) -> Value {
        self.underlying()
            .unwrap_or_else(|| Record::for_json(self.fields()))
    }

    /// The number behind a type such as `time.Month`.
    fn underlying(&self) -> Option<Value> {
        None
    }
}

impl fmt::Debug for dyn Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.go_type().name)
    }
}

fn find(fields: &[(&'static str, Value)], name: &str) -> Option<Value> {
    fields
        .iter()
        .find(|(field, _)| *field == name)
        .map(|(_, value)| value.clone())
}

/// A struct that is nothing but its fields.
pub struct Record {
    go_type: &'static Type,
    fields: Vec<(&'static str, Value)>,
    json: Option<Vec<(&'static str, Value)>>,
}

impl Record {
    pub fn new(go_type: &'static Type, fields: Vec<(&'static str, Value)>) -> Self {
        Self {
            go_type,
            fields,
            json: None,
        }
    }

    /// Gives it other members in JSON, as Go's field tags do. They keep their order.
    #[must_use]
    pub fn json(self, members: Vec<(&'static str, Value)>) -> Self {
        Self {
            json: Some(members),
            ..self
        }
    }

    fn for_json(fields: Vec<(&'static str, Value)>) -> Value {
        Value::object(Self::new(&types::MAP, fields))
    }

    /// The members of its JSON object.
    pub(crate) fn members(&self) -> impl Iterator<Item = &(&'static str, Value)> {
        let exported = |(name, _): &&(&str, Value)| {
            self.json.is_some() || name.starts_with(char::is_uppercase)
        };
        self.json
            .as_ref()
            .unwrap_or(&self.fields)
            .iter()
            .filter(exported)
    }
}

impl Object for Record {
    fn go_type(&self) -> &'static Type {
        self.go_type
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        self.fields.clone()
    }

    fn field(&self, name: &str) -> Option<Value> {
        find(&self.fields, name)
    }
}
