//! Values written as YAML.

use serde_json::Value;

use super::{Values, to_float};
use crate::Error;
use crate::limits::Budget;
use crate::manifest::split;

impl Values {
    /// Reads a values file. Its documents are merged in order.
    pub fn from_yaml(text: impl AsRef<[u8]>) -> Result<Self, Error> {
        let documents = match str::from_utf8(text.as_ref()) {
            Ok(text) => go_yaml::parse_all(split::with_final_newline(text).as_bytes()),
            Err(_) => go_yaml::parse_all(text),
        };
        let mut values = Self::default();
        for document in documents.map_err(Error::Yaml)? {
            let located = |problem| Error::Values(format!("line {}: {problem}", document.line));
            if has_no_break_indentation(&document.value) {
                let problem = "the document that starts here indents a key with no-break spaces (U+00A0); use plain ones";
                return Err(located(Error::Values(problem.to_owned())));
            }
            values.merge(Self::from_object(document.value, to_float).map_err(located)?);
        }
        Ok(values)
    }

    /// Reads a chart's `values.yaml`. Helm passes over text that follows the end of a document, such as keys indented
    /// less than the first. A user's own file is refused for that, but a published chart has to load.
    pub(crate) fn from_defaults(data: &[u8], budget: &mut Budget) -> Result<Self, Error> {
        const NAME: &str = "values.yaml";
        let invalid = |problem: Error| Error::file(NAME, problem);
        let Ok(text) = str::from_utf8(data) else {
            let values = Self::from_yaml(data).map_err(invalid)?;
            return budget.spend_on(values.as_value(), NAME).map(|()| values);
        };
        let mut values = Self::default();
        for part in split::stream(text) {
            let document = part.parse().map_err(|error| invalid(Error::Yaml(error)))?;
            budget.spend_on(&document, NAME)?;
            values.merge(Self::from_object(document, to_float).map_err(invalid)?);
        }
        Ok(values)
    }
}

/// Text copied from a web page may be indented with these, which YAML takes for a part of the key.
fn has_no_break_indentation(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_no_break_indentation),
        Value::Object(map) => map
            .iter()
            .any(|(key, value)| key.starts_with('\u{A0}') || has_no_break_indentation(value)),
        _ => false,
    }
}
