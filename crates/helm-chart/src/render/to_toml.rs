//! Writes TOML as Go's `BurntSushi/toml` does.

use go_template::{Error, Value, limits};
use serde_json::Value as Json;

use crate::Table;

pub(super) fn encode(value: &Value) -> Result<Value, Error> {
    let mut writer = Writer::default();
    match value.to_json()? {
        Json::Null if matches!(value, Value::Nil) => {
            return Err(Error::new("cannot write nil as TOML"));
        }
        Json::Null => {}
        Json::Object(table) => writer.table_body(&mut Vec::new(), &table)?,
        other if is_table_like(&other)? => {
            return Err(Error::new(
                "toml: top-level values must be Go maps or structs",
            ));
        }
        other => writer.element(&other)?,
    }
    Ok(writer.output.into())
}

#[derive(Default)]
struct Writer {
    output: String,
}

impl Writer {
    /// `path` holds the quoted keys that lead to the table.
    fn table_body(&mut self, path: &mut Vec<String>, table: &Table) -> Result<(), Error> {
        for (key, value) in plain_entries_first(table)? {
            if self.output.len() > limits::STRING_BYTES {
                return Err(Error::limit("the TOML is too large"));
            }
            let indent = "  ".repeat(path.len());
            path.push(quoted_key(key));
            match value {
                Json::Null => {}
                Json::Object(table) => {
                    if path.len() == 1 {
                        self.blank_line();
                    }
                    self.output.extend([&indent, "[", &path.join("."), "]\n"]);
                    self.table_body(path, table)?;
                }
                Json::Array(items) if is_table_like(value)? => {
                    for table in items.iter().filter_map(Json::as_object) {
                        self.blank_line();
                        self.output.extend([&indent, "[[", &path.join("."), "]]\n"]);
                        self.table_body(path, table)?;
                    }
                }
                _ => {
                    self.output.extend([&indent, &quoted_key(key), " = "]);
                    self.element(value)?;
                    self.output.push('\n');
                }
            }
            path.pop();
        }
        Ok(())
    }

    fn blank_line(&mut self) {
        if !self.output.is_empty() {
            self.output.push('\n');
        }
    }

    fn element(&mut self, value: &Json) -> Result<(), Error> {
        match value {
            Json::Null => return Err(nil_element()),
            Json::String(text) => self.output.push_str(&quoted(text)),
            Json::Number(number) if number.is_f64() => {
                let text = go_yaml::format_float(number.as_f64().unwrap_or_default());
                self.output.extend([
                    text.as_str(),
                    if text.contains(['.', 'e']) { "" } else { ".0" },
                ]);
            }
            Json::Number(_) | Json::Bool(_) => self.output.push_str(&value.to_string()),
            Json::Array(items) => {
                self.output.push('[');
                for (index, item) in items.iter().enumerate() {
                    self.output.push_str(if index > 0 { ", " } else { "" });
                    self.element(item)?;
                }
                self.output.push(']');
            }
            Json::Object(table) => {
                self.output.push('{');
                let entries = plain_entries_first(table)?.into_iter().enumerate();
                for (index, (key, value)) in entries.filter(|(_, (_, value))| !value.is_null()) {
                    self.output.extend([&quoted_key(key), " = "]);
                    self.element(value)?;
                    self.output
                        .push_str(if index + 1 < table.len() { ", " } else { "" });
                }
                self.output.push('}');
            }
        }
        Ok(())
    }
}

fn plain_entries_first(table: &Table) -> Result<Vec<(&String, &Json)>, Error> {
    let (mut plain, mut tables) = (Vec::new(), Vec::new());
    for entry in table {
        if is_table_like(entry.1)? {
            &mut tables
        } else {
            &mut plain
        }
        .push(entry);
    }
    plain.append(&mut tables);
    Ok(plain)
}

fn is_table_like(value: &Json) -> Result<bool, Error> {
    match value {
        Json::Array(items) if items.iter().any(Json::is_null) => Err(nil_element()),
        Json::Array(items) => Ok(!items.is_empty() && items.iter().all(Json::is_object)),
        _ => Ok(value.is_object()),
    }
}

fn nil_element() -> Error {
    Error::new("toml: cannot encode array with nil element")
}

fn quoted_key(key: &str) -> String {
    let bare = !key.is_empty()
        && key
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    if bare { key.to_owned() } else { quoted(key) }
}

/// TOML's escapes are JSON's, and one more.
fn quoted(text: &str) -> String {
    Json::from(text).to_string().replace('\x7F', "\\u007f")
}
