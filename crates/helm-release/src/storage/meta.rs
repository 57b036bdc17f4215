use std::collections::BTreeMap;

use jiff::Timestamp;
use kube_ops::{FieldSet, Manager};
use serde::Deserialize;
use serde_json::Value;

use crate::marks::RESERVED_LABELS;
use crate::status::Status;

pub(crate) type StringMap = BTreeMap<String, String>;

/// This annotation names the operation that wrote the record. Anyone else who rewrites the record drops it.
pub(super) const HOLDER: &str = "windlass.dev/operation";
/// This annotation says when that operation was last alive, by the server's clock. It is removed when it ends.
pub(super) const HEARTBEAT: &str = "windlass.dev/heartbeat";

/// What the metadata of a record's Secret or ConfigMap says.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RecordMeta {
    pub revision: u32,
    pub status: Status,
    pub uid: String,
    pub resource_version: String,
    pub created: Timestamp,
    /// When the payload was last written, by the server's clock.
    pub written: Option<Timestamp>,
    pub labels: StringMap,
    pub annotations: StringMap,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    uid: String,
    resource_version: String,
    creation_timestamp: Timestamp,
    labels: StringMap,
    annotations: StringMap,
}

impl RecordMeta {
    /// Returns `None` for an object that lacks a record's labels.
    pub(super) fn of(object: &Value) -> Option<Self> {
        let metadata = Metadata::deserialize(&object["metadata"]).ok()?;
        Some(Self {
            revision: metadata.labels.get("version")?.parse().ok()?,
            status: Status::deserialize(&object["metadata"]["labels"]["status"])
                .unwrap_or_default(),
            uid: metadata.uid,
            resource_version: metadata.resource_version,
            created: metadata.creation_timestamp,
            written: payload_written(object),
            labels: metadata.labels,
            annotations: metadata.annotations,
        })
    }

    /// The records among `objects`, oldest first.
    pub(crate) fn sorted(objects: &[Value]) -> Vec<Self> {
        let mut records: Vec<_> = objects.iter().filter_map(Self::of).collect();
        records.sort_by_key(|meta| meta.revision);
        records
    }

    pub(crate) fn user_labels(&self) -> StringMap {
        let mut labels = self.labels.clone();
        labels.retain(|key, _| !RESERVED_LABELS.contains(&key.as_str()));
        labels
    }

    pub(super) fn holder(&self) -> Option<&String> {
        self.annotations.get(HOLDER)
    }

    pub(super) fn heartbeat(&self) -> Option<Timestamp> {
        self.annotations.get(HEARTBEAT)?.parse().ok()
    }
}

fn payload_written(object: &Value) -> Option<Timestamp> {
    let payload = "data.release".parse().ok()?;
    let managers = FieldSet::managers(object);
    let writers = managers
        .iter()
        .filter(|manager| manager.fields.owns(&payload, object));
    writers.filter_map(Manager::written).max()
}
