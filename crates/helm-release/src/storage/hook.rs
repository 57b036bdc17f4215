//! A hook as a release record stores it.

use helm_chart::{Hook, HookEvent};
use kube_ops::Object;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uuid::Uuid;

use crate::error::Error;
use crate::manifest::{Manifest, objects_in};

/// The API server shortens a `generateName` to this length before it adds five characters.
const MAX_NAME_PREFIX: usize = 58;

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

    pub(crate) fn runs_to_completion(&self) -> bool {
        matches!(self.kind.as_str(), "Job" | "Pod")
    }

    pub(crate) fn objects(&self) -> Result<Vec<Object>, Error> {
        let mut objects = Vec::new();
        for mut document in helm_chart::parse_manifest(&self.manifest)? {
            generate_name(&mut document.object);
            objects.extend(objects_in(&self.path, document.object)?);
        }
        Ok(objects)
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

/// The name is generated here and not by the server, so that a retried request cannot create a second object.
fn generate_name(object: &mut Value) {
    let metadata = &object["metadata"];
    if let Some(prefix) = metadata["generateName"].as_str()
        && metadata["name"].as_str().is_none_or(str::is_empty)
    {
        let suffix = Uuid::new_v4().to_string();
        object["metadata"]["name"] = format!("{prefix:.MAX_NAME_PREFIX$}{suffix:.5}").into();
    }
}

/// The Secrets among a revision's objects and hooks.
pub(crate) fn secrets_in(manifest: &Manifest, hooks: &[StoredHook]) -> Vec<Object> {
    let hooks = hooks.iter().filter(|hook| hook.kind == "Secret");
    let objects = manifest.iter().filter(|object| object.kind() == "Secret");
    let hooks = hooks.flat_map(StoredHook::objects).flatten();
    objects.cloned().chain(hooks).collect()
}
