use std::collections::BTreeMap;
use std::fmt;

use serde::de::IntoDeserializer;
use serde::de::value::{self, StrDeserializer};
use serde::{Deserialize, Serialize};

use super::{Document, split};
use crate::Error;
use crate::fields::Fields;

/// An object that is applied at a point in a release's life and is not part of its manifest.
#[derive(Clone, Debug, PartialEq)]
pub struct Hook {
    pub name: String,
    pub kind: String,
    pub document: Document,
    pub events: Vec<HookEvent>,
    pub weight: i64,
    /// As annotated, in lower case. Helm's default is not filled in.
    pub delete_policies: Vec<String>,
    pub output_log_policies: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HookEvent {
    PreInstall,
    PostInstall,
    PreUpgrade,
    PostUpgrade,
    PreRollback,
    PostRollback,
    PreDelete,
    PostDelete,
    #[serde(alias = "test-success")]
    Test,
}

impl HookEvent {
    fn parse(name: &str) -> Option<Self> {
        let name: StrDeserializer<value::Error> = name.into_deserializer();
        Self::deserialize(name).ok()
    }
}

impl fmt::Display for HookEvent {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// What its annotations make of a document.
pub(super) enum Role {
    Object(Document),
    Hook(Hook),
    /// Helm drops a document that names an event which it does not know.
    UnknownHook,
}

impl Role {
    pub(super) fn of(mut document: Document) -> Result<Self, Error> {
        let (name, annotations) =
            head(&document).map_err(|problem| Error::file(&document.path, problem))?;
        let words = |key: &str| -> Vec<String> {
            let words = annotations
                .get(key)
                .into_iter()
                .flat_map(|list| list.split(','));
            words.map(|word| word.trim().to_lowercase()).collect()
        };
        let Some(events) = words("helm.sh/hook")
            .iter()
            .map(|word| HookEvent::parse(word))
            .collect::<Option<Vec<_>>>()
        else {
            return Ok(Self::UnknownHook);
        };
        if events.is_empty() {
            return Ok(Self::Object(document));
        }
        // A hook is stored without the newline that a manifest adds.
        document.object = go_yaml::parse(split::with_final_newline(&document.text).as_bytes())
            .map_err(|error| Error::file(&document.path, Error::Yaml(error)))?;
        Ok(Self::Hook(Hook {
            name,
            kind: document.kind(),
            document,
            events,
            weight: annotations
                .get("helm.sh/hook-weight")
                .and_then(|weight| weight.parse().ok())
                .unwrap_or(0),
            delete_policies: words("helm.sh/hook-delete-policy"),
            output_log_policies: words("helm.sh/hook-output-log-policy"),
        }))
    }
}

/// The name and annotations, after the checks that Helm makes of every document.
fn head(document: &Document) -> Result<(String, BTreeMap<String, String>), String> {
    let fields = Fields::of(&document.object, "each document in its output")?;
    fields.text("apiVersion")?;
    fields.text("kind")?;
    let metadata = fields.nested("metadata")?;
    Ok((metadata.text("name")?, metadata.text_map("annotations")?))
}
