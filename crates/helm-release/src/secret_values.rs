//! Judges which of a revision's values may be secret. A record does not say, so doubt counts as secret.

use base64::prelude::{BASE64_STANDARD, Engine};
use helm_chart::{KeyPath, Values};
use kube_ops::Object;
use serde_json::Value;

use crate::outputs::SHORTEST_SECRET;
use crate::storage::{Revision, secrets_in};

/// The name of a value that holds a secret ends in one of these, in any case and perhaps in the plural.
const SECRET_NAMES: [&str; 12] = [
    "auth",
    "credential",
    "dsn",
    "key",
    "pass",
    "passphrase",
    "passwd",
    "password",
    "pwd",
    "salt",
    "secret",
    "token",
];
/// A map whose name ends in one of these holds nothing but secrets.
const SECRET_MAPS: [&str; 4] = ["credentials", "passwords", "secrets", "tokens"];

pub struct ScreenedValues {
    pub shown: Values,
    /// The keys of all the other values. A list is withheld as a whole.
    pub withheld: Vec<KeyPath>,
}

pub(crate) fn screen(revision: &Revision, has_write_only: bool) -> ScreenedValues {
    let values = &revision.record.config;
    let screen = Screen {
        has_write_only,
        ..Screen::of(revision)
    };
    let (mut shown, mut withheld) = (Values::default(), Vec::new());
    for (path, value) in values.leaves() {
        if screen.withholds(&path, value) {
            withheld.push(path);
        } else {
            shown.insert(&path, value.clone());
        }
    }
    ScreenedValues { shown, withheld }
}

/// The data of the revision's Secrets, and the texts among its withheld values.
pub(crate) fn texts(revision: &Revision) -> Vec<String> {
    let screen = Screen::of(revision);
    let leaves = revision.record.config.leaves().into_iter();
    let withheld = leaves.filter(|(path, value)| screen.withholds(path, value));
    let mut texts: Vec<_> = withheld.flat_map(|(_, value)| texts_in(value)).collect();
    texts.extend(screen.secret_data);
    texts
}

fn texts_in(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => fields.values().flat_map(texts_in).collect(),
        scalar => Vec::from_iter(scalar.as_str().map(str::to_owned)),
    }
}

struct Screen {
    /// The record does not say which of its values are the write-only ones.
    has_write_only: bool,
    secret_data: Vec<String>,
    /// The YAML of all objects other than Secrets.
    public_text: String,
}

impl Screen {
    fn of(
        Revision {
            record, manifest, ..
        }: &Revision,
    ) -> Self {
        let secrets = secrets_in(manifest, &record.hooks);
        let documents = manifest.documents.iter();
        let public = documents.filter(|document| !document.objects.iter().any(Object::is_secret));
        Self {
            has_write_only: record.has_write_only(),
            secret_data: secrets.iter().flat_map(Object::secret_values).collect(),
            public_text: public.map(|document| document.text.as_str()).collect(),
        }
    }

    fn withholds(&self, path: &KeyPath, value: &Value) -> bool {
        let path = path.to_string().to_lowercase();
        // A `value` is named by the map that holds it.
        let mut names = path.trim_end_matches(".value").rsplit('.');
        let is_named = names.next().is_some_and(is_secret_name)
            || names.any(|name| SECRET_MAPS.iter().any(|ending| name.ends_with(ending)));
        self.has_write_only || self.is_secret(value, is_named)
    }

    fn is_secret(&self, value: &Value, is_named: bool) -> bool {
        match value {
            Value::Null | Value::Bool(_) => false,
            Value::Number(number) => {
                let digits = number.as_f64().unwrap_or_default().to_string();
                is_named || self.is_in_secret(&digits)
            }
            Value::String(text) if text.trim().is_empty() => false,
            Value::String(text) => {
                is_named || has_login(text) || self.is_in_secret(text) || self.may_be_hashed(text)
            }
            Value::Array(items) => items.iter().any(|item| self.is_secret(item, is_named)),
            Value::Object(fields) => {
                // An entry such as `{name: DB_PASSWORD, value: ...}` is named by a field.
                let label = fields.get("name").and_then(Value::as_str);
                let is_named = is_named || label.is_some_and(is_secret_name);
                let mut fields = fields.iter();
                fields.any(|(name, field)| self.is_secret(field, is_named || is_secret_name(name)))
            }
        }
    }

    /// A chart may also take a value in base64, and put it into a Secret as it is.
    fn is_in_secret(&self, text: &str) -> bool {
        let text = text.trim();
        let decoded = BASE64_STANDARD.decode(text).ok();
        self.secret_data.iter().any(|data| {
            data.trim() == text
                || text.len() >= SHORTEST_SECRET && data.contains(text)
                || data.trim().len() >= SHORTEST_SECRET && text.contains(data.trim())
                || decoded.as_deref() == Some(data.as_bytes())
        })
    }

    /// A text that no other object shows may have reached a Secret in another form, as through `htpasswd`.
    fn may_be_hashed(&self, text: &str) -> bool {
        let mut lines = text.lines().map(str::trim);
        !self.secret_data.is_empty() && !lines.all(|line| self.public_text.contains(line))
    }
}

/// Whether the text has a URL with a user in it, and so perhaps a password or a token.
fn has_login(text: &str) -> bool {
    let mut addresses = text.split("://").skip(1);
    addresses.any(|rest| {
        rest.split(['/', ' ', '\n'])
            .next()
            .is_some_and(|host| host.contains('@'))
    })
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    let singular = name.strip_suffix('s').unwrap_or(&name);
    let mut endings = SECRET_NAMES.iter();
    endings.any(|ending| name.ends_with(ending) || singular.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn withheld(secret_data: &[&str], values: Value) -> Vec<String> {
        let screen = Screen {
            has_write_only: false,
            secret_data: secret_data.iter().map(ToString::to_string).collect(),
            public_text: "host: shop.test\nuser: alice\nlevel: debug\nblob: aHVudGVyMg=="
                .to_owned(),
        };
        let values = Values::from_json(values).unwrap();
        let leaves = values.leaves().into_iter();
        let withheld = leaves.filter(|(path, value)| screen.withholds(path, value));
        withheld.map(|(path, _)| path.to_string()).collect()
    }

    #[test]
    fn a_name_gives_a_secret_away() {
        let values = json!({
            "apiKey": "x", "db": {"PASSWORD": 1234, "host": "db", "usePassword": true, "token": ""},
            "env": [{"name": "DB_PASS", "value": "x"}], "extraSecrets": {"first": "x"},
            "hosts": [{"name": "shop", "port": 80}], "users": [{"name": "bob", "password": "x"}],
            "vars": {"DB_PASSWORD": {"value": "x"}, "DOCS": "https://shop.test/@me", "URL": "postgres://app:x@db"},
        });
        assert_eq!(
            withheld(&[], values),
            [
                "apiKey",
                "db.PASSWORD",
                "env",
                "extraSecrets.first",
                "users",
                "vars.DB_PASSWORD.value",
                "vars.URL"
            ]
        );
    }

    #[test]
    fn whatever_may_have_reached_a_secret_is_withheld() {
        let values = json!({
            "blob": "aHVudGVyMg==", "hashed": "swordfish", "host": "shop.test", "level": ["debug"],
            "pin": 20_240_101, "replicas": 2, "user": "alice",
        });
        assert_eq!(
            withheld(&["hunter2", "db://alice:20240101@db"], values),
            ["blob", "hashed", "pin", "user"]
        );
    }
}
