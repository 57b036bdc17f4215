//! The arguments that give a chart its values, and their order of precedence.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use helm_chart::{SetKind, Values};
use protocol::{At, Model, Report};

type Settings = BTreeMap<String, Option<String>>;

#[derive(Model)]
pub(crate) struct ValueArguments {
    /// YAML texts, merged in order as `helm -f` merges files. The other ways of giving values follow
    /// in this order, each winning over those before: `values_object`, `set`, `set_string`,
    /// `set_file`, `set_sensitive`.
    #[attribute(optional)]
    values: Vec<Option<Arc<str>>>,
    /// Values as an HCL object.
    values_object: Option<serde_json::Value>,
    /// One value for each key, in the syntax of `helm --set`: `a.b[0]` keys, `{a,b}` lists, backslash
    /// escapes, and typed integers, booleans and `null`. A bare comma is text.
    #[attribute(optional)]
    set: Settings,
    /// Like `set`, but every value is a string.
    #[attribute(optional)]
    set_string: Settings,
    /// For each key, the path of a file whose text is the value. Editing the file plans an upgrade.
    #[attribute(optional)]
    set_file: BTreeMap<String, Option<PathBuf>>,
    /// For each key, a string that is taken verbatim and never printed.
    #[attribute(optional, sensitive)]
    pub(crate) set_sensitive: Settings,
}

impl ValueArguments {
    pub(crate) fn merged(&self) -> Result<Values> {
        let mut merged = Values::default();
        for (index, text) in self.values.iter().enumerate() {
            let values = Values::from_yaml(text.as_deref().unwrap_or_default())
                .with_context(|| format!("Cannot read values[{index}]"))
                .at(Self::VALUES.index(index))?;
            merged.merge(values);
        }
        if let Some(object) = &self.values_object {
            let values = Values::from_json(object.clone())
                .context("Cannot read values_object")
                .at(Self::VALUES_OBJECT)?;
            merged.merge(values);
        }
        let mut set = |key: &str, value: &str, kind| {
            merged
                .set(key, value, kind)
                .with_context(|| format!("Cannot set the value {key}"))
        };
        for (key, value) in given(&self.set) {
            set(key, value, SetKind::Typed).at(Self::SET.key(key))?;
        }
        for (key, value) in given(&self.set_string) {
            set(key, value, SetKind::String).at(Self::SET_STRING.key(key))?;
        }
        for (key, path) in given(&self.set_file) {
            fs::read_to_string(path)
                .with_context(|| format!("Cannot read {} as text", path.display()))
                .and_then(|text| set(key, &text, SetKind::Verbatim))
                .at(Self::SET_FILE.key(key))?;
        }
        for (key, value) in given(&self.set_sensitive) {
            set(key, value, SetKind::Verbatim).at(Self::SET_SENSITIVE.key(key))?;
        }
        Ok(merged)
    }
}

/// Returns `None` if there are no files. One that cannot be read is reported when the values are merged.
pub(crate) fn digest_of_files(arguments: &ValueArguments) -> Option<String> {
    let texts = given(&arguments.set_file).map(|(_, path)| fs::read_to_string(path).ok());
    let texts: Vec<_> = texts.collect();
    (!texts.is_empty()).then(|| kube_ops::digest(&texts.into()))
}

/// Reads YAML that is secret as a whole, so that no part of it is printed afterwards.
pub(crate) fn secret_values(yaml: &str, report: &Report) -> Result<Values> {
    let values = Values::from_yaml(yaml)?;
    report.secrets_in(&values.to_json());
    Ok(values)
}

fn given<T>(entries: &BTreeMap<String, Option<T>>) -> impl Iterator<Item = (&str, &T)> {
    entries
        .iter()
        .filter_map(|(key, value)| Some((key.as_str(), value.as_ref()?)))
}

#[cfg(test)]
mod tests {
    use protocol::Object;
    use serde_json::{Value, json};

    use super::*;

    fn merged(arguments: Value) -> Result<Value> {
        Ok(ValueArguments::from_json(arguments)?.merged()?.to_json())
    }

    #[test]
    fn each_way_of_giving_values_wins_over_those_before() {
        let folder = testbed::scratch();
        let file = folder.path().join("motd");
        fs::write(&file, "file, {as is}\\\n").unwrap();
        let values = merged(json!({
            "values": ["{a: 1, b: 1, c: 1, d: 1, e: 1, f: 1, g: 1}", null, "b: second"],
            "values_object": {"c": "object", "d": "object"},
            "set": {"d": "7", "e": "set", "a": null},
            "set_string": {"e": "7", "f": "string"},
            "set_file": {"f": file, "g": file},
            "set_sensitive": {"g": "{7}\\,"},
        }));
        assert_eq!(
            values.unwrap(),
            json!({
                "a": 1, "b": "second", "c": "object", "d": 7, "e": "7",
                "f": "file, {as is}\\\n", "g": "{7}\\,",
            })
        );
    }

    #[test]
    fn broken_yaml_is_located_but_not_quoted() {
        let error = merged(json!({"values": ["a: 1", "a: 1\npassword: \"hunter2\n"]})).unwrap_err();
        let message = format!("{error:#}");
        assert!(message.contains("values[1]"), "{message}");
        assert!(message.contains("line "), "{message}");
        assert!(!message.contains("hunter2"), "{message}");
    }
}
