//! One revision of a release, in the JSON that Helm 3 and Helm 4 read and write.

use std::sync::Arc;

use helm_chart::{Hook, HookEvent, Values};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Status;

const RECIPE: &str = "windlass.dev/recipe";
const WRITE_ONLY: &str = "windlass.dev/write-only";

/// The large parts are shared, so a copy with another status costs little.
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

/// Times stay text, since Helm 3 writes an unset one as `""`.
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
    /// What later versions of Helm add.
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StoredHook {
    pub name: String,
    pub kind: String,
    pub path: String,
    pub manifest: String,
    pub events: Vec<String>,
    pub last_run: LastRun,
    pub weight: i64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub delete_policies: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub output_log_policies: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct LastRun {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub started_at: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub completed_at: String,
    pub phase: String,
}

impl StoredHook {
    pub(crate) fn runs_on(&self, event: HookEvent) -> bool {
        self.events.contains(&event.to_string())
    }
}

impl From<&Hook> for StoredHook {
    fn from(hook: &Hook) -> Self {
        Self {
            name: hook.name.clone(),
            kind: hook.kind.clone(),
            path: hook.document.path.clone(),
            manifest: hook.document.text.clone(),
            events: hook.events.iter().map(ToString::to_string).collect(),
            last_run: LastRun::default(),
            weight: hook.weight,
            delete_policies: hook.delete_policies.clone(),
            output_log_policies: hook.output_log_policies.clone(),
        }
    }
}

/// Says that Windlass rendered a revision, and from what.
///
/// It stands among the annotations of the record's chart, the one place that behaves rightly under the Helm CLI: it
/// survives a rewrite, follows a rollback, and is not inherited by an upgrade.
#[derive(Clone, PartialEq)]
pub(crate) struct Mark {
    pub recipe: String,
    pub write_only: bool,
}

impl Mark {
    pub(crate) fn put_on(&self, chart: &mut Value) {
        let annotations = &mut chart["metadata"]["annotations"];
        annotations[RECIPE] = self.recipe.as_str().into();
        if self.write_only {
            annotations[WRITE_ONLY] = "true".into();
        }
    }

    pub(crate) fn take_off(chart: &mut Value) {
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
    pub(crate) fn mark(&self) -> Option<Mark> {
        let annotations = &self.chart["metadata"]["annotations"];
        Some(Mark {
            recipe: annotations[RECIPE].as_str()?.to_owned(),
            write_only: annotations.get(WRITE_ONLY).is_some(),
        })
    }

    /// A field of `Chart.yaml`, empty when unset.
    pub(crate) fn chart_field(&self, key: &str) -> &str {
        self.chart["metadata"][key].as_str().unwrap_or_default()
    }

    pub(crate) fn chart_title(&self) -> String {
        format!(
            "{} {}",
            self.chart_field("name"),
            self.chart_field("version")
        )
    }

    pub(crate) fn with_status(&self, status: Status, description: impl Into<String>) -> Self {
        let mut record = self.clone();
        record.info.status = status;
        record.info.description = description.into();
        record
    }

    /// The same content as another revision, with no hook run yet.
    pub(crate) fn renumbered(mut self, revision: u32) -> Self {
        self.version = revision;
        for hook in &mut self.hooks {
            hook.last_run = LastRun::default();
        }
        self
    }
}
