//! Reads YAML into typed fields as leniently as Go does: names in any case, and any scalar as text.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::Table;

#[derive(Clone, Copy)]
pub(crate) struct Fields<'a>(Option<&'a Table>);

impl<'a> Fields<'a> {
    /// `subject` names the value in an error.
    pub(crate) fn of(value: &'a Value, subject: &str) -> Result<Self, String> {
        match value {
            Value::Null | Value::Object(_) => Ok(Self(value.as_object())),
            _ => Err(format!("{subject} must be a map")),
        }
    }

    pub(crate) fn get(self, name: &str) -> &'a Value {
        let mut entries = self.0.into_iter().flatten();
        entries
            .rfind(|(key, _)| key.eq_ignore_ascii_case(name))
            .map_or(&Value::Null, |(_, value)| value)
    }

    pub(crate) fn nested(self, name: &str) -> Result<Self, String> {
        Self::of(self.get(name), name)
    }

    pub(crate) fn text(self, name: &str) -> Result<String, String> {
        text(self.get(name), name)
    }

    pub(crate) fn flag(self, name: &str) -> Result<bool, String> {
        match self.get(name) {
            Value::Null => Ok(false),
            value => value
                .as_bool()
                .ok_or_else(|| format!("{name} must be true or false")),
        }
    }

    pub(crate) fn list<T>(
        self,
        name: &str,
        item: impl Fn(&Value) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        match self.get(name) {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => items.iter().map(item).collect(),
            _ => Err(format!("{name} must be a list")),
        }
    }

    pub(crate) fn text_map(self, name: &str) -> Result<BTreeMap<String, String>, String> {
        let entries = self.nested(name)?.0.into_iter().flatten();
        entries
            .map(|(key, value)| Ok((key.clone(), text(value, &format!("{name}.{key}"))?)))
            .collect()
    }
}

pub(crate) fn text(value: &Value, subject: &str) -> Result<String, String> {
    match value {
        Value::Null => Ok(String::new()),
        _ => go_yaml::scalar_text(value)
            .ok_or_else(|| format!("{subject} must be text, not a list or a map")),
    }
}
