//! One revision of a release, in the JSON that Helm 3 and Helm 4 read and write.

use std::sync::Arc;

use helm_chart::Values;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{LastRun, StoredHook};
use crate::status::Status;

const RECIPE: &str = "windlass.dev/recipe";
const WRITE_ONLY: &str = "windlass.dev/write-only";

/// The large parts are shared, so a clone is cheap.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Record {
    pub name: String,
    pub namespace: String,
    pub version: u32,
    pub info: Info,
    pub chart: Arc<Value>,
    #[serde(skip_serializing_if = "Values::is_empty")]
    pub config: Values,
    pub manifest: Arc<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hooks: Vec<StoredHook>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub apply_method: String,
}

/// The times are kept as text, since Helm 3 writes an unset one as `""`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Info {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub first_deployed: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub last_deployed: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub deleted: String,
    pub description: String,
    pub status: Status,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub notes: String,
    /// Fields that later versions of Helm add are written back unchanged.
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

/// This says that Windlass rendered a revision, and from which inputs.
///
/// It is stored in the annotations of the record's chart, because only there does the Helm CLI treat it correctly: it
/// survives a rewrite of the record and is copied by a rollback, but an upgrade does not inherit it.
#[derive(Clone, PartialEq)]
pub(crate) struct RecipeMark {
    pub recipe: String,
    pub write_only: bool,
}

impl RecipeMark {
    pub(crate) fn add_to(&self, chart: &mut Value) {
        let annotations = &mut chart["metadata"]["annotations"];
        annotations[RECIPE] = self.recipe.as_str().into();
        if self.write_only {
            annotations[WRITE_ONLY] = "true".into();
        }
    }

    pub(crate) fn remove_from(chart: &mut Value) {
        if let Some(Value::Object(metadata)) = chart.get_mut("metadata")
            && let Some(Value::Object(annotations)) = metadata.get_mut("annotations")
        {
            annotations.remove(RECIPE);
            annotations.remove(WRITE_ONLY);
            if annotations.is_empty() {
                metadata.remove("annotations");
            }
        }
    }
}

impl Record {
    pub(crate) fn recipe_mark(&self) -> Option<RecipeMark> {
        let annotations = &self.chart["metadata"]["annotations"];
        Some(RecipeMark {
            recipe: annotations[RECIPE].as_str()?.to_owned(),
            write_only: annotations.get(WRITE_ONLY).is_some(),
        })
    }

    pub(crate) fn has_write_only(&self) -> bool {
        self.recipe_mark().is_some_and(|mark| mark.write_only)
    }

    /// Returns a field of `Chart.yaml`, or an empty string if it is not set.
    pub(crate) fn chart_field(&self, key: &str) -> &str {
        self.chart["metadata"][key].as_str().unwrap_or_default()
    }

    pub(crate) fn chart_title(&self) -> String {
        [self.chart_field("name"), self.chart_field("version")].join(" ")
    }

    pub(crate) fn set_status(&mut self, status: Status, description: &str) {
        self.info.status = status;
        description.clone_into(&mut self.info.description);
    }

    /// Returns the same content under another revision number, with no hook run yet.
    pub(crate) fn renumbered(mut self, revision: u32) -> Self {
        self.version = revision;
        for hook in &mut self.hooks {
            hook.last_run = LastRun::default();
        }
        self
    }
}
