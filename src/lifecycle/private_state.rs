//! The private state of every resource, under one version number.

use anyhow::{Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Action, ClusterUid};

#[derive(Serialize, Deserialize)]
pub(crate) struct PrivateState<P> {
    #[serde(rename = "home")]
    pub(super) cluster: ClusterUid,
    /// The action that an update began and did not finish.
    pub(super) unfinished: Option<Action>,
    /// Whether the first apply after an import or a move is still to come.
    pub(super) is_imported: bool,
    pub(super) kind: P,
}

/// Terraform keeps no private state of an update whose provider was killed, so such an update is made again.
impl<P: Default> Default for PrivateState<P> {
    fn default() -> Self {
        Self {
            cluster: ClusterUid::default(),
            unfinished: Some(Action::Converge),
            is_imported: false,
            kind: P::default(),
        }
    }
}

impl<P> protocol::Private for PrivateState<P>
where
    P: Serialize + DeserializeOwned + Default + Send + Sync + 'static,
{
    const VERSION: u32 = 2;

    fn upgrade(version: u32, stored: &mut Value) -> Result<()> {
        ensure!(
            version == 1 && stored.is_object(),
            "The resource's private state has an unknown form\nImport the resource again."
        );
        *stored = from_version_1(stored);
        Ok(())
    }
}

/// In version 1 each kind had a form of its own, which is recognised by its fields.
fn from_version_1(old: &Value) -> Value {
    let release = |tracked: &Value, source: &Value| {
        let memo = &tracked["memo"];
        json!({"memo": {"applied": memo["applied"], "seen": memo["seen"]}, "chart": tracked["chart"], "source": source})
    };
    let (mut home, mut is_imported) = (&old["home"], false);
    let kind = if let Some(sites) = old["sites"].as_object() {
        home = &old["sites"]["local"]["home"];
        let inventories: Map<_, _> = sites
            .iter()
            .map(|(name, site)| (name.clone(), site["inventory"].clone()))
            .collect();
        let mut entries = inventories
            .values()
            .filter_map(|inventory| inventory["entries"].as_array())
            .flatten();
        is_imported =
            old["is_unfinished"] == true && entries.all(|entry| entry["applied_at"].is_null());
        json!({
            "facts": old["facts"],
            "inventories": inventories,
            "remote_home": old["sites"]["remote"]["home"],
            "predecessors": old["predecessors"],
            "compared_by": old["compared_by"],
        })
    } else if let Some(addons) = old["addons"].as_object() {
        addons
            .iter()
            .map(|(key, addon)| (key, release(&addon["tracked"], &addon["source"])))
            .collect()
    } else if old["release"].is_object() {
        is_imported = old["release"]["chart"].is_null();
        json!({"release": release(&old["release"], &Value::Null)})
    } else if old["hold"].is_object() {
        json!({"hold": old["hold"], "target": old["unfinished"]})
    } else {
        json!({"keys": old["keys"]})
    };
    let is_unfinished = old["is_unfinished"] == true || old["unfinished"].is_object();
    let unfinished = is_unfinished.then_some(Action::Converge);
    json!({"home": home, "unfinished": unfinished, "is_imported": is_imported, "kind": kind})
}
